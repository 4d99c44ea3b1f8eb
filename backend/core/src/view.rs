//! A typed, strided window on bytes, in ggml's terms: dim 0 is innermost.

use crate::DType;

/// Sizes in elements, innermost first.
pub type Shape = [usize; 4];

/// Where the elements of a tensor lie in its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// The element type.
    pub dtype: DType,
    /// Sizes, all at least 1. `ne[0]` is a whole number of blocks.
    pub ne: Shape,
    /// Strides in bytes. `nb[0]` leads from one block to the next.
    pub nb: [usize; 4],
    /// Bytes from the start of the buffer's payload to the first element.
    pub offset: usize,
}

impl View {
    /// A packed view at offset 0.
    #[inline]
    pub fn contiguous(dtype: DType, ne: Shape) -> Self {
        let row = dtype.bytes(ne[0]);
        let nb = [dtype.block_bytes(), row, row * ne[1], row * ne[1] * ne[2]];
        Self { dtype, ne, nb, offset: 0 }
    }

    /// A packed view of the same shape, at the same offset.
    pub fn packed(&self) -> Self {
        Self { offset: self.offset, ..Self::contiguous(self.dtype, self.ne) }
    }

    /// This view with dim `i` moved to dim `axes[i]`.
    pub fn permuted(&self, axes: [usize; 4]) -> Self {
        let mut moved = *self;
        for (from, to) in axes.into_iter().enumerate() {
            (moved.ne[to], moved.nb[to]) = (self.ne[from], self.nb[from]);
        }
        moved
    }

    /// The number of elements.
    pub fn elements(&self) -> usize {
        self.ne.iter().product()
    }

    /// The number of rows: runs along dim 0.
    pub fn rows(&self) -> usize {
        self.ne[1..].iter().product()
    }

    /// The sizes, with dim 0 counted in blocks.
    #[inline]
    pub fn blocks(&self) -> Shape {
        let [ne0, ne1, ne2, ne3] = self.ne;
        [self.dtype.blocks(ne0), ne1, ne2, ne3]
    }

    /// The position in the payload of the block that holds element `index`.
    #[inline]
    pub fn byte_at(&self, index: Shape) -> usize {
        self.offset
            + self.dtype.blocks(index[0]) * self.nb[0]
            + index[1] * self.nb[1]
            + index[2] * self.nb[2]
            + index[3] * self.nb[3]
    }

    /// The position in the payload just past the last block.
    pub fn end(&self) -> usize {
        self.byte_at(self.ne.map(|size| size - 1)) + self.dtype.block_bytes()
    }

    /// Whether dims `0..dims` are packed. The stride of a dim of size 1 is never used, so it does
    /// not count.
    #[inline]
    pub fn is_packed_through(&self, dims: usize) -> bool {
        let packed = Self::contiguous(self.dtype, self.ne).nb;
        (0..dims).all(|dim| self.blocks()[dim] == 1 || self.nb[dim] == packed[dim])
    }

    /// Whether the elements are packed in index order.
    pub fn is_contiguous(&self) -> bool {
        self.is_packed_through(4)
    }
}
