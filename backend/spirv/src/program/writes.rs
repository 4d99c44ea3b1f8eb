//! Finds the arguments that a kernel may write through. Other buffers need no record of readers.

use crate::ir::{Definer, Effect, Function, Input, Kind, Op, Source};

#[derive(Debug)]
pub(crate) enum Writes {
    /// Only through the pointers in these arguments.
    Arguments(Vec<usize>),
    /// Through some pointer that was loaded or made from an integer.
    Anywhere,
}

impl Writes {
    pub(super) fn of(function: &Function) -> Self {
        let mut operands = function.operands();
        let mut pointers: Vec<_> = (function.blocks.iter().flat_map(|block| &block.insts))
            .filter(|inst| {
                matches!(
                    inst.kind,
                    Kind::Effect(Effect::Store(_) | Effect::Copy(_) | Effect::Atomic(_))
                )
            })
            .map(|inst| inst.args[0])
            .collect();
        let mut arguments = Vec::new();
        while let Some(pointer) = pointers.pop() {
            let (definer, from) = &mut operands[pointer.index()];
            // Taking the operands ends the walk where it has been before.
            let from = std::mem::take(from).into_iter();
            match (function.values.source(pointer), *definer) {
                (Source::Input(Input::Argument { index, .. }), _) => arguments.push(index),
                (Source::Constant(_) | Source::Undefined(_), _) => {}
                (_, Definer::Op(Op::Advance)) => pointers.extend(from.take(1)),
                (_, Definer::Op(Op::Select(_))) => pointers.extend(from.skip(1)),
                (_, Definer::Param) => pointers.extend(from),
                _ => return Self::Anywhere,
            }
        }
        Self::Arguments(arguments)
    }
}
