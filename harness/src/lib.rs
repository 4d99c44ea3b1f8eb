//! The runner and the command line of opconform.
//!
//! Data flows one way: `select` makes a plan of cases, [`runner`] has workers do a `task` for
//! each, `findings` traces the failures to their causes, and `console` and the result files show
//! them. `session` joins these, and [`cli`] holds one file for each subcommand.

mod backend;
pub mod cli;
mod console;
mod coverage;
mod error;
mod export;
mod findings;
mod job;
mod perf;
mod precision;
mod record;
pub mod runner;
mod select;
mod session;
mod task;
mod workers;
