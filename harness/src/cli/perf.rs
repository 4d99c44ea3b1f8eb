//! `perf`: the options of `test`, and those for timing.

use super::test::{self, Goal};
use crate::error::{Error, Exit};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// How often each case is timed, at moments spread over the run; more suit a busy machine
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..=1000))]
    rounds: u16,

    #[command(flatten)]
    test: test::Args,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        self.test.run(Goal::Perf { rounds: self.rounds })
    }
}
