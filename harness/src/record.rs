//! `--results` and `--resume`: the result file of a run in progress.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use opconform_results::{
    CaseResult, FileError, Finding, Header, Reader, Record,
    output::{Format, Sink},
};

use crate::error::Error;

/// A result file. Each line is written as its case ends, so a kill loses only the cases in progress.
pub struct ResultFile {
    path: PathBuf,
    sink: Box<dyn Sink + Send>,
}

impl ResultFile {
    /// Starts the file afresh.
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let sink = File::create(path).and_then(|file| Format::Jsonl.start(header, file));
        Ok(Self { path: path.into(), sink: sink.map_err(|error| Error::writing(path, &error))? })
    }

    /// Goes on with the file if it holds part of this run, and shows `receive` the results in it.
    ///
    /// They are copied to a new file that then replaces the old, which drops a line that was cut
    /// off and never leaves less than there was.
    pub fn resume(
        path: &Path,
        header: &Header,
        mut receive: impl FnMut(CaseResult) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        if !fs::metadata(path).is_ok_and(|metadata| metadata.len() > 0) {
            return Self::create(path, header);
        }
        let mut reader = Reader::open(path)?;
        let other_shard = (reader.header.shard != header.shard).then(|| "the shard differs".into());
        if let Some(difference) = reader.header.difference(header).or(other_shard) {
            let cause = format!("cannot resume, because this is another run: {difference}");
            return Err(FileError::new(path, cause).into());
        }
        let staging = tempfile::TempPath::try_from_path(path.with_added_extension("resuming"))
            .map_err(|error| Error::writing(path, &error))?;
        let mut file = Self::create(&staging, header)?;
        while let Some(record) = reader.next_record()? {
            if let Record::Case(result) = record {
                file.case(&result)?;
                receive(result)?;
            }
        }
        drop(reader);
        staging.persist(path).map_err(|error| Error::writing(path, &error.error))?;
        Ok(Self { path: path.into(), ..file })
    }

    /// Adds a result.
    pub fn case(&mut self, result: &CaseResult) -> Result<(), Error> {
        self.sink.case(result).map_err(|error| Error::writing(&self.path, &error))
    }

    /// Adds the findings and, if the run is complete, the closing line.
    pub fn finish(mut self, findings: &[Finding], complete: bool) -> Result<(), Error> {
        self.sink.finish(findings, complete).map_err(|error| Error::writing(&self.path, &error))
    }
}
