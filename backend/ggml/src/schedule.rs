//! Gives a plan's buffers their addresses, and turns its stages into calls of ggml-backend.h.
//!
//! Buffers of one usage share a backend allocation, called a chunk. Each lies in it as guard band,
//! payload, the padding that the backend asks for, and guard band.

use std::ops::Range;

use opconform_backend::{BufferId, GUARD, HostMemory, Transfer, Unsupported, Usage};

use crate::{
    plan::{ALIGNMENT, Owner, Plan, Stage},
    script::Node,
};

/// Unused bytes at both ends of a chunk. A kernel that runs a little past a guard band then fails
/// its own case, rather than corrupting the heap for a later one.
const MARGIN: usize = 64 << 10;

/// What a backend asks of the tensors in its buffers.
pub trait Memory {
    /// The alignment of a tensor.
    fn alignment(&self, usage: Usage) -> usize;
    /// The size past which another chunk has to be started.
    fn max_size(&self, usage: Usage) -> usize;
    /// The bytes that have to follow `node`.
    fn padding(&self, usage: Usage, node: Node) -> usize;
}

/// One allocation from the backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk {
    /// What it holds.
    pub usage: Usage,
    /// Its size in bytes.
    pub size: usize,
}

/// The tensor through which a copy reaches the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A tensor of bytes that spans this chunk.
    Chunk(usize),
    /// A weight, which the backend may store in a form of its own.
    Node(Node),
}

/// Part of a transfer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Where it is on the device.
    pub target: Target,
    /// Its offset there.
    pub offset: usize,
    /// Its bytes in the slot.
    pub range: Range<usize>,
}

/// One thing to do once the chunks are allocated and the script has run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action<'a> {
    /// Gives an address to a node that owns memory.
    Place { node: Node, chunk: usize, offset: usize },
    /// Gives a view the address that follows from its owner's.
    InitView(Node),
    /// Clears the padding of a quantised tensor, which kernels read and expect to be zero.
    Clear { chunk: usize, offset: usize, len: usize },
    /// Copies a slot to the device.
    Upload { slot: usize, memory: HostMemory, pieces: Vec<Piece> },
    /// Copies to a slot. There are no pieces if the buffer cannot be read.
    ReadBack { slot: usize, memory: HostMemory, pieces: Vec<Piece> },
    /// Computes these nodes as one graph.
    Compute(&'a [Node]),
}

/// Where one of the program's buffers lies.
struct Site {
    chunk: usize,
    payload: usize,
    padding: usize,
}

/// Everything that happens to a plan on a device.
pub struct Schedule<'a> {
    /// The allocations.
    pub chunks: Vec<Chunk>,
    /// What gives every node its address.
    pub setup: Vec<Action<'a>>,
    /// The program's steps.
    pub steps: Vec<Action<'a>>,
    plan: &'a Plan<'a>,
    sites: Vec<Site>,
}

impl<'a> Schedule<'a> {
    /// Lays `plan` out in `memory`.
    pub fn new(plan: &'a Plan<'a>, memory: &impl Memory) -> Result<Self, Unsupported> {
        let mut schedule =
            Self { chunks: vec![], setup: vec![], steps: vec![], plan, sites: vec![] };
        let mut owners = vec![Vec::new(); plan.program.buffers.len()];
        for owner in &plan.owners {
            owners[owner.buffer.0].push(owner);
        }
        for (buffer, owners) in owners.iter().enumerate() {
            schedule.add_buffer(BufferId(buffer), owners, memory)?;
        }
        schedule.setup.extend(plan.views.iter().copied().map(Action::InitView));
        let steps = plan.stages.iter().map(|stage| schedule.action(stage));
        schedule.steps = steps.collect::<Result<_, _>>()?;
        Ok(schedule)
    }

    /// Whether a read-back puts anything in the slot `wanted`.
    pub fn fills(&self, wanted: usize) -> bool {
        self.steps.iter().any(|action| {
            matches!(action, Action::ReadBack { slot, pieces, .. } if *slot == wanted && !pieces.is_empty())
        })
    }

