//! `merge`: the shards of a run as one run.

use std::{
    io::{self, BufWriter},
    path::PathBuf,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use opconform_results::{FileError, Run, merge, output::Format};

use strum::VariantNames;

use super::printed;
use crate::error::{Error, Exit};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The result file of every shard, or one file to convert
    #[arg(required = true)]
    files: Vec<PathBuf>,

    /// The format on standard output
    #[arg(long, ignore_case = true, default_value = "jsonl")]
    #[arg(value_parser = PossibleValuesParser::new(Format::VARIANTS).try_map(|name| name.parse::<Format>()))]
    output: Format,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        print(&merge(read_all(self.files)?)?, self.output)
    }
}

/// Each file's run, with its name.
pub fn read_all(files: Vec<PathBuf>) -> Result<Vec<(PathBuf, Run)>, FileError> {
    files.into_iter().map(|path| Run::read(&path).map(|run| (path, run))).collect()
}

/// Writes `run` to standard output.
pub fn print(run: &Run, format: Format) -> Result<Exit, Error> {
    let sink = format.start(&run.header, BufWriter::new(io::stdout()));
    printed(sink.and_then(|mut sink| run.write(&mut *sink)).map_err(Error::from))
}
