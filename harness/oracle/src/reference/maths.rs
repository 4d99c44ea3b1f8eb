//! The maths functions, with the ULP limits of OpenCL's full profile, which Level Zero inherits,
//! or those of its relaxed maths, which Vulkan and CUDA's fast intrinsics meet.

use std::f64::consts::PI;

use opconform_backend::{Maths as Tier, Precision};

use super::{Approx, Rounding, UNIT, elementary};
use crate::simd;

/// The error of the native `sin`, `cos` and `tanh`.
const NATIVE: f64 = 1.0 / 2048.0;
/// The absolute error of the native logarithm near 1.
const NATIVE_LOG: f64 = 8.0 * UNIT;
/// e^-80, rounded up. A softmax may raise lower arguments to -80, to keep the native `exp` clear of
/// subnormals, as ggml's SYCL kernel does. A masked term is then this rather than 0.
const NATIVE_EXP_FLOOR: f64 = 1.81e-35;
/// `exp` has left the range of f32 well before this, and its bound stays finite up to it.
const EXP_LIMIT: f64 = 200.0;

/// The maths functions at one level of accuracy.
#[derive(Clone, Copy, Debug)]
pub struct Maths {
    relaxed: bool,
    /// The error of `exp` near 0.
    exp_ulps: f64,
    gelu_table: bool,
}

impl Maths {
    /// What the host's C library meets when it prepares a kernel's arguments.
    pub const HOST: Self = Self { relaxed: false, exp_ulps: 3.0, gelu_table: false };

    /// The functions of a backend.
    pub fn new(precision: &Precision) -> Self {
        Self {
            relaxed: precision.maths != Tier::Strict,
            exp_ulps: if precision.maths == Tier::Coarse { 8192.0 } else { 3.0 },
            gelu_table: precision.gelu_table,
        }
    }

    /// A form of GELU, which a backend may look up in a table from f16 to f16.
    #[inline]
    pub fn tabulated(self, x: Approx, f: impl Fn(Approx) -> Approx) -> Approx {
        let to_half = |x: Approx| x.widen(Rounding::F16.error(x.magnitude()));
        if self.gelu_table { to_half(f(to_half(x))) } else { f(x) }
    }

    #[inline(always)]
    fn if_relaxed(self, error: f64) -> f64 {
        if self.relaxed { error } else { 0.0 }
    }

    /// `taken`, from a kernel that may choose it without a branch, as g taken + (1 - g) other. Fast
    /// maths turns that into other + g (taken - other), whose difference rounds.
    #[inline]
    pub fn blend(self, taken: Approx, other: Approx) -> Approx {
        taken.widen(self.if_relaxed(2.0 * UNIT * (taken.magnitude() + other.magnitude())))
    }

    /// e to the `x`.
    #[inline]
    pub fn exp(self, x: Approx) -> Approx {
        if x.value == f64::NEG_INFINITY {
            return Approx::ZERO;
        }
        // For a small error the slope, which grows by under 3% across it, saves two evaluations.
        let value = limited_exp(x.value);
        let near = Approx { value, error: value * x.error * 1.03 };
        self.exp_of(x, if x.error > 0.01 { x.monotone(limited_exp) } else { near })
    }

    /// e to an `x` that is not positive, in a form that vectorises.
    #[inline(always)]
    pub fn decay(self, x: Approx) -> Approx {
        let value = limited_exp(x.value);
        // The function is convex, so it rises by more than it falls.
        let error = (limited_exp(x.value + x.error) - value).abs();
        Approx::ZERO.when(x.value == f64::NEG_INFINITY, self.exp_of(x, Approx { value, error }))
    }

    /// `y`, the exact exponential of `x`, with the function's own error.
    #[inline(always)]
    fn exp_of(self, x: Approx, y: Approx) -> Approx {
        let size = x.value.abs().clamp(0.0, EXP_LIMIT);
        y.within_ulps(self.exp_ulps + self.if_relaxed(2.0 * size))
    }

    /// The natural logarithm.
    #[inline]
    pub fn ln(self, x: Approx) -> Approx {
        x.monotone(f64::ln).within_ulps(3.0).widen(self.if_relaxed(NATIVE_LOG))
    }

    /// The square root. Relaxed, it may be the reciprocal of `rsqrt`.
    #[inline]
    pub fn sqrt(self, x: Approx) -> Approx {
        x.monotone(f64::sqrt).within_ulps(3.0 + self.if_relaxed(1.5))
    }

