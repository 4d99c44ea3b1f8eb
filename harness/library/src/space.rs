//! A space of cases: the dims, tensors and parameters that a file declares, and an axis of choices
//! for each thing that can vary.

use std::sync::Arc;

use opconform_oracle::{Op, case::DST};

use crate::{choice::Choice, expr::Expr, format::Limits, groups};

/// The position of the result among a space's tensors.
pub(crate) const RESULT: usize = 0;

#[derive(Clone, Debug)]
pub(crate) struct Space {
    /// The op or the graph that cases are filed under.
    pub label: String,
    /// The op of that name, if there is one.
    pub op: Option<&'static Op>,
    pub dims: Vec<Dim>,
    pub tensors: Vec<Tensor>,
    pub params: Vec<String>,
    /// Where two axes set the same thing, the later one wins.
    pub axes: Vec<Axis>,
    /// The sizes that are for any dim are halved until a case has at most this many elements.
    pub fit_within: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Dim {
    pub name: String,
    /// The first size that its declaration lists.
    pub own: Expr,
    pub limits: Limits,
    pub fixed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Tensor {
    pub name: String,
    pub fixed: bool,
}

/// What an axis sets. The numbers are positions in the space's lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Dims(Vec<usize>),
    Tensor(usize, Trait),
    Param(usize),
    Steps,
    Fill,
    Memory,
    Passes,
    Repeats,
    Seed,
    Id,
}

/// One thing about a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    Shape,
    Type,
    Layout,
    Usage,
    Present,
    Values,
}

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub key: Key,
    /// Never empty.
    pub choices: Arc<[Choice]>,
    /// Whether an entry asked for all of them. Otherwise the first stands, unless it is varied.
    pub crossed: bool,
}

impl Space {
    /// A space with no inputs yet.
    pub(crate) fn new(label: &str) -> Self {
        let fills = groups::all_fills().into_iter().map(Choice::Fill).collect();
        Self {
            label: label.into(),
            op: Op::all().find(|op| op.name == label),
            dims: Vec::new(),
            tensors: vec![Tensor { name: DST.into(), fixed: false }],
            params: Vec::new(),
            axes: vec![Axis { key: Key::Fill, choices: fills, crossed: false }],
            fit_within: None,
        }
    }

    pub(crate) fn axis(&self, key: &Key) -> Option<&Axis> {
        self.axes.iter().find(|axis| axis.key == *key)
    }

    /// Adds an axis, in place of any with the same key.
    pub(crate) fn set(&mut self, axis: Axis) {
        self.axes.retain(|earlier| earlier.key != axis.key);
        self.axes.push(axis);
    }

    pub(crate) fn dim_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.dims.iter().map(|dim| dim.name.as_str())
    }

    pub(crate) fn tensor_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.tensors.iter().map(|tensor| tensor.name.as_str())
    }

    /// The dims that shared entries may resize.
    pub(crate) fn free_dims(&self) -> Vec<usize> {
        (0..self.dims.len()).filter(|&dim| !self.dims[dim].fixed).collect()
    }

    /// The tensors that shared entries may change.
    pub(crate) fn free_tensors(&self) -> Vec<usize> {
        (0..self.tensors.len()).filter(|&tensor| !self.tensors[tensor].fixed).collect()
    }
}
