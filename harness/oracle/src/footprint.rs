//! The host memory that judging a case takes, beside its transfers.

use opconform_backend::{Call, Program, View};

use crate::{Case, reference::Approx};

/// Bytes for each element that a reference is working on: decoded, bounded and copied.
const WORKING: u64 = 64;
/// Bytes for each row of a result, where a table says where each one comes from.
const ROW_ENTRY: u64 = 64;
/// The most rows, and planes, that all the threads of a large machine work on at once.
const ROWS: usize = 256;
const PLANES: usize = 32;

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
        let planes = |view: &View| view.ne[0] * view.ne[1] * PLANES.min(view.ne[2] * view.ne[3]);
        let table = ROW_ENTRY * dst.rows() as u64;
        let operands = (size_of::<f64>() + size_of::<Approx>()) as u64 * over(srcs, View::elements);
        match self {
            Self::Runs => 0,
            Self::RowTable => table,
            Self::Rows => table + WORKING * (over(srcs, rows) + rows(dst) as u64),
            Self::Planes => WORKING * over(srcs, planes),
            Self::Operands => operands,
            Self::Whole => operands + (size_of::<Approx>() * dst.elements()) as u64,
        }
    }

    /// An upper estimate of the bytes that judging `case`, which lowers to `program`, takes.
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
        working.max().unwrap_or(0) + kept.sum::<u64>()
    }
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
