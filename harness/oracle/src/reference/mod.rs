//! What an op's reference is written with.
//!
//! A reference is the op's formula in [`Approx`] arithmetic, which computes in f64 and carries a
//! bound on what f32 arithmetic could make of the same formula. The bound is thus derived from the
//! formula and the backend's precision, and it flows on through the ops of a graph. The reference
//! reads [`Operand`]s and states its results to an [`Output`], a run of elements at a time.

mod approx;
mod elementary;
mod maths;
pub(crate) mod matrix;
mod norms;
mod operand;
mod output;
mod product;
mod rounding;
mod spread;

pub use approx::{Approx, UNIT};
pub use maths::Maths;
pub(crate) use norms::Norms;
use opconform_backend::{Params, Precision};
pub use operand::{Array, Operand};
pub use output::Output;
pub(crate) use product::DEVIATIONS;
pub use product::{Activations, Dots, Product, Weights};
pub use rounding::Rounding;
pub use spread::Spread;

use crate::Operands;

/// A call with its data.
pub struct Inputs<'a> {
    /// The operands.
    pub srcs: Operands<Operand<'a>>,
    /// The parameters.
    pub params: &'a Params,
    /// What the backend's arithmetic is entitled to.
    pub precision: &'a Precision,
    /// For an op that updates several operands, the one to state now, by its place in that list.
    pub updated: usize,
}

impl Inputs<'_> {
    /// The maths functions, at the backend's accuracy.
    pub fn maths(&self) -> Maths {
        Maths::new(self.precision)
    }

    /// A real parameter, as kernels receive it.
    pub fn scalar(&self, name: &str) -> Approx {
        Approx::exact(self.params.float(name).into())
    }
}
