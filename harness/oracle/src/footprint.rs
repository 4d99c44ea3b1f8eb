//! The host memory that filling and judging a case take, beside its slots.

use opconform_backend::{Call, HostMemory, Program, Step, View};

use crate::{Case, reference::Approx};

/// Bytes for each element that a reference is working on: decoded, bounded and copied.
const WORKING: u64 = 64;
/// Bytes for each row of a result, where a table says where each one comes from.
const ROW_ENTRY: u64 = 64;
/// The threads of a large machine, and the rows that they work on at once.
const THREADS: usize = 32;
const ROWS: usize = 8 * THREADS;

/// What an op's reference holds at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    /// Runs of a fixed length.
    Runs,
    /// Those, and a table of the result's rows.
    RowTable,
    /// That table, and some rows of each tensor.
    Rows,
    /// Some planes of each operand.
    Planes,
    /// The operands.
    Operands,
    /// The operands and the result.
    Whole,
}

impl Footprint {
    fn bytes(self, srcs: &[View], dst: &View) -> u64 {
        let over = |views: &[View], held: fn(&View) -> usize| {
            views.iter().map(|view| held(view) as u64).sum::<u64>()
        };
        let rows = |view: &View| view.ne[0] * view.rows().min(ROWS);
        let planes = |view: &View| view.ne[0] * view.ne[1] * THREADS.min(view.ne[2] * view.ne[3]);
        let table = ROW_ENTRY * dst.rows() as u64;
        let operands = (size_of::<f64>() + size_of::<Approx>()) as u64 * over(srcs, View::elements);
        match self {
            Self::Runs => 0,
            Self::RowTable => table,
            Self::Rows => 2 * table + WORKING * (over(srcs, rows) + rows(dst) as u64),
            Self::Planes => WORKING * over(srcs, planes),
            Self::Operands => operands,
            Self::Whole => operands + (size_of::<Approx>() * dst.elements()) as u64,
        }
    }

    /// An upper estimate of the bytes for `case`, which lowers to `program`.
    pub fn of_case(case: &Case, program: &Program) -> u64 {
        let calls: Vec<_> = program.calls().zip(case.uses()).collect();
        let working = calls.iter().map(|&(call, used)| {
            let srcs: Vec<_> = call.srcs.iter().flatten().map(|&src| program[src].view).collect();
            let dst = &program[call.dst];
            // Finding a stray write between strided results takes a copy of their buffer.
            let copy = if dst.view.is_contiguous() { 0 } else { program[dst.buffer].size };
            used.op.footprint.bytes(&srcs, &dst.view) + copy as u64
        });
        let kept = calls.iter().enumerate().map(|(at, &(call, _))| {
            kept_for(program, call, calls[at + 1..].iter().map(|&(later, _)| later))
        });
        // Floats may be made a whole row at a time, in f64.
        let inputs = program.tensors[..case.inputs.len()].iter();
        let filling = inputs.filter(|input| input.view.dtype.is_float()).map(|input| {
            let rows = size_of::<f64>() * input.view.ne[0] * input.view.rows().min(THREADS);
            // Neither the device's copy nor the one that is read back exists yet.
            rows.saturating_sub(2 * program[input.buffer].size) as u64
        });
        let staging = program.steps.iter().map(|step| staged(program, step));
        working.chain(filling).max().unwrap_or(0) + kept.chain(staging).sum::<u64>()
    }
}

/// The copies that a step needs beside its slot.
fn staged(program: &Program, step: &Step) -> u64 {
    let (Step::Upload(transfer) | Step::ReadBack(transfer)) = step else { return 0 };
    let (image, len) = (program[transfer.buffer].image().len(), transfer.range.len());
    let staging = if transfer.memory == HostMemory::Heap { 0 } else { len };
    // A part is cut from a whole new image, and the judge applies it to a copy of the old one.
    let is_part = matches!(step, Step::Upload(_)) && len < image;
    (staging + if is_part { 2 * image - len } else { 0 }) as u64
}

/// A result that a later call reads is kept with its bounds, and so is the rest of its buffer.
fn kept_for<'a>(program: &Program, call: &Call, later: impl Iterator<Item = &'a Call>) -> u64 {
    let dst = &program[call.dst];
    let mut srcs = later.flat_map(|later| later.srcs.iter().flatten());
    if !srcs.any(|&src| program[src].buffer == dst.buffer) {
        return 0;
    }
    let room = program[dst.buffer].size / dst.view.dtype.block_bytes() * dst.view.dtype.block_len();
    (size_of::<Approx>() * (room + dst.view.elements())) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn footprint(id: &str) -> u64 {
        let case: Case = id.parse().unwrap();
        Footprint::of_case(&case, &case.lower().unwrap())
    }

    #[test]
    fn only_results_that_are_read_again_are_held_whole() {
        assert_eq!(footprint("NEG a=f32[65536,32768]"), 0);
        assert!(footprint("SOFT_MAX a=f32[65536,32768]") < 1 << 32);
        assert!(footprint("G x=f32[65536,32768] y=NEG(x) z=NEG(y)") >= 16 << 31);
    }
}
