//! The limits of the floating-point formats that hold intermediate and stored values.

use opconform_backend::{DType, Format};

use super::{Approx, UNIT, approx::SMALLEST};

/// What rounding to a format can cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    /// The relative error.
    pub unit: f64,
    /// The absolute error near zero.
    pub floor: f64,
    /// The largest finite value.
    pub largest: f64,
    /// Every integer up to this is held exactly.
    pub integers: f64,
}

impl Rounding {
    /// To f32.
    pub const F32: Self =
        Self { unit: UNIT, floor: SMALLEST, largest: f32::MAX as f64, integers: 1.0 / UNIT };
    /// To f16.
    pub const F16: Self =
        Self { unit: 1.0 / 2048.0, floor: UNIT / 2.0, largest: 65504.0, integers: 2048.0 };
    /// To bf16.
    pub const BF16: Self = Self { unit: 1.0 / 256.0, integers: 256.0, ..Self::F32 };
    /// To tf32, which tensor cores reach by truncating.
    pub const TF32: Self = Self { unit: 1.0 / 1024.0, integers: 2048.0, ..Self::F32 };

    /// To a format of a precision profile.
    pub fn of(format: Format) -> Self {
        match format {
            Format::F32 => Self::F32,
            Format::Tf32 => Self::TF32,
            Format::F16 => Self::F16,
            Format::Bf16 => Self::BF16,
        }
    }

    /// To a tensor's type, from f32 arithmetic.
    #[inline(always)]
    pub fn storing(dtype: DType) -> Self {
        match dtype {
            DType::F16 => Self::F16,
            DType::BF16 => Self::BF16,
            _ => Self::F32,
        }
    }

    /// The most that rounding a value of this magnitude changes it.
    #[inline(always)]
    pub fn error(self, magnitude: f64) -> f64 {
        self.unit * magnitude + self.floor
    }

    /// Whether the format holds every multiple of `grid`, a power of two, up to `magnitude`.
    #[inline(always)]
    pub fn holds(self, magnitude: f64, grid: f64) -> bool {
        (magnitude <= grid * self.integers)
            & (magnitude <= self.largest)
            & (grid >= 2.0 * self.floor)
    }

    /// `x` as a backend may hold it, rounded to this format or not.
    #[inline(always)]
    pub fn apply(self, x: Approx) -> Approx {
        let is_held = (x.error == 0.0) & self.holds(x.value.abs(), super::approx::grid(x.value));
        let rounded = x.widen(self.error(x.magnitude()));
        x.when(
            !x.value.is_finite() | is_held,
            Approx::ANY.when(x.magnitude() > self.largest, rounded),
        )
    }
}
