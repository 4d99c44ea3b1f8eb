//! A list of cases that moves to a temporary file when it grows, so that memory stays flat.

use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

use crate::{error::Error, job::Entry};

const IN_MEMORY: usize = 8 << 20;

pub struct Spool(BufWriter<SpooledTempFile>);

impl Spool {
    pub fn new() -> Self {
        Self(BufWriter::new(SpooledTempFile::new(IN_MEMORY)))
    }

    /// Adds a case. All are added before any is read.
    pub fn push(&mut self, entry: &Entry) -> Result<(), Error> {
        let written = serde_json::to_writer(&mut self.0, entry).map_err(io::Error::from);
        written.and_then(|()| self.0.write_all(b"\n")).map_err(failed)
    }

    /// The cases, from the first.
    pub fn read(&mut self) -> Result<impl Iterator<Item = Result<Entry, Error>>, Error> {
        self.0.rewind().map_err(failed)?;
        let lines = BufReader::new(self.0.get_mut()).lines();
        Ok(lines.map(|line| line.and_then(|line| Ok(serde_json::from_str(&line)?)).map_err(failed)))
    }
}

fn failed(error: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::Incomplete(format!("cannot keep the list of cases in {}: {error}", folder.display()))
}
