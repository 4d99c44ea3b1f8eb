//! The register file: a value for every lane of the work-group, and which of them are undefined.
//!
//! A register whose lanes are known to be equal is *uniform*: only its first chunk is kept, and
//! operations on uniform registers are computed once.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::lanes::{CHUNK, Lanes, MAX_CHUNKS, Mask, chunk_of, has};
use super::taint::Taint;
use crate::MemoryError;
use crate::ir::Width;
use crate::ir::op::Word;
use crate::memory::zeroed;
use crate::program::{Operand, Reg};

/// A state's bits for a register that is not uniform. They mask the index of a chunk.
const VARYING: u8 = MAX_CHUNKS as u8 - 1;
const TAINTED: u8 = 0x80;

/// One wide chunk, or two narrow ones.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u64; CHUNK]);

/// Where a register's chunks are.
#[derive(Clone, Copy)]
pub(super) struct Row {
    start: usize,
    varying: usize,
}

impl Row {
    #[inline(always)]
    pub(super) fn is_uniform(self) -> bool {
        self.varying == 0
    }
}

/// The chunks of all registers. A loop holds this by value, so its bounds need no reloading.
pub(super) struct Chunks<'r>(&'r mut [Line]);

#[inline(always)]
fn read<W: Word>(lines: &[Line], row: Row, chunk: usize) -> [W; CHUNK] {
    let chunk = chunk & row.varying;
    if size_of::<W>() == 0 {
        [W::default(); CHUNK]
    } else if W::WIDTH == Width::Wide {
        let wide = &lines[row.start + chunk].0;
        chunk_of(|lane| W::from_bits(wide[lane]))
    } else {
        let narrow = &bytemuck::cast_slice::<Line, [u32; CHUNK]>(lines)[2 * row.start + chunk];
        chunk_of(|lane| W::from_bits(narrow[lane].into()))
    }
}

impl Chunks<'_> {
    #[inline(always)]
    pub(super) fn read<W: Word>(&self, row: Row, chunk: usize) -> [W; CHUNK] {
        read(self.0, row, chunk)
    }

    #[inline(always)]
    pub(super) fn get<W: Word>(&self, row: Row, lane: usize) -> W {
        if size_of::<W>() == 0 {
            W::default()
        } else {
            W::from_bits(get(self.0, row, W::WIDTH, lane))
        }
    }

    #[inline(always)]
    pub(super) fn write<W: Word>(&mut self, row: Row, chunk: usize, values: [W; CHUNK]) {
        if W::WIDTH == Width::Wide {
            self.0[row.start + chunk].0 = chunk_of(|lane| values[lane].bits());
        } else {
            bytemuck::cast_slice_mut(self.0)[2 * row.start + chunk] =
                chunk_of(|lane| values[lane].bits() as u32);
        }
    }
}

#[inline(always)]
fn get(lines: &[Line], row: Row, width: Width, lane: usize) -> u64 {
    let lane = ((lane / CHUNK) & row.varying) * CHUNK + lane % CHUNK;
    match width {
        Width::Wide => bytemuck::cast_slice::<Line, u64>(lines)[row.start * CHUNK + lane],
        Width::Narrow => {
            bytemuck::cast_slice::<Line, u32>(lines)[2 * row.start * CHUNK + lane].into()
        }
    }
}

pub(super) struct Registers {
    lines: Vec<Line>,
    /// Indexed by any `Reg`, so without a bounds check.
    states: Box<[u8; 1 << Reg::BITS]>,
    /// Meaningful only where the state says so.
    taints: Vec<Taint>,
    /// The chunks of the work-group.
    chunks: usize,
}

impl Default for Registers {
    fn default() -> Self {
        Self { lines: Vec::new(), states: bytemuck::zeroed_box(), taints: Vec::new(), chunks: 0 }
    }
}

impl Registers {
    /// Makes room for a launch. What the registers hold is left as it is.
    pub(super) fn prepare(&mut self, count: usize, lanes: usize) -> Result<(), MemoryError> {
        self.chunks = lanes.div_ceil(CHUNK);
        self.states[..count].fill(0);
        if self.lines.len() < count * self.stride() {
            self.lines = zeroed(count * self.stride())?;
        }
        Ok(())
    }

    /// It is odd so that the registers' first chunks spread over the sets of the CPU's cache.
    #[inline(always)]
    fn stride(&self) -> usize {
        self.chunks | 1
    }

