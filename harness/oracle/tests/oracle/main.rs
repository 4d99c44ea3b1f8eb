//! Tests of the oracle itself: its values against independent ones, and its verdicts on kernels
//! that are known to be right or wrong.

mod golden;
