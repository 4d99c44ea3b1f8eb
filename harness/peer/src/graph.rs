//! Builds a case as the peer builds its graphs: tensors, views of them, and ops.

use std::fmt::Display;

use itertools::Itertools;
use opconform_backend::{DType, Shape};
use opconform_oracle::{Case, Invalid, Layout, case::Input};

/// An input that has no name yet.
#[derive(Clone, Copy)]
pub struct Tensor {
    pub dtype: DType,
    pub ne: Shape,
    pub layout: Layout,
}

/// A plain tensor. Missing dims are 1.
pub fn tensor<const N: usize>(dtype: DType, sizes: [usize; N]) -> Tensor {
    Tensor {
        dtype,
        ne: std::array::from_fn(|dim| sizes.get(dim).copied().unwrap_or(1)),
        layout: Layout::CONTIGUOUS,
    }
}

/// Each size times its factor.
pub fn times(ne: Shape, factors: Shape) -> Shape {
    std::array::from_fn(|dim| ne[dim].saturating_mul(factors[dim]))
}

/// Sizes as an id spells them.
pub fn list(sizes: &[impl Display]) -> String {
    format!("[{}]", sizes.iter().format(","))
}

impl Tensor {
    /// The same tensor as the first corner of a larger one of shape `whole`.
    pub fn within(mut self, whole: Shape) -> Self {
        let outermost = self.layout.order[3];
        for dim in (0..4).filter(|&dim| dim != outermost) {
            let block = if dim == 0 { self.dtype.block_len() } else { 1 };
            self.layout.pad[dim] = whole[dim].saturating_sub(self.ne[dim]) / block;
        }
        self.layout.view = self.layout == Layout::CONTIGUOUS;
        self
    }

    /// If `wanted`, the first corner of a tensor that is larger by `factors`.
    pub fn within_if(self, wanted: bool, factors: Shape) -> Self {
        if wanted { self.within(times(self.ne, factors)) } else { self }
    }

    /// The first corner of this tensor, of shape `ne`.
    pub fn corner(self, ne: Shape) -> Self {
        Self { ne, ..self }.within(self.ne)
    }

    /// Moved on by so many blocks.
    pub fn offset(self, offset: usize) -> Self {
        Self { layout: Layout { offset, view: false, ..self.layout }, ..self }
    }

    /// With these strides, in blocks.
    pub fn strided(self, strides: [usize; 4]) -> Self {
        Self { layout: Layout { strides: Some(strides), ..Layout::CONTIGUOUS }, ..self }
    }

    /// As `ggml_permute`: dim `i` becomes dim `axes[i]`.
    pub fn permuted(self, axes: Option<[usize; 4]>) -> Self {
        let Some(axes) = axes else { return self };
        let mut permuted = self;
        for (from, to) in axes.into_iter().enumerate() {
            (permuted.ne[to], permuted.layout.pad[to]) = (self.ne[from], self.layout.pad[from]);
            if let (Some(new), Some(old)) = (&mut permuted.layout.strides, self.layout.strides) {
                new[to] = old[from];
            }
        }
        if self.layout.strides.is_none() {
            permuted.layout.order = self.layout.order.map(|dim| axes[dim]);
        }
        permuted
    }

    pub fn transposed(self) -> Self {
        self.permuted(Some([1, 0, 2, 3]))
    }
}

/// A case under construction, as the words of its id. With no steps it is its label's op on the
/// inputs, which then have the names of that op's operands.
pub struct Graph {
    words: Vec<String>,
    results: usize,
}

impl Graph {
    pub fn new(label: &str) -> Self {
        Self { words: vec![label.into()], results: 0 }
    }

    pub fn label(&self) -> String {
        self.words[0].clone()
    }

    /// Adds an input, and gives its name back.
    pub fn input(&mut self, name: &str, Tensor { dtype, ne, layout }: Tensor) -> String {
        self.words.push(Input { layout, ..Input::new(name, dtype, ne) }.to_string());
        name.into()
    }

    /// Has the last input drawn from a range.
    pub fn values(&mut self, low: f64, high: f64) {
        if let Some(input) = self.words.last_mut() {
            *input += &format!(":values({low},{high})");
        }
    }

    /// Sets a parameter of the single op, or a setting of the case.
    pub fn set(&mut self, key: &str, value: impl Display) {
        self.words.push(format!("{key}={value}"));
    }

    pub fn destination(&mut self, Tensor { dtype, ne, layout }: Tensor) {
        self.set("dst", format_args!("{dtype}{}{layout}", list(&ne)));
    }

    /// If `wanted`, puts the single op's result over its operand `a`.
    pub fn in_place_if(&mut self, wanted: bool) {
        if wanted {
            self.set("dst", "a");
        }
    }

    /// Adds a step such as `ADD(a,b)`, and gives the name of its result.
    pub fn step(&mut self, call: impl Display) -> String {
        self.results += 1;
        let name = format!("t{}", self.results);
        self.set(&name, call);
        name
    }

    /// Adds a view of `of` that keeps its strides.
    pub fn view(&mut self, of: &str, ne: Shape, offset: usize) -> String {
        self.step(format_args!("VIEW({of},ne={},offset={offset})", list(&ne)))
    }

    pub fn finish(self) -> Result<Case, Invalid> {
        let case: Case = self.words.join(" ").parse()?;
        case.lower().map(|_| case)
    }
}
