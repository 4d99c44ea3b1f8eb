//! Reading an operand: the bytes that were uploaded, or what an earlier op should have left.

use std::{borrow::Cow, ops::Index};

use opconform_backend::{DType, Shape, View};
use opconform_formats::decode;

use super::{Approx, approx::SMALLEST};
use crate::{
    simd,
    strided::{self, at_column, position},
};

/// A tensor with its data. A run starts at an index and goes on in index order, past the ends of
/// rows; in a quantised tensor it is whole blocks.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// Its type.
    pub dtype: DType,
    /// Its shape.
    pub ne: Shape,
    view: View,
    data: Data<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Data<'a> {
    Stored { payload: &'a [u8], flush_to_zero: bool },
    Computed(&'a [Approx]),
}

impl<'a> Operand<'a> {
    /// A tensor in a buffer whose bytes are known.
    pub(crate) fn stored(view: View, payload: &'a [u8]) -> Self {
        Self {
            dtype: view.dtype,
            ne: view.ne,
            view,
            data: Data::Stored { payload, flush_to_zero: false },
        }
    }

    /// A tensor in a buffer that is known only within bounds, with one entry for each element's
    /// place in the buffer.
    pub(crate) fn computed(view: View, places: &'a [Approx]) -> Self {
        Self { dtype: view.dtype, ne: view.ne, view, data: Data::Computed(places) }
    }

    /// The same, for a backend that may read subnormals as zero.
    pub(crate) fn flushing(mut self, flush: bool) -> Self {
        if let Data::Stored { flush_to_zero, .. } = &mut self.data {
            *flush_to_zero = flush && matches!(self.dtype, DType::F32 | DType::BF16);
        }
        self
    }

    /// The places of a run's elements among the elements that their buffer has room for.
    pub(crate) fn places(view: View, index: Shape, len: usize) -> impl Iterator<Item = usize> {
        let (dtype, step) = (view.dtype, view.nb[0] / view.dtype.block_bytes());
        strided::segments(view.ne, index, len).flat_map(move |(index, len)| {
            let row = view.byte_at(at_column(index, 0)) / dtype.block_bytes();
            let (block_len, columns) = (dtype.block_len(), index[0]..index[0] + len);
            columns
                .map(move |at| (row + dtype.blocks(at) * step) * block_len + (at & (block_len - 1)))
        })
    }

    /// Whether its bytes are known, so that no earlier op has left errors in it.
    pub fn is_stored(&self) -> bool {
        matches!(self.data, Data::Stored { .. })
    }

    /// The largest error in a run.
    pub fn largest_error(&self, index: Shape, len: usize) -> f64 {
        match self.data {
            Data::Stored { flush_to_zero: false, .. } => 0.0,
            _ => simd::largest(&self.run(index, len), 0.0, |x| x.error),
        }
    }

    /// The packed bytes of a run, if they are known.
    #[inline]
    pub fn bytes(&self, index: Shape, len: usize) -> Option<Cow<'a, [u8]>> {
        match self.data {
            Data::Stored { payload, .. } => Some(strided::read(&self.view, payload, index, len)),
            Data::Computed(_) => None,
        }
    }

    /// The values of a run, without their errors.
    pub fn values_into(&self, index: Shape, values: &mut [f64]) {
        match self.bytes(index, values.len()) {
            Some(bytes) => decode(self.dtype, &bytes, values),
            None => simd::combine(values, &self.run(index, values.len()), |_, x| x.value),
        }
    }

    /// The same, in a new vector.
    pub fn values(&self, index: Shape, len: usize) -> Vec<f64> {
        let mut values = vec![0.0; len];
        self.values_into(index, &mut values);
        values
    }

    /// All the values in index order, without their errors.
    pub fn all_values(&self) -> Vec<f64> {
        self.values([0; 4], self.view.elements())
    }

    /// A run of `len` elements.
    pub fn run(&self, index: Shape, len: usize) -> Vec<Approx> {
        match self.data {
            Data::Stored { flush_to_zero, .. } => {
                let lost_below = if flush_to_zero { SMALLEST } else { 0.0 };
                let error = |value: f64| if value.abs() < lost_below { value.abs() } else { 0.0 };
                simd::map(&self.values(index, len), |value| Approx { value, error: error(value) })
            }
            Data::Computed(all) => {
                let mut places = Self::places(self.view, index, len);
                match strided::is_packed(&self.view, index, len) {
                    true => all[places.next().unwrap_or(0)..][..len].to_vec(),
                    false => places.map(|place| all[place]).collect(),
                }
            }
        }
    }

    /// The whole row that holds `index`.
    pub fn row(&self, index: Shape) -> Vec<Approx> {
        self.run(at_column(index, 0), self.ne[0])
    }

    /// The index that `index` falls on when this tensor is repeated along every dim.
    #[inline]
    pub fn repeated(&self, index: Shape) -> Shape {
        std::array::from_fn(|dim| {
            if index[dim] < self.ne[dim] { index[dim] } else { index[dim] % self.ne[dim] }
        })
    }

    /// A run of this tensor repeated along every dim to the shape `ne`.
    pub fn repeated_run(&self, ne: Shape, index: Shape, len: usize) -> Vec<Approx> {
        if ne == self.ne {
            return self.run(index, len);
        }
        let mut run = Vec::with_capacity(len);
        for (index, len) in strided::segments(ne, index, len) {
            let (from, start) = (self.repeated(index), run.len());
            let head = len.min(self.ne[0] - from[0]);
            run.extend(self.run(from, head));
            if from[0] > 0 && head < len {
                run.extend(self.run(at_column(from, 0), from[0].min(len - head)));
            }
            // If the segment is not full yet, it holds whole periods, which double.
            while run.len() < start + len {
                run.extend_from_within(start..run.len().min(2 * start + len - run.len()));
            }
        }
        run
    }

    /// The whole tensor, for random access.
    pub fn all(&self) -> Array<Approx> {
        Array { ne: self.ne, items: self.run([0; 4], self.view.elements()) }
    }

    /// The whole tensor as indices below `count`; `None` for any that is out of range.
    pub fn indices(&self, count: usize) -> Array<Option<usize>> {
        let index = |value: f64| (0.0..count as f64).contains(&value).then_some(value as usize);
        Array { ne: self.ne, items: self.all_values().into_iter().map(index).collect() }
    }
}

/// A packed tensor in host memory.
#[derive(Clone, Debug)]
pub struct Array<T> {
    /// Its shape.
    pub ne: Shape,
    /// Its elements in index order.
    pub items: Vec<T>,
}

impl Array<Approx> {
    /// This array, to be read as an f32 tensor.
    pub fn as_operand(&self) -> Operand<'_> {
        Operand::computed(View::contiguous(DType::F32, self.ne), &self.items)
    }
}

impl<T> Array<T> {
    /// An array with each element from its index.
    pub fn from_fn(ne: Shape, element: impl Fn(Shape) -> T) -> Self {
        let indices =
            strided::rows(ne).flat_map(|row| (0..ne[0]).map(move |i0| at_column(row, i0)));
        Self { ne, items: indices.map(element).collect() }
    }

    /// The whole row that holds `index`.
    pub fn row(&self, index: Shape) -> &[T] {
        &self.items[position(self.ne, at_column(index, 0))..][..self.ne[0]]
    }
}

impl<T> Index<Shape> for Array<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: Shape) -> &T {
        &self.items[position(self.ne, index)]
    }
}
