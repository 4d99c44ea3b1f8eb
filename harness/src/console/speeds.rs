//! The table of a `perf` run: times where the device has them, and counts.

use std::io::{self, Write};

use itertools::Itertools;
use opconform_results::{CaseResult, Status};

use super::Table;

type Cell = fn(&CaseResult) -> Option<String>;

const COLUMNS: [(&str, Cell); 9] = [
    ("median us", |case| Some(format!("{:.2}", case.timing.as_ref()?.time_us))),
    ("spread", |case| Some(format!("{:.1}%", 100.0 * case.timing.as_ref()?.spread))),
    ("GB/s", |case| giga(case.timing.as_ref()?.bytes_per_second())),
    ("GFLOP/s", |case| giga(case.timing.as_ref()?.flops)),
    ("host us", |case| Some(format!("{:.2}", case.timing.as_ref()?.host_us?))),
    ("instructions", |case| count(case, "instructions")),
    ("bytes read", |case| count(case, "bytes_read")),
    ("bytes written", |case| count(case, "bytes_written")),
    ("API calls", |case| count(case, "api_calls")),
];

fn giga(rate: f64) -> Option<String> {
    (rate > 0.0).then(|| format!("{:.1}", rate / 1e9))
}

fn count(case: &CaseResult, counter: &str) -> Option<String> {
    case.counters.get(counter).map(u64::to_string)
}

/// Writes a row for each case that passed, with the columns that any of them has.
pub fn speeds(out: &mut impl Write, cases: &[CaseResult]) -> io::Result<()> {
    let passed = cases.iter().filter(|case| case.status == Status::Pass).collect_vec();
    let is_used = |cell: Cell| passed.iter().any(|case| cell(case).is_some());
    let columns = COLUMNS.into_iter().filter(|&(_, cell)| is_used(cell)).collect_vec();
    if columns.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(0, columns.iter().map(|(name, _)| name));
    for case in &passed {
        table.row(columns.iter().map(|(_, cell)| cell(case).unwrap_or_else(|| "-".into())));
    }
    // Ids differ too much in length to be a column that others follow.
    let mut figures = Vec::new();
    table.write(&mut figures, "")?;
    let ids = ["case"].into_iter().chain(passed.iter().map(|case| case.id.as_str()));
    writeln!(out)?;
    String::from_utf8_lossy(&figures)
        .lines()
        .zip(ids)
        .try_for_each(|(figures, id)| writeln!(out, "{figures}  {}", super::plain(id)))
}
