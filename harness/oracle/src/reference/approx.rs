//! A number with a bound on how far a legitimate f32 computation of it may stray.
//!
//! The arithmetic has no branches, so that loops over it vectorise.

use std::{
    hint::select_unpredictable as select,
    iter::Sum,
    ops::{Add, Div, Mul, Neg, Sub},
};

use bytemuck::{Pod, Zeroable};

use crate::simd::{self, smaller};

/// The unit round-off of f32. One ULP is at most twice this, relative to the value.
pub const UNIT: f64 = 1.0 / (1u64 << 24) as f64;

/// The smallest normal f32. Any step may lose this much to underflow.
pub(crate) const SMALLEST: f64 = f32::MIN_POSITIVE as f64;

/// The exact value of a formula, and a bound on a backend's error before it stores the result.
///
/// With an error of 0, the stored result must be the value correctly rounded. A value that is not
/// finite must be met exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Approx {
    /// The value.
    pub value: f64,
    /// The bound.
    pub error: f64,
}

impl Approx {
    /// Exactly zero.
    pub const ZERO: Self = Self::exact(0.0);
    /// Exactly one.
    pub const ONE: Self = Self::exact(1.0);
    /// A result that the op leaves undefined. Anything passes.
    pub const ANY: Self = Self { value: 0.0, error: f64::INFINITY };

    /// A value with no error.
    #[inline(always)]
    pub const fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    /// A constant that a kernel holds rounded to f32.
    #[inline(always)]
    pub fn constant(value: f64) -> Self {
        Self { value, error: (f64::from(value as f32) - value).abs() }
    }

    /// This if `condition` holds and otherwise `other`, chosen without a branch.
    #[inline(always)]
    pub fn when(self, condition: bool, other: Self) -> Self {
        Self {
            value: select(condition, self.value, other.value),
            error: select(condition, self.error, other.error),
        }
    }

    /// The largest magnitude that a backend may hold.
    #[inline(always)]
    pub fn magnitude(self) -> f64 {
        self.value.abs() + self.error
    }

    /// With more error.
    #[inline(always)]
    pub fn widen(self, error: f64) -> Self {
        Self { value: self.value, error: self.error + error }
    }

    /// After a step that is accurate to `ulps` units in the last place.
    #[inline(always)]
    pub fn within_ulps(self, ulps: f64) -> Self {
        self.widen(ulps * 2.0 * UNIT * self.magnitude() + SMALLEST)
    }

    /// After one rounding to f32. A step whose exact result f32 can hold does not round.
    #[inline(always)]
    pub fn rounded(self) -> Self {
        let held = (self.value.abs() >= SMALLEST) | (self.value == 0.0);
        let is_exact = (self.error == 0.0) & (f64::from(self.value as f32) == self.value) & held;
        self.when(is_exact, self.within_ulps(0.5))
    }

    /// The sum, for an op's last step: only storing it rounds.
    #[inline(always)]
    pub fn add_unrounded(self, other: Self) -> Self {
        Self { value: self.value + other.value, error: self.error + other.error }
    }

    /// The product, for an op's last step: only storing it rounds.
    #[inline(always)]
    pub fn mul_unrounded(self, other: Self) -> Self {
        let error = self.error * other.magnitude() + other.error * self.value.abs();
        // Zero times an unbounded error is NaN, and means unbounded.
        Self { value: self.value * other.value, error: error.min(f64::INFINITY) }
    }

    /// Through a function that does not round, and never falls or never rises.
    #[inline(always)]
    pub fn monotone(self, f: impl Fn(f64) -> f64) -> Self {
        let value = f(self.value);
        if self.error == 0.0 || !self.value.is_finite() {
            return Self::exact(value);
        }
        let reach = |to: f64| (f(to) - value).abs().min(f64::INFINITY);
        Self { value, error: reach(self.value - self.error).max(reach(self.value + self.error)) }
    }

    /// The absolute value.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self { value: self.value.abs(), ..self }
    }

    /// The larger of the two.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let (high, low) = if self.value >= other.value { (self, other) } else { (other, self) };
        let overtake = low.value + low.error - high.value;
        Self { value: high.value, error: high.error.max(overtake) }
    }

    /// The smaller of the two.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    /// This value, with room for a backend that computes it as `other` instead.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Self {
            value: self.value,
            error: self.error.max(other.error + (other.value - self.value).abs()),
        }
    }

    /// The sum of `terms`, as by [`Sum`] but faster on many.
    pub fn total(terms: &[Self]) -> Self {
        let totals = simd::totals(terms, Self::tally);
        // An error in any term makes the grid irrelevant.
        let finest = if totals[1] == 0.0 { common_grid(terms, |term| term.value) } else { 0.0 };
        Self::summed(totals, finest)
    }

    /// The sum of the products of two rows, in any order.
    pub fn dot(a: &[Self], b: &[Self]) -> Self {
        let mut products = a[..a.len().min(b.len())].to_vec();
        simd::combine(&mut products, b, Self::mul);
        Self::total(&products)
    }

    /// What a term adds to a sum's value, error, size and count.
    #[inline(always)]
    fn tally(self) -> [f64; 4] {
        let size = self.magnitude();
        [self.value, self.error, size, if size != 0.0 { 1.0 } else { 0.0 }]
    }

    /// A sum in any order, with an f32 accumulator: at most (n - 1) u sum|x| for n non-zero terms
    /// (Jeannerod and Rump, 2013), and exact if every partial sum fits on the terms' common grid.
    #[inline(always)]
    fn summed([value, error, size, count]: [f64; 4], finest: f64) -> Self {
        let total = Self { value, error };
        let is_exact = (error == 0.0) & (size * UNIT <= finest) & (finest >= SMALLEST);
        total.when(is_exact, total.widen((count - 1.0) * UNIT * size + count * SMALLEST))
    }
}

