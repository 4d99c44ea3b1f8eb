//! Runs the kernels in `tests/kernels` through the public interface.

mod compilers;
mod corrupt;
mod coverage;
mod faults;
mod interface;
mod support;
