//! The calls that make one op's node, and the conditions under which ggml has such a node.

use std::borrow::Cow;

use opconform_backend::Unsupported;

use super::{Operands, layouts::Layout};
use crate::{
    plan::Operand,
    script::{Arguments, Invocation, Node},
};

/// What a builder returns.
enum Returns {
    /// A new tensor; or, from its `_inplace` form, a view of its first source.
    Tensor,
    /// A new tensor that has the destination's strides, which are not in the usual order.
    Permuted,
    /// A view of this source.
    Source(usize),
    /// A view of the destination that it was handed.
    Dst,
}

/// An entry's answer for one call.
pub struct Recipe {
    builder: Invocation,
    trains: bool,
    setters: Vec<Invocation>,
    returns: Returns,
    layouts: Vec<(Layout, &'static [usize])>,
    refusal: Option<&'static str>,
}

/// Calls `builder` with the context and `arguments`. It has to make exactly one tensor.
pub fn build(builder: impl Into<Cow<'static, str>>, arguments: impl Arguments) -> Recipe {
    Recipe {
        builder: Invocation::new(builder, arguments),
        trains: false,
        setters: Vec::new(),
        returns: Returns::Tensor,
        layouts: Vec::new(),
        refusal: None,
    }
}

impl Recipe {
    /// If `wanted`, then calls `setter` with the result and `arguments`.
    pub fn then_if(
        mut self,
        wanted: bool,
        setter: &'static str,
        arguments: impl Arguments,
    ) -> Self {
        if wanted {
            self.setters.push(Invocation::new(setter, arguments));
        }
        self
    }

    /// The builder asserts that these sources have `layout`, so any other is a skip. What only a
    /// kernel asserts does not belong here: that is a false claim of support.
    pub fn needs(mut self, layout: Layout, sources: &'static [usize]) -> Self {
        self.layouts.push((layout, sources));
        self
    }

    /// Skips the call unless `holds`, because ggml's API cannot express it.
    pub fn only_if(mut self, holds: bool, reason: &'static str) -> Self {
        self.refusal = self.refusal.or((!holds).then_some(reason));
        self
    }

    /// The builder returns a view of source `index`, which the op overwrites.
    pub fn over_src(self, index: usize) -> Self {
        Self { returns: Returns::Source(index), ..self }
    }

    /// As `over_src(0)`, for a builder that needs that source marked as a trainable parameter.
    pub fn training(self) -> Self {
        Self { trains: true, ..self.over_src(0) }
    }

    /// The builder gives its result the destination's permuted strides.
    pub fn permuted(self) -> Self {
        Self { returns: Returns::Permuted, ..self }
    }

    /// The builder returns a view of [`Operands::dst`].
    pub fn over_dst(self) -> Self {
        Self { returns: Returns::Dst, ..self }
    }

    /// Checks the conditions, and chooses between the plain and the in-place builder.
    pub fn resolve(self, operands: &Operands) -> Result<Resolved, Unsupported> {
        self.check(operands)?;
        let Self { mut builder, trains, setters, returns, .. } = self;
        let trained = operands.src(0).filter(|_| trains);
        let target = match returns {
            Returns::Tensor if operands.needs_in_place_builder() => {
                builder.function += "_inplace";
                operands.operand(0)
            }
            Returns::Tensor => None,
            Returns::Permuted => {
                return Ok(Resolved { trained, builder, setters, yields: Yields::Permuted });
            }
            Returns::Source(index) if operands.overwrites(index) => operands.operand(index),
            Returns::Source(_) => {
                return Err(Unsupported(format!("{} works only in place", builder.function)));
            }
            Returns::Dst => operands.given,
        };
        Ok(Resolved {
            trained,
            builder,
            setters,
            yields: target.map_or(Yields::Fresh, Yields::ViewOf),
        })
    }

    fn check(&self, operands: &Operands) -> Result<(), Unsupported> {
        if let Some(reason) = self.refusal {
            return Err(Unsupported(reason.to_owned()));
        }
        for &(layout, sources) in &self.layouts {
            let mut sources = sources.iter().filter_map(|&index| operands.operand(index));
            if !sources.all(|source| layout.holds(&source.view)) {
                let builder = &self.builder.function;
                return Err(Unsupported(format!("{builder} takes only {}", layout.describe())));
            }
        }
        Ok(())
    }
}

/// What kind of node a builder makes.
pub enum Yields {
    /// One that needs memory of its own.
    Fresh,
    /// The same, with the destination's permuted strides.
    Permuted,
    /// One that has this operand's memory and layout.
    ViewOf(Operand),
}

/// A recipe that ggml can follow.
pub struct Resolved {
    /// A source to mark as a parameter first.
    pub trained: Option<Node>,
    /// Makes the node.
    pub builder: Invocation,
    /// Complete it.
    pub setters: Vec<Invocation>,
    /// What kind of node it is.
    pub yields: Yields,
}
