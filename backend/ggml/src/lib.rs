//! Runs programs on a ggml build through its public C API.
