//! The tensors and buffers of a case while it is being lowered: names, aliases and destinations.

use std::collections::{HashMap, HashSet};

use opconform_backend::{
    Buffer, BufferId, DType, Origin, Program, Shape, Tensor, TensorId, UnknownName, Usage, View,
    syntax::is_identifier,
};

use super::{
    Alias, Input, Layout,
    layout::{check_permutation, check_shape, is_injective},
    parse::SETTINGS,
};
use crate::{Invalid, op::require};

/// A program under construction, with its tensors by name.
#[derive(Default)]
pub(super) struct Tensors {
    pub program: Program,
    names: HashMap<String, TensorId>,
    /// Tensors whose memory has gone to a result of another shape.
    overwritten: HashSet<TensorId>,
}

impl Tensors {
    pub fn named(&self, name: &str) -> Result<TensorId, Invalid> {
        let unknown =
            || UnknownName::new("tensor", name, self.program.tensors.iter().map(|t| &t.name));
        let id = *self.names.get(name).ok_or_else(unknown)?;
        require!(!self.overwritten.contains(&id), "`{name}` is used after it was overwritten");
        Ok(id)
    }

    fn add(
        &mut self,
        name: &str,
        buffer: BufferId,
        view: View,
        origin: Origin,
    ) -> Result<TensorId, Invalid> {
        let reserved = SETTINGS.contains(&name) || DType::is_name(name);
        require!(is_identifier(name) && !reserved, "`{name}` cannot name a tensor");
        let id = TensorId(self.program.tensors.len());
        require!(self.names.insert(name.into(), id).is_none(), "`{name}` names two tensors");
        self.program.tensors.push(Tensor { name: name.into(), buffer, view, origin });
        Ok(id)
    }

    fn add_buffer(&mut self, size: usize, usage: Usage) -> BufferId {
        self.program.buffers.push(Buffer { size, usage });
        BufferId(self.program.buffers.len() - 1)
    }

    pub fn input(&mut self, input: &Input) -> Result<TensorId, Invalid> {
        if let Some([low, high]) = input.values {
            require!(!input.dtype.is_quantized(), "`values` needs a plain type");
            let is_range = low < high && (high - low).is_finite();
            require!(is_range || low == high, "`values` needs a finite range, or one value");
        }
        let (view, size) = input.layout.place(input.dtype, input.ne)?;
        let origin =
            if input.layout == Layout::CONTIGUOUS { Origin::Plain } else { Origin::Window };
        let buffer = self.add_buffer(size, input.usage);
        self.add(&input.name, buffer, view, origin)
    }

    pub fn alias(&mut self, name: &str, of: &str, how: Alias) -> Result<TensorId, Invalid> {
        let of = self.named(of)?;
        let Tensor { buffer, view: base, .. } = self.program[of];
        let (view, origin) = match how {
            Alias::Reshape(ne) => (reshaped(&base, ne)?, Origin::Reshape(of)),
            Alias::Permute(axes) => (permuted(&base, axes)?, Origin::Permute(of, axes)),
            Alias::View { ne, strides, offset } => {
                (window(&base, ne, strides, offset)?, Origin::View(of))
            }
        };
        self.add(name, buffer, view, origin)
    }

    /// A result in a buffer of its own.
    pub fn fresh_result(
        &mut self,
        name: &str,
        (view, size): (View, usize),
    ) -> Result<TensorId, Invalid> {
        let buffer = self.add_buffer(size, Usage::Compute);
        self.result(name, buffer, view)
    }

    /// A result in an existing buffer. Unless a tensor there has this very view, the buffer's
    /// tensors can no longer be used.
    pub fn result(
        &mut self,
        name: &str,
        buffer: BufferId,
        view: View,
    ) -> Result<TensorId, Invalid> {
        self.check_writable(buffer, &view)?;
        let tensors = self.program.tensors.iter().enumerate();
        let neighbours: Vec<_> = tensors.filter(|(_, tensor)| tensor.buffer == buffer).collect();
        if neighbours.iter().all(|(_, tensor)| tensor.view != view) {
            self.overwritten.extend(neighbours.iter().map(|&(id, _)| TensorId(id)));
        }
        self.add(name, buffer, view, Origin::Result)
    }

    /// Refuses a place that no op may write to.
    pub fn check_writable(&self, buffer: BufferId, view: &View) -> Result<(), Invalid> {
        require!(is_injective(view), "the elements of a destination must not overlap");
        require!(view.end() <= self.program[buffer].size, "the result does not fit there");
        require!(self.program[buffer].usage == Usage::Compute, "weights cannot be overwritten");
        Ok(())
    }
}

fn reshaped(base: &View, ne: Shape) -> Result<View, Invalid> {
    check_shape(base.dtype, ne)?;
    let view = View { offset: base.offset, ..View::contiguous(base.dtype, ne) };
    require!(base.is_contiguous(), "only a contiguous tensor can be reshaped");
    require!(view.elements() == base.elements(), "reshaping must keep the number of elements");
    Ok(view)
}

fn permuted(base: &View, axes: [usize; 4]) -> Result<View, Invalid> {
    check_permutation(axes)?;
    require!(axes[0] == 0 || !base.dtype.is_quantized(), "blocks must stay along dim 0");
    Ok(base.permuted(axes))
}

fn window(
    base: &View,
    ne: Shape,
    strides: Option<[usize; 3]>,
    offset: usize,
) -> Result<View, Invalid> {
    require!(base.is_packed_through(1), "a VIEW needs unit stride in dim 0");
    let inherited = base.nb.map(|stride| stride / base.dtype.block_bytes());
    let [nb1, nb2, nb3] = strides.unwrap_or([inherited[1], inherited[2], inherited[3]]);
    let layout = Layout { strides: Some([1, nb1, nb2, nb3]), offset, ..Layout::CONTIGUOUS };
    let (mut view, _) = layout.place(base.dtype, ne)?;
    view.offset += base.offset;
    require!(view.end() <= base.end(), "a VIEW must lie within its tensor");
    Ok(view)
}
