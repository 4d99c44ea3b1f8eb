//! Judges a gradient by differences of the reference, so that no op needs a second formula.
//!
//! One element of the input at a time is moved a little each way. The reference computes in f64, so
//! its slopes are far more exact than anything in f32.

use std::collections::BTreeSet;

use itertools::izip;
use opconform_backend::{Activations, GUARD, Gradient, Precision, Program, View};
use opconform_formats::rng::SeedableRng;

use super::{Comparison, Judge};
use crate::{
    Case, Verdict,
    fill::draw::{self, Rng},
    reference::{Approx, Operand},
    strided,
};

/// The step, as a share of the element. It never crosses zero, where most kinks and poles lie.
const STEP: f32 = 1.0 / (1 << 20) as f32;
/// How much less accurate than the forward formula a backward one may be. It takes about twice the
/// steps, and may start from the rounded result.
const SLACK: f64 = 4.0;
/// Every element is checked if that takes no more than this many elements through the reference.
const BUDGET: usize = 1 << 20;
/// The fewest elements that are checked.
const FEWEST: usize = 16;

/// The bytes of `count` upstream values. They all differ, so that wrong terms cannot cancel, and
/// none is small enough to hide its term.
pub(crate) fn upstream(seed: u64, count: usize) -> Vec<u8> {
    let mut rng = Rng::seed_from_u64(seed);
    let mut value = || (draw::sign(&mut rng) * draw::uniform(&mut rng, 0.5, 1.5)) as f32;
    (0..count).flat_map(|_| value().to_le_bytes()).collect()
}

/// The reference around the point at which a gradient was taken.
pub(crate) struct Differences<'a> {
    case: &'a Case,
    program: &'a Program,
    wanted: Gradient,
    precision: Precision,
    slots: Vec<Vec<u8>>,
}

impl<'a> Differences<'a> {
    pub fn new(
        case: &'a Case,
        program: &'a Program,
        wanted: Gradient,
        slots: &[Vec<u8>],
        precision: &Precision,
    ) -> Self {
        let mut precision = *precision;
        // Activations are quantised along the forward sum. A backward product sums across the
        // blocks, and meets that rounding only in the results of other calls.
        if program.calls().count() == 1 {
            precision.quantized_activations = Activations::F32;
        }
        Self { case, program, wanted, precision, slots: slots.to_vec() }
    }

    pub fn verdict(mut self) -> Verdict {
        let mut tensor = self.program[self.wanted.input].clone();
        let (view, centre) = (tensor.view, self.result());
        let packed = View::contiguous(view.dtype, [centre.len(), 1, 1, 1]);
        let upstream = Operand::stored(packed, &self.slots[self.wanted.upstream]).all_values();
        let mut expected = vec![Approx::ANY; view.elements()];
        for element in self.elements() {
            expected[element] = self.derivative(element, &centre, &upstream);
        }

        tensor.name = format!("gradient of {}", tensor.name);
        let actual = &self.slots[self.wanted.derivatives];
        let unwritten = vec![0xff; actual.len()];
        let comparison = Comparison::new(&tensor, actual, &unwritten, self.precision.flush_to_zero);
        for (index, row) in strided::rows(view.ne).zip(expected.chunks(view.ne[0])) {
            comparison.values(index, row);
        }
        match comparison.finish() {
            Err(failure) => Verdict::Fail(failure),
            Ok(_) if expected.iter().all(|x| x.value.abs() <= x.error) => {
                Verdict::Skip("a gradient of all zeros would be within the bounds".to_owned())
            }
            Ok(closeness) => Verdict::Pass { closeness: closeness.unwrap_or(0.0) },
        }
    }

    /// The elements to check: all, or the first, the last and some at random.
    fn elements(&self) -> BTreeSet<usize> {
        let count = self.program[self.wanted.input].view.elements();
        let size: usize = self.program.tensors.iter().map(|tensor| tensor.view.elements()).sum();
        let affordable = (BUDGET / size).max(FEWEST);
        if count <= affordable {
            return (0..count).collect();
        }
        let mut rng = Rng::seed_from_u64(!self.case.seed);
        (2..affordable).map(|_| draw::below(&mut rng, count)).chain([0, count - 1]).collect()
    }

    /// The result of the last call, on the inputs as they are now.
    fn result(&self) -> Vec<Approx> {
        let all = Judge::new(self.case, self.program, &self.slots, &self.precision).expectations();
        let result = all.into_iter().rfind(|expectation| expectation.tensor == self.wanted.result);
        result.expect("the last result is compared").elements
    }

    /// The bytes of one element of the input. Each buffer's first upload is in the slot of its number.
    fn bytes(&mut self, element: usize) -> &mut [u8; 4] {
        let slot = self.program[self.wanted.input].buffer.0;
        &mut self.slots[slot][GUARD..].as_chunks_mut().0[element]
    }

    fn derivative(&mut self, element: usize, centre: &[Approx], upstream: &[f64]) -> Approx {
        let x = f32::from_le_bytes(*self.bytes(element));
        let size = if (x * STEP).is_normal() { x.abs() } else { 1.0 };
        let [(down, below), (up, above)] = [x - size * STEP, x + size * STEP].map(|moved| {
            *self.bytes(element) = moved.to_le_bytes();
            (f64::from(moved) - f64::from(x), self.result())
        });
        *self.bytes(element) = x.to_le_bytes();

        let probe = Probe { steps: [down, up], reach: f64::from(size).min(1.0) };
        let mut terms = Vec::new();
        let (mut unseen, mut largest_error) = (0.0, 0.0f64);
        for (&weight, &y, &below, &above) in izip!(upstream, centre, &below, &above) {
            if below.value != y.value || above.value != y.value {
                terms.push(probe.slope(y, [below, above]) * Approx::exact(weight));
            }
            if y.value.is_finite() {
                unseen += (weight * y.value).abs() * f64::EPSILON / up;
                largest_error = largest_error.max(weight.abs() * probe.inherited(y.error));
            }
        }
        // Where no result moves, terms of the backward formula may still have had to cancel.
        let cancelled = if terms.is_empty() { largest_error } else { 0.0 };
        let total = terms.into_iter().sum::<Approx>().widen(unseen + cancelled);
        if total.magnitude() <= f32::MAX.into() { total } else { Approx::ANY }
    }
}

/// How one element of the input was moved.
struct Probe {
    /// Down and up.
    steps: [f64; 2],
    /// The distance over which a result may change by its own size: that to zero, and at most 1.
    reach: f64,
}

impl Probe {
    /// The error in a slope that comes with this error in its function.
    fn inherited(&self, error: f64) -> f64 {
        SLACK * error / self.reach
    }

    /// The slope of one element of the result. At a kink, any between the two sides is right.
    fn slope(&self, centre: Approx, moved: [Approx; 2]) -> Approx {
        let [left, right] =
            [0, 1].map(|side| (moved[side].value - centre.value) / self.steps[side]);
        let error = centre.error.max(moved[0].error).max(moved[1].error);
        let slope = Approx { value: left.midpoint(right), error: (right - left).abs() / 2.0 };
        slope.widen(self.inherited(error)).within_ulps(SLACK)
    }
}
