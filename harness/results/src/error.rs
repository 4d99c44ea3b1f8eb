//! The error for a file that cannot be read or written.

use std::{
    fmt,
    path::{Path, PathBuf},
};

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1, if the fault lies in one.
    pub line: Option<usize>,
    /// The cause.
    pub cause: String,
}

impl FileError {
    /// A fault of the file as a whole.
    pub fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), line: None, cause: cause.to_string() }
    }

    /// A fault in one line.
    pub fn at(path: &Path, line: usize, cause: impl fmt::Display) -> Self {
        Self { line: Some(line), ..Self::new(path, cause) }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.cause)
    }
}
