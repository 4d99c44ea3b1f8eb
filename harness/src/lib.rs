//! An op-conformance harness for Level Zero kernels and ggml backends.
