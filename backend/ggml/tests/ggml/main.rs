//! The backend against real folders and a real build.

mod opening;
mod programs;

use std::path::PathBuf;

/// The build that the ignored tests run on: that of `scripts/build-ggml-cpu.sh`.
fn build() -> PathBuf {
    std::env::var_os("OPCONFORM_GGML").expect("OPCONFORM_GGML names a ggml build").into()
}
