//! Reading the console logs and the CSVs of llama.cpp's `test-backend-ops` as runs.
//!
//! A case keeps that tool's string as its id. Whatever it only claimed or timed is a skip marked
//! as claimed, never a pass.

mod console;
mod table;

use std::{
    collections::{HashMap, hash_map::Entry},
    io,
    path::Path,
    sync::LazyLock,
};

use itertools::Itertools;
use opconform_backend::{DType, Device, Evidence, UnknownName};
use regex::Regex;

use crate::{
    CaseResult, FileError, Header, Mode, Outcome, Run, Status, lines::Lines, run::MOST_CASES, text,
};

/// A pattern that is compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {
        std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"))
    };
}
use pattern;

/// What CI systems put before each line: a job and a time stamp, then ctest's test number.
static PREFIX: LazyLock<Regex> = pattern!(r"^(?:.*?\d{4}-\d\d-\d\dT[\d:.]+Z ?)?(?:\d+:(?: |$))?");
/// A colour code, whose escape character is often lost or spelt out when a log is pasted.
static COLOUR: LazyLock<Regex> = pattern!(r"(?:\x1b|\^\[|␛|\x{fffd})?\[(?:\d+(?:;\d+)*)m");
/// What the comparison prints when it fails.
static COMPLAINT: LazyLock<Regex> = pattern!(
    r"(?x)(?:\[\w+\]\ )? (?:NMSE\ =|ERR\ =|MAA\ =|NaN\ at|inf\ (?:sign\ )?mismatch|nonfinite\ gradient
      |sentinel\ mismatch|failed\ to\ allocate|compare\ failed) .*"
);
static DEATH: LazyLock<Regex> = pattern!(
    r"(?xi) GGML_ASSERT | GGML_ABORT | \baborted\b | segmentation\ fault | segfault | core\ dumped
      | fatal\ error | terminate\ called | \*\*\*Exception | \b(?:CUDA|SYCL|ROCm)\ error | \bkilled\b
      | (?<timeout>\*\*\*Timeout|\(Timeout\)|timed\ out)"
);
static TYPE: LazyLock<Regex> = pattern!(r"(?:^|,)\w*type\w*=(\w+)");

/// A run, and what the user should know about how it was read.
pub struct Imported {
    /// The results.
    pub run: Run,
    /// Anything that was merged, left out or cut off.
    pub warnings: Vec<String>,
}

/// Imports a log or a CSV. `device` chooses one where it holds several. Errors name `path`.
pub fn import(
    input: impl io::Read,
    path: &Path,
    device: Option<&str>,
) -> Result<Imported, FileError> {
    let mut lines = Lines::new(input, path);
    let mut log = Log::default();
    let mut console = console::Parser::default();
    let mut table: Option<table::Parser> = None;
    while let Some(mut line) = lines.next_line()? {
        // A log copied from a web page has no-break spaces.
        let text = line.text.replace('\u{a0}', " ");
        line.text = COLOUR.replace_all(&PREFIX.replace(&text, ""), "").into_owned();
        let read = match (table::Parser::from_heading(&line.text), &mut table) {
            (Some(parser), table) => parser.map(|parser| *table = Some(parser)),
            (None, Some(table)) => table.line(&line, &mut log),
            (None, None) => {
                console.line(&line.text, &mut log);
                Ok(())
            }
        };
        read.map_err(|cause| lines.error(cause))?;
        if log.results > MOST_CASES {
            return Err(lines.error(format!("a file may hold at most {MOST_CASES} cases")));
        }
    }
    match table {
        Some(table) => table.finish(&mut log),
        None => console.finish(&mut log),
    }
    log.choose(device).map_err(|cause| FileError::new(path, cause))
}

/// Everything read so far.
#[derive(Default)]
struct Log {
    /// By name, in lower case.
    devices: HashMap<String, DeviceLog>,
    results: usize,
    warnings: Vec<String>,
}

/// What was read about one device.
struct DeviceLog {
    run: Run,
    positions: HashMap<String, usize>,
    repeats: usize,
}

