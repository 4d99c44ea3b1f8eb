//! `replay`: one case, explained.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use itertools::Itertools;
use opconform_oracle::Case;
use opconform_results::Mode;

use super::{printed, test};
use crate::{
    backend::BackendArgs,
    console,
    error::{Error, Exit},
    export::{c, npy},
    job::Entry,
    select::parse_case,
    session::{OutputArgs, Session},
    task::Action,
    workers::{WorkerArgs, Workers},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The case. Its words may be one argument or several
    #[arg(value_name = "ID", required = true)]
    id: Vec<String>,

    /// Write the inputs and the expected and actual results there, as .npy
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,

    /// Print a C program against ggml.h that runs and checks the case, and run nothing
    #[arg(long, requires = "ggml", conflicts_with_all = ["dump", "output", "results"])]
    emit_c: bool,

    #[command(flatten)]
    backend: BackendArgs,

    #[command(flatten)]
    workers: WorkerArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let case = parse_case(&self.id.iter().join(" "))?;
        if self.emit_c {
            return printed(self.emit_c(&case));
        }
        let entry = Entry::new(&case).map_err(Error::usage)?;
        let (mut workers, ()) = Workers::open(&self.backend, &self.workers, || Ok(()))?;
        let greeting = workers.greeting().clone();
        console::with_fallback_notice(&greeting, || self.replay(&case, entry, &mut workers))
    }

    fn replay(&self, case: &Case, entry: Entry, workers: &mut Workers) -> Result<Exit, Error> {
        let mut header = self.backend.header(Mode::Test, workers.greeting())?;
        header.selection.ops = vec![entry.id.clone()];
        let session = Session::start(header, &self.output.clone().into(), false)?;
        session.introduce(workers.greeting())?;

        if let Some(folder) = &self.dump {
            npy::dump_inputs(folder, case, &workers.greeting().profile)?;
        }
        let action = self.dump.clone().map_or(Action::Check, Action::Dump);
        let report = workers.run_one(&action, entry)?;
        let (run, tally) = session.finish_with(report.result)?;
        workers.close();
        report.trouble.map_or_else(
            || test::exit(&run.header, &tally),
            |trouble| Err(Error::Incomplete(trouble)),
        )
    }

    fn emit_c(&self, case: &Case) -> Result<(), Error> {
        let Some(dir) = self.backend.ggml_dir()? else { return Ok(()) };
        let ggml = self.backend.open_ggml(dir, self.workers.threads())?;
        let source = c::source(case, &ggml, &self.backend.profile(&ggml))?;
        Ok(io::stdout().write_all(source.as_bytes())?)
    }
}
