//! Cases that are given one by one: on the command line, in a result file or in a test file.

use std::path::Path;

use opconform_oracle::{Case, Invalid};
use opconform_peer::{case_from_line, case_from_string, op_of_line, op_of_string};
use opconform_results::{FileError, Lines, Reader, Record};

use crate::error::Error;

/// A case from a file. One that cannot be read is an error only if its op is selected, so that the
/// rest of the file can still be run.
pub struct Listed {
    pub op: String,
    case: Result<Case, String>,
}

impl Listed {
    fn new(op: &str, case: Result<Case, FileError>) -> Self {
        let advice =
            |error| format!("{error}\nto run the rest, select other ops than {op} with --op");
        Self { op: op.into(), case: case.map_err(advice) }
    }

    pub fn case(&self) -> Result<Case, Error> {
        self.case.clone().map_err(Error::usage)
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
            let case = parse_case(&result.id).map_err(|error| FileError::new(path, error));
            cases.push(Listed::new(&result.op, case));
        }
    }
    Ok(cases)
}

pub fn in_test_file(path: &Path) -> Result<Vec<Listed>, Error> {
    let mut lines = Lines::open(path)?;
    let mut cases = Vec::new();
    while let Some(line) = lines.next_content()? {
        let op = op_of_line(&line.text).map_err(|error| lines.error(error))?;
        cases.push(Listed::new(op, case_from_line(&line.text).map_err(|error| lines.error(error))));
    }
    Ok(cases)
}
