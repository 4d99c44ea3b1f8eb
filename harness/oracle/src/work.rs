//! How much a call has to compute and move, whatever the kernel.

use std::ops::Add;

use opconform_backend::{Program, View};

use crate::{Case, Operands};

/// The work of one or more calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// The products that are summed, for an op that is made of them. Each is two operations.
    pub products: u64,
    /// The bytes that are read or written, each counted once.
    pub bytes: u64,
}

impl Work {
    /// That of an op that reads its operands whole and writes its result.
    pub(crate) fn streaming(srcs: &Operands<View>, dst: &View) -> Self {
        Self::moving(srcs.0.iter().flatten().chain([dst]).copied())
    }

    /// That of reading or writing these tensors.
    pub(crate) fn moving(views: impl IntoIterator<Item = View>) -> Self {
        let bytes = views.into_iter().map(|view| view.dtype.bytes(view.elements()) as u64).sum();
        Self { products: 0, bytes }
    }

    /// With `sums` sums of `terms` products each.
    pub(crate) fn summing(self, sums: usize, terms: usize) -> Self {
        Self { products: (sums as u64).saturating_mul(terms as u64), ..self }
    }

    /// That of each call of `program`, which is what `case` lowers to.
    pub fn of_calls(case: &Case, program: &Program) -> impl Iterator<Item = Self> {
        let ops = case.uses().map(|used| used.op).collect::<Vec<_>>().into_iter().cycle();
        program.calls().zip(ops).map(|(call, op)| {
            let srcs = call.srcs.iter().map(|src| src.map(|src| program[src].view));
            (op.work)(&Operands(srcs.collect()), &program[call.dst].view)
        })
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            products: self.products.saturating_add(other.products),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(id: &str) -> (u64, u64) {
        let case: Case = id.parse().unwrap();
        let work = Work::of_calls(&case, &case.lower().unwrap()).next().unwrap();
        (work.products, work.bytes)
    }

    #[test]
    fn products_and_bytes_follow_from_the_shapes() {
        assert_eq!(work("ADD a=f32[8,3] b=f32[8]"), (0, 96 + 32 + 96));
        assert_eq!(work("MUL_MAT a=q4_0[32,5] b=f32[32,2]"), (320, 5 * 18 + 256 + 40));
        let attention = work("FLASH_ATTN_EXT q=f32[8,2,4] k=f16[8,10,2] v=f16[4,10,2]");
        assert_eq!(attention.0, 2 * 4 * 10 * (8 + 4));
    }

    #[test]
    fn only_the_rows_and_experts_that_are_picked_count() {
        assert_eq!(work("GET_ROWS a=f16[8,1000] ids=i32[2]"), (0, 32 + 8 + 64));
        assert_eq!(work("SET_ROWS a=f16[8,1000] b=f32[8,2] ids=i32[2]"), (0, 32 + 64 + 8));
        let experts = work("MUL_MAT_ID a=f16[8,5,100] b=f32[8] ids=i32[2]");
        assert_eq!(experts, (80, 2 * 80 + 32 + 8 + 40));
    }
}
