//! The formats in which results are written as they come.

mod jsonl;
mod junit;
mod peer;

use std::io::{self, Write};

use crate::{CaseResult, Finding, Header};

/// Takes the results of one run.
pub trait Sink {
    /// Writes one result.
    fn case(&mut self, case: &CaseResult) -> io::Result<()>;

    /// Ends the output and flushes it. `complete` says that every selected case has its result.
    fn finish(&mut self, findings: &[Finding], complete: bool) -> io::Result<()>;
}

/// A format for machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    /// JSON Lines, the only one that can be read back. Each line is one write.
    Jsonl,
    /// JUnit XML.
    Junit,
    /// The CSV of `test-backend-ops`.
    Csv,
    /// The SQL of `test-backend-ops`.
    Sql,
}

impl Format {
    /// Starts writing the run that `header` describes to `out`.
    pub fn start<'a>(
        self,
        header: &Header,
        out: impl Write + Send + 'a,
    ) -> io::Result<Box<dyn Sink + Send + 'a>> {
        Ok(match self {
            Self::Jsonl => Box::new(jsonl::Jsonl::start(header, out)?),
            Self::Junit => Box::new(junit::Junit::start(header, out)),
            Self::Csv => Box::new(peer::Csv::start(header, out)?),
            Self::Sql => Box::new(peer::Sql::start(header, out)?),
        })
    }
}
