//! Checks of noise and bias over a whole tensor, after the idea of Arm's TOSA specification.
//!
//! A bound per element has to allow the rare large error. A kernel that is off by half of that
//! bound everywhere is still wrong, and this catches it.

use std::hint::select_unpredictable as select;

use super::Dots;
use crate::{
    Failure, Symptom,
    simd::{self, Columns},
};

/// Fewer errors than this say too little.
const LEAST_COUNT: f64 = 64.0;
/// The deviations are upper estimates, so a legitimate kernel stays under 1 on both measures. The
/// margins allow for the errors that all outputs share, from rounding the same activations.
const MOST_NOISE: f64 = 2.5;
const MOST_BIAS: f64 = 1.5;

/// Errors, each divided by an upper estimate of its standard deviation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    count: f64,
    squares: f64,
    /// Positive when results are too far from zero.
    outward: f64,
}

impl Spread {
    /// The errors of `got`, leaving out the elements that have no finite, positive deviation.
    pub fn of(got: &[f64], expected: &Dots) -> Self {
        let terms = |got: f64, [expected, deviation]: [f64; 2]| {
            let counts = (deviation > 0.0) & deviation.is_finite() & got.is_finite();
            let error = select(counts, (got - expected) / deviation, 0.0);
            [select(counts, 1.0, 0.0), select(expected < 0.0, -error, error)]
        };
        let terms = Columns::from_each(got, [expected.values, expected.deviations], terms);
        let [counted, errors] = terms.columns();
        let [count] = simd::totals(counted, |one| [one]);
        let [squares, outward] = simd::totals(errors, |error| [error * error, error]);
        Self { count, squares, outward }
    }

    /// Both sets of errors together.
    pub fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            squares: self.squares + other.squares,
            outward: self.outward + other.outward,
        }
    }

    /// The failure, if the errors are too noisy or too biased.
    pub fn failure(&self) -> Option<Failure> {
        let (noise, bias) = ((self.squares / self.count).sqrt(), self.outward / self.count);
        let most_bias = MOST_BIAS + 4.0 / self.count.sqrt();
        (self.count >= LEAST_COUNT && (noise > MOST_NOISE || bias.abs() > most_bias)).then(|| {
            let message = format!(
                "each element is within its bound, but in standard deviations the errors have an \
                 RMS of {noise:.1} (limit {MOST_NOISE}) and a bias of {bias:.1} (limit {most_bias:.1})"
            );
            Failure::new(Symptom::Statistics, message)
        })
    }
}
