//! The command line. Each subcommand has a file, with its `Args` and a `run`.

mod check;
mod completions;
mod devices;
mod diff;
mod gate;
mod import;
mod list;
mod merge;
mod perf;
mod replay;
mod report;
mod schema;
mod test;
mod worker;

use std::{env, ffi::OsString, process::ExitCode};

use clap::Parser;
use opconform_results::Mode;

use self::test::Goal;
use crate::{
    console,
    error::{Error, Exit},
};

const EXAMPLES: &str = "\
Examples:
  opconform -o MUL_MAT                             one op on the first Intel GPU, or the emulator
  opconform -b emu:a770 --suite quick              every op, briefly, on an emulated A770
  opconform --ggml build/bin -b SYCL0 -o 'ROPE.*'  your own ggml build
  opconform --kernels DIR                          your own SPIR-V kernels
  opconform -b gpu --baseline b580.txt             fail only on regressions; --bless writes the file
  opconform replay 'ADD a=f32[33] b=f32[33] fill=exact seed=0'
  opconform --shard 1/4 --results shard1.jsonl --resume

Exit codes: 0 passed, 1 failures or regressions, 2 bad usage or input, 3 nothing ran or incomplete";

/// Tells whether tensor kernels are right, and gives the smallest case that shows it when not.
#[derive(Debug, Parser)]
#[command(name = "opconform", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
#[command(max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    test: test::Args,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Run cases (the default)
    Test(test::Args),
    /// Show what the backend claims, with the reason for each skip; runs no kernel
    Support(test::Args),
    /// Time kernels at the shapes of real models, and check their results too
    Perf(perf::Args),
    /// Check the gradients that ggml's backward graphs compute
    Grad(test::Args),
    /// Print the ids of the selected cases, one per line
    List(list::Args),
    /// Run one case and explain the result
    Replay(replay::Args),
    /// List the backend's devices
    Devices(devices::Args),
    /// Convert a test-backend-ops log or CSV to results, on standard output
    Import(import::Args),
    /// Join the result files of a run's shards, on standard output
    Merge(merge::Args),
    /// Judge a result file against a baseline, or bless it
    Gate(gate::Args),
    /// Compare two result files
    Diff(diff::Args),
    /// Make a Markdown and an HTML report from result files
    Report(report::Args),
    /// Validate case files or a kernel folder, and count what they make
    Check(check::Args),
    /// Print a JSON Schema, for completion in an editor
    Schema(schema::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    #[command(hide = true)]
    Worker(worker::Args),
}

impl Command {
    fn run(self) -> Result<Exit, Error> {
        match self {
            Self::Test(args) => args.run(Goal::Test),
            Self::Support(args) => args.run(Goal::Support),
            Self::Perf(args) => args.run(),
            Self::Grad(args) => args.run(Goal::Grad),
            Self::List(args) => args.run(),
            Self::Replay(args) => args.run(),
            Self::Devices(args) => args.run(),
            Self::Import(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Gate(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Check(args) => args.run(),
            Self::Schema(args) => args.run(),
            Self::Completions(args) => args.run(),
            Self::Worker(args) => Ok(args.run()),
        }
    }
}

/// Parses the arguments. As in `test-backend-ops`, the mode may come after the options.
fn parse(mut arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    Cli::try_parse_from(&arguments).or_else(|error| {
        let is_mode =
            |word: &OsString| word.to_str().is_some_and(|word| word.parse::<Mode>().is_ok());
        match arguments.iter().rposition(is_mode) {
            Some(at @ 2..) => {
                arguments[1..=at].rotate_right(1);
                Cli::try_parse_from(&arguments).map_err(|_| error)
            }
            _ => Err(error),
        }
    })
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let cli = parse(env::args_os().collect()).unwrap_or_else(|error| error.exit());
    let exit = cli.command.unwrap_or(Command::Test(cli.test)).run().unwrap_or_else(|error| {
        if !matches!(error, Error::ClosedPipe) {
            console::error(&error);
        }
        error.exit()
    });
    ExitCode::from(exit as u8)
}

/// The end of a command that only prints. A reader that stops early, as `head` does, is no failure.
fn printed(outcome: Result<(), Error>) -> Result<Exit, Error> {
    match outcome {
        Ok(()) | Err(Error::ClosedPipe) => Ok(Exit::Success),
        Err(error) => Err(error),
    }
}
