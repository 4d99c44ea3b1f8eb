//! The report as Markdown: the matrix, then a section for each device.

use std::fmt::{self, Write};

use itertools::Itertools;
use opconform_oracle::Mismatch;

use super::{
    Report,
    cell::{Cell, Standing, kernel_figures},
    facts,
};
use crate::{
    Finding, Outcome, Run,
    text::{self, code, markdown, table},
};

/// Failing cases listed for each op of a run that has no findings to group them.
const FAILURES_PER_OP: usize = 5;

const LEGEND: &str = "✅ verified: every case passed. 🟡 partly supported: some passed and the \
    rest were skipped. ❌ failing. 🔹 claimed or compiled, and not run. ➖ unsupported.";

/// A report displays as Markdown.
impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Conformance report\n")?;
        for (run, label) in self.runs.iter().zip(&self.labels) {
            let cut = if run.complete { "" } else { " **The run is incomplete.**" };
            writeln!(f, "- {}: **{}** {}.{cut}", code(label), run.header.caveat(), run.tally())?;
        }
        let columns = self.runs.iter().zip(&self.labels);
        let columns = columns.map(|(run, name)| format!("{}, {}", code(name), run.header.evidence));
        let heads = ["Op".to_owned()].into_iter().chain(columns).collect_vec();
        let rows = (self.rows.iter())
            .map(|(op, cells)| [markdown(op)].into_iter().chain(cells.iter().map(mark)).collect());
        write!(f, "\n{LEGEND}\n\n{}", table(&heads, rows))?;
        (0..self.runs.len()).try_for_each(|column| self.write_device(f, column))
    }
}

fn mark(cell: &Cell<'_>) -> String {
    let (tally, total) = (&cell.tally, cell.tally.total());
    match cell.standing() {
        Standing::Verified => format!("✅ {total}"),
        Standing::Partial => format!("🟡 {} of {total}", tally[Outcome::Pass]),
        Standing::Failing => format!("❌ {} of {total}", tally.failures()),
        Standing::Claimed => format!("🔹 {} of {total}", tally[Outcome::Claimed]),
        Standing::Unsupported => "➖".into(),
        Standing::Absent => String::new(),
    }
}

impl Report<'_> {
    fn write_device(&self, f: &mut impl Write, column: usize) -> fmt::Result {
        let run = &self.runs[column];
        writeln!(f, "\n## {}\n\n{}\n", code(&self.labels[column]), run.header.caveat())?;
        for (name, value) in facts(run) {
            writeln!(f, "- {name}: {}", markdown(&value))?;
        }
        if run.findings.is_empty() {
            write_table(f, "Failures", &["Case", "Result"], self.failures(column))?;
        } else {
            writeln!(f, "\n### Findings")?;
            run.findings.iter().try_for_each(|finding| write_finding(f, finding))?;
        }
        let heads = ["Op", "Passed", "Largest error, of its bound", "Types that passed"];
        write_table(f, "What passed", &heads, self.passes(column))?;
        write_table(f, "Skips", &["Rule", "Cases", "Ops"], self.skips(column))?;
        write_kernels(f, run)
    }

    fn failures(&self, column: usize) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for (op, cell) in self.column(column) {
            let failing = cell.cases.iter().filter(|case| case.outcome().is_failure());
            rows.extend(failing.take(FAILURES_PER_OP).map(|case| {
                vec![code(&case.id), format!("{}: {}", case.outcome(), markdown(case.reason()))]
            }));
            if let more @ 1.. = cell.tally.failures().saturating_sub(FAILURES_PER_OP) {
                rows.push(vec![format!("and {more} more of {}", markdown(op)), String::new()]);
            }
        }
        rows
    }

    fn passes(&self, column: usize) -> Vec<Vec<String>> {
        let passing = self.column(column).filter(|(_, cell)| cell.tally[Outcome::Pass] > 0);
        let row = |(op, cell): (&str, &Cell<'_>)| {
            let closest = match cell.closest() {
                None => String::new(),
                Some(0) => "exact".into(),
                Some(percent) => format!("{percent}%"),
            };
            let types = cell.with(Outcome::Pass).flat_map(|case| &case.types).unique().sorted();
            let passed = cell.tally[Outcome::Pass].to_string();
            vec![markdown(op), passed, closest, markdown(&types.format(" ").to_string())]
        };
        passing.map(row).collect()
    }

    fn skips(&self, column: usize) -> Vec<Vec<String>> {
        let skips = self.column(column).flat_map(|(_, cell)| cell.with(Outcome::Skip));
        let ops_by_rule = skips.map(|case| (case.reason(), &case.op)).into_group_map();
        let row = |(rule, ops): (&str, Vec<&String>)| {
            let names = ops.iter().dedup().join(" ");
            vec![markdown(rule), ops.len().to_string(), markdown(&names)]
        };
        ops_by_rule.into_iter().sorted().map(row).collect()
    }
}

fn write_table(
    f: &mut impl Write,
    title: &str,
    heads: &[&str],
    rows: Vec<Vec<String>>,
) -> fmt::Result {
    if rows.is_empty() { Ok(()) } else { write!(f, "\n### {title}\n\n{}", table(heads, rows)) }
}

fn write_finding(f: &mut impl Write, finding: &Finding) -> fmt::Result {
    let Finding { op, cause, cases, reason, replay, mismatch, .. } = finding;
    let cases = text::count(*cases, "case");
    writeln!(f, "\n#### {}: {}\n", markdown(op), markdown(cause))?;
    writeln!(f, "{cases}. The smallest: {}\n\n{}", markdown(reason), code(replay))?;
    let Some(Mismatch { tensor, ne, pattern, map, .. }) = mismatch.as_deref() else {
        return Ok(());
    };
    let (tensor, pattern) = (code(tensor), markdown(pattern));
    writeln!(f, "\nWrong elements of {tensor} {ne:?}, with dim 0 across: {pattern}.\n")?;
    let picture = |row: &String| row.replace(|cell| !matches!(cell, '#' | '+'), ".");
    map.iter().try_for_each(|row| writeln!(f, "    {}", picture(row)))
}

fn write_kernels(f: &mut impl Write, run: &Run) -> fmt::Result {
    let kernels = kernel_figures(&run.cases);
    let figures =
        kernels.values().flat_map(|figures| figures.keys()).unique().sorted().collect_vec();
    let rows = kernels.iter().map(|(kernel, values)| {
        let values = figures.iter().map(|&name| values.get(name).into_iter().flatten().join(", "));
        [code(kernel)].into_iter().chain(values).collect()
    });
    let figures = figures.iter().map(|figure| markdown(figure)).collect_vec();
    let heads = ["Kernel"].into_iter().chain(figures.iter().map(String::as_str)).collect_vec();
    write_table(f, "Kernels, as the driver compiled them", &heads, rows.collect())
}
