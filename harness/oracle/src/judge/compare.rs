//! Compares runs of a result with what the reference expects, element by element.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use opconform_backend::{DType, Shape, Tensor};
use opconform_formats::{decode, round};

use super::mismatches::{Mismatches, Number, Wrong};
use crate::{
    Failure,
    reference::{Approx, Operand, Rounding},
    simd,
    strided::{self, element_index, position},
};

/// The comparison of one result.
pub(crate) struct Comparison<'a> {
    tensor: &'a Tensor,
    /// The payload as it was read back, and as it was before the call.
    actual: &'a [u8],
    before: &'a [u8],
    /// A result of less than this magnitude may be stored as zero.
    flushed_below: f64,
    /// The bits of an f32, which for values that are not negative sort as integers do.
    closeness: AtomicU32,
    /// Whether some element has a bound at all.
    bounded: AtomicBool,
    mismatches: Mutex<Option<Mismatches>>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        tensor: &'a Tensor,
        actual: &'a [u8],
        before: &'a [u8],
        flush_to_zero: bool,
    ) -> Self {
        let flushes = flush_to_zero && matches!(tensor.view.dtype, DType::F32 | DType::BF16);
        let flushed_below = if flushes { f32::MIN_POSITIVE.into() } else { f64::NEG_INFINITY };
        Self {
            tensor,
            actual,
            before,
            flushed_below,
            closeness: AtomicU32::new(0),
            bounded: AtomicBool::new(false),
            mismatches: Mutex::new(None),
        }
    }

    pub fn actual(&self) -> Operand<'a> {
        Operand::stored(self.tensor.view, self.actual)
    }

    /// The failure, or the largest ratio of an error to its bound, if any element has one.
    pub fn finish(self) -> Result<Option<f64>, Failure> {
        match self.mismatches.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Some(mismatches) => Err(mismatches.failure(&self.tensor.name)),
            None => {
                let closeness = f32::from_bits(self.closeness.into_inner()).min(1.0);
                Ok(self.bounded.into_inner().then_some(closeness.into()))
            }
        }
    }

    /// Checks that each element is what storing some value within its bound would give.
    pub fn values(&self, index: Shape, expected: &[Approx]) {
        self.note_bound(|| expected.iter().any(|x| x.error.is_finite() || !x.value.is_finite()));
        let got = self.actual().values(index, expected.len());
        // Each common type gets a loop of its own, which vectorises.
        match self.tensor.view.dtype {
            DType::F32 => self.within(index, &got, expected, |value| round(DType::F32, value)),
            DType::F16 => self.within(index, &got, expected, |value| round(DType::F16, value)),
            DType::BF16 => self.within(index, &got, expected, |value| round(DType::BF16, value)),
            dtype if dtype.is_quantized() => self.within(index, &got, expected, |value| value),
            dtype => self.within(index, &got, expected, |value| round(dtype, value)),
        }
    }

    fn note_bound(&self, is_bounded: impl FnOnce() -> bool) {
        if !self.bounded.load(Relaxed) && is_bounded() {
            self.bounded.store(true, Relaxed);
        }
    }

    fn within(&self, index: Shape, got: &[f64], expected: &[Approx], store: impl Fn(f64) -> f64) {
        let (plainly_right, closeness) = survey(got, expected, &store);
        if closeness > self.closeness.load(Relaxed) {
            self.closeness.fetch_max(closeness, Relaxed);
        }
        if plainly_right {
            return;
        }
        let is_right = |got: f64, x: &Approx| match x.value {
            value if value.is_nan() => got.is_nan(),
            value if value.is_infinite() => got == store(value),
            _ => x.error == f64::INFINITY || in_range(got, x, &store) || self.is_flushed(got, x),
        };
        let pairs = got.iter().zip(expected).enumerate();
        self.record(
            index,
            pairs.filter(|&(_, (&got, x))| !is_right(got, x)).map(|(at, (&got, x))| {
                let expected = if x.error == 0.0 { store(x.value) } else { x.value };
                let bound = if x.value.is_finite() { x.error } else { 0.0 };
                (at, Number::Real(got), Number::Real(expected), bound)
            }),
        );
    }

    fn is_flushed(&self, got: f64, expected: &Approx) -> bool {
        got == 0.0 && expected.value.abs() - expected.error < self.flushed_below
    }

    /// Checks that a run has exactly the packed bytes `expected`.
    pub fn bits(&self, index: Shape, expected: &[u8]) {
        self.note_bound(|| true);
        let dtype = self.tensor.view.dtype;
        let (size, block_len) = (dtype.block_bytes(), dtype.block_len());
        let got =
            strided::read(&self.tensor.view, self.actual, index, expected.len() / size * block_len);
        if *got == *expected {
            return;
        }
        let blocks = got.chunks_exact(size).zip(expected.chunks_exact(size)).enumerate();
        let wrong = blocks.filter(|(_, (got, expected))| got != expected).flat_map(
            |(block, (got, expected))| {
                let pairs = numbers(dtype, got).into_iter().zip(numbers(dtype, expected));
                (block * block_len..)
                    .zip(pairs)
                    .map(|(at, (got, expected))| (at, got, expected, 0.0))
            },
        );
        self.record(
            index,
            wrong.filter(|&(_, got, expected, _)| match (got, expected) {
                (Number::Real(got), Number::Real(value)) => {
                    value == 0.0 || !self.is_flushed(got, &Approx::exact(value))
                }
                _ => true,
            }),
        );
    }

    /// Takes in wrong elements: each with its place in the run, got, expected and bound.
    #[cold]
    fn record(&self, start: Shape, wrong: impl Iterator<Item = (usize, Number, Number, f64)>) {
        let view = &self.tensor.view;
        let storing = Rounding::storing(view.dtype);
        let mut mismatches = self.mismatches.lock().unwrap_or_else(PoisonError::into_inner);
        for (at, got, expected, bound) in wrong {
            let index = element_index(view.ne, position(view.ne, start) + at);
            let block = view.byte_at(index)..view.byte_at(index) + view.dtype.block_bytes();
            let unwritten = self.actual[block.clone()] == self.before[block];
            let scale = bound + storing.error(expected.to_f64().abs());
            let severity = ((got.to_f64() - expected.to_f64()).abs() / scale).min(f64::MAX);
            let wrong = Wrong { index, got, expected, bound, severity, unwritten };
            mismatches.get_or_insert_with(|| Mismatches::new(view)).add(wrong);
        }
    }
}

