//! The vectorised loop of a pure operation. It also computes inactive lanes of active chunks.

use super::lanes::{CHUNK, Lanes, chunk_of};
use super::registers::Registers;
use super::vectorised;
use crate::ir::op::{Apply, Word};
use crate::program::Computation;

#[inline(always)]
pub(super) fn compute(registers: &mut Registers, step: &Computation, lanes: &Lanes) {
    step.op.dispatch(Loop(registers, step, lanes));
}

struct Loop<'m>(&'m mut Registers, &'m Computation, &'m Lanes);

impl Apply for Loop<'_> {
    type Output = ();

    #[inline(always)]
    fn apply<A: Word, B: Word, C: Word, R: Word>(self, f: impl Fn(A, B, C) -> R) {
        run(self.0, self.1, self.2, f);
    }
}

vectorised! {
    // One function for each operation: inlining them all into one takes minutes to compile.
    #[inline(never)]
    fn run<A: Word, B: Word, C: Word, R: Word, F: Fn(A, B, C) -> R>(registers: &mut Registers, step: &Computation, lanes: &Lanes, f: F) {
        let arity = 1 + usize::from(size_of::<B>() != 0) + usize::from(size_of::<C>() != 0);
        let (mut uniform, mut tainted) = (true, false);
        for &arg in &step.args[..arity] {
            uniform &= registers.row(arg).is_uniform();
            tainted |= registers.is_tainted(arg);
        }
        let (a, b, c) = (registers.row(step.args[0]), registers.row(step.args[1]), registers.row(step.args[2]));
        let target = registers.define(step.result, uniform);
        let mut chunks = registers.chunks();
        if uniform {
            let value = f(chunks.get(a, 0), chunks.get(b, 0), chunks.get(c, 0));
            chunks.write(target, 0, [value; CHUNK]);
        } else {
            for chunk in lanes.chunks() {
                let (a, b, c) = (chunks.read::<A>(a, chunk), chunks.read::<B>(b, chunk), chunks.read::<C>(c, chunk));
                chunks.write(target, chunk, chunk_of(#[inline(always)] |lane| f(a[lane], b[lane], c[lane])));
            }
        }
        if tainted {
            registers.taint_result(step, lanes);
        }
    }
}
