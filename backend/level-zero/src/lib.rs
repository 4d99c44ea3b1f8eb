//! The Level Zero backend.
//!
//! A [`Table`] says which kernel runs each op, and one host path launches it. That path calls
//! through a function table, and is the same for an Intel GPU as for the built-in driver.

mod backend;
mod cache;
mod error;
mod hazards;
mod machine;
mod pool;
mod probe;
mod select;
mod session;
mod staging;
mod table;
mod ze;

pub use backend::LevelZero;
pub use error::OpenError;
pub use select::{devices, open};
pub use table::{OpSignature, Table, TableError};
