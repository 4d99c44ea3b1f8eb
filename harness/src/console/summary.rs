//! The totals of a run: ops by status, skips by reason, and waits that were never needed.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
    iter,
};

use anstyle::Style;
use itertools::Itertools;
use opconform_results::{CaseResult, Outcome, Tally};

use super::{FAINT, HEADING, Table, counted, plain, style};

/// The most reasons for skips that a run of tests lists.
const MOST_REASONS: usize = 20;
/// The most ops with nothing but skips that it lists beside those that ran.
const MOST_IDLE_OPS: usize = 10;

/// Counts of results. Its size does not depend on their number.
#[derive(Default)]
pub struct Summary {
    /// All results.
    pub tally: Tally,
    ops: BTreeMap<String, Tally>,
    /// By op and reason.
    skips: BTreeMap<(String, String), usize>,
    waits: BTreeMap<String, bool>,
}

impl Summary {
    /// Counts a result.
    pub fn add(&mut self, result: &CaseResult) {
        let outcome = result.outcome();
        self.tally.add(outcome);
        self.ops.entry(result.op.clone()).or_default().add(outcome);
        if outcome == Outcome::Skip {
            let (op, reason) = (&result.op, result.reason());
            let reason = reason.strip_prefix(&format!("{op}: ")).unwrap_or(reason);
            *self.skips.entry((op.clone(), reason.into())).or_default() += 1;
        }
    }

    /// Notes which of the barriers and waits in one case ordered anything.
    pub fn add_waits(&mut self, waits: BTreeMap<String, bool>) {
        for (site, needed) in waits {
            *self.waits.entry(site).or_default() |= needed;
        }
    }

    /// Writes it all. Unless `every_reason` is asked for, rare reasons for skips are left out, and
    /// many ops of which nothing ran take one line.
    pub fn write(&self, out: &mut impl Write, every_reason: bool) -> io::Result<()> {
        let is_idle = |tally: &Tally| tally[Outcome::Skip] == tally.total();
        let idle = self.ops.iter().filter(|(_, tally)| is_idle(tally));
        let mut folded: BTreeSet<&str> = idle.map(|(op, _)| op.as_str()).collect();
        if every_reason || folded.len() <= MOST_IDLE_OPS || is_idle(&self.tally) {
            folded.clear();
        }
        self.write_ops(out, &folded)?;
        self.write_skips(out, &folded, if every_reason { usize::MAX } else { MOST_REASONS })?;
        self.write_waits(out)
    }

    fn write_ops(&self, out: &mut impl Write, folded: &BTreeSet<&str>) -> io::Result<()> {
        if self.ops.is_empty() {
            return Ok(());
        }
        let outcomes = self.tally.iter().map(|(outcome, _)| outcome).collect_vec();
        let mut table =
            Table::new(1, iter::once("op".into()).chain(outcomes.iter().map(Outcome::to_string)));
        for (op, tally) in self.ops.iter().filter(|(op, _)| !folded.contains(op.as_str())) {
            let counts = outcomes.iter().map(|&outcome| match tally[outcome] {
                0 => (FAINT, "-".into()),
                count => (style(outcome), count.to_string()),
            });
            table.styled_row(iter::once((Style::new(), op.clone())).chain(counts));
        }
        writeln!(out)?;
        table.write(out, "")?;
        if !folded.is_empty() {
            let ops = counted(folded.len(), "op");
            writeln!(out, "and {ops} with every case skipped; `opconform support` says why")?;
        }
        Ok(())
    }

    fn write_skips(
        &self,
        out: &mut impl Write,
        folded: &BTreeSet<&str>,
        most: usize,
    ) -> io::Result<()> {
        let skips = self.skips.iter().filter(|((op, _), _)| !folded.contains(op.as_str()));
        let skips = skips.sorted_by_key(|&(_, count)| Reverse(count)).collect_vec();
        if skips.is_empty() {
            return Ok(());
        }
        writeln!(out, "\n{HEADING}Skips{HEADING:#}")?;
        for ((op, reason), count) in skips.iter().take(most) {
            writeln!(out, "{count:>7}  {}: {}", plain(op), plain(reason))?;
        }
        match skips.len().saturating_sub(most) {
            0 => Ok(()),
            more => writeln!(
                out,
                "{:9}and {}; `opconform support` lists all",
                "",
                counted(more, "rarer reason")
            ),
        }
    }

    fn write_waits(&self, out: &mut impl Write) -> io::Result<()> {
        let mut idle = self.waits.iter().filter(|&(_, needed)| !needed).peekable();
        if idle.peek().is_some() {
            writeln!(
                out,
                "\n{HEADING}The host's barriers and waits that ordered nothing{HEADING:#}"
            )?;
        }
        idle.try_for_each(|(site, _)| writeln!(out, "  {}", plain(site)))
    }
}

#[cfg(test)]
mod tests {
    use opconform_results::Status;

    use super::*;

    fn text(summary: &Summary) -> String {
        let mut out = Vec::new();
        summary.write(&mut out, false).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_wait_is_listed_only_if_no_case_needed_it() {
        let mut summary = Summary::default();
        summary.add_waits([("idle".into(), false), ("rare".into(), true)].into());
        summary.add_waits([("rare".into(), false)].into());
        let text = text(&summary);
        assert!(text.ends_with("\n  idle\n") && !text.contains("rare"), "{text}");
    }

    #[test]
    fn many_ops_with_only_skips_take_one_line_once_something_ran() {
        let mut summary = Summary::default();
        for op in (0..20).map(|number| format!("OP{number}")) {
            summary.add(&CaseResult::new(&op, &op, Status::Skip, "no kernel"));
        }
        assert!(text(&summary).contains("OP7: no kernel"));
        summary.add(&CaseResult::passed("NEG", "NEG"));
        let text = text(&summary);
        assert!(text.contains("and 20 ops with every") && !text.contains("OP7"), "{text}");
    }
}
