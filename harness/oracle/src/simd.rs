//! Loops compiled for each width of vector instructions, and chosen for the CPU at run time.
//!
//! Only what is inlined into such a loop is compiled with it, so the arithmetic that they use is
//! `#[inline(always)]`, and so is a long closure. No result depends on the width.

use std::array::from_fn;

use bytemuck::Zeroable;
use multiversion::multiversion;

/// The independent partial results of a reduction.
const LANES: usize = 8;

/// Does `work` with the widest vectors. What it writes is an argument and not a capture, which
/// tells the compiler that nothing else refers to it.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn vectorized<T: ?Sized, R>(out: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
    work(out)
}

/// Replaces each item with `f` of it.
pub(crate) fn update<T: Copy>(items: &mut [T], f: impl Fn(T) -> T) {
    vectorized(
        items,
        #[inline(always)]
        |items| {
            for item in items {
                *item = f(*item);
            }
        },
    );
}

/// Replaces each item with `f` of it and its partner in `others`.
pub(crate) fn combine<T: Copy, U: Copy>(items: &mut [T], others: &[U], f: impl Fn(T, U) -> T) {
    vectorized(
        items,
        #[inline(always)]
        |items| {
            for (item, &other) in items.iter_mut().zip(others) {
                *item = f(*item, other);
            }
        },
    );
}

/// `f` of each item.
pub(crate) fn map<T: Copy, U: Zeroable + Copy>(items: &[T], f: impl Fn(T) -> U) -> Vec<U> {
    let mut results = bytemuck::zeroed_vec(items.len());
    combine(
        &mut results,
        items,
        #[inline(always)]
        |_, item| f(item),
    );
    results
}

/// `N` reductions in one pass: merges the `terms` of each item into `start`.
pub(crate) fn reduce<T: Copy, const N: usize>(
    items: &[T],
    start: [f64; N],
    terms: impl Fn(T) -> [f64; N],
    merge: impl Fn([f64; N], [f64; N]) -> [f64; N],
) -> [f64; N] {
    let (chunks, rest) = items.as_chunks::<LANES>();
    let mut lanes = start.map(|start| [start; LANES]);
    vectorized(
        &mut lanes,
        #[inline(always)]
        |lanes| {
            for chunk in chunks {
                for (lane, &item) in chunk.iter().enumerate() {
                    let merged = merge(from_fn(|n| lanes[n][lane]), terms(item));
                    // As a `for` loop this is unrolled too early, and then does not vectorise.
                    (0..N).for_each(|n| lanes[n][lane] = merged[n]);
                }
            }
        },
    );
    let partial = (0..LANES).map(|lane| from_fn(|n| lanes[n][lane]));
    partial.chain(rest.iter().map(|&item| terms(item))).fold(start, merge)
}

/// The sums of `N` terms of each item.
pub(crate) fn totals<T: Copy, const N: usize>(
    items: &[T],
    terms: impl Fn(T) -> [f64; N],
) -> [f64; N] {
    reduce(items, [0.0; N], terms, add)
}

/// The largest of `least` and the `value` of each item, passing over NaN.
pub(crate) fn largest<T: Copy>(items: &[T], least: f64, value: impl Fn(T) -> f64) -> f64 {
    reduce(items, [least], |item| [value(item)], |[a], [b]| [larger(a, b)])[0]
}

/// The sums of corresponding numbers.
#[inline(always)]
pub(crate) fn add<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|n| a[n] + b[n])
}

/// The larger of `kept` and `new`, in one instruction. A `new` that is NaN is passed over.
#[inline(always)]
pub(crate) fn larger(kept: f64, new: f64) -> f64 {
    if new > kept { new } else { kept }
}

/// As [`larger`], for the smaller.
#[inline(always)]
pub(crate) fn smaller(kept: f64, new: f64) -> f64 {
    if new < kept { new } else { kept }
}

/// The dot product.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Several vectors of sums, so that one addition need not wait for the last.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let mut lanes = [0.0; 32];
    vectorized(
        &mut lanes,
        #[inline(always)]
        |lanes| {
            for (a, b) in a.iter().zip(b) {
                for lane in 0..32 {
                    lanes[lane] += a[lane] * b[lane];
                }
            }
        },
    );
    let merged = lanes.as_chunks::<LANES>().0.iter().copied().fold([0.0; LANES], add);
    a_rest.iter().zip(b_rest).map(|(a, b)| a * b).chain(merged).sum()
}

/// Records of `N` numbers, with each field in a column of its own, which vectors can load.
pub(crate) struct Columns<const N: usize>(Vec<f64>);

impl<const N: usize> Columns<N> {
    pub fn of(records: impl ExactSizeIterator<Item = [f64; N]>) -> Self {
        let len = records.len();
        let mut columns = vec![0.0; N * len];
        for (at, record) in records.enumerate() {
            for field in 0..N {
                columns[field * len + at] = record[field];
            }
        }
        Self(columns)
    }

    /// One record for each item, from `f` of the item and its fields in `columns`.
    pub fn from_each<T: Copy, const M: usize>(
        items: &[T],
        columns: [&[f64]; M],
        f: impl Fn(T, [f64; M]) -> [f64; N],
    ) -> Self {
        let mut results = vec![0.0; N * items.len()];
        vectorized(
            results.as_mut_slice(),
            #[inline(always)]
            |results| {
                let len = items.len();
                let from: [&[f64]; M] = from_fn(|field| &columns[field][..len]);
                let to: [&mut [f64]; N] = split(results, len);
                for at in 0..len {
                    let record = f(items[at], from_fn(|field| from[field][at]));
                    for field in 0..N {
                        to[field][at] = record[field];
                    }
                }
            },
        );
        Self(results)
    }

    /// For each place along the rows of `matrix`, of `len` values each, `step` folded down them.
    pub fn folded(matrix: &[f64], len: usize, step: impl Fn([f64; N], f64) -> [f64; N]) -> Self {
        let mut results = vec![0.0; N * len];
        vectorized(
            results.as_mut_slice(),
            #[inline(always)]
            |results| {
                let to: [&mut [f64]; N] = split(results, len);
                for row in matrix.chunks_exact(len) {
                    for (at, &value) in row[..len].iter().enumerate() {
                        let record = step(from_fn(|field| to[field][at]), value);
                        for field in 0..N {
                            to[field][at] = record[field];
                        }
                    }
                }
            },
        );
        Self(results)
    }

    pub fn columns(&self) -> [&[f64]; N] {
        let len = self.0.len() / N;
        from_fn(|field| &self.0[field * len..][..len])
    }
}

#[inline(always)]
fn split<const N: usize>(mut all: &mut [f64], len: usize) -> [&mut [f64]; N] {
    let mut columns = from_fn(|_| Default::default());
    for column in &mut columns {
        (*column, all) = all.split_at_mut(len);
    }
    columns
}
