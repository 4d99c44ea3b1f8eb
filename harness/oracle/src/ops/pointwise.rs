//! What the element-wise families share: activation functions, and arithmetic in 16 bits.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::prelude::*;
use crate::reference::{Rounding, UNIT};

/// Evaluates a formula at a backend's precision.
#[derive(Clone, Copy)]
pub struct Pointwise {
    maths: Maths,
    /// The 16-bit format in which every step may be done, if there is one.
    half: Option<Rounding>,
}

impl Pointwise {
    pub fn new(call: &Inputs, out: &Output) -> Self {
        let in_half =
            call.precision.half_arithmetic && matches!(out.dtype, DType::F16 | DType::BF16);
        Self { maths: call.maths(), half: in_half.then(|| Rounding::storing(out.dtype)) }
    }

    /// `f` of `x`. If every step may be in 16 bits, the formula's own error grows by the ratio of
    /// the unit round-offs, and a factor that leaves the format's normal range may become zero.
    #[inline]
    pub fn apply<const N: usize>(
        self,
        x: [Approx; N],
        f: impl Fn(Maths, [Approx; N]) -> Approx,
    ) -> Approx {
        let y = f(self.maths, x);
        let Some(half) = self.half.filter(|_| y.error != 0.0) else { return y };
        let own = f(Maths::HOST, x.map(|x| Approx::exact(x.value))).error;
        let factors: f64 = x.iter().map(|x| 1.0 + x.magnitude()).product();
        y.widen(own * half.unit / UNIT + factors / half.largest)
    }
}

/// GELU by its tanh approximation.
pub fn gelu(maths: Maths, x: Approx) -> Approx {
    maths.tabulated(x, |x| {
        0.5 * x * (1.0 + maths.tanh(FRAC_2_PI.sqrt() * x * (1.0 + 0.044715 * x * x)))
    })
}

pub fn gelu_erf(maths: Maths, x: Approx) -> Approx {
    0.5 * x * (1.0 + maths.erf(x * FRAC_1_SQRT_2))
}

pub fn gelu_quick(maths: Maths, x: Approx) -> Approx {
    maths.tabulated(x, |x| x * maths.sigmoid(1.702 * x))
}

pub fn relu(x: Approx) -> Approx {
    x.max(Approx::ZERO)
}
