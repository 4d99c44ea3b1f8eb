//! How each op is built with ggml's API: one entry per op, in one file per family.
//!
//! An entry turns a call's [`Operands`] into a [`Recipe`]: the builder with its arguments after
//! the context, the layouts that the builder asserts, and any setters that follow. The types of the
//! arguments have to match ggml.h, as described in `script`.

mod attention;
mod elementwise;
mod image;
mod layouts;
mod matmul;
mod movement;
mod operands;
mod recipe;
mod recurrent;
mod rope;
mod rows;
#[cfg(test)]
mod tests;
mod training;

use opconform_backend::Unsupported;
pub use operands::Operands;
pub use recipe::Yields;
use recipe::{Recipe, build};

const FAMILIES: &[&[Mapping]] = &[
    attention::OPS,
    elementwise::OPS,
    image::OPS,
    matmul::OPS,
    movement::OPS,
    recurrent::OPS,
    rope::OPS,
    rows::OPS,
    training::OPS,
];

/// An entry of the table.
pub struct Mapping {
    /// The ops that it serves.
    ops: &'static [&'static str],
    /// What to call for one of them.
    pub recipe: fn(&Operands) -> Recipe,
    /// Whether the builder is handed a tensor that stands for the destination.
    pub takes_dst: bool,
}

/// The entry for `ops`.
const fn map(ops: &'static [&'static str], recipe: fn(&Operands) -> Recipe) -> Mapping {
    Mapping { ops, recipe, takes_dst: false }
}

/// The entry for `ops`, whose recipe uses [`Operands::dst`].
const fn map_with_dst(ops: &'static [&'static str], recipe: fn(&Operands) -> Recipe) -> Mapping {
    Mapping { ops, recipe, takes_dst: true }
}

fn mappings() -> impl Iterator<Item = &'static Mapping> {
    FAMILIES.iter().copied().flatten()
}

/// The entry for `op`.
pub fn find(op: &str) -> Result<&'static Mapping, Unsupported> {
    mappings()
        .find(|mapping| mapping.ops.contains(&op))
        .ok_or_else(|| Unsupported(format!("{op} has no mapping to ggml")))
}
