//! Tests of the oracle itself: its values against independent ones, and its verdicts on kernels
//! that are known to be right or wrong.

#![expect(clippy::unwrap_used, reason = "a test's helpers may panic too")]

mod faults;
mod golden;
mod gradients;
mod ids;
mod legitimate;
mod simulated;
