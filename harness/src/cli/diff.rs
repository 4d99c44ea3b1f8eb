//! `diff`: what changed between two result files.

use std::{io::Write, path::PathBuf};

use opconform_results::{Diff, Run};

use super::printed;
use crate::error::{Error, Exit};

/// Cases listed for each kind of change, without `--all`.
const LISTED: usize = 10;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The earlier run, or the first device
    old: PathBuf,

    /// The later run, or the second device
    new: PathBuf,

    /// List every case that changed
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let (old, new) = (Run::read(&self.old)?, Run::read(&self.new)?);
        let diff = Diff::new(&old, &new, if self.all { usize::MAX } else { LISTED });
        printed(std::io::stdout().write_all(diff.to_string().as_bytes()).map_err(Error::from))?;
        Ok(match diff.regressions() {
            1.. => Exit::Failures,
            0 if new.complete => Exit::Success,
            0 => Exit::Incomplete,
        })
    }
}