/// Whether storing some value within the bound of `x` gives `got`.
#[inline(always)]
fn in_range(got: f64, x: &Approx, store: &impl Fn(f64) -> f64) -> bool {
    (store(x.value - x.error) <= got) & (got <= store(x.value + x.error))
}

/// Whether every element is finite and in range, and the bits of their closeness.
fn survey(got: &[f64], expected: &[Approx], store: &impl Fn(f64) -> f64) -> (bool, u32) {
    simd::vectorized(
        &mut (),
        #[inline(always)]
        |()| {
            let (mut doubtful, mut closeness) = (0, 0);
            for (&got, x) in got.iter().zip(expected) {
                doubtful |= u32::from(!(in_range(got, x, store) & x.value.is_finite()));
                let ratio = ((got - store(x.value)).abs() / x.error) as f32;
                closeness = closeness.max(if ratio < f32::INFINITY { ratio.to_bits() } else { 0 });
            }
            (doubtful == 0, closeness)
        },
    )
}

/// The elements of one block.
fn numbers(dtype: DType, block: &[u8]) -> Vec<Number> {
    if let (DType::I64, Ok(bytes)) = (dtype, block.try_into()) {
        return vec![Number::Integer(i64::from_le_bytes(bytes))];
    }
    let mut values = vec![0.0; dtype.block_len()];
    decode(dtype, block, &mut values);
    values.into_iter().map(Number::Real).collect()
}
