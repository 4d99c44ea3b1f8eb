//! JSON Lines, the format of result files.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde::Serialize;

use super::Sink;
use crate::{CaseResult, Finding, Header, Tally};

pub(super) struct Jsonl<W> {
    out: W,
    tally: Tally,
}

#[derive(Serialize)]
struct FindingLine<'a> {
    finding: &'a Finding,
}

#[derive(Serialize)]
struct ClosingLine {
    complete: bool,
    cases: usize,
    counts: BTreeMap<String, usize>,
}

impl<W: Write> Jsonl<W> {
    pub fn start(header: &Header, out: W) -> io::Result<Self> {
        let mut jsonl = Self { out, tally: Tally::default() };
        jsonl.line(header)?;
        Ok(jsonl)
    }

    /// One write for each line, so that a kill leaves whole lines in an unbuffered file.
    fn line(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.out.write_all(&line)
    }
}

impl<W: Write> Sink for Jsonl<W> {
    fn case(&mut self, case: &CaseResult) -> io::Result<()> {
        self.tally.add(case.outcome());
        self.line(case)
    }

    fn finish(&mut self, findings: &[Finding], complete: bool) -> io::Result<()> {
        findings.iter().try_for_each(|finding| self.line(&FindingLine { finding }))?;
        if complete {
            let counts = self.tally.by_name();
            self.line(&ClosingLine { complete, cases: self.tally.total(), counts })?;
        }
        self.out.flush()
    }
}
