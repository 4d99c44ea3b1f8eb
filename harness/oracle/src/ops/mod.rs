//! The ops, one module for each op or family. Semantics are ggml's.

mod binary;
mod copy;
mod glu;
mod mask;
mod mul_mat;
mod norm;
mod pointwise;
mod reduce;
mod rope;
mod rows;
mod soft_max;
mod sort;
mod unary;

/// Every module's ops.
pub(crate) const FAMILIES: &[&[crate::Op]] = &[
    binary::OPS,
    copy::OPS,
    glu::OPS,
    mul_mat::OPS,
    norm::OPS,
    reduce::OPS,
    rope::OPS,
    rows::OPS,
    soft_max::OPS,
    sort::OPS,
    unary::OPS,
];

/// What nearly every op's module needs.
mod prelude {
    pub(super) use opconform_backend::{DType, Shape};

    pub(super) use crate::{
        Fill, InPlace, Inferred, Op, Param, Signature,
        fill::{FillRequest, Recipe, draw},
        op::{require, tiles},
        reference::{Approx, Inputs, Maths, Output},
        strided::at_column,
    };
}
