//! The instructions that are more than a vectorised pure operation.

use super::{Op, Routine};
use crate::{Access, Scope, Space};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Effect {
    /// A pure function, called for one work-item at a time.
    Call(Routine),
    /// Reads adjacent scalars, one for each result, at the address in the first argument.
    Load(Transfer),
    /// Writes the other arguments at the address in the first.
    Store(Transfer),
    /// Like `Store`, but as part of a copy, which may carry uninitialised bytes anywhere.
    Copy(Transfer),
    /// Makes a private object uninitialised, at the start of its lifetime.
    Forget(usize),
    /// Gives its pointer if that is into this kind of memory, or else null.
    KeepIn(Space),
    /// Takes an address, a value and a comparand, and gives the old value.
    Atomic(Atomic),
    /// Orders the scope's accesses to the kinds of memory that its argument, the semantics, names.
    Barrier(Scope),
    /// Lets the work-group's later atomics order memory accesses.
    Fence,
    /// Checks that the whole scope has reached the named operation.
    Converge(Scope, &'static str),
    /// Checks that a sub-group agrees on the address of a block, and that it is aligned.
    BlockStart(Access),
    /// Combines the first argument over the active work-items. The second is the identity.
    Reduce(Scope, Op, Scan),
    /// Takes a value from the work-item that a common index names.
    Broadcast(Scope),
    /// Takes a value from any work-item of the sub-group.
    Shuffle,
}

impl Effect {
    /// Whether its first argument is an address that it reads or writes.
    pub(crate) fn accesses_memory(self) -> bool {
        matches!(self, Self::Load(_) | Self::Store(_) | Self::Copy(_) | Self::Atomic(_))
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Transfer {
    /// The size of each scalar: 1, 2, 4 or 8.
    pub(crate) bytes: u32,
    /// What the address must be a multiple of: a power of two.
    pub(crate) alignment: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Atomic {
    pub(crate) update: Update,
    pub(crate) bytes: u32,
    /// Whether it acquires or releases, rather than being relaxed.
    pub(crate) orders: bool,
}

/// What an atomic operation leaves in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Update {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Combine(Op),
}

/// Whose values go into a work-item's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scan {
    All,
    Inclusive,
    Exclusive,
}
