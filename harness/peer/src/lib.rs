//! Translates the cases of llama.cpp's `test-backend-ops` into our own, with the same shapes, types
//! and views: its case strings, in old and new spellings, and the lines of its `--test-file`.
//!
//! Every field is either honoured or an error.

mod fields;
mod graph;
mod strings;
mod test_file;

pub use strings::{case_from_string, op_of_string};
pub use test_file::{case_from_line, op_of_line};
