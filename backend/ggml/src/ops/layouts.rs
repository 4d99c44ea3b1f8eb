//! The layouts that ggml's builders assert. Checking them first spares a worker's restart.

use opconform_backend::View;

/// A condition on a source's strides.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// `ggml_is_contiguous`.
    Contiguous,
    /// `ggml_is_contiguous_1`: any stride between rows, and no other gap.
    EvenRows,
    /// `ggml_is_padded_1d`: as `EvenRows`, but the strides of dims of size 1 count too.
    Padded1d,
    /// `ggml_is_contiguous_rows`.
    PackedRows,
    /// `!ggml_is_transposed`.
    NotTransposed,
}

impl Layout {
    /// Whether `view` meets it.
    pub fn holds(self, view: &View) -> bool {
        let View { ne, nb, .. } = *view;
        match self {
            Self::Contiguous => view.is_contiguous(),
            Self::EvenRows => {
                let plane = nb[1] * ne[1];
                view.is_packed_through(1)
                    && (ne[2] == 1 || nb[2] == plane)
                    && (ne[3] == 1 || nb[3] == plane * ne[2])
            }
            Self::Padded1d => {
                nb[0] == view.dtype.block_bytes()
                    && nb[2] == nb[1] * ne[1]
                    && nb[3] == nb[2] * ne[2]
            }
            Self::PackedRows => view.is_packed_through(1),
            Self::NotTransposed => nb[0] <= nb[1],
        }
    }

    /// The tensors that meet it, for the reason of a skip.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Contiguous => "contiguous tensors",
            Self::EvenRows | Self::Padded1d => "packed rows that are evenly spaced",
            Self::PackedRows => "packed rows",
            Self::NotTransposed => "a first operand that is not transposed",
        }
    }
}