/// The largest power of two that divides `value`; infinite for zero.
#[inline(always)]
pub(crate) fn grid(value: f64) -> f64 {
    let (magnitude, bits) = (value.abs(), value.abs().to_bits());
    let rest = if bits << 12 == 0 { 0.0 } else { f64::from_bits(bits & (bits - 1)) };
    if bits == 0 { f64::INFINITY } else { magnitude - rest }
}

/// The largest power of two that divides the `value` of every item.
pub(crate) fn common_grid<T: Copy>(items: &[T], value: impl Fn(T) -> f64) -> f64 {
    simd::reduce(items, [f64::INFINITY], |item| [grid(value(item))], |[a], [b]| [smaller(a, b)])[0]
}

/// A sum in any order, with an f32 accumulator.
impl Sum for Approx {
    #[inline(always)]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let (mut totals, mut finest) = ([0.0; 4], f64::INFINITY);
        for term in terms {
            totals = simd::add(totals, term.tally());
            finest = smaller(finest, grid(term.value));
        }
        Self::summed(totals, finest)
    }
}

impl Neg for Approx {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }
}

/// One f32 addition. Three or more terms go through `sum`, which allows any order.
impl Add for Approx {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.add_unrounded(other).rounded()
    }
}

impl Sub for Approx {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.add_unrounded(-other).rounded()
    }
}

impl Mul for Approx {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.mul_unrounded(other).rounded()
    }
}

/// Within OpenCL's 2.5 ULP, which also covers multiplying by a reciprocal.
impl Div for Approx {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: Self) -> Self {
        let least = divisor.value.abs() - divisor.error;
        let value = self.value / divisor.value;
        let error = (self.error + value.abs() * divisor.error) / least;
        Self { value, error }.within_ulps(2.5).when(least > 0.0, Self::ANY)
    }
}

macro_rules! with_constants {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator<f64> for Approx {
            type Output = Self;

            #[inline(always)]
            fn $method(self, constant: f64) -> Self {
                self.$method(Self::constant(constant))
            }
        }

        impl $operator<Approx> for f64 {
            type Output = Approx;

            #[inline(always)]
            fn $method(self, other: Approx) -> Approx {
                Approx::constant(self).$method(other)
            }
        }
    )*};
}

with_constants!(Add add, Sub sub, Mul mul, Div div);

#[cfg(test)]
mod tests {
    use opconform_formats::rng::SeedableRng;

    use super::*;
    use crate::fill::draw;

    fn holds(bound: Approx, got: f32) -> bool {
        (f64::from(got) - bound.value).abs() <= bound.error
    }

    #[test]
    fn f32_arithmetic_stays_within_the_bound() {
        let mut rng = draw::Rng::seed_from_u64(1);
        for _ in 0..20_000 {
            let [a, b, c] = [(); 3].map(|()| draw::wide(&mut rng, -20, 20) as f32);
            let [x, y, z] = [a, b, c].map(|value| Approx::exact(value.into()));
            assert!(holds(x * y + z, a * b + c) && holds(x * y + z, a.mul_add(b, c)));
            assert!(holds((x - y) / z, (a - b) * c.recip()));
            assert!(holds([x, y, z].into_iter().sum(), c + b + a));
        }
    }

    #[test]
    fn a_sum_is_exact_only_while_it_fits_its_grid() {
        let sum = |terms: &[f64]| terms.iter().map(|&term| Approx::exact(term)).sum::<Approx>();
        assert_eq!(sum(&[0.25, -3.0, 1024.0]), Approx::exact(1021.25));
        assert!(sum(&[1.0, 16_777_216.0, -16_777_216.0]).error >= 1.0);
    }

    #[test]
    fn a_total_is_the_sum_at_every_length() {
        for (len, error) in itertools::iproduct!(0..40, [0.0, 0.125]) {
            let term = |n| Approx { value: f64::from((n % 7) << (n / 2)), error };
            let terms: Vec<_> = (0..len).map(term).collect();
            assert_eq!(Approx::total(&terms), terms.iter().copied().sum());
        }
    }
}
