//! Result files, and everything that is made from them.
//!
//! A run is a [`Header`], one [`CaseResult`] for each case, its [`Finding`]s and a closing line.
//! [`output`] writes those as they come, and [`Run`] reads them back.

mod case;
mod error;
mod header;
mod lines;
pub mod output;
mod run;

pub use case::{CaseResult, Finding, Outcome, Status, Tally, Timing};
pub use error::FileError;
pub use header::{FORMAT_VERSION, Header, Mode, Plan, Selection, Shard};
pub use run::{Reader, Record, Run};
