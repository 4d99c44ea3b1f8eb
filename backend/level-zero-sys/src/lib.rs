//! Bindings to the Level Zero API, opened at run time.
