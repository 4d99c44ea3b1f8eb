//! CSV and SQL with the columns of `test-backend-ops`, for the scripts that read its output.

use std::io::{self, Write};

use itertools::Itertools;

use super::Sink;
use crate::{CaseResult, Finding, Header, Mode, Outcome, Timing};

/// The part of an id that follows the op's name, without the parentheses of an imported one.
fn params(case: &CaseResult) -> &str {
    let rest = case.id.strip_prefix(&case.op).filter(|rest| rest.starts_with([' ', '(']));
    let rest = rest.unwrap_or(&case.id);
    rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(rest).trim_start()
}

fn is_supported(case: &CaseResult) -> bool {
    case.outcome() != Outcome::Skip
}

/// In `support` mode, llama.cpp's `create_ops_docs.py` reads this column and wants `yes` or `no`.
fn error_message(mode: Mode, case: &CaseResult) -> &str {
    match (mode, case.outcome()) {
        (Mode::Support, Outcome::Claimed) => "yes",
        (Mode::Support, Outcome::Skip) => "no",
        _ => case.reason(),
    }
}

/// The names that the peer gives to the figures of `perf` mode.
pub(super) const TIMING_COLUMNS: [&str; 5] =
    ["time_us", "flops", "bandwidth_gb_s", "memory_kb", "n_runs"];

/// Those figures. The peer's GB and kB are binary.
pub(super) fn timing_cells(timing: &Timing) -> [String; TIMING_COLUMNS.len()] {
    let real = |value: f64| format!("{:.6}", if value.is_finite() { value } else { 0.0 });
    [
        real(timing.time_us),
        real(timing.flops),
        real(timing.bytes_per_second() / f64::from(1 << 30)),
        (timing.bytes / 1024).to_string(),
        timing.runs.to_string(),
    ]
}

pub(super) struct Csv<W> {
    out: W,
    header: Header,
}

impl<W: Write> Csv<W> {
    pub fn start(header: &Header, out: W) -> io::Result<Self> {
        let mut csv = Self { out, header: header.clone() };
        let names = [
            "backend_name",
            "op_name",
            "op_params",
            "test_mode",
            "supported",
            "error_message",
            "backend_reg_name",
        ];
        let timed = TIMING_COLUMNS.into_iter().filter(|_| header.mode == Mode::Perf);
        csv.out.write_all(&csv_row(names.into_iter().chain(timed))?)?;
        Ok(csv)
    }
}

fn csv_row<'a>(fields: impl Iterator<Item = &'a str>) -> io::Result<Vec<u8>> {
    let mut row = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .buffer_capacity(512)
        .from_writer(Vec::new());
    for field in fields {
        // A spreadsheet would run a cell that starts like a formula, quoted or not.
        let guard = if field.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        row.write_field(format!("{guard}{field}"))?;
    }
    row.write_record(None::<&[u8]>)?;
    row.into_inner().map_err(|error| error.into_error())
}

impl<W: Write> Sink for Csv<W> {
    fn case(&mut self, case: &CaseResult) -> io::Result<()> {
        let header = &self.header;
        let fields: [&str; _] = [
            &header.device,
            &case.op,
            params(case),
            &header.mode.to_string(),
            if is_supported(case) { "1" } else { "0" },
            error_message(header.mode, case),
            &header.family,
        ];
        let cells = case.timing.as_ref().map(timing_cells).unwrap_or_default();
        let timed = cells.iter().map(String::as_str).filter(|_| header.mode == Mode::Perf);
        self.out.write_all(&csv_row(fields.into_iter().chain(timed))?)
    }

    fn finish(&mut self, _: &[Finding], _: bool) -> io::Result<()> {
        self.out.flush()
    }
}

const SQL_COLUMNS: [(&str, &str); 16] = [
    ("test_time", "TEXT"),
    ("build_commit", "TEXT"),
    ("backend_name", "TEXT"),
    ("op_name", "TEXT"),
    ("op_params", "TEXT"),
    ("test_mode", "TEXT"),
    ("supported", "INTEGER"),
    ("passed", "INTEGER"),
    ("error_message", "TEXT"),
    ("time_us", "REAL"),
    ("flops", "REAL"),
    ("bandwidth_gb_s", "REAL"),
    ("memory_kb", "INTEGER"),
    ("n_runs", "INTEGER"),
    ("device_description", "TEXT"),
    ("backend_reg_name", "TEXT"),
];

pub(super) struct Sql<W> {
    out: W,
    header: Header,
    started: String,
}

impl<W: Write> Sql<W> {
    pub fn start(header: &Header, mut out: W) -> io::Result<Self> {
        let columns = SQL_COLUMNS.iter().map(|(name, kind)| format!("  {name} {kind}")).join(",\n");
        writeln!(out, "CREATE TABLE IF NOT EXISTS test_backend_ops (\n{columns}\n);\n")?;
        let started = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        Ok(Self { out, header: header.clone(), started })
    }
}

/// A string literal on one line. The `sqlite3` shell would stop at a NUL.
fn sql_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace(char::is_control, " "))
}

impl<W: Write> Sink for Sql<W> {
    fn case(&mut self, case: &CaseResult) -> io::Result<()> {
        let header = &self.header;
        let [time, flops, bandwidth, memory, runs] =
            timing_cells(case.timing.as_ref().unwrap_or(&Timing::default()));
        let values: [String; SQL_COLUMNS.len()] = [
            sql_text(&self.started),
            sql_text(&header.driver),
            sql_text(&header.device),
            sql_text(&case.op),
            sql_text(params(case)),
            sql_text(&header.mode.to_string()),
            u8::from(is_supported(case)).to_string(),
            u8::from(case.outcome() == Outcome::Pass).to_string(),
            sql_text(error_message(header.mode, case)),
            time,
            flops,
            bandwidth,
            memory,
            runs,
            sql_text(&header.description),
            sql_text(&header.family),
        ];
        let names = SQL_COLUMNS.iter().map(|(name, _)| name).join(", ");
        writeln!(self.out, "INSERT INTO test_backend_ops ({names}) VALUES ({});", values.join(", "))
    }

    fn finish(&mut self, _: &[Finding], _: bool) -> io::Result<()> {
        self.out.flush()
    }
}
