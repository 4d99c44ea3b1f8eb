//! The ops, one module for each op or family. Semantics are ggml's.

mod attention;
mod backward;
mod binary;
mod convolution;
mod copy;
mod delta_net;
mod experts;
mod generate;
mod glu;
mod hyper_connections;
mod indexer;
mod linear_attention;
mod loss;
mod mask;
mod mul_mat;
mod norm;
mod optimizer;
mod out_prod;
mod pointwise;
mod pool;
mod rearrange;
mod recurrence;
mod reduce;
mod resample;
mod rope;
mod rows;
mod soft_max;
mod solve_tri;
mod sort;
mod splice;
mod state_space;
mod unary;
mod window;

/// Every module's ops.
pub(crate) const FAMILIES: &[&[crate::Op]] = &[
    attention::OPS,
    backward::OPS,
    binary::OPS,
    convolution::OPS,
    copy::OPS,
    delta_net::OPS,
    experts::OPS,
    generate::OPS,
    glu::OPS,
    hyper_connections::OPS,
    indexer::OPS,
    linear_attention::OPS,
    loss::OPS,
    mul_mat::OPS,
    norm::OPS,
    optimizer::OPS,
    out_prod::OPS,
    pool::OPS,
    rearrange::OPS,
    reduce::OPS,
    resample::OPS,
    rope::OPS,
    rows::OPS,
    soft_max::OPS,
    solve_tri::OPS,
    sort::OPS,
    splice::OPS,
    state_space::OPS,
    unary::OPS,
];

/// What nearly every op's module needs.
mod prelude {
    pub(super) use opconform_backend::{DType, Shape, View};

    pub(super) use crate::{
        Fill, Footprint, InPlace, Inferred, Invalid, Op, Operands, Param, Signature, Work,
        fill::{FillRequest, Recipe, draw},
        op::{require, tiles},
        reference::{Approx, Array, Inputs, Maths, Operand, Output},
        simd,
        strided::at_column,
    };
}
