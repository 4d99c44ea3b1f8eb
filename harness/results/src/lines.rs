//! Reading a text file line by line, however an editor or a shell saved it.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::FileError;

/// The longest line that is read, in bytes.
const LONGEST_LINE: u64 = 4 << 20;
const CR_ALONE: &str = "the lines end in CR alone; save the file with LF or CRLF";

/// One line, without its line ending.
pub struct Line {
    /// Its number, from 1.
    pub number: usize,
    /// Its text.
    pub text: String,
    /// False for a last line that has no line ending, and so may have been cut off.
    pub ended: bool,
}

/// The lines of a file in UTF-8, or in UTF-16 with a byte-order mark as PowerShell writes it.
pub struct Lines<'a> {
    input: Box<dyn BufRead + 'a>,
    path: PathBuf,
    number: usize,
}

impl<'a> Lines<'a> {
    /// Opens a file.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let file = File::open(path).map_err(|error| FileError::new(path, error))?;
        Ok(Self::new(file, path))
    }

    /// Reads `input`, which errors call `path`.
    pub fn new(input: impl Read + 'a, path: &Path) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(input);
        Self { input: Box::new(BufReader::new(decoded)), path: path.to_owned(), number: 0 }
    }

    /// The file's name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An error in the line that was read last.
    pub fn error(&self, cause: impl std::fmt::Display) -> FileError {
        FileError::at(&self.path, self.number, cause)
    }

    /// The next line, blank or not.
    pub fn next_line(&mut self) -> Result<Option<Line>, FileError> {
        let mut bytes = Vec::new();
        let read = (&mut self.input).take(LONGEST_LINE + 1).read_until(b'\n', &mut bytes);
        if read.map_err(|error| FileError::new(&self.path, error))? == 0 {
            return Ok(None);
        }
        self.number += 1;
        if bytes.len() as u64 > LONGEST_LINE {
            return Err(self.error(format!("the line is longer than {} MiB", LONGEST_LINE >> 20)));
        }
        let text = String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned();
        let ended = bytes.ends_with(b"\n");
        if self.number == 1 && !ended && text.contains('\r') {
            return Err(self.error(CR_ALONE));
        }
        Ok(Some(Line { number: self.number, text, ended }))
    }

    /// The next line that is neither blank nor a `#` comment.
    pub fn next_content(&mut self) -> Result<Option<Line>, FileError> {
        while let Some(line) = self.next_line()? {
            if line.text.starts_with('#') && line.text.contains('\r') {
                return Err(self.error(CR_ALONE));
            }
            if !matches!(line.text.trim_start().chars().next(), None | Some('#')) {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}
