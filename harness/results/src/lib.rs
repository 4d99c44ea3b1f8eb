//! Result files, and everything that is made from them.
//!
//! A run is a [`Header`], one [`CaseResult`] for each case, its [`Finding`]s and a closing line.
//! [`output`] writes those as they come, and [`Run`] reads them back.

pub mod atomic;
mod case;
mod diff;
mod error;
pub mod gate;
mod header;
mod import;
mod lines;
mod merge;
pub mod output;
pub mod report;
mod run;
mod speeds;
pub mod summary;
pub mod text;
mod timing;

pub use case::{CaseResult, Finding, Outcome, Status, Tally};
pub use diff::Diff;
pub use error::FileError;
pub use header::{FORMAT_VERSION, Header, Mode, Plan, Selection, Shard};
pub use import::{Imported, import};
pub use lines::{Line, Lines};
pub use merge::{MergeError, merge};
pub use run::{Reader, Record, Run};
pub use speeds::Speeds;
pub use timing::{Round, Timing, Yardstick, quantile};
