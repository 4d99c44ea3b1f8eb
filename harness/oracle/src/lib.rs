//! Cases, ops, the reference and the judging of results.
//!
//! [`check`] takes a [`Case`] through its whole way: lower it to a program, fill its inputs, run it
//! on a backend, and compare what comes back with the reference. Each op is defined once, in `ops`.

pub mod case;
mod check;
pub mod fill;
mod footprint;
mod judge;
mod op;
mod ops;
mod parallel;
mod param;
pub mod reference;
mod simd;
pub mod strided;
mod trial;
mod verdict;
mod work;

pub use case::{Case, Layout};
pub use check::check;
pub use fill::Fill;
pub use footprint::Footprint;
pub use judge::Expectation;
pub use op::{InPlace, Inferred, Invalid, Op, Operands, Signature};
pub use parallel::share_threads;
pub use param::Param;
pub use trial::{Slots, Trial};
pub use verdict::{Failure, Mismatch, Outcome, Symptom, Verdict, WrongElement};
pub use work::Work;
