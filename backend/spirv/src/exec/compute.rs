//! Pure operations. Their vectorised loops also compute the inactive lanes of active chunks.

use super::lanes::{CHUNK, Lanes, chunk_of, lanes_in};
use super::registers::Registers;
use super::taint::{Origin, Taint};
use super::{Machine, vectorised};
use crate::Space;
use crate::ir::Routine;
use crate::ir::op::{Apply, Word};
use crate::memory::address::Tag;
use crate::program::{Action, Computation, Operand};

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
    fn run<A: Word, B: Word, C: Word, R: Word, F: Fn(A, B, C) -> R>(
        registers: &mut Registers,
        step: &Computation,
        lanes: &Lanes,
        f: F,
    ) {
        let arity = 1 + usize::from(size_of::<B>() != 0) + usize::from(size_of::<C>() != 0);
        let (mut uniform, mut tainted) = (true, false);
        for &arg in &step.args[..arity] {
            uniform &= registers.row(arg).is_uniform();
            tainted |= registers.is_tainted(arg);
        }
        let [a, b, c] = step.args;
        let (a, b, c) = (registers.row(a), registers.row(b), registers.row(c));
        let target = registers.define(step.result, uniform);
        let mut chunks = registers.chunks();
        if uniform {
            let value = f(chunks.get(a, 0), chunks.get(b, 0), chunks.get(c, 0));
            chunks.write(target, 0, [value; CHUNK]);
        } else {
            for chunk in lanes.chunks() {
                let a = chunks.read::<A>(a, chunk);
                let b = chunks.read::<B>(b, chunk);
                let c = chunks.read::<C>(c, chunk);
                let values = chunk_of(#[inline(always)] |lane| f(a[lane], b[lane], c[lane]));
                chunks.write(target, chunk, values);
            }
        }
        if tainted {
            registers.taint_result(step, lanes);
        }
    }
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn call(&mut self, action: &Action, routine: Routine) {
        self.for_each_lane(action, |_, operands| routine.call(operands));
    }

    #[inline(never)]
    pub(super) fn keep_in(&mut self, action: &Action, space: Space) {
        self.for_each_lane(action, |machine, [pointer, ..]| {
            let found = match Tag::of(pointer) {
                Tag::Allocation(_) => Some(Space::Global),
                Tag::Object(index) => {
                    machine.program.objects.get(index).map(|object| object.storage.space())
                }
            };
            if found == Some(space) { pointer } else { 0 }
        });
    }

    /// Computes an action's one result from up to three operands, a lane at a time.
    #[inline(always)]
    fn for_each_lane(&mut self, action: &Action, f: impl Fn(&Self, [u64; 3]) -> u64) {
        let operands = |machine: &Self, chunk| {
            [0, 1, 2].map(|index| {
                action
                    .args
                    .get(index)
                    .map_or([0; CHUNK], |&arg| machine.registers.read_bits(arg, chunk))
            })
        };
        let result = action.results[0];
        if action.args.iter().all(|arg| self.registers.row(arg.reg).is_uniform()) {
            self.registers.set_uniform(result, f(self, operands(self, 0).map(|values| values[0])));
        } else {
            self.registers.define(result.reg, false);
            for chunk in self.active.chunks() {
                let [a, b, c] = operands(self, chunk);
                for lane in lanes_in(self.active.mask.chunk(chunk)) {
                    self.registers.set(
                        result,
                        chunk * CHUNK + lane,
                        f(self, [a[lane], b[lane], c[lane]]),
                    );
                }
            }
        }
        self.inherit_taint(result.reg, &action.args);
    }

    /// A quotient is undefined where the divisor is zero, which is a fault once it has an effect.
    #[inline(always)]
    pub(super) fn check_divisor(&mut self, divisor: Operand, quotient: Operand) {
        let mut any_zero = false;
        let is_uniform = self.registers.row(divisor.reg).is_uniform();
        for chunk in if is_uniform { 0..1 } else { self.active.chunks() } {
            any_zero |= self.registers.read_bits(divisor, chunk).contains(&0);
        }
        if any_zero {
            let lanes =
                self.active.iter().filter(|&lane| self.registers.get(divisor, lane) == 0).collect();
            self.registers.merge_taint(
                quotient.reg,
                Some(Taint { lanes, origin: Origin::Division }),
                &lanes,
            );
        }
    }
}
