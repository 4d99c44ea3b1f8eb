//! Comparing a run with a baseline.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::{
    baseline::{Baseline, Digest, Group, Known, Section, fold},
    origin::{Origin, Purpose, Refusal},
};
use crate::{CaseResult, Outcome, Run, text};

/// How a case stands to the baseline, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Kind {
    /// It fails, crashes, hangs or is flaky, and the baseline does not accept that.
    #[strum(to_string = "new failure")]
    NewFailure,
    /// It is a known failure, with another status or symptom.
    #[strum(to_string = "fails differently")]
    FailsDifferently,
    /// It passed, or was claimed, and is now skipped.
    #[strum(to_string = "now skipped")]
    NowSkipped,
    /// It was selected, and the run says nothing of it.
    #[strum(to_string = "no result")]
    NoResult,
    /// It was a known failure, and passes.
    #[strum(to_string = "fixed")]
    Fixed,
    /// It was a known failure, and the backend no longer claims it.
    #[strum(to_string = "known failure, now skipped")]
    Withdrawn,
    /// It fails as the baseline says.
    #[strum(to_string = "known failure")]
    Known,
}

impl Kind {
    /// Whether it turns the gate red.
    pub fn is_regression(self) -> bool {
        self <= Self::NoResult
    }
}

/// A case that the gate has something to say about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// Its id, or a description of cases that only the baseline has.
    pub case: String,
    /// What happened to it.
    pub detail: String,
}

/// What the gate makes of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// There is no regression.
    Pass,
    /// There are regressions.
    Regressed,
    /// The run stopped early.
    Incomplete,
    /// Every case was skipped, or there were none.
    NothingRan,
}

/// The differences between a run and a baseline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    /// The conclusion.
    pub decision: Decision,
    /// The cases of each kind, sorted.
    pub changes: BTreeMap<Kind, Vec<Change>>,
    /// Passes and skips that the baseline lacks or has as skips. It guards them once blessed.
    pub unrecorded: usize,
    /// Differences that are shown and not refused, such as a new driver.
    pub notices: Vec<String>,
}

impl Judgement {
    /// Whether blessing would record an improvement.
    pub fn is_improved(&self) -> bool {
        self.unrecorded > 0
            || [Kind::Fixed, Kind::Withdrawn].iter().any(|kind| self.changes.contains_key(kind))
    }

    /// The conclusion in a sentence.
    pub fn headline(&self) -> String {
        let regressions = self.changes.iter().filter(|(kind, _)| kind.is_regression());
        let regressions = regressions.map(|(_, changes)| changes.len()).sum();
        match self.decision {
            Decision::Pass => "The gate passes: no regression.".into(),
            Decision::Regressed => {
                format!("The gate fails: {}.", text::count(regressions, "regression"))
            }
            Decision::Incomplete => "The gate fails: the run is incomplete.".into(),
            Decision::NothingRan => "The gate fails: no case ran.".into(),
        }
    }
}

impl Baseline {
    /// Judges `run`. `selected` are the ids that it set out to run, as far as they are known.
    pub fn judge(&self, run: &Run, selected: &[String]) -> Result<Judgement, Refusal> {
        self.admit(&run.header, Purpose::Judge)?;
        let mut changes: BTreeMap<Kind, Vec<Change>> = BTreeMap::new();
        let mut unrecorded = 0;
        let empty = Section::default();
        for case in &run.cases {
            let section = self.sections.get(&fold(&case.op)).unwrap_or(&empty);
            let known = section.failures.get(&fold(&case.id));
            let before = section.others.get(&Digest::of(&case.id)).map(|group| group.outcome);
            match compare(case, known, before) {
                Some((kind, detail)) => {
                    changes.entry(kind).or_default().push(Change { case: case.id.clone(), detail });
                }
                None => unrecorded += usize::from(before != Some(case.outcome())),
            }
        }
        for change in unanswered(run, selected).chain(self.vanished(run, selected)) {
            changes.entry(Kind::NoResult).or_default().push(change);
        }
        changes.values_mut().for_each(|changes| changes.sort());

        let decision = if !run.complete {
            Decision::Incomplete
        } else if changes.keys().any(|kind| kind.is_regression()) {
            Decision::Regressed
        } else if run.cases.iter().all(|case| case.outcome() == Outcome::Skip) {
            Decision::NothingRan
        } else {
            Decision::Pass
        };
        let notices = self.origin.changes(&Origin::of(&run.header));
        Ok(Judgement { decision, changes, unrecorded, notices })
    }

