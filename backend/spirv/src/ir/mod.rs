//! The engine's own form of a kernel: one function in SSA form, with every call inlined and every
//! vector and struct split into scalars. Blocks take parameters in place of phis.

pub(crate) mod cfg;
mod effect;
mod float;
mod fold;
pub(crate) mod op;
mod routine;

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{SourceLine, Space};
pub(crate) use effect::{Atomic, Effect, Scan, Transfer, Update};
pub(crate) use op::{Op, Width};
pub(crate) use routine::{Conversion, IntegerFn, Number, Routine};

/// A scalar. Integers and floats are held as their bits, extended with zeros.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Value(u32);

impl Value {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type Values = SmallVec<[Value; 4]>;
pub(crate) type BlockId = usize;
/// An index into [`Function::lines`].
pub(crate) type Line = Option<u32>;

/// Where a value comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Constant(u64),
    /// What a private variable holds before its first write: its address, or 0 for `OpUndef`.
    Undefined(u64),
    Input(Input),
    /// An instruction or a block's parameter.
    Computed,
    /// Another value has replaced it.
    Alias(Value),
}

/// What the launch gives each work-item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// Part of an argument's value.
    Argument {
        index: usize,
        offset: usize,
        bytes: usize,
    },
    GroupId(usize),
    GroupCount(usize),
    GroupSize(usize),
    LocalId(usize),
    LocalIndex,
    SubGroupSize,
}

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    /// A pure operation with a vectorised loop.
    Op(Op),
    Effect(Effect),
}

#[derive(Debug, Clone)]
pub(crate) struct Inst {
    pub(crate) kind: Kind,
    pub(crate) args: Values,
    pub(crate) results: Values,
    pub(crate) line: Line,
}

#[derive(Debug, Clone)]
pub(crate) struct Edge {
    pub(crate) target: BlockId,
    pub(crate) args: Vec<Value>,
}

impl Edge {
    pub(crate) fn to(target: BlockId) -> Self {
        Self { target, args: Vec::new() }
    }
}

/// How a block ends.
#[derive(Debug, Clone, Default)]
pub(crate) enum Exit {
    Jump(Edge),
    /// The first edge is taken where the condition holds.
    Branch(Value, [Edge; 2]),
    Return,
    #[default]
    Unreachable,
}

impl Exit {
    pub(crate) fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return | Self::Unreachable => &[],
        }
    }

    pub(crate) fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return | Self::Unreachable => &mut [],
        }
    }

    pub(crate) fn condition(&self) -> Option<Value> {
        if let Self::Branch(condition, _) = self { Some(*condition) } else { None }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Block {
    pub(crate) params: Vec<Value>,
    pub(crate) insts: Vec<Inst>,
    pub(crate) exit: Exit,
    pub(crate) exit_line: Line,
}

impl Block {
    /// The values that the block defines.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    /// Visits every operand, those of the exit included.
    pub(crate) fn for_each_use(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(&mut visit);
        self.exit.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(&mut visit);
        if let Exit::Branch(condition, _) = &mut self.exit {
            visit(condition);
        }
    }
}

/// A variable of the kernel, or a local argument. Its address is a constant with its index as tag.
#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) name: String,
    pub(crate) size: u64,
    pub(crate) storage: Storage,
}

#[derive(Debug, Clone)]
pub(crate) enum Storage {
    /// Held in registers of `cell` bytes each, the size of its smallest scalar.
    Private {
        cell: u32,
    },
    Local,
    /// The argument with this index gives the size.
    LocalArgument(usize),
    Constant(Vec<u8>),
}

impl Storage {
    pub(crate) fn space(&self) -> Space {
        match self {
            Self::Private { .. } => Space::Private,
            Self::Local | Self::LocalArgument(_) => Space::Local,
            Self::Constant(_) => Space::Constant,
        }
    }
}

/// Every value's width and source.
#[derive(Debug, Default)]
pub(crate) struct ValueTable {
    entries: Vec<(Width, Source)>,
    interned: FxHashMap<(Width, Source), Value>,
}

impl ValueTable {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// A value for an instruction or a block to define.
    pub(crate) fn fresh(&mut self, width: Width) -> Value {
        self.entries.push((width, Source::Computed));
        Value(self.entries.len() as u32 - 1)
    }

    /// The one value with this source, which needs no instruction.
    pub(crate) fn intern(&mut self, width: Width, source: Source) -> Value {
        *self.interned.entry((width, source)).or_insert_with(|| {
            self.entries.push((width, source));
            Value(self.entries.len() as u32 - 1)
        })
    }

    pub(crate) fn constant(&mut self, width: Width, bits: u64) -> Value {
        self.intern(width, Source::Constant(bits & low_bits(width.bits())))
    }

    pub(crate) fn width(&self, value: Value) -> Width {
        self.entries[value.index()].0
    }

    pub(crate) fn source(&self, value: Value) -> Source {
        self.entries[value.index()].1
    }

    pub(crate) fn as_constant(&self, value: Value) -> Option<u64> {
        if let Source::Constant(bits) = self.source(value) { Some(bits) } else { None }
    }

    /// Replaces `old` wherever it is used, once those uses are resolved.
    pub(crate) fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        // Only a module that uses a value before defining it can make the two the same.
        let source = if new == old { Source::Undefined(0) } else { Source::Alias(new) };
        self.entries[old.index()].1 = source;
    }

    pub(crate) fn resolve(&self, mut value: Value) -> Value {
        while let Source::Alias(next) = self.source(value) {
            value = next;
        }
        value
    }
}

/// What defines a value, as far as analyses look into it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definer {
    Op(Op),
    Param,
    Other,
}

/// A whole kernel. Block 0 is its entry, and no edge leads there.
#[derive(Debug, Default)]
pub(crate) struct Function {
    pub(crate) values: ValueTable,
    pub(crate) blocks: Vec<Block>,
    pub(crate) objects: Vec<Object>,
    pub(crate) lines: Vec<SourceLine>,
}

impl Function {
    pub(crate) fn add_block(&mut self, params: Vec<Value>) -> BlockId {
        self.blocks.push(Block { params, ..Block::default() });
        self.blocks.len() - 1
    }

    /// For each value, what defines it and from which values.
    pub(crate) fn operands(&self) -> Vec<(Definer, Values)> {
        let mut operands = vec![(Definer::Other, Values::new()); self.values.len()];
        for block in &self.blocks {
            for inst in &block.insts {
                let definer =
                    if let Kind::Op(op) = inst.kind { Definer::Op(op) } else { Definer::Other };
                inst.results
                    .iter()
                    .for_each(|result| operands[result.index()] = (definer, inst.args.clone()));
            }
            for edge in block.exit.edges() {
                for (param, &arg) in self[edge.target].params.iter().zip(&edge.args) {
                    operands[param.index()].0 = Definer::Param;
                    operands[param.index()].1.push(arg);
                }
            }
        }
        operands
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block]
    }
}

/// A mask of the low `count` bits, from 1 to 64.
pub(crate) fn low_bits(count: u32) -> u64 {
    !0 >> (64 - count)
}
