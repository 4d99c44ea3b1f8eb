//! Expresses arbitrary strides with `ggml_view_4d`, which cannot set the innermost one.

use opconform_backend::{Unsupported, View};

/// A view whose innermost stride is one block, and the dim to swap with dim 0 afterwards.
#[derive(Debug, PartialEq, Eq)]
pub struct Window {
    /// What `ggml_view_4d` makes.
    pub view: View,
    /// The dim that is innermost in `view`. If it is not 0, a permutation follows.
    pub inner: usize,
}

impl Window {
    /// The window that reaches the same bytes as `wanted`.
    pub fn new(wanted: &View) -> Result<Self, Unsupported> {
        let unit = wanted.dtype.block_bytes();
        // Blocks lie along dim 0, so only plain types can have another dim innermost.
        let dims: &[usize] = if wanted.dtype.is_quantized() { &[0] } else { &[0, 3, 2, 1] };
        // A dim of size 1 can take any stride.
        let inner = (dims.iter().find(|&&dim| wanted.nb[dim] == unit))
            .or_else(|| dims.iter().find(|&&dim| wanted.blocks()[dim] == 1))
            .copied()
            .ok_or_else(|| {
                Unsupported("a ggml view needs a dim whose stride is one element".to_owned())
            })?;
        let mut view = wanted.permuted(swap(inner));
        view.nb[0] = unit;
        Ok(Self { view, inner })
    }

    /// The permutation that has to follow, if any.
    pub fn axes(&self) -> Option<[usize; 4]> {
        (self.inner != 0).then(|| swap(self.inner))
    }
}

fn swap(dim: usize) -> [usize; 4] {
    let mut axes = [0, 1, 2, 3];
    axes.swap(0, dim);
    axes
}

/// The bytes that `view` would take if it were packed. ggml checks a view's bounds by this.
pub fn dense_bytes(view: &View) -> usize {
    view.dtype.bytes(view.elements())
}

#[cfg(test)]
mod tests {
    use opconform_backend::DType;

    use super::*;

    fn strided(ne: [usize; 4], nb: [usize; 4]) -> View {
        View { dtype: DType::F32, ne, nb, offset: 8 }
    }

    #[test]
    fn a_window_reaches_the_same_bytes() {
        for wanted in [
            strided([3, 5, 2, 2], [4, 16, 96, 192]),
            strided([3, 5, 2, 2], [20, 4, 60, 120]),
            strided([3, 5, 2, 1], [8, 24, 120, 240]),
            strided([3, 1, 2, 2], [0, 8, 16, 32]),
        ] {
            let window = Window::new(&wanted).unwrap();
            let made = window.axes().map_or(window.view, |axes| window.view.permuted(axes));
            assert_eq!((window.view.nb[0], made.ne), (4, wanted.ne));
            for dim in 0..4 {
                let mut index = [0; 4];
                index[dim] = wanted.ne[dim] - 1;
                assert_eq!(made.byte_at(index), wanted.byte_at(index), "{wanted:?}");
            }
        }
    }

    #[test]
    fn an_inner_stride_in_four_dims_is_refused() {
        assert!(Window::new(&strided([3, 5, 2, 2], [8, 24, 120, 240])).is_err());
    }
}
