//! The data that goes into a case: the kinds of fill, each op's choice, and the bytes.
//!
//! An id gives the same bytes on every machine, so fills use only integer arithmetic and the
//! correctly rounded operations, never `exp` or `sin`.

pub mod draw;
mod image;
mod recipe;

use std::str::FromStr;

pub(crate) use image::Images;
use opconform_backend::{Params, Shape, UnknownName, View};
pub use recipe::Recipe;
use strum::VariantArray;

use crate::Operands;

/// A kind of data. An op may give a kind its own form, to suit its arithmetic.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Fill {
    /// Values for which every legitimate order and precision gives the same answer.
    Exact,
    /// Roughly normal, with mean 0 and deviation 1.
    Normal,
    /// -1, 0 and 1, densely.
    Ternary,
    /// Integers up to 127, which 8-bit activations hold exactly.
    Integers,
    /// Large and of one sign, so that a sum overflows f16.
    Large,
    /// Near 1e-4, where an epsilon matters and f16 runs out.
    Tiny,
    /// Normal, with one value in 64 fifty times as large.
    Outliers,
    /// Magnitudes of every size, zeros of both signs, and edge cases of the encoding.
    Extreme,
    /// All far below zero, so that a maximum that starts at 0 is wrong.
    Negative,
    /// One value in each row far above the rest, at a position that moves from row to row.
    Dominant,
    /// A few values, each many times.
    Ties,
}

impl Fill {
    /// Every kind.
    pub const ALL: &[Self] = Self::VARIANTS;
}

impl FromStr for Fill {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("fill", name, Self::ALL.iter().map(|&fill| (fill.into(), fill)))
    }
}

/// Asks an op for the data of one operand of a call.
pub struct FillRequest<'a> {
    /// The case's kind of fill.
    pub fill: Fill,
    /// The number of the operand to fill.
    pub operand: usize,
    /// That operand.
    pub view: View,
    /// All the operands.
    pub srcs: Operands<View>,
    /// The destination.
    pub dst: View,
    /// The parameters.
    pub params: &'a Params,
    /// How many times the operand has been uploaded before.
    pub pass: usize,
    /// The case's seed.
    pub seed: u64,
}

impl FillRequest<'_> {
    /// The usual form of the case's kind of fill.
    pub fn usual(&self) -> Recipe {
        self.like(self.fill)
    }

    /// The usual form of another kind of fill.
    pub fn like(&self, fill: Fill) -> Recipe {
        Recipe::usual(fill, self.view.dtype)
    }
}

/// The position of the row being filled.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The index of its first element.
    pub index: Shape,
    /// Its number in index order, counting on through later passes.
    pub number: usize,
}