    /// 1 / sqrt(x), computed either way.
    #[inline]
    pub fn rsqrt(self, x: Approx) -> Approx {
        1.0 / self.sqrt(x)
    }

    /// `base` to the `exponent`, for a positive base. Relaxed, it is exp2(exponent log2(base)).
    pub fn pow(self, base: Approx, exponent: Approx) -> Approx {
        let inherited = base.monotone(f64::ln).mul_unrounded(exponent).monotone(f64::exp).error;
        let direct = Approx { value: base.value.powf(exponent.value), error: inherited };
        let direct = direct.within_ulps(16.0);
        if self.relaxed { direct.or(self.exp(self.ln(base) * exponent)) } else { direct }
    }

    /// The sine.
    #[inline]
    pub fn sin(self, x: Approx) -> Approx {
        self.circular(x, x.value.sin())
    }

    /// The cosine.
    #[inline]
    pub fn cos(self, x: Approx) -> Approx {
        self.circular(x, x.value.cos())
    }

    /// A native function reduces its argument in f32, which costs an ULP of the argument or two.
    #[inline]
    fn circular(self, x: Approx, value: f64) -> Approx {
        let reduction = if x.magnitude() > PI { 4.0 * UNIT * x.magnitude() } else { 0.0 };
        let error = x.error + self.if_relaxed(NATIVE + reduction);
        Approx { value, error: error.min(2.0) }.within_ulps(4.0)
    }

    /// The hyperbolic tangent. Relaxed, it is native, or comes from `exp` and cancels near 0.
    #[inline(always)]
    pub fn tanh(self, x: Approx) -> Approx {
        // The function is odd and flattens away from 0, so it changes most towards 0.
        let (value, size) = (elementary::tanh(x.value), x.value.abs());
        let error = (value.abs() - elementary::tanh(size - x.error)).abs().min(f64::INFINITY);
        let y =
            Approx { value, error: if size.is_finite() { error } else { 0.0 } }.within_ulps(5.0);
        y.widen(self.if_relaxed(NATIVE * y.value.abs() + 16.0 * UNIT))
    }

    /// The error function. Relaxed, it is a polynomial with an absolute error.
    #[inline]
    pub fn erf(self, x: Approx) -> Approx {
        x.monotone(libm::erf).within_ulps(16.0).widen(self.if_relaxed(32.0 * UNIT))
    }

    /// exp(x) - 1, computed either way.
    #[inline]
    pub fn exp_m1(self, x: Approx) -> Approx {
        let subtracted = self.exp(x) - 1.0;
        Approx { value: x.value.min(EXP_LIMIT).exp_m1(), ..subtracted }.within_ulps(3.0)
    }

    /// 1 / (1 + exp(-x)).
    #[inline]
    pub fn sigmoid(self, x: Approx) -> Approx {
        1.0 / (1.0 + self.exp(-x))
    }

    /// x sigmoid(x).
    #[inline]
    pub fn silu(self, x: Approx) -> Approx {
        x * self.sigmoid(x)
    }

    /// ln(1 + exp(x)), which past 20 is x to the precision of f32.
    #[inline]
    pub fn softplus(self, x: Approx) -> Approx {
        if x.value > 20.0 { x.within_ulps(4.0) } else { self.ln(1.0 + self.exp(x)) }
    }

    /// The softmax of `logits`, in place. A sink takes part in the sum and has no output. With
    /// nothing but -inf, the result is undefined.
    pub fn softmax(self, logits: &mut [Approx], sink: Option<Approx>) {
        // Any common shift cancels, so the backend's error in the maximum costs nothing.
        let mut terms = [logits, sink.as_slice()].concat();
        let shift = simd::largest(&terms, f64::NEG_INFINITY, |logit| logit.value);
        if shift == f64::NEG_INFINITY {
            return logits.fill(Approx::ANY);
        }
        simd::update(
            &mut terms,
            #[inline(always)]
            |logit| {
                let term = self.decay(logit.add_unrounded(Approx::exact(-shift)).within_ulps(0.5));
                term.widen(self.if_relaxed(NATIVE_EXP_FLOOR))
            },
        );
        let scale = 1.0 / Approx::total(&terms);
        simd::combine(logits, &terms, |_, term| term * scale);
    }
}

#[inline(always)]
fn limited_exp(x: f64) -> f64 {
    elementary::exp(x.clamp(-EXP_LIMIT, EXP_LIMIT))
}