    /// The baseline's cases that lie within the run's selection, and that the run does not have.
    fn vanished(&self, run: &Run, selected: &[String]) -> Vec<Change> {
        let selected: HashSet<_> = selected.iter().map(|id| Digest::of(id)).collect();
        let mut present: HashMap<String, HashSet<Digest>> = HashMap::new();
        for case in &run.cases {
            present.entry(fold(&case.op)).or_default().insert(Digest::of(&case.id));
        }
        let mut changes = Vec::new();
        for (op, section) in self.sections.iter().filter(|(op, _)| self.is_covered(op, &run.header))
        {
            let present = present.remove(op).unwrap_or_default();
            let is_gone = |digest: &Digest| !present.contains(digest) && !selected.contains(digest);
            let failures =
                section.failures.values().filter(|known| is_gone(&Digest::of(&known.id)));
            changes.extend(failures.map(|known| gone(known.id.clone(), known.outcome)));
            let others = section.others.iter().filter(|(digest, _)| is_gone(digest));
            for (Group { outcome, label }, count) in others.map(|(_, group)| group).counts() {
                let cases = format!("{} of {op} {label}", text::count(count, "case"));
                changes.push(gone(cases.trim_end().to_owned(), *outcome));
            }
        }
        changes
    }
}

fn gone(case: String, before: Outcome) -> Change {
    Change { case, detail: format!("in the baseline as {before}, and not in this run") }
}

fn unanswered(run: &Run, selected: &[String]) -> impl Iterator<Item = Change> {
    let answered: HashSet<&str> = run.cases.iter().map(|case| case.id.as_str()).collect();
    let missing = selected.iter().filter(move |id| !answered.contains(id.as_str()));
    missing.map(|id| Change { case: id.to_owned(), detail: "selected, and never run".into() })
}

/// What is to be said of `case`, which the baseline has as the failure `known` or as `before`.
fn compare(
    case: &CaseResult,
    known: Option<&Known>,
    before: Option<Outcome>,
) -> Option<(Kind, String)> {
    let outcome = case.outcome();
    let now = || match &case.reason {
        Some(reason) => format!("{outcome}: {reason}"),
        None => outcome.to_string(),
    };
    let Some(known) = known else {
        return match before {
            _ if outcome.is_failure() => Some((Kind::NewFailure, now())),
            // Outcomes that are not failures are ordered from best to worst.
            Some(before) if before < outcome => Some((Kind::NowSkipped, now())),
            _ => None,
        };
    };
    let is_same = known.outcome == outcome
        && known.symptom.as_deref().map(fold) == case.symptom.as_deref().map(fold);
    let was = describe(known.outcome, known.symptom.as_deref());
    let (kind, detail) = match outcome {
        _ if is_same => (Kind::Known, was),
        Outcome::Pass => (Kind::Fixed, format!("was {was}")),
        Outcome::Skip | Outcome::Claimed => (Kind::Withdrawn, format!("was {was}, now {}", now())),
        _ => {
            let is = describe(outcome, case.symptom.as_deref());
            (Kind::FailsDifferently, format!("was {was}, now {is}: {}", case.reason()))
        }
    };
    Some((kind, known.notes.iter().fold(detail, |text, note| format!("{text}; note: {note}"))))
}

fn describe(outcome: Outcome, symptom: Option<&str>) -> String {
    symptom.map_or(outcome.to_string(), |symptom| format!("{outcome} ({symptom})"))
}
