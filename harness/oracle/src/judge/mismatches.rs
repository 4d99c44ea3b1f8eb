//! Gathers the wrong elements of a result into a summary of fixed size.

use opconform_backend::{DType, Shape, View};

use super::pattern;
use crate::{Failure, Mismatch, Symptom, WrongElement, strided::position};

const WORST_KEPT: usize = 5;
/// The most cells across and down a map.
const MAP: [usize; 2] = [32, 16];

/// An element. A 64-bit integer does not fit in an f64.
#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Real(f64),
    Integer(i64),
}

impl Number {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Real(value) => value,
            Self::Integer(value) => value as f64,
        }
    }

    fn text(self, dtype: DType) -> String {
        match self {
            Self::Integer(value) => value.to_string(),
            Self::Real(value) if dtype.is_integer() => value.to_string(),
            Self::Real(value) => format!("{:?}", value as f32),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Wrong {
    pub index: Shape,
    pub got: Number,
    pub expected: Number,
    pub bound: f64,
    /// The error in units of the bound.
    pub severity: f64,
    /// Whether it still holds what it held before the call.
    pub unwritten: bool,
}

pub(super) struct Mismatches {
    view: View,
    count: usize,
    all_unwritten: bool,
    worst: Vec<Wrong>,
    /// For each dim, the positions along it at which some element is wrong.
    touched: [Vec<bool>; 4],
    /// The wrong elements in each cell of the map.
    cells: Vec<usize>,
}

impl Mismatches {
    pub fn new(view: &View) -> Self {
        Self {
            view: *view,
            count: 0,
            all_unwritten: true,
            worst: Vec::new(),
            touched: view.ne.map(|size| vec![false; size]),
            cells: vec![0; MAP[0] * MAP[1]],
        }
    }

    /// The elements across and down that one cell of the map stands for.
    fn cell_size(&self) -> [usize; 2] {
        [self.view.ne[0].div_ceil(MAP[0]), self.view.rows().div_ceil(MAP[1])]
    }

    pub fn add(&mut self, wrong: Wrong) {
        self.count += 1;
        self.all_unwritten &= wrong.unwritten;
        self.touched.iter_mut().zip(wrong.index).for_each(|(touched, at)| touched[at] = true);
        let (ne, [width, height]) = (self.view.ne, self.cell_size());
        let place = position(ne, wrong.index);
        self.cells[place / ne[0] / height * MAP[0] + wrong.index[0] / width] += 1;

        // Ties go by position, so that the order in which threads report does not matter.
        let is_worse = |kept: &Wrong| {
            kept.severity > wrong.severity
                || (kept.severity == wrong.severity && position(ne, kept.index) < place)
        };
        let rank = self.worst.partition_point(is_worse);
        if rank < WORST_KEPT {
            self.worst.insert(rank, wrong);
            self.worst.truncate(WORST_KEPT);
        }
    }

    fn map(&self) -> Vec<String> {
        let (columns, rows, [width, height]) =
            (self.view.ne[0], self.view.rows(), self.cell_size());
        let cell = |x: usize, y: usize| match self.cells[y * MAP[0] + x] {
            0 => '.',
            wrong if wrong == width.min(columns - x * width) * height.min(rows - y * height) => '#',
            _ => '+',
        };
        let line = |y| (0..columns.div_ceil(width)).map(|x| cell(x, y)).collect();
        (0..rows.div_ceil(height)).map(line).collect()
    }

    pub fn failure(self, tensor: &str) -> Failure {
        let (dtype, wrong, total) = (self.view.dtype, self.count, self.view.elements());
        let pattern = pattern::describe(&self.touched, wrong);
        let (symptom, state) = match self.all_unwritten {
            true => (Symptom::Unwritten, "not written"),
            false => (Symptom::WrongValue, "wrong"),
        };
        let element = |wrong: &Wrong| WrongElement {
            index: wrong.index,
            got: wrong.got.text(dtype),
            expected: wrong.expected.text(dtype),
            bound: if wrong.bound == 0.0 { "0".into() } else { format!("{:.1e}", wrong.bound) },
        };
        let worst = self.worst.iter().map(element).collect();
        let message = format!("{wrong} of {total} elements of `{tensor}` {state}: {pattern}");
        let mismatch = Mismatch {
            tensor: tensor.into(),
            ne: self.view.ne,
            wrong,
            pattern,
            worst,
            map: self.map(),
        };
        Failure { symptom, message, mismatch: Some(Box::new(mismatch)) }
    }
}
