//! Where a reference states its results. Each run is compared as it is stated, so the expected
//! tensor is never held whole unless a later op, or a dump, needs it.

use std::sync::{
    Mutex, OnceLock, PoisonError,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use opconform_backend::{DType, Shape, View};
use opconform_formats::{quantization_bounds, round};
use rayon::prelude::*;

use super::{Approx, Operand, Rounding};
use crate::{
    Failure,
    judge::Comparison,
    strided::{at_column, element_index, position, row_index},
};

/// Elements in one run of [`Output::runs`]: few enough to stay in cache, and whole blocks.
const RUN: usize = 1024;
/// A job of fewer elements is not worth another thread.
const JOB: usize = 1 << 15;

/// The destination of a call. A reference must state every element exactly once.
pub struct Output<'a> {
    /// Its type.
    pub dtype: DType,
    /// Its shape.
    pub ne: Shape,
    actual: Option<Operand<'a>>,
    comparison: Option<&'a Comparison<'a>>,
    collected: Option<Mutex<Vec<Approx>>>,
    stated: AtomicUsize,
    rejection: OnceLock<Failure>,
}

impl<'a> Output<'a> {
    /// An output that compares if it has a comparison, and keeps the results if asked to collect.
    pub(crate) fn new(view: &View, comparison: Option<&'a Comparison<'a>>, collect: bool) -> Self {
        Self {
            dtype: view.dtype,
            ne: view.ne,
            actual: comparison.map(Comparison::actual),
            comparison,
            collected: collect.then(|| Mutex::new(vec![Approx::ZERO; view.elements()])),
            stated: AtomicUsize::new(0),
            rejection: OnceLock::new(),
        }
    }

    /// The collected results in index order, and the failure of a check over the whole tensor.
    pub(crate) fn finish(self) -> (Option<Vec<Approx>>, Option<Failure>) {
        let elements: usize = self.ne.iter().product();
        assert_eq!(self.stated.into_inner(), elements, "a reference must state each element once");
        let unlock = |all: Mutex<_>| all.into_inner().unwrap_or_else(PoisonError::into_inner);
        (self.collected.map(unlock), self.rejection.into_inner())
    }

