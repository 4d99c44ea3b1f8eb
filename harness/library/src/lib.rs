//! The YAML case language: loading, expansion and shrinking.
//!
//! A file (`format`) describes a space of cases (`space`), whose axes each offer some choices
//! (`choice`). Each entry narrows that space (`plan`), `expand` picks points in it, and `draft`
//! turns a point into a case. `shrink` and `features` work on any case, whatever its source.

mod choice;
mod draft;
mod expand;
mod expr;
mod fault;
mod file;
mod format;
mod groups;
mod job;
mod library;
mod overlay;
mod plan;
mod space;
mod stock;
mod suite;
mod template;

pub use format::schema;
pub use library::{Count, Library, Planned};
pub use opconform_backend::yaml::Error;
pub use plan::EntryInfo;
pub use suite::Suite;
