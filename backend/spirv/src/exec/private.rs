//! Private variables that are indexed at run time. Each is a run of registers, its cells.

use super::Machine;
use super::access::Span;
use super::lanes::Mask;
use super::taint::{Origin, Taint};
use crate::ir::{Storage, Width, low_bits};
use crate::memory::address::Tag;
use crate::program::{Operand, Reg};

/// A variable's first register, and the bytes in each.
type Cells = (Reg, u32);

/// The part of a cell that belongs to a scalar.
struct Overlap {
    cell: Operand,
    /// Where the part starts in the cell and in the scalar, in bits.
    in_cell: u32,
    in_scalar: u32,
    mask: u64,
}

fn cell_at((first, size): Cells, offset: usize) -> Operand {
    Operand { reg: first + (offset >> size.ilog2()) as Reg, width: Width::of(8 * size) }
}

fn overlaps(cells: Cells, offset: usize, bytes: usize) -> impl Iterator<Item = Overlap> {
    let size = cells.1 as usize;
    (offset & !(size - 1)..offset + bytes).step_by(size).map(move |cell| {
        let (start, end) = (cell.max(offset), (cell + size).min(offset + bytes));
        let [in_cell, in_scalar, bits] =
            [start - cell, start - offset, end - start].map(|bytes| 8 * bytes as u32);
        Overlap { cell: cell_at(cells, cell), in_cell, in_scalar, mask: low_bits(bits) }
    })
}

/// Whether every lane accesses the same whole cells, so that the access is a copy of registers.
fn is_direct(span: &Span, (_, size): Cells, bytes: usize) -> bool {
    span.uniform && bytes == size as usize && span.bytes.start & (bytes - 1) == 0
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn forget(&mut self, index: usize) {
        let object = &self.program.objects[index];
        let (Some(first), Storage::Private { cell }) = (self.program.cells[index], &object.storage)
        else {
            return;
        };
        for offset in (0..object.size).step_by(*cell as usize) {
            let operand = cell_at((first, *cell), offset as usize);
            if self.is_converged() {
                self.registers.set_uniform(operand, 0);
            }
            let taint = Taint {
                lanes: Mask::ALL,
                origin: Origin::Variable(Tag::Object(index).base() + offset),
            };
            self.registers.merge_taint(operand.reg, Some(taint), &self.active.mask);
        }
    }

    #[inline(always)]
    pub(super) fn load_private(
        &mut self,
        span: &Span,
        cells: Cells,
        results: &[Operand],
        bytes: usize,
    ) {
        for (&result, at) in results.iter().zip((0..).step_by(bytes)) {
            if is_direct(span, cells, bytes) {
                self.registers.copy(
                    result,
                    cell_at(cells, span.bytes.start + at).reg,
                    &self.active,
                );
            } else {
                self.load_by_lane(span, cells, result, at, bytes);
            }
        }
    }

    #[inline(always)]
    pub(super) fn store_private(
        &mut self,
        span: &Span,
        cells: Cells,
        values: &[Operand],
        bytes: usize,
    ) {
        for (&value, at) in values.iter().zip((0..).step_by(bytes)) {
            let cell = cell_at(cells, span.bytes.start + at);
            if !is_direct(span, cells, bytes) {
                self.store_by_lane(span, cells, value, at, bytes);
            } else if self.is_converged() {
                self.registers.copy(cell, value.reg, &self.active);
            } else {
                self.registers.blend(cell, value.reg, &self.active);
            }
        }
    }

    fn load_by_lane(
        &mut self,
        span: &Span,
        cells: Cells,
        result: Operand,
        at: usize,
        bytes: usize,
    ) {
        self.registers.define(result.reg, false);
        let mut taint = None;
        for lane in self.active.iter() {
            let mut scalar = 0;
            for part in overlaps(cells, span.offset(&self.offsets, lane) + at, bytes) {
                scalar |= (self.registers.get(part.cell, lane) >> part.in_cell & part.mask)
                    << part.in_scalar;
                if let Some(cell) =
                    self.registers.taint(part.cell.reg).filter(|cell| cell.lanes.contains(lane))
                {
                    taint
                        .get_or_insert(Taint { lanes: Mask::default(), ..cell })
                        .lanes
                        .insert(lane);
                }
            }
            self.registers.set(result, lane, scalar);
        }
        if taint.is_some() {
            self.registers.merge_taint(result.reg, taint, &self.active.mask);
        }
    }

    fn store_by_lane(
        &mut self,
        span: &Span,
        cells: Cells,
        value: Operand,
        at: usize,
        bytes: usize,
    ) {
        let taint = self.registers.taint(value.reg);
        for lane in self.active.iter() {
            let scalar = self.registers.get(value, lane);
            for Overlap { cell, in_cell, in_scalar, mask } in
                overlaps(cells, span.offset(&self.offsets, lane) + at, bytes)
            {
                let others = self.registers.get(cell, lane) & !(mask << in_cell);
                self.registers.spread(cell);
                self.registers.set(cell, lane, others | (scalar >> in_scalar & mask) << in_cell);
                if taint.is_some() || self.registers.is_tainted(cell.reg) {
                    self.registers.merge_taint(cell.reg, taint, &Mask::from_iter([lane]));
                }
            }
        }
    }
}
