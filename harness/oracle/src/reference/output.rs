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
    parallel, simd,
    strided::{self, at_column, element_index, position, row_index},
};

/// Elements in one run of [`Output::runs`]: few enough to stay in cache, and whole blocks.
const RUN: usize = 1024;

/// The destination of a call. A reference must state every element exactly once. A run goes on
/// in index order, past the ends of rows.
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
            collected: collect.then(|| Mutex::new(bytemuck::zeroed_vec(view.elements()))),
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
        if self.dtype.is_quantized() {
            return self.state(index, &self.quantized(expected));
        }
        self.compare(index, expected);
        self.collect(index, expected, |kept| match self.dtype {
            // With the type known, the common loop vectorises.
            DType::F32 => simd::update(kept, |x| stored(DType::F32, x)),
            dtype => kept.iter_mut().for_each(|x| *x = stored(dtype, *x)),
        });
    }

    /// Whole blocks, with room for what quantising them costs.
    fn quantized(&self, expected: &[Approx]) -> Vec<Approx> {
        let mut bounds = vec![0.0; expected.len()];
        quantization_bounds(self.dtype, &simd::map(expected, |x| x.value), &mut bounds);
        let (mut widened, len) = (expected.to_vec(), self.dtype.block_len());
        for (block, bounds) in widened.chunks_mut(len).zip(bounds.chunks(len)) {
            // An error in a block's extremes moves its scale, and so each of its elements.
            let inherited = 3.0 * simd::largest(block, 0.0, |x| x.error);
            simd::combine(block, bounds, |x, bound| x.widen(bound + inherited));
        }
        widened
    }

    /// States a run that storing does not change.
    fn state(&self, index: Shape, expected: &[Approx]) {
        self.compare(index, expected);
        self.collect(index, expected, |_| ());
    }

    fn compare(&self, index: Shape, expected: &[Approx]) {
        self.stated.fetch_add(expected.len(), Relaxed);
        if let Some(comparison) = self.comparison {
            comparison.values(index, expected);
        }
    }

    fn collect(&self, index: Shape, expected: &[Approx], store: impl Fn(&mut [Approx])) {
        if let Some(all) = &self.collected {
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            let kept = &mut all[position(self.ne, index)..][..expected.len()];
            kept.copy_from_slice(expected);
            store(kept);
        }
    }

    /// States that a run of `len` elements from `index` on is a copy of one of `src`: bit for bit
    /// if the types agree, and otherwise correctly rounded, decoded or quantised.
    pub fn copy(&self, index: Shape, src: &Operand, from: Shape, len: usize) {
        if src.dtype != self.dtype {
            let mut run = src.run(from, len);
            if src.dtype.is_quantized() {
                // Scales and offsets may be applied in any order, fused or not.
                simd::update(&mut run, |x| x.within_ulps(1.0));
            }
            return self.put(index, &run);
        }
        let (Some(bytes), Some(comparison)) = (src.bytes(from, len), self.comparison) else {
            return self.state(index, &src.run(from, len));
        };
        self.stated.fetch_add(len, Relaxed);
        comparison.bits(index, &bytes);
        if self.collected.is_some() {
            self.collect(index, &src.run(from, len), |_| ());
        }
    }

    /// Calls `job` for each number below `count`, on many threads if that is worth it. `cost` is
    /// about the number of elements that one job handles.
    pub fn jobs(&self, count: usize, cost: usize, job: impl Fn(usize) + Sync + Send) {
        // Behind `dyn`, rayon's machinery is compiled once and not for every op.
        each_number(count, cost, &job);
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

    /// As [`Self::each_run`], but a run goes on past the ends of rows, so short rows cost no more.
    pub fn each_span(&self, visit: impl Fn(Shape, usize) + Sync + Send) {
        self.jobs(self.ne.iter().product::<usize>().div_ceil(RUN), RUN, |number| {
            let (index, len) = strided::run(self.ne, RUN, number);
            visit(index, len);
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

    /// States elements from `position` on in index order.
    pub fn put_in_order(&self, position: usize, expected: &[Approx]) {
        for (start, run) in (position..).step_by(RUN).zip(expected.chunks(RUN)) {
            self.put(element_index(self.ne, start), run);
        }
    }

    /// States each row, from the index of its first element.
    pub fn rows(&self, row: impl Fn(Shape) -> Vec<Approx> + Sync + Send) {
        self.each_row(|index| self.put_in_order(position(self.ne, index), &row(index)));
    }

    /// States each run, from the index of its first element and its length.
    pub fn runs(&self, run: impl Fn(Shape, usize) -> Vec<Approx> + Sync + Send) {
        self.each_run(|index, len| self.put(index, &run(index, len)));
    }

    /// The same, with runs that go on past the ends of rows.
    pub fn spans(&self, run: impl Fn(Shape, usize) -> Vec<Approx> + Sync + Send) {
        self.each_span(|index, len| self.put(index, &run(index, len)));
    }

    /// States each element, from its index.
    pub fn elements(&self, element: impl Fn(Shape) -> Approx + Sync + Send) {
        self.runs(|index, len| {
            (index[0]..index[0] + len).map(|i0| element(at_column(index, i0))).collect()
        });
    }
}

fn each_number(count: usize, cost: usize, job: &(dyn Fn(usize) + Sync)) {
    parallel::for_each((0..count).into_par_iter(), cost, job);
}

/// What a later op finds where `x` was stored. A fused kernel may skip the rounding.
#[inline(always)]
fn stored(dtype: DType, x: Approx) -> Approx {
    if dtype.is_integer() {
        return x.monotone(|value| round(dtype, value));
    }
    let rounded = round(dtype, x.value);
    let is_exact = (x.error == 0.0) & ((rounded == x.value) | !rounded.is_finite());
    Approx::exact(rounded).when(is_exact, x.widen(Rounding::storing(dtype).error(x.magnitude())))
}
