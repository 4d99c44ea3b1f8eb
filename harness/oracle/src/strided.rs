//! Walking the rows of a tensor, and moving runs of elements between strided and packed form.

use std::borrow::Cow;

use opconform_backend::{Shape, View};

/// The index of the first element of row `number`.
#[inline]
pub fn row_index(ne: Shape, number: usize) -> Shape {
    let plane = number / ne[1];
    [0, number % ne[1], plane % ne[2], plane / ne[2]]
}

/// The index of the element that is `position` from the first in index order.
#[inline]
pub fn element_index(ne: Shape, position: usize) -> Shape {
    at_column(row_index(ne, position / ne[0]), position % ne[0])
}

/// The position of an element in index order.
#[inline]
pub fn position(ne: Shape, index: Shape) -> usize {
    index[0] + ne[0] * (index[1] + ne[1] * (index[2] + ne[2] * index[3]))
}

/// The index of element `column` of the same row.
#[inline]
pub fn at_column([_, i1, i2, i3]: Shape, column: usize) -> Shape {
    [column, i1, i2, i3]
}

/// The index of each row's first element, in order.
pub fn rows(ne: Shape) -> impl Iterator<Item = Shape> {
    itertools::iproduct!(0..ne[3], 0..ne[2], 0..ne[1]).map(|(i3, i2, i1)| [0, i1, i2, i3])
}

/// Copies blocks of `size` bytes. The common sizes are spelt out so that each is one move.
fn copy_blocks(size: usize, count: usize, from: (&[u8], usize), to: (&mut [u8], usize)) {
    let mut copy = |size: usize| {
        for block in 0..count {
            to.0[block * to.1..][..size].copy_from_slice(&from.0[block * from.1..][..size]);
        }
    };
    match size {
        2 => copy(2),
        4 => copy(4),
        _ => copy(size),
    }
}

/// The packed bytes of `len` elements along dim 0, from `index` on.
#[inline]
pub(crate) fn read<'a>(view: &View, payload: &'a [u8], index: Shape, len: usize) -> Cow<'a, [u8]> {
    let (size, bytes) = (view.dtype.block_bytes(), view.dtype.bytes(len));
    let start = &payload[view.byte_at(index)..];
    if view.nb[0] == size || bytes == size {
        return Cow::Borrowed(&start[..bytes]);
    }
    let mut packed = vec![0; bytes];
    copy_blocks(size, bytes / size, (start, view.nb[0]), (&mut packed, size));
    Cow::Owned(packed)
}

/// Has `make` write the packed bytes of the row at `index`, through `scratch` if it is strided.
pub(crate) fn write(
    view: &View,
    payload: &mut [u8],
    index: Shape,
    scratch: &mut Vec<u8>,
    make: impl FnOnce(&mut [u8]),
) {
    let (size, bytes) = (view.dtype.block_bytes(), view.dtype.bytes(view.ne[0]));
    let start = &mut payload[view.byte_at(index)..];
    if view.nb[0] == size {
        return make(&mut start[..bytes]);
    }
    scratch.resize(bytes, 0);
    make(scratch);
    copy_blocks(size, bytes / size, (scratch, size), (start, view.nb[0]));
}
