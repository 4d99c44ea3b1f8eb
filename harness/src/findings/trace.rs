//! Sorts the failures of one op with one symptom by cause.

use std::collections::BTreeSet;

use itertools::Itertools;
use opconform_library::{Feature, cause, features, shrink, without};
use opconform_oracle::Case;
use opconform_results::{CaseResult, Status};

use super::Group;
use crate::job::Entry;

/// The most failures of one op and symptom that are shrunk.
const MOST_SHRUNK: usize = 16;
/// Each variant that hangs costs a whole time limit, so shrinking stops after this many.
const MOST_HANGS: usize = 2;
/// Runs of each variant of a flaky case, of which one must fail.
const FLAKY_REPEATS: usize = 8;

/// How a variant of a failing case ends.
pub enum Answer {
    Passes,
    /// It fails with the same symptom.
    Fails(Box<CaseResult>),
    /// It is invalid or skipped, or fails in another way.
    Unknown,
}

/// Something that runs variants.
pub trait Probe {
    /// The most runs that shrinking one case may take. With none, nothing is traced.
    fn budget(&self) -> usize;

    /// Runs the cases, and answers for each in order.
    fn run(&mut self, cases: &[&Case]) -> Vec<Answer>;
}

/// A failure that no cause explains yet.
struct Suspect {
    case: Case,
    features: Vec<Feature>,
    cost: u64,
    result: CaseResult,
}

impl Suspect {
    fn new(result: CaseResult) -> Option<Self> {
        let mut case: Case = result.id.parse().ok()?;
        if result.status == Status::Flaky {
            case.repeats = case.repeats.max(FLAKY_REPEATS);
        }
        Some(Self { features: features(&case), cost: Entry::new(&case).ok()?.cost, case, result })
    }

    /// Realistic and plain cases come first. The id makes the order the same at any `-j`.
    fn rank(&self) -> impl Ord {
        let realism = self.features.iter().map(Feature::realism).max();
        (realism, self.features.len(), self.cost, &self.result.id)
    }

    fn has(&self, cause: &[Feature]) -> bool {
        cause.iter().all(|feature| self.features.contains(feature))
    }
}

/// Groups `failures`. The groups' counts add up to their number.
pub fn trace(failures: Vec<CaseResult>, probe: &mut impl Probe) -> Vec<Group> {
    let (total, fallback) = (failures.len(), failures.first().cloned());
    let suspects = failures.into_iter().filter_map(Suspect::new);
    let mut suspects = suspects.sorted_by(|a, b| a.rank().cmp(&b.rank())).collect_vec();
    let mut groups: Vec<(Group, BTreeSet<Feature>)> = Vec::new();
    let (mut hangs, mut elusive) = (0, Vec::new());
    for _ in 0..MOST_SHRUNK {
        if suspects.is_empty() || probe.budget() == 0 || hangs >= MOST_HANGS {
            break;
        }
        let first = suspects.remove(0);
        let Some((smallest, minimal)) = minimise(&first, probe, &mut hangs) else {
            elusive.push(first.result);
            continue;
        };
        let cause = Some(cause(&smallest));
        let known = groups.iter().position(|(group, _)| group.cause == cause);
        let at = known.unwrap_or_else(|| {
            groups.push((Group { cause, cases: 0, minimal }, BTreeSet::new()));
            groups.len() - 1
        });
        let (group, harmless) = &mut groups[at];
        harmless.extend(first.features.into_iter().chain(features(&smallest)));
        let before = suspects.len();
        suspects =
            unexplained(suspects, group.cause.as_deref().unwrap_or_default(), harmless, probe);
        group.cases += 1 + before - suspects.len();
    }

    let mut groups = groups.into_iter().map(|(group, _)| group).collect_vec();
    let cases = total - groups.iter().map(|group| group.cases).sum::<usize>();
    let plainest =
        suspects.into_iter().map(|suspect| suspect.result).chain(elusive).next().or(fallback);
    groups.extend(plainest.filter(|_| cases > 0).map(|minimal| Group {
        cause: None,
        cases,
        minimal,
    }));
    groups
}

/// The smallest variant of `start` that fails as it does. `None` if it does not fail again itself,
/// since nothing could then be learnt from variants that pass.
fn minimise(
    start: &Suspect,
    probe: &mut impl Probe,
    hangs: &mut usize,
) -> Option<(Case, CaseResult)> {
    let is_flaky = start.result.status == Status::Flaky;
    if is_flaky && !matches!(probe.run(&[&start.case])[..], [Answer::Fails(_)]) {
        return None;
    }
    let mut failing = Vec::new();
    let case = shrink(&start.case, probe.budget(), |variant| {
        if *hangs >= MOST_HANGS {
            return false;
        }
        let Some(Answer::Fails(result)) = probe.run(&[variant]).pop() else { return false };
        *hangs += usize::from(result.status == Status::Timeout);
        failing.push(*result);
        true
    });
    let id = case.to_string();
    let result = failing.into_iter().rfind(|result| result.id == id);
    Some((case, result.unwrap_or_else(|| start.result.clone())))
}

/// The suspects that `cause` does not explain.
///
/// One is explained if it passes without the cause. Where that cannot be tried, as when the cause
/// is no feature at all, it is explained if it still fails with only `harmless` features: those of
/// cases that were shrunk to this very cause.
fn unexplained(
    suspects: Vec<Suspect>,
    cause: &[Feature],
    harmless: &BTreeSet<Feature>,
    probe: &mut impl Probe,
) -> Vec<Suspect> {
    let (alike, mut remaining): (Vec<_>, Vec<_>) =
        suspects.into_iter().partition(|suspect| suspect.has(cause));

    let mut undecided = Vec::new();
    for (suspect, answer) in try_variants(alike, probe, |suspect| stripped(&suspect.case, cause)) {
        match answer {
            Some(Answer::Passes) => {}
            // What is left is a case of the second cause alone, and so the better one to shrink.
            Some(Answer::Fails(result)) => remaining.push(Suspect::new(*result).unwrap_or(suspect)),
            Some(Answer::Unknown) | None => undecided.push(suspect),
        }
    }

    let strange = |suspect: &Suspect| {
        let features = suspect.features.iter().cloned();
        features.filter(|feature| !harmless.contains(feature)).collect_vec()
    };
    undecided.retain(|suspect| !strange(suspect).is_empty());
    let tried =
        try_variants(undecided, probe, |suspect| stripped(&suspect.case, &strange(suspect)));
    let cured = tried.filter(|(_, answer)| !matches!(answer, Some(Answer::Fails(_))));
    remaining.extend(cured.map(|(suspect, _)| suspect));
    remaining.sort_by(|a, b| a.rank().cmp(&b.rank()));
    remaining
}

/// Each suspect, with how its `variant` ends if it has one.
fn try_variants<P: Probe, F: Fn(&Suspect) -> Option<Case>>(
    suspects: Vec<Suspect>,
    probe: &mut P,
    variant: F,
) -> impl Iterator<Item = (Suspect, Option<Answer>)> + use<P, F> {
    let variants = suspects.iter().map(variant).collect_vec();
    let mut answers = probe.run(&variants.iter().flatten().collect_vec()).into_iter();
    suspects.into_iter().zip(variants.into_iter().map(move |it| it.and_then(|_| answers.next())))
}

/// `case` without as many of `features` as can be taken away, if any can.
fn stripped(case: &Case, features: &[Feature]) -> Option<Case> {
    let strip = |so_far: Option<Case>, feature| {
        without(so_far.as_ref().unwrap_or(case), feature).or(so_far)
    };
    features.iter().fold(None, strip)
}
