//! Reading an operand: the bytes that were uploaded, or what an earlier op should have left.

use std::{borrow::Cow, ops::Index};

use opconform_backend::{DType, Shape, View};
use opconform_formats::decode;

use super::{Approx, approx::SMALLEST};
use crate::strided::{self, position};

/// A tensor with its data. Reading starts at an index and runs along dim 0; in a quantised tensor
/// a run is whole blocks.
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

    /// The place of an element among the elements that its buffer has room for.
    pub(crate) fn place(view: &View, index: Shape) -> usize {
        let block_len = view.dtype.block_len();
        view.byte_at(index) / view.dtype.block_bytes() * block_len + index[0] % block_len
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
            None => {
                let run = self.run(index, values.len());
                values.iter_mut().zip(run).for_each(|(value, x)| *value = x.value);
            }
        }
    }

    /// All the values in index order, without their errors.
    pub fn all_values(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.view.elements()];
        let rows = strided::rows(self.ne).zip(values.chunks_exact_mut(self.ne[0]));
        rows.for_each(|(index, row)| self.values_into(index, row));
        values
    }

    /// A run of `len` elements.
    pub fn run(&self, index: Shape, len: usize) -> Vec<Approx> {
        match self.data {
            Data::Stored { flush_to_zero, .. } => {
                let mut values = vec![0.0; len];
                self.values_into(index, &mut values);
                let lost_below = if flush_to_zero { SMALLEST } else { 0.0 };
                let error = |value: f64| if value.abs() < lost_below { value.abs() } else { 0.0 };
                values.iter().map(|&value| Approx { value, error: error(value) }).collect()
            }
            Data::Computed(places) => (index[0]..index[0] + len)
                .map(|column| places[Self::place(&self.view, strided::at_column(index, column))])
                .collect(),
        }
    }

    /// The whole row that holds `index`.
    pub fn row(&self, index: Shape) -> Vec<Approx> {
        self.run(strided::at_column(index, 0), self.ne[0])
    }

    /// The index that `index` falls on when this tensor is repeated along every dim.
    #[inline]
    pub fn repeated(&self, index: Shape) -> Shape {
        std::array::from_fn(|dim| {
            if index[dim] < self.ne[dim] { index[dim] } else { index[dim] % self.ne[dim] }
        })
    }

    /// A run of this tensor repeated along every dim.
    pub fn repeated_run(&self, index: Shape, len: usize) -> Vec<Approx> {
        let index = self.repeated(index);
        if index[0] + len <= self.ne[0] {
            return self.run(index, len);
        }
        self.row(index).iter().copied().cycle().skip(index[0]).take(len).collect()
    }

    /// The whole tensor, for random access.
    pub fn all(&self) -> Array<Approx> {
        Array {
            ne: self.ne,
            items: strided::rows(self.ne).flat_map(|index| self.row(index)).collect(),
        }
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
            strided::rows(ne).flat_map(|row| (0..ne[0]).map(move |i0| strided::at_column(row, i0)));
        Self { ne, items: indices.map(element).collect() }
    }

    /// The whole row that holds `index`.
    pub fn row(&self, index: Shape) -> &[T] {
        &self.items[position(self.ne, strided::at_column(index, 0))..][..self.ne[0]]
    }
}

impl<T> Index<Shape> for Array<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: Shape) -> &T {
        &self.items[position(self.ne, index)]
    }
}
