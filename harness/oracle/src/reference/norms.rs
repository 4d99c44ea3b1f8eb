//! Norms of a vector, from which Hölder's inequality bounds a dot product in constant time.

use super::approx::grid;

/// Lanes of the reductions below, so that they vectorise.
const LANES: usize = 8;

/// Several norms of one vector.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Norms {
    pub max: f64,
    pub l1: f64,
    pub l2: f64,
    pub l4: f64,
}

/// Folds `values` in independent lanes, then merges the lanes.
#[inline(always)]
pub(super) fn reduce(
    values: &[f64],
    start: f64,
    term: impl Fn(f64) -> f64,
    merge: impl Fn(f64, f64) -> f64,
) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| merge(lanes[lane], term(chunk[lane])));
    }
    rest.iter().map(|&value| term(value)).chain(lanes).fold(start, merge)
}

#[inline(always)]
pub(super) fn total(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    reduce(values, 0.0, term, |a, b| a + b)
}

#[inline(always)]
pub(super) fn largest(values: &[f64]) -> f64 {
    reduce(values, 0.0, f64::abs, |a, b| if a > b { a } else { b })
}

/// The largest power of two that divides every value.
#[inline(always)]
pub(super) fn common_grid(values: &[f64]) -> f64 {
    reduce(values, f64::INFINITY, grid, |a, b| if a < b { a } else { b })
}

impl Norms {
    pub fn of(values: &[f64]) -> Self {
        Self {
            max: largest(values),
            l1: total(values, f64::abs),
            l2: total(values, |x| x * x).sqrt(),
            l4: total(values, |x| (x * x) * (x * x)).sqrt().sqrt(),
        }
    }

    /// A bound on sum|a||b|.
    #[inline]
    pub fn sum_of_products(&self, other: &Self) -> f64 {
        (self.max * other.l1).min(self.l1 * other.max).min(self.l2 * other.l2)
    }

    /// A bound on sqrt(sum (ab)^2).
    #[inline]
    pub fn length_of_products(&self, other: &Self) -> f64 {
        (self.max * other.l2).min(self.l2 * other.max).min(self.l4 * other.l4)
    }
}
