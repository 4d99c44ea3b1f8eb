//! Products of packed f64 matrices.

use ndarray::ArrayView2;

use crate::simd;

/// A GEMM packs its operands first, which this many rows on the left do not repay.
const FEW_ROWS: usize = 4;

fn matrix(values: &[f64], row_len: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((values.len() / row_len, row_len), values).expect("whole rows")
}

fn gemm(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Vec<f64> {
    let mut product = ndarray::Array2::zeros((left.nrows(), right.ncols()));
    ndarray::linalg::general_mat_mul(1.0, &left, &right, 0.0, &mut product);
    product.into_raw_vec_and_offset().0
}

/// For each row of `left`, its dot product with each row of `right`. Rows have `len` values.
pub(crate) fn dots(left: &[f64], right: &[f64], len: usize) -> Vec<f64> {
    if left.len() > FEW_ROWS * len {
        return gemm(matrix(left, len), matrix(right, len).t());
    }
    let pairs = itertools::iproduct!(left.chunks_exact(len), right.chunks_exact(len));
    pairs.map(|(left, right)| simd::dot(left, right)).collect()
}

/// For each row of `weights`, the weighted sum of `rows`, which have `len` values each.
pub(crate) fn weighted_sums(weights: &[f64], rows: &[f64], len: usize) -> Vec<f64> {
    let count = rows.len() / len;
    if weights.len() > FEW_ROWS * count {
        return gemm(matrix(weights, count), matrix(rows, len));
    }
    let mut sums = vec![0.0; weights.len() / count * len];
    for (sum, weights) in sums.chunks_exact_mut(len).zip(weights.chunks_exact(count)) {
        for (&weight, row) in weights.iter().zip(rows.chunks_exact(len)) {
            simd::combine(sum, row, |sum, value| sum + weight * value);
        }
    }
    sums
}