impl Log {
    fn device(&mut self, name: &str) -> &mut DeviceLog {
        self.devices.entry(name.to_lowercase()).or_insert_with(|| {
            let device = Device {
                name: name.to_owned(),
                description: String::new(),
                driver: String::new(),
                family: name.trim_end_matches(|char: char| char.is_ascii_digit()).to_owned(),
                pci_id: None,
                memory: None,
                evidence: Evidence::Imported,
            };
            let header = Header::new(Mode::Test, "ggml", &device);
            let header = Header { tool: "test-backend-ops".into(), ..header };
            DeviceLog { run: Run::new(header), positions: HashMap::new(), repeats: 0 }
        })
    }

    /// Adds a result. The tool lists some cases twice, with fresh inputs: the worse result stands.
    fn add(&mut self, device: &str, case: CaseResult) {
        self.results += 1;
        let DeviceLog { run, positions, repeats } = self.device(device);
        match positions.entry(case.id.clone()) {
            Entry::Vacant(position) => {
                position.insert(run.cases.len());
                run.cases.push(case);
            }
            Entry::Occupied(position) => {
                *repeats += 1;
                let kept = &mut run.cases[*position.get()];
                let badness = |case: &CaseResult| (case.outcome().is_failure(), case.outcome());
                if badness(&case) > badness(kept) {
                    *kept = case;
                }
            }
        }
    }

    fn choose(mut self, name: Option<&str>) -> Result<Imported, String> {
        self.devices.retain(|_, device| !device.run.cases.is_empty());
        let names = self.devices.values().map(|device| device.run.header.device.clone());
        let names = names.sorted().collect_vec();
        let name = match (name, names.as_slice()) {
            (_, []) => return Err("no result of test-backend-ops was found in it".into()),
            (Some(name), _) => name,
            (None, [only]) => only,
            (None, _) => {
                let names = text::line(&names.join(", "));
                return Err(format!("it has results for {names}; choose one with --device"));
            }
        };
        let DeviceLog { run, repeats, .. } = (self.devices.remove(&name.to_lowercase()))
            .ok_or_else(|| UnknownName::new("device", name, &names).to_string())?;
        let mut warnings = self.warnings;
        if repeats > 0 {
            let repeats = text::count(repeats, "result");
            warnings.push(format!("{repeats} repeated a case; the worst of each was kept"));
        }
        if !run.complete {
            warnings.push("the run did not reach its end, so the results are incomplete".into());
        }
        Ok(Imported { run, warnings })
    }
}

/// A case as the tool names it.
struct PeerCase {
    op: String,
    params: String,
}

impl PeerCase {
    fn new(op: &str, params: &str) -> Self {
        Self { op: op.trim().to_ascii_uppercase(), params: params.trim().to_owned() }
    }

    fn id(&self) -> String {
        format!("{}({})", self.op, self.params)
    }

    /// Its result. `message` is the rule of a skip, or what was printed about a failure.
    fn result(&self, outcome: Outcome, message: &str) -> CaseResult {
        let (id, op) = (self.id(), &self.op);
        let mut case = match outcome {
            Outcome::Pass => CaseResult::passed(id, op),
            Outcome::Claimed => CaseResult::claimed(id, op),
            Outcome::Skip => CaseResult::new(id, op, Status::Skip, message),
            Outcome::Crash => CaseResult::new(id, op, Status::Crash, message),
            Outcome::Timeout => CaseResult::new(id, op, Status::Timeout, message),
            Outcome::Fail | Outcome::Flaky => {
                let reason = if message.is_empty() { "test failed" } else { message };
                CaseResult::new(id, op, Status::Fail, reason)
            }
        };
        let types = TYPE.captures_iter(&self.params).filter_map(|found| found[1].parse().ok());
        case.types = types.map(|dtype: DType| dtype.to_string()).collect();
        case
    }
}

/// The comparison's complaint in `text`, if it has one.
fn complaint(text: &str) -> Option<&str> {
    COMPLAINT.find(text).map(|found| found.as_str().trim())
}

/// How the process ended, if `text` says that it died.
fn death(text: &str) -> Option<(Outcome, String)> {
    let is_timeout = DEATH.captures(text)?.name("timeout").is_some();
    let outcome = if is_timeout { Outcome::Timeout } else { Outcome::Crash };
    Some((outcome, text.trim().to_owned()))
}
