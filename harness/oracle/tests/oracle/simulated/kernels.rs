//! A few ops in f32, written as kernels write them.

use opconform_backend::{Call, Format, Maths, Shape};
use opconform_formats::RUN;
use opconform_oracle::strided::{element_index, rows};

use super::{Fault, Rows, Simulated, arithmetic::narrow};

impl Simulated {
    /// The results in index order. Operands of element-wise ops must have the same shape.
    pub(super) fn compute(&self, call: &Call, srcs: &[Rows], ne: Shape) -> Vec<f32> {
        let a = &srcs[0];
        let each = |f: &dyn Fn(f32) -> f32| a.values.iter().map(|&x| f(x)).collect();
        let pairs = |f: fn(f32, f32) -> f32| {
            a.values.iter().zip(&srcs[1].values).map(|(&a, &b)| f(a, b)).collect()
        };
        let each_row = |f: &dyn Fn(&[f32]) -> Vec<f32>| {
            rows(a.view.ne).flat_map(|index| f(a.row(index))).collect()
        };
        match call.op {
            "CPY" => each(&|x| x),
            "ADD" => pairs(|a, b| a + b),
            "MUL" => pairs(|a, b| a * b),
            "SILU" => each(&|x| x / (1.0 + self.exp(-x))),
            "GELU" => each(&|x| self.gelu(x)),
            "SUM_ROWS" => each_row(&|row| vec![self.total(row, |_| 1.0)]),
            "RMS_NORM" => each_row(&|row| self.norm(row, 0.0, call)),
            "NORM" => {
                each_row(&|row| self.norm(row, self.total(row, |_| 1.0) / row.len() as f32, call))
            }
            "SOFT_MAX" => each_row(&|row| self.soft_max(row)),
            "MUL_MAT" => {
                let elements = (0..ne.iter().product()).map(|at| element_index(ne, at));
                elements.map(|[i, j, ..]| self.dot(a, i, srcs[1].row([0, j, 0, 0]))).collect()
            }
            op => panic!("{op} is not simulated"),
        }
    }

    /// The sum of `x * factor(x)`.
    fn total(&self, row: &[f32], factor: fn(f32) -> f32) -> f32 {
        let len = row.len() - usize::from(self.has(Fault::DroppedLastTerm));
        let pairs: Vec<_> = row[..len].iter().map(|&x| (x, factor(x))).collect();
        self.arithmetic.sum(&pairs, Format::F32)
    }

    fn dot(&self, a: &Rows, row: usize, b: &[f32]) -> f32 {
        let (index, mut b) = ([0, row, 0, 0], b.to_vec());
        if self.has(Fault::DroppedLastTerm) {
            b[a.view.ne[0] - 1] = 0.0;
        }
        let offsets = &a.offsets[a.start(index) / RUN..];
        let terms = self.arithmetic.terms(a.view.dtype, a.row(index), offsets, &b);
        self.arithmetic.sum(&terms, self.arithmetic.precision.accumulator)
    }

    /// The native form rounds its argument once more.
    fn exp(&self, x: f32) -> f32 {
        self.arithmetic.flush(match self.arithmetic.precision.maths {
            Maths::Strict => x.exp(),
            Maths::Relaxed => (x * std::f32::consts::LOG2_E).exp2(),
            Maths::Coarse => f32::from_bits(x.exp().to_bits() & !0xfff),
        })
    }

    fn gelu(&self, x: f32) -> f32 {
        let formula =
            |x: f32| 0.5 * x * (1.0 + (0.797_884_6 * x * (1.0 + 0.044715 * x * x)).tanh());
        if self.has(Fault::ReluForGelu) {
            x.max(0.0)
        } else if self.arithmetic.precision.gelu_table && x.abs() < 10.0 {
            narrow(Format::F16, formula(narrow(Format::F16, x)))
        } else {
            formula(x)
        }
    }

    fn norm(&self, row: &[f32], mean: f32, call: &Call) -> Vec<f32> {
        let eps = if self.has(Fault::NoEpsilon) { 0.0 } else { call.params.float("eps") };
        let centred: Vec<_> = row.iter().map(|x| x - mean).collect();
        let scale = (self.total(&centred, |x| x) / row.len() as f32 + eps).sqrt().recip();
        centred.iter().map(|x| x * scale).collect()
    }

    fn soft_max(&self, row: &[f32]) -> Vec<f32> {
        let start = if self.has(Fault::MaximumFromZero) { 0.0 } else { f32::NEG_INFINITY };
        let max = row.iter().copied().fold(start, f32::max);
        let terms: Vec<_> = row.iter().map(|x| self.exp(x - max)).collect();
        let scale = self.total(&terms, |_| 1.0).recip();
        terms.iter().map(|term| term * scale).collect()
    }
}
