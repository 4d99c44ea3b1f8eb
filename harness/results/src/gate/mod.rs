//! The gate: what a run may change, compared with a baseline.
//!
//! [`Baseline::judge`] and [`Baseline::bless`] are pure functions of a baseline and a run.

mod baseline;
mod file;
mod judge;
mod origin;

pub use baseline::Baseline;
pub use judge::{Change, Decision, Judgement, Kind};
pub(crate) use origin::Origin;
pub use origin::{Purpose, Refusal};