    fn add_buffer(
        &mut self,
        id: BufferId,
        owners: &[&Owner],
        memory: &impl Memory,
    ) -> Result<(), Unsupported> {
        let buffer = self.plan.program[id];
        let (mut padding, mut reach) = (0, 0);
        for owner in owners {
            let (end, wanted) = (owner.view.end(), memory.padding(buffer.usage, owner.node));
            if wanted > 0 && end < buffer.size && !owner.view.dtype.is_quantized() {
                let rule =
                    "the backend keeps scratch space where the case has bytes after a result";
                return Err(Unsupported(rule.to_owned()));
            }
            padding = padding.max(wanted.saturating_sub(buffer.size.saturating_sub(end)));
            reach = reach.max(end + wanted);
        }
        let extent = reach.max(buffer.size + padding + GUARD);
        let (chunk, payload) = self.reserve(buffer.usage, extent, memory);

        let place = |owner: &&Owner| Action::Place {
            node: owner.node,
            chunk,
            offset: payload + owner.view.offset,
        };
        self.setup.extend(owners.iter().map(place));
        let is_quantized = owners.iter().any(|owner| owner.view.dtype.is_quantized());
        if padding > 0 && is_quantized && buffer.usage != Usage::Repacked {
            self.setup.push(Action::Clear { chunk, offset: payload + buffer.size, len: padding });
        }
        self.sites.push(Site { chunk, payload, padding });
        Ok(())
    }

    /// Finds room for a guard band and `extent` more bytes, and returns where the band ends.
    fn reserve(&mut self, usage: Usage, extent: usize, memory: &impl Memory) -> (usize, usize) {
        let alignment = memory.alignment(usage).max(ALIGNMENT);
        let payload_after = |used: usize| (used + GUARD).next_multiple_of(alignment);
        let fits = |chunk: &Chunk| {
            chunk.usage == usage && payload_after(chunk.size) + extent <= memory.max_size(usage)
        };
        let index = self.chunks.iter().position(fits).unwrap_or_else(|| {
            self.chunks.push(Chunk { usage, size: 2 * MARGIN });
            self.chunks.len() - 1
        });
        let chunk = &mut self.chunks[index];
        let payload = payload_after(chunk.size - MARGIN);
        chunk.size = payload + extent + MARGIN;
        (index, payload)
    }

    fn action(&self, stage: &'a Stage<'a>) -> Result<Action<'a>, Unsupported> {
        let is_repacked = |buffer: BufferId| self.plan.program[buffer].usage == Usage::Repacked;
        Ok(match *stage {
            Stage::Compute(ref nodes) => Action::Compute(nodes),
            Stage::Upload(transfer @ &Transfer { buffer, slot, memory, .. }) => {
                let mut pieces = self.pieces(transfer);
                if is_repacked(buffer) {
                    // Such a buffer takes nothing but whole weights, so it has no guard bands.
                    pieces.retain(|piece| matches!(piece.target, Target::Node(_)));
                    let uploaded: usize = pieces.iter().map(|piece| piece.range.len()).sum();
                    if uploaded != self.plan.program[buffer].size {
                        let rule = "a repacking buffer takes only plain tensors, uploaded whole";
                        return Err(Unsupported(rule.to_owned()));
                    }
                }
                Action::Upload { slot, memory, pieces }
            }
            Stage::ReadBack(transfer @ &Transfer { buffer, slot, memory, .. }) => {
                let pieces = if is_repacked(buffer) { Vec::new() } else { self.pieces(transfer) };
                Action::ReadBack { slot, memory, pieces }
            }
        })
    }

    /// The fewest copies that make up `transfer`.
    fn pieces(&self, transfer: &Transfer) -> Vec<Piece> {
        let buffer = self.plan.program[transfer.buffer];
        let Site { chunk, payload, padding } = self.sites[transfer.buffer.0];
        let (raw, end) = (Target::Chunk(chunk), GUARD + buffer.size);
        let weight = self.plan.plain[transfer.buffer.0]
            .filter(|plain| buffer.usage != Usage::Compute || plain.view.dtype.is_quantized());
        let (target, offset) = weight.map_or((raw, payload), |plain| (Target::Node(plain.node), 0));
        let parts = [
            (0..GUARD, raw, payload - GUARD),
            (GUARD..end, target, offset),
            (end..end + GUARD, raw, payload + buffer.size + padding),
        ];

        let wanted = &transfer.range;
        let mut pieces: Vec<Piece> = Vec::new();
        for (part, target, offset) in parts {
            let (from, to) = (part.start.max(wanted.start), part.end.min(wanted.end));
            if from >= to {
                continue;
            }
            let offset = offset + (from - part.start);
            let range = from - wanted.start..to - wanted.start;
            match pieces.last_mut() {
                Some(last) if last.target == target && last.offset + last.range.len() == offset => {
                    last.range.end = range.end;
                }
                _ => pieces.push(Piece { target, offset, range }),
            }
        }
        pieces
    }
}
