//! `completions`: a script that teaches a shell the options.

use std::io::{self, Write};

use clap::CommandFactory;

use super::{Cli, printed};
use crate::error::{Error, Exit};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        // The generator panics on an error of its writer, so it gets one that has none.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "opconform", &mut script);
        printed(io::stdout().write_all(&script).map_err(Error::from))
    }
}
