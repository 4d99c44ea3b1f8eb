//! Runs programs on a user's ggml build, loaded at run time and driven through its public C API.
//!
//! A program is first lowered to a `Plan`: a script of calls to ggml's builders, taken from the
//! table in `ops`. A `Schedule` then gives each tensor an address and lists the copies and graphs.
//! Both are plain data, which `execute` carries out and `emit` prints as C.

mod backend;
mod discover;
mod emit;
mod error;
mod evidence;
mod execute;
mod ffi;
mod ops;
mod plan;
mod pool;
mod profile;
mod schedule;
mod script;
mod version;
mod window;

pub use backend::{Ggml, devices, open};
pub use emit::Expectation;
pub use error::OpenError;
pub use ffi::is_builder_abort;

/// Defaults for the environment of a process that opens a build. One that times kernels gives the
/// number of threads to time them with.
pub fn environment(timed_threads: Option<usize>) -> Vec<(&'static str, String)> {
    let threading = match timed_threads {
        // `open` asks OpenMP for two threads at least.
        Some(threads) => ("OMP_THREAD_LIMIT", threads.to_string()),
        // OpenMP's threads would spin between graphs, on the cores that the reference needs.
        None => ("OMP_WAIT_POLICY", "passive".to_owned()),
    };
    // Otherwise an uncaught C++ exception makes ggml start a debugger.
    vec![("GGML_NO_BACKTRACE", "1".to_owned()), threading]
}
