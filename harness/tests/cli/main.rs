//! End-to-end tests of the `opconform` binary, with a module for each topic.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod common;
#[cfg(unix)]
mod docs;
mod findings;
mod gate;
mod ggml;
#[cfg(target_os = "linux")]
mod interruption;
#[cfg(target_os = "linux")]
mod limits;
mod modes;
mod outside;
mod own_kernels;
mod peer;
mod pool;
mod replay;
mod results;
mod running;
mod usage;
