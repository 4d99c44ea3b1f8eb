//! `worker`: the hidden subcommand that the runner starts.

use opconform_backend::Evidence;

use crate::{
    backend::BackendArgs,
    error::Exit,
    runner::{self, Greeting, Opened, Refusal},
    task::Task,
    workers::WorkerArgs,
};

/// The cases that share one context on a GPU. A context costs memory and a slow start, and a case
/// spends most of its time on the host.
const GPU_LANES: usize = 8;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    backend: BackendArgs,

    #[command(flatten)]
    workers: WorkerArgs,
}

impl Args {
    pub fn run(self) -> Exit {
        runner::serve(|| self.open(), Task::perform);
        Exit::Success
    }

    fn open(&self) -> Result<Opened, Refusal> {
        let threads = self.workers.threads();
        opconform_oracle::share_threads(self.workers.run_threads());
        let (backend, fallback) = self.backend.open(threads)?;
        let (device, profile) = (backend.device().clone(), self.backend.profile(backend.as_ref()));
        let usual = if device.evidence == Evidence::Hardware { GPU_LANES } else { 1 };
        let lanes = self.workers.lanes.map_or(usual, usize::from).min(self.workers.jobs());
        Ok(Opened { backend, greeting: Greeting { device, profile, fallback, lanes }, threads })
    }
}