    /// What the backend stored, if it was read back. For ops with more than one right answer.
    pub fn actual(&self) -> Option<Operand<'a>> {
        self.actual
    }

    /// Fails the call for a reason that concerns no single element.
    pub fn reject(&self, failure: Failure) {
        self.rejection.get_or_init(|| failure);
    }

    /// States a run of computed elements from `index` on, which the backend then stores.
    pub fn put(&self, index: Shape, expected: &[Approx]) {
        if !self.dtype.is_quantized() {
            return self.state(index, expected, |x| self.stored(x));
        }
        let values: Vec<f64> = expected.iter().map(|x| x.value).collect();
        let mut bounds = vec![0.0; values.len()];
        quantization_bounds(self.dtype, &values, &mut bounds);
        // An error in a block's extremes moves its scale, and so the bound of each of its elements.
        let inherited = 3.0 * expected.iter().map(|x| x.error).fold(0.0, f64::max);
        let widened: Vec<_> =
            expected.iter().zip(bounds).map(|(x, bound)| x.widen(bound + inherited)).collect();
        self.state(index, &widened, |x| x);
    }

    /// What a later op finds where `x` was stored. A fused kernel may skip the rounding.
    fn stored(&self, x: Approx) -> Approx {
        let rounded = round(self.dtype, x.value);
        if self.dtype.is_integer() {
            x.monotone(|value| round(self.dtype, value))
        } else if x.error == 0.0 && (rounded == x.value || !rounded.is_finite()) {
            Approx::exact(rounded)
        } else {
            x.widen(Rounding::storing(self.dtype).error(x.magnitude()))
        }
    }

    fn state(&self, index: Shape, expected: &[Approx], stored: impl Fn(Approx) -> Approx) {
        self.stated.fetch_add(expected.len(), Relaxed);
        if let Some(comparison) = self.comparison {
            comparison.values(index, expected);
        }
        self.collect(index, expected, stored);
    }

    fn collect(&self, index: Shape, expected: &[Approx], stored: impl Fn(Approx) -> Approx) {
        if let Some(all) = &self.collected {
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            let run = &mut all[position(self.ne, index)..][..expected.len()];
            run.iter_mut().zip(expected).for_each(|(kept, &x)| *kept = stored(x));
        }
    }

    /// States that a run of `len` elements from `index` on is a copy of one of `src`: bit for bit
    /// if the types agree, and otherwise correctly rounded, decoded or quantised.
    pub fn copy(&self, index: Shape, src: &Operand, from: Shape, len: usize) {
        if src.dtype != self.dtype {
            let mut run = src.run(from, len);
            if src.dtype.is_quantized() {
                // Scales and offsets may be applied in any order, fused or not.
                run.iter_mut().for_each(|x| *x = x.within_ulps(1.0));
            }
            return self.put(index, &run);
        }
        let (Some(bytes), Some(comparison)) = (src.bytes(from, len), self.comparison) else {
            return self.state(index, &src.run(from, len), |x| x);
        };
        self.stated.fetch_add(len, Relaxed);
        comparison.bits(index, &bytes);
        if self.collected.is_some() {
            self.collect(index, &src.run(from, len), |x| x);
        }
    }

    /// Calls `job` for each number below `count`, on many threads if that is worth it. `cost` is
    /// about the number of elements that one job handles.
    pub fn jobs(&self, count: usize, cost: usize, job: impl Fn(usize) + Sync + Send) {
        if count.saturating_mul(cost) < 2 * JOB {
            (0..count).for_each(job);
        } else {
            (0..count).into_par_iter().with_min_len(JOB.div_ceil(cost)).for_each(job);
        }
    }

    /// Calls `visit` with the index of each row's first element.
    pub fn each_row(&self, visit: impl Fn(Shape) + Sync + Send) {
        self.jobs(self.ne[1..].iter().product(), self.ne[0], |row| visit(row_index(self.ne, row)));
    }

    /// Calls `visit` with the index and length of each run, when long rows are cut into short runs.
    pub fn each_run(&self, visit: impl Fn(Shape, usize) + Sync + Send) {
        let (len, runs) = (self.ne[0], self.ne[0].div_ceil(RUN));
        self.jobs(runs * self.ne[1..].iter().product::<usize>(), len.min(RUN), |number| {
            let start = number % runs * RUN;
            visit(at_column(row_index(self.ne, number / runs), start), RUN.min(len - start));
        });
    }

    /// Covers the result with pieces of rows. `piece` gets an index and the most elements that it
    /// may state from there, and says how many it did.
    pub fn pieces(&self, piece: impl Fn(Shape, usize) -> usize + Sync + Send) {
        self.each_run(|index, len| {
            let mut done = 0;
            while done < len {
                done += piece(at_column(index, index[0] + done), len - done);
            }
        });
    }

    /// States elements from `position` on in index order, across the ends of rows.
    pub fn put_in_order(&self, mut position: usize, mut expected: &[Approx]) {
        while !expected.is_empty() {
            let index = element_index(self.ne, position);
            let (run, rest) = expected.split_at(expected.len().min(self.ne[0] - index[0]));
            self.put(index, run);
            (position, expected) = (position + run.len(), rest);
        }
    }

    /// States each row, from the index of its first element.
    pub fn rows(&self, row: impl Fn(Shape) -> Vec<Approx> + Sync + Send) {
        self.each_row(|index| self.put(index, &row(index)));
    }

    /// States each run, from the index of its first element and its length.
    pub fn runs(&self, run: impl Fn(Shape, usize) -> Vec<Approx> + Sync + Send) {
        self.each_run(|index, len| self.put(index, &run(index, len)));
    }

    /// States each element, from its index.
    pub fn elements(&self, element: impl Fn(Shape) -> Approx + Sync + Send) {
        self.runs(|index, len| {
            (index[0]..index[0] + len).map(|i0| element(at_column(index, i0))).collect()
        });
    }
}
