//! What changed between two runs, of one device or of two.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
};

use itertools::Itertools;
use opconform_backend::Evidence;

use crate::{CaseResult, Mode, Outcome, Run, Tally, gate::Origin, text};

/// What happened to a case between the two runs, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Move {
    Worse(Outcome, Outcome),
    FailsDifferently,
    Other(Outcome, Outcome),
    OnlyOld(Outcome),
    OnlyNew(Outcome),
}

impl Move {
    /// Only one tool's symptoms can be compared with each other.
    fn between(old: &CaseResult, new: &CaseResult, same_tool: bool) -> Option<Self> {
        let (from, to) = (old.outcome(), new.outcome());
        match (from.is_failure(), to.is_failure()) {
            (true, true) if from == to && (old.symptom == new.symptom || !same_tool) => None,
            (true, true) => Some(Self::FailsDifferently),
            _ if from == to => None,
            (false, fails) if fails || to == Outcome::Skip => Some(Self::Worse(from, to)),
            _ => Some(Self::Other(from, to)),
        }
    }

    fn is_regression(self) -> bool {
        match self {
            Self::Worse(..) | Self::FailsDifferently => true,
            Self::OnlyNew(outcome) => outcome.is_failure(),
            Self::Other(..) | Self::OnlyOld(_) => false,
        }
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Worse(from, to) | Self::Other(from, to) => write!(f, "{from} -> {to}"),
            Self::FailsDifferently => write!(f, "fails differently"),
            Self::OnlyOld(outcome) => write!(f, "{outcome}, only in the old run"),
            Self::OnlyNew(outcome) => write!(f, "{outcome}, only in the new run"),
        }
    }
}

/// A case in the later of the runs that have it, and in the old run if both do.
type Pair<'a> = (&'a CaseResult, Option<&'a CaseResult>);

/// The differences between two runs. It displays as text for a terminal.
pub struct Diff<'a> {
    old: &'a Run,
    new: &'a Run,
    moves: BTreeMap<Move, Vec<Pair<'a>>>,
    unchanged: usize,
    limit: usize,
}

impl<'a> Diff<'a> {
    /// Compares the runs case by case. At most `limit` cases of each kind will be listed.
    pub fn new(old: &'a Run, new: &'a Run, limit: usize) -> Self {
        let mut unmatched: HashMap<String, &CaseResult> =
            old.cases.iter().map(|case| (case.id.to_ascii_uppercase(), case)).collect();
        let mut diff = Self { old, new, moves: BTreeMap::new(), unchanged: 0, limit };
        let is_imported = |run: &Run| run.header.evidence == Evidence::Imported;
        let same_tool = is_imported(old) == is_imported(new);
        for case in &new.cases {
            let before = unmatched.remove(&case.id.to_ascii_uppercase());
            let only_new = Some(Move::OnlyNew(case.outcome()));
            match before.map_or(only_new, |before| Move::between(before, case, same_tool)) {
                Some(moved) => diff.moves.entry(moved).or_default().push((case, before)),
                None => diff.unchanged += 1,
            }
        }
        for case in unmatched.into_values() {
            diff.moves.entry(Move::OnlyOld(case.outcome())).or_default().push((case, None));
        }
        diff.moves.values_mut().for_each(|pairs| pairs.sort_by_key(|(case, _)| &case.id));
        diff
    }

    /// The number of cases that fail anew or differently, or that are newly skipped.
    pub fn regressions(&self) -> usize {
        let worse = self.moves.iter().filter(|(moved, _)| moved.is_regression());
        worse.map(|(_, pairs)| pairs.len()).sum()
    }

    fn write_runs(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, run) in [("old", self.old), ("new", self.new)] {
            let (device, evidence) = (text::line(&run.header.device), run.header.evidence);
            let cut = if run.complete { "" } else { "; INCOMPLETE" };
            writeln!(f, "{name}: {device} ({evidence}): {}{cut}", run.tally())?;
        }
        let changes = Origin::of(&self.old.header).changes(&Origin::of(&self.new.header));
        changes.iter().try_for_each(|change| writeln!(f, "  {}", text::line(change)))
    }

    /// The counts of each op that changed. They also compare runs that share no id.
    fn write_ops(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (old, new) = (self.old.cases_by_op(), self.new.cases_by_op());
        let ops = self.moves.values().flatten().map(|(case, _)| case.op.as_str());
        for op in ops.unique().sorted() {
            let [old, new] = [&old, &new]
                .map(|by_op| by_op.get(op).into_iter().flatten().copied().collect::<Tally>());
            writeln!(f, "{:<24} {old} -> {new}", text::line(op))?;
        }
        Ok(())
    }

    fn write_cases(&self, f: &mut fmt::Formatter<'_>, pairs: &[Pair<'_>]) -> fmt::Result {
        for &(case, before) in pairs.iter().take(self.limit) {
            writeln!(f, "  {}", text::line(&case.id))?;
            for (label, case) in before.map(|old| ("was ", old)).into_iter().chain([("", case)]) {
                if !matches!(case.outcome(), Outcome::Pass | Outcome::Claimed) {
                    writeln!(f, "      {label}{}: {}", case.outcome(), text::line(case.reason()))?;
                }
            }
        }
        if pairs.len() > self.limit {
            writeln!(f, "  and {} more (--all lists them)", pairs.len() - self.limit)?;
        }
        Ok(())
    }
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_runs(f)?;
        if self.moves.is_empty() {
            // Speeds are compared apart, and may well differ.
            let of = if self.new.header.mode == Mode::Perf { " of status" } else { "" };
            let cases = text::count(self.unchanged, "case");
            return writeln!(f, "\nNo difference{of} in {cases}.");
        }
        writeln!(f)?;
        self.write_ops(f)?;
        for (moved, pairs) in &self.moves {
            writeln!(f, "\n{moved}: {}", pairs.len())?;
            self.write_cases(f, pairs)?;
        }
        let changed: usize = self.moves.values().map(Vec::len).sum();
        let (unchanged, worse) = (self.unchanged, self.regressions());
        writeln!(f, "\n{changed} changed, {worse} of them for the worse; {unchanged} unchanged.")
    }
}
