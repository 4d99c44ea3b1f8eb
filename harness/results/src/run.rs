//! Reading a result file, as a stream or whole. A file that was cut off reads as incomplete.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    path::Path,
};

use serde::{Deserialize, de::IgnoredAny};
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    CaseResult, FORMAT_VERSION, FileError, Finding, Header, Tally,
    lines::{Line, Lines},
    output::Sink,
};

/// The most cases that one file may hold.
pub(crate) const MOST_CASES: usize = 5_000_000;

/// A line after the header.
#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    /// The result of a case.
    Case(CaseResult),
    /// A group of failures.
    Finding(Finding),
    /// The closing line: every selected case has its result.
    Complete,
}

/// The fields by which the kinds of line are told apart.
#[derive(Deserialize)]
struct Kind {
    version: Option<u32>,
    id: Option<IgnoredAny>,
    finding: Option<Finding>,
    complete: Option<bool>,
    cases: Option<usize>,
}

/// The records of a result file, in order.
pub struct Reader<'a> {
    /// The first line.
    pub header: Header,
    lines: Lines<'a>,
    /// The line of each case, by a digest of its id.
    seen: HashMap<u128, usize>,
    closed: bool,
}

impl<'a> Reader<'a> {
    /// Opens a file and reads its header.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::from_lines(Lines::open(path)?)
    }

    /// Reads the header from `input`. Errors name `path`.
    pub fn new(input: impl io::Read + 'a, path: &Path) -> Result<Self, FileError> {
        Self::from_lines(Lines::new(input, path))
    }

    fn from_lines(mut lines: Lines<'a>) -> Result<Self, FileError> {
        let Some(first) = lines.next_content()? else {
            return Err(FileError::new(lines.path(), "the file is empty"));
        };
        let header = parse_header(&first.text).map_err(|cause| lines.error(cause))?;
        Ok(Self { header, lines, seen: HashMap::new(), closed: false })
    }

    /// The next record, or `None` where the file ends or was cut off.
    pub fn next_record(&mut self) -> Result<Option<Record>, FileError> {
        let Some(line) = self.lines.next_content()? else { return Ok(None) };
        self.parse(&line).map_err(|cause| self.lines.error(cause))
    }

    fn parse(&mut self, line: &Line) -> Result<Option<Record>, String> {
        if self.closed {
            return Err("this follows the closing line; keep one run in each file".into());
        }
        let not_a_case = match serde_json::from_str(&line.text) {
            Ok(case) => return self.admit(case, line.number).map(Some),
            Err(error) => error,
        };
        match serde_json::from_str(&line.text) {
            Err(error) if !line.ended && !error.is_data() => Ok(None),
            Err(error) => Err(describe(&error)),
            Ok(Kind { id: Some(_), .. }) => Err(describe(&not_a_case)),
            Ok(Kind { finding: Some(mut finding), .. }) => {
                finding.op.make_ascii_uppercase();
                Ok(Some(Record::Finding(finding)))
            }
            Ok(Kind { complete: Some(true), cases, .. }) => self.close(cases).map(Some),
            Ok(Kind { version: Some(_), .. }) => {
                Err("a second run starts here; keep one run in each file".into())
            }
            Ok(_) => Err(describe(&not_a_case)),
        }
    }

    fn admit(&mut self, mut case: CaseResult, line: usize) -> Result<Record, String> {
        case.op.make_ascii_uppercase();
        if self.seen.len() == MOST_CASES {
            return Err(format!("a file may hold at most {MOST_CASES} cases"));
        }
        match self.seen.insert(xxh3_128(case.id.as_bytes()), line) {
            Some(first) => Err(format!("this case already has a result, in line {first}")),
            None => Ok(Record::Case(case)),
        }
    }

    fn close(&mut self, cases: Option<usize>) -> Result<Record, String> {
        self.closed = true;
        match cases {
            Some(cases) if cases != self.seen.len() => Err(format!(
                "the run had {cases} cases, but the file holds {}; \
                 remove this closing line to read it as an incomplete run",
                self.seen.len()
            )),
            _ => Ok(Record::Complete),
        }
    }
}

fn parse_header(text: &str) -> Result<Header, String> {
    match serde_json::from_str(text) {
        Ok(Kind { version: Some(FORMAT_VERSION), .. }) => {
            serde_json::from_str(text).map_err(|error| describe(&error))
        }
        Ok(Kind { version: Some(version), .. }) => Err(format!(
            "the results have format version {version}, and this build reads {FORMAT_VERSION}"
        )),
        _ => Err("this is not the header of a result file; `--results FILE` writes one, and \
                  `opconform import` converts the output of test-backend-ops"
            .into()),
    }
}

/// serde's message, without its line number, which is always 1.
fn describe(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

/// A whole run in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// What ran, and on what.
    pub header: Header,
    /// The results, one for each id.
    pub cases: Vec<CaseResult>,
    /// The failures, grouped by cause.
    pub findings: Vec<Finding>,
    /// Whether the run reached its end.
    pub complete: bool,
}

impl Run {
    /// A run with no results yet.
    pub fn new(header: Header) -> Self {
        Self { header, cases: Vec::new(), findings: Vec::new(), complete: false }
    }

    /// Reads a result file.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::from_reader(Reader::open(path)?)
    }

    /// Reads all that `reader` has left.
    pub fn from_reader(mut reader: Reader<'_>) -> Result<Self, FileError> {
        let mut run = Self::new(reader.header.clone());
        while let Some(record) = reader.next_record()? {
            match record {
                Record::Case(case) => run.cases.push(case),
                Record::Finding(finding) => run.findings.push(finding),
                Record::Complete => run.complete = true,
            }
        }
        Ok(run)
    }

    /// The number of cases with each outcome.
    pub fn tally(&self) -> Tally {
        self.cases.iter().collect()
    }

    /// The cases of each op.
    pub fn cases_by_op(&self) -> BTreeMap<&str, Vec<&CaseResult>> {
        let mut by_op: BTreeMap<&str, Vec<&CaseResult>> = BTreeMap::new();
        self.cases.iter().for_each(|case| by_op.entry(&case.op).or_default().push(case));
        by_op
    }

    /// Sends everything but the header to `sink`, and finishes it.
    pub fn write(&self, sink: &mut dyn Sink) -> io::Result<()> {
        self.cases.iter().try_for_each(|case| sink.case(case))?;
        sink.finish(&self.findings, self.complete)
    }
}
