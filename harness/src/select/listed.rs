//! Cases that are given one by one: on the command line, in a result file or in a test file.

use std::path::Path;

use opconform_oracle::{Case, Invalid};
use opconform_peer::{case_from_line, case_from_string, op_of_line, op_of_string};
use opconform_results::{FileError, Lines, Reader, Record};

use crate::{error::Error, job::Entry};

/// A case from a file.
pub struct Listed {
    pub op: String,
    /// One of `test-backend-ops` that has no equal here keeps that tool's name. It becomes a skip,
    /// so that it is counted and does not stop the rest.
    case: Result<Case, (String, Invalid)>,
}

impl Listed {
    pub fn case(&self) -> Option<Case> {
        self.case.as_ref().ok().cloned()
    }

    pub fn untranslated(&self) -> Option<Entry> {
        self.case.as_ref().err().map(|(name, cause)| Entry::untranslated(name, cause))
    }
}

impl From<Case> for Listed {
    fn from(case: Case) -> Self {
        Self { op: case.label.clone(), case: Ok(case) }
    }
}

/// Reads an id, or a case string of `test-backend-ops`.
pub fn parse_case(text: &str) -> Result<Case, Error> {
    let read = match op_of_string(text) {
        Some(_) => case_from_string(text),
        None => text.parse::<Case>().and_then(|case| case.lower().map(|_| case)),
    };
    read.map_err(|Invalid(cause)| {
        Error::usage(format!("cannot read the case `{text:.300}`: {cause}"))
    })
}

pub fn in_results(path: &Path) -> Result<Vec<Listed>, Error> {
    let mut reader = Reader::open(path)?;
    let mut cases = Vec::new();
    while let Some(record) = reader.next_record()? {
        if let Record::Case(result) = record {
            let case = match op_of_string(&result.id) {
                Some(_) => case_from_string(&result.id).map_err(|cause| (result.id, cause)),
                None => Ok(parse_case(&result.id).map_err(|error| FileError::new(path, error))?),
            };
            cases.push(Listed { op: result.op, case });
        }
    }
    Ok(cases)
}

pub fn in_test_file(path: &Path) -> Result<Vec<Listed>, Error> {
    let mut lines = Lines::open(path)?;
    let mut cases = Vec::new();
    while let Some(line) = lines.next_content()? {
        let op = op_of_line(&line.text).map_err(|error| lines.error(error))?;
        let named = |cause| (format!("{op}(line={})", line.number), cause);
        cases.push(Listed { op: op.into(), case: case_from_line(&line.text).map_err(named) });
    }
    Ok(cases)
}
