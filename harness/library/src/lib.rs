//! The YAML case language: loading, expansion and shrinking.
//!
//! A file (`format`) describes a space of cases (`space`), whose axes each offer some choices
//! (`choice`). Each entry narrows that space (`plan`), `expand` picks points in it, and `draft`
//! turns a point into a case. `shrink` and `features` work on any case, whatever its source.

mod choice;
mod draft;
mod edit;
mod expand;
mod expr;
mod fault;
mod features;
mod file;
mod format;
mod groups;
mod job;
mod library;
mod model;
mod overlay;
mod plan;
mod shrink;
mod space;
mod stock;
mod suite;
mod template;

pub use features::{Feature, Realism, cause, features, without};
pub use format::schema;
pub use groups::{layout_names, sample_layouts};
pub use library::{Count, Library, Planned};
pub use model::{Model, ModelCases, ModelError};
pub use opconform_backend::yaml::Error;
pub use plan::EntryInfo;
pub use shrink::shrink;
pub use stock::Shelf;
pub use suite::Suite;
