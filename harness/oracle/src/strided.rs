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

/// The parts of rows that `len` elements in index order from `index` on fall into, each as its
/// first index and its length.
#[inline]
pub(crate) fn segments(
    ne: Shape,
    mut index: Shape,
    mut len: usize,
) -> impl Iterator<Item = (Shape, usize)> {
    std::iter::from_fn(move || {
        let segment = (index, len.min(ne[0] - index[0]));
        len -= segment.1;
        index = match index {
            [_, i1, i2, i3] if i1 + 1 < ne[1] => [0, i1 + 1, i2, i3],
            [_, _, i2, i3] if i2 + 1 < ne[2] => [0, 0, i2 + 1, i3],
            [.., i3] => [0, 0, 0, i3 + 1],
        };
        (segment.1 > 0).then_some(segment)
    })
}

/// Whether `len` elements in index order from `index` on lie side by side in memory.
#[inline]
pub(crate) fn is_packed(view: &View, index: Shape, len: usize) -> bool {
    let in_row = index[0] + len <= view.ne[0];
    let in_plane = || index[0] + index[1] * view.ne[0] + len <= view.ne[0] * view.ne[1];
    match in_row {
        true => view.nb[0] == view.dtype.block_bytes() || len <= view.dtype.block_len(),
        false => view.is_packed_through(if in_plane() { 2 } else { 4 }),
    }
}

/// Copies blocks of `size` bytes. The common sizes are spelt out so that each is one move.
#[inline]
fn copy_blocks(size: usize, count: usize, from: (&[u8], usize), to: (&mut [u8], usize)) {
    #[inline(always)]
    fn copy(size: usize, count: usize, from: (&[u8], usize), to: (&mut [u8], usize)) {
        for block in 0..count {
            to.0[block * to.1..][..size].copy_from_slice(&from.0[block * from.1..][..size]);
        }
    }
    match size {
        _ if from.1 == size && to.1 == size => copy(size * count, 1, from, to),
        2 => copy(2, count, from, to),
        4 => copy(4, count, from, to),
        _ => copy(size, count, from, to),
    }
}

/// The packed bytes of `len` elements in index order, from `index` on.
#[inline]
pub(crate) fn read<'a>(view: &View, payload: &'a [u8], index: Shape, len: usize) -> Cow<'a, [u8]> {
    let (dtype, size) = (view.dtype, view.dtype.block_bytes());
    if is_packed(view, index, len) {
        return Cow::Borrowed(&payload[view.byte_at(index)..][..dtype.bytes(len)]);
    }
    let (mut packed, mut done) = (vec![0; dtype.bytes(len)], 0);
    for (index, len) in segments(view.ne, index, len) {
        let from = (&payload[view.byte_at(index)..], view.nb[0]);
        copy_blocks(size, dtype.blocks(len), from, (&mut packed[done..], size));
        done += dtype.bytes(len);
    }
    Cow::Owned(packed)
}

/// Stores `packed` as the elements in index order from `index` on.
pub(crate) fn write(view: &View, payload: &mut [u8], index: Shape, mut packed: &[u8]) {
    let (dtype, size) = (view.dtype, view.dtype.block_bytes());
    for (index, len) in segments(view.ne, index, packed.len() / size * dtype.block_len()) {
        let to = (&mut payload[view.byte_at(index)..], view.nb[0]);
        copy_blocks(size, dtype.blocks(len), (packed, size), to);
        packed = &packed[dtype.bytes(len)..];
    }
}

/// The index and length of run `number`, when a tensor is cut into runs of `len` in index order.
#[inline]
pub(crate) fn run(ne: Shape, len: usize, number: usize) -> (Shape, usize) {
    let start = number * len;
    (element_index(ne, start), len.min(ne.iter().product::<usize>() - start))
}
