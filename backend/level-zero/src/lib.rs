//! The Level Zero backend, its kernels and its supports-op table.
