//! Takes a case out of the harness: its tensors for NumPy, or a C program for a bug report.

pub mod c;
pub mod npy;
