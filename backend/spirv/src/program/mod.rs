//! The form that the machine runs: registers in place of values, and blocks in the order in which
//! divergent work-items wait for each other.

mod layout;
mod lower;
mod writes;

use crate::SourceLine;
use crate::ir::{BlockId, Effect, Line, Object, Op, Source, Width};
pub(crate) use lower::lower;
pub(crate) use writes::Writes;

/// A register's number. Register 0 holds zero, and stands in for absent operands.
pub(crate) type Reg = u16;

/// A register with the width of its lanes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Operand {
    pub(crate) reg: Reg,
    pub(crate) width: Width,
}

#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) blocks: Vec<Block>,
    pub(crate) registers: usize,
    /// The registers that hold constants and inputs.
    pub(crate) presets: Vec<(Operand, Source)>,
    pub(crate) objects: Vec<Object>,
    /// The first register of each private object that was not promoted.
    pub(crate) cells: Vec<Option<Reg>>,
    pub(crate) lines: Vec<SourceLine>,
    pub(crate) writes: Writes,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) steps: Vec<Step>,
    /// What one chunk's pass through the block counts against [`Limits`](crate::Limits).
    pub(crate) cost: u64,
    pub(crate) exit: Exit,
    pub(crate) exit_line: Line,
}

#[derive(Debug)]
pub(crate) enum Step {
    Op(Computation),
    /// Follows each division by what may be zero.
    CheckDivisor {
        divisor: Operand,
        quotient: Operand,
    },
    Effect(Box<Action>),
}

impl Step {
    /// Roughly its time for one chunk, in units of a vectorised operation's. With it, an endless
    /// loop takes about as long to time out whatever is in it.
    fn cost(&self) -> u64 {
        let Self::Effect(action) = self else { return 1 };
        match action.effect {
            Effect::Atomic(_) => 256,
            Effect::Call(_) => 64,
            Effect::Reduce(..) | Effect::Shuffle | Effect::BlockStart(_) => 16,
            Effect::Load(_) | Effect::Store(_) | Effect::Copy(_) => 8,
            _ => 1,
        }
    }
}

/// A pure operation with its registers.
#[derive(Debug)]
pub(crate) struct Computation {
    pub(crate) op: Op,
    pub(crate) result: Reg,
    pub(crate) args: [Reg; 3],
}

/// An effect with its registers.
#[derive(Debug)]
pub(crate) struct Action {
    pub(crate) effect: Effect,
    pub(crate) args: Vec<Operand>,
    pub(crate) results: Vec<Operand>,
    pub(crate) line: Line,
    /// A number that no other action has.
    pub(crate) site: u32,
}

#[derive(Debug)]
pub(crate) enum Exit {
    Jump(Edge),
    Branch(Operand, [Edge; 2]),
    Return,
    Unreachable,
}

#[derive(Debug)]
pub(crate) struct Edge {
    /// None if all that is left to do there is to return.
    pub(crate) target: Option<BlockId>,
    /// Saves the values of the loops that the edge leaves, whose next iteration overwrites them.
    pub(crate) saves: Vec<Move>,
    /// Sets the target's parameters.
    pub(crate) moves: Vec<Move>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Move {
    pub(crate) to: Operand,
    pub(crate) from: Reg,
}
