//! How a tensor lies in its buffer, described apart from its shape so that both can shrink.

use opconform_backend::{DType, Shape, View};

use crate::{Invalid, op::require};

/// The largest buffer, and the largest number of elements in a tensor.
pub const MAX_TENSOR_BYTES: usize = 1 << 36;

/// A recipe for strides and an offset. All counts are in blocks, which for a plain type are
/// elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The dims in memory order, innermost first. Transposed is `[1, 0, 2, 3]`.
    pub order: [usize; 4],
    /// Unused positions after each dim: padded rows, planes and cubes.
    pub pad: [usize; 4],
    /// The distance between neighbours in the innermost dim.
    pub step: usize,
    /// Unused blocks before the first element.
    pub offset: usize,
    /// The dims whose stride is zero.
    pub zero: [bool; 4],
    /// Explicit strides, in place of those that `order`, `pad`, `step` and `zero` give.
    pub strides: Option<[usize; 4]>,
    /// Whether to present the tensor as a view even if it is contiguous.
    pub view: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self::CONTIGUOUS
    }
}

impl Layout {
    /// A plain, packed tensor.
    pub const CONTIGUOUS: Self = Self {
        order: [0, 1, 2, 3],
        pad: [0; 4],
        step: 1,
        offset: 0,
        zero: [false; 4],
        strides: None,
        view: false,
    };

    /// The view of a tensor in this layout, and the size of the buffer that holds it.
    pub fn place(&self, dtype: DType, ne: Shape) -> Result<(View, usize), Invalid> {
        check_shape(dtype, ne)?;
        check_permutation(self.order)?;
        require!(self.step >= 1, "a step must be at least 1");
        let blocks = View::contiguous(dtype, ne).blocks();
        let mut strides = [0; 4];
        let mut span = self.step;
        for dim in self.order.into_iter().filter(|&dim| !self.zero[dim]) {
            strides[dim] = span;
            span = span.saturating_mul(blocks[dim].saturating_add(self.pad[dim]));
        }
        if let Some(explicit) = self.strides {
            let nothing_else = Self { offset: 0, strides: None, view: false, ..*self };
            require!(nothing_else == Self::CONTIGUOUS, "`strides` goes only with `offset`");
            strides = explicit;
            let reach = (0..4).map(|dim| strides[dim].saturating_mul(blocks[dim] - 1));
            span = reach.fold(1, usize::saturating_add);
        }
        let bytes = |blocks: usize| blocks.saturating_mul(dtype.block_bytes());
        let size = bytes(span.saturating_add(self.offset));
        let largest = strides.map(bytes).into_iter().fold(size, usize::max);
        require!(largest <= MAX_TENSOR_BYTES, "a tensor may span at most 64 GiB");
        Ok((View { dtype, ne, nb: strides.map(bytes), offset: bytes(self.offset) }, size))
    }
}

/// Checks that tensors of this type can have this shape, and that it is within the limit.
pub(super) fn check_shape(dtype: DType, ne: Shape) -> Result<(), Invalid> {
    require!(!ne.contains(&0), "every dim must be at least 1, in {ne:?}");
    let elements = ne.into_iter().fold(1, usize::saturating_mul);
    require!(elements <= MAX_TENSOR_BYTES, "a tensor may have at most 2^36 elements");
    let block = dtype.block_len();
    require!(ne[0].is_multiple_of(block), "dim 0 of {dtype} must be a multiple of {block}");
    Ok(())
}

pub(super) fn check_permutation(dims: [usize; 4]) -> Result<(), Invalid> {
    require!((0..4).all(|dim| dims.contains(&dim)), "{dims:?} is not a permutation of 0 to 3");
    Ok(())
}

/// Whether no two elements of a view share bytes, by a test that nested layouts all pass.
pub(crate) fn is_injective(view: &View) -> bool {
    let mut dims: Vec<_> = view.nb.into_iter().zip(view.blocks()).filter(|dim| dim.1 > 1).collect();
    dims.sort_unstable();
    let mut reach = view.dtype.block_bytes();
    dims.into_iter().all(|(stride, size)| {
        let clear = stride >= reach;
        reach += stride * (size - 1);
        clear
    })
}
