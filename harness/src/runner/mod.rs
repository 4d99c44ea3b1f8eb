//! Runs jobs in worker processes, so that a crash or a hang costs one job.
//!
//! [`Pool`] is the parent's side and [`serve`] is the worker's. Neither knows what a job does:
//! the task and its report are types of the caller's.

mod budget;
mod framing;
mod lane;
mod loss;
mod pool;
mod process;
mod protocol;
mod serve;
mod worker;

pub use budget::Memory;
pub use loss::{Ending, Fate, Loss};
pub use pool::{Job, Pool, PoolError, Settings};
pub use protocol::{Greeting, Phase, Refusal};
pub use serve::{Opened, Report, serve};