    #[inline(always)]
    pub(super) fn chunks(&mut self) -> Chunks<'_> {
        Chunks(&mut self.lines)
    }

    #[inline(always)]
    pub(super) fn row(&self, reg: Reg) -> Row {
        Row {
            start: usize::from(reg) * self.stride(),
            varying: (self.states[usize::from(reg)] & VARYING).into(),
        }
    }

    /// Starts a new, untainted value in a register.
    #[inline(always)]
    pub(super) fn define(&mut self, reg: Reg, uniform: bool) -> Row {
        self.states[usize::from(reg)] = if uniform { 0 } else { VARYING };
        self.row(reg)
    }

    #[inline(always)]
    pub(super) fn read<W: Word>(&self, row: Row, chunk: usize) -> [W; CHUNK] {
        read(&self.lines, row, chunk)
    }

    #[inline(always)]
    pub(super) fn get(&self, operand: Operand, lane: usize) -> u64 {
        get(&self.lines, self.row(operand.reg), operand.width, lane)
    }

    /// A chunk of a register of either width.
    #[inline(always)]
    pub(super) fn read_bits(&self, operand: Operand, chunk: usize) -> [u64; CHUNK] {
        let row = self.row(operand.reg);
        if operand.width == Width::Wide {
            return self.read(row, chunk);
        }
        let narrow = self.read::<u32>(row, chunk);
        chunk_of(|lane| narrow[lane].into())
    }

    /// Sets one lane of a register that is not uniform.
    #[inline(always)]
    pub(super) fn set(&mut self, operand: Operand, lane: usize, value: u64) {
        let start = self.row(operand.reg).start * CHUNK;
        match operand.width {
            Width::Wide => bytemuck::cast_slice_mut(&mut self.lines)[start + lane] = value,
            Width::Narrow => {
                bytemuck::cast_slice_mut(&mut self.lines)[2 * start + lane] = value as u32
            }
        }
    }

    pub(super) fn set_uniform(&mut self, operand: Operand, value: u64) {
        let row = self.define(operand.reg, true);
        match operand.width {
            Width::Wide => self.chunks().write(row, 0, [value; CHUNK]),
            Width::Narrow => self.chunks().write(row, 0, [value as u32; CHUNK]),
        }
    }

    /// Gives every lane of a uniform register its own copy.
    #[inline(always)]
    pub(super) fn spread(&mut self, operand: Operand) {
        let row = self.row(operand.reg);
        if row.is_uniform() {
            self.copy_chunks(operand.width, row, row, 1..self.chunks);
            self.states[usize::from(operand.reg)] |= VARYING;
        }
    }

    #[inline(always)]
    fn copy_chunks(&mut self, width: Width, to: Row, from: Row, range: Range<usize>) {
        let mut chunks = self.chunks();
        for chunk in range {
            match width {
                Width::Wide => chunks.write(to, chunk, chunks.read::<u64>(from, chunk)),
                Width::Narrow => chunks.write(to, chunk, chunks.read::<u32>(from, chunk)),
            }
        }
    }

    /// Copies a register to these lanes, and anything to the others.
    #[inline(always)]
    pub(super) fn copy(&mut self, to: Operand, from: Reg, lanes: &Lanes) {
        let (source, tainted) = (self.row(from), self.is_tainted(from));
        let target = self.define(to.reg, source.is_uniform());
        self.copy_chunks(
            to.width,
            target,
            source,
            if source.is_uniform() { 0..1 } else { lanes.chunks() },
        );
        if tainted {
            self.merge_taint(to.reg, self.taints.get(usize::from(from)).copied(), &lanes.mask);
        }
    }

    /// Copies a register to these lanes, and leaves the others alone.
    #[inline(always)]
    pub(super) fn blend(&mut self, to: Operand, from: Reg, lanes: &Lanes) {
        if self.is_tainted(from) || self.is_tainted(to.reg) {
            self.merge_taint(to.reg, self.taint(from), &lanes.mask);
        }
        let source = self.row(from);
        if source.is_uniform()
            && self.row(to.reg).is_uniform()
            && self.get(to, 0) == self.get(Operand { reg: from, ..to }, 0)
        {
            return;
        }
        self.spread(to);
        let target = self.row(to.reg);
        match to.width {
            Width::Wide => blend::<u64>(self.chunks(), target, source, lanes),
            Width::Narrow => blend::<u32>(self.chunks(), target, source, lanes),
        }
    }

    #[inline(always)]
    pub(super) fn is_tainted(&self, reg: Reg) -> bool {
        self.states[usize::from(reg)] & TAINTED != 0
    }

    #[inline(always)]
    pub(super) fn taint(&self, reg: Reg) -> Option<Taint> {
        self.is_tainted(reg).then(|| self.taints[usize::from(reg)])
    }

    /// Replaces the taint of the lanes in `mask`.
    #[cold]
    pub(super) fn merge_taint(&mut self, reg: Reg, taint: Option<Taint>, mask: &Mask) {
        let kept = self.taint(reg).and_then(|old| old.only(old.lanes - *mask));
        let index = usize::from(reg);
        self.states[index] &= !TAINTED;
        if let Some(taint) = Taint::union(taint.and_then(|new| new.only(*mask)), kept) {
            self.taints.resize(self.taints.len().max(index + 1), taint);
            self.taints[index] = taint;
            self.states[index] |= TAINTED;
        }
    }
}

#[inline(always)]
fn blend<W: Word>(mut chunks: Chunks, target: Row, source: Row, lanes: &Lanes) {
    for chunk in lanes.chunks() {
        let (old, new, bits) = (
            chunks.read::<W>(target, chunk),
            chunks.read::<W>(source, chunk),
            lanes.mask.chunk(chunk),
        );
        chunks.write(
            target,
            chunk,
            chunk_of(|lane| if has(bits, lane) { new[lane] } else { old[lane] }),
        );
    }
}
