//! Norms of a vector, from which Hölder's inequality bounds a dot product in constant time.

use bytemuck::{Pod, Zeroable};

use crate::simd::{self, larger};

/// Several norms of one vector.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Norms {
    pub max: f64,
    pub l1: f64,
    pub l2: f64,
    pub l4: f64,
}

impl Norms {
    pub fn of(values: &[f64]) -> Self {
        Self::of_each(values, |value| value)
    }

    /// Of `f` of each item.
    pub fn of_each<T: Copy>(items: &[T], f: impl Fn(T) -> f64) -> Self {
        Self::from_powers(simd::reduce(items, [0.0; 4], |item| Self::powers(f(item)), Self::merge))
    }

    /// What one value gives to each norm, before the roots are taken.
    #[inline(always)]
    pub fn powers(value: f64) -> [f64; 4] {
        let square = value * value;
        [value.abs(), value.abs(), square, square * square]
    }

    /// The powers of two parts of a vector together.
    #[inline(always)]
    pub fn merge(a: [f64; 4], b: [f64; 4]) -> [f64; 4] {
        [larger(a[0], b[0]), a[1] + b[1], a[2] + b[2], a[3] + b[3]]
    }

    /// From the merged powers of all the values.
    #[inline(always)]
    pub fn from_powers([max, l1, squares, fourths]: [f64; 4]) -> Self {
        Self { max, l1, l2: squares.sqrt(), l4: fourths.sqrt().sqrt() }
    }

    /// A bound on sum|a||b|.
    #[inline(always)]
    pub fn sum_of_products(&self, other: &Self) -> f64 {
        (self.max * other.l1).min(self.l1 * other.max).min(self.l2 * other.l2)
    }

    /// A bound on sqrt(sum (ab)^2).
    #[inline(always)]
    pub fn length_of_products(&self, other: &Self) -> f64 {
        (self.max * other.l2).min(self.l2 * other.max).min(self.l4 * other.l4)
    }
}
