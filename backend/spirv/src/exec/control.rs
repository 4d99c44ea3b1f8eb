//! The interpreter's loop: runs blocks, splits the mask at branches and joins it again.

use super::compute::compute;
use super::lanes::{Lanes, Mask};
use super::{Halt, Machine, Outcome, load, store, trap, vectorised};
use crate::ir::{BlockId, Effect};
use crate::program::{Action, Block, Edge, Exit, Move, Operand, Step};
use crate::{Fault, LaunchError, Limits, Use};

vectorised! {
    /// Runs the current work-group to its end.
    pub(super) fn run_group(machine: &mut Machine) -> Outcome {
        let program = machine.program;
        let start = machine.counters.steps;
        let Limits { group_steps, launch_steps, .. } = machine.limits;
        let allowance = launch_steps.min(start.saturating_add(group_steps));
        let mut next = Some(0);
        while let Some(id) = next {
            let block = &program.blocks[id];
            machine.count(block);
            if machine.counters.steps > allowance {
                return machine.out_of_steps(block, start);
            }
            for step in &block.steps {
                match step {
                    Step::Op(step) => compute(&mut machine.registers, step, &machine.active),
                    &Step::CheckDivisor { divisor, quotient } => {
                        machine.check_divisor(divisor, quotient);
                    }
                    Step::Effect(action) => machine.act(action)?,
                }
            }
            next = machine.leave(block)?;
        }
        Ok(())
    }
}

vectorised! {
    fn make_moves(machine: &mut Machine, moves: &[Move], keeps_others: bool) {
        for step in moves {
            if keeps_others {
                machine.registers.blend(step.to, step.from, &machine.active);
            } else {
                machine.registers.copy(step.to, step.from, &machine.active);
            }
        }
    }
}

impl Machine<'_> {
    #[inline(always)]
    fn count(&mut self, block: &Block) {
        let instructions = block.steps.len() as u64 + 1;
        self.counters.instructions += instructions * self.active.count as u64;
        self.counters.steps += block.cost * self.active.chunks().len() as u64;
    }

    #[cold]
    fn out_of_steps(&mut self, block: &Block, start: u64) -> Outcome {
        if self.counters.steps - start <= self.limits.group_steps {
            return Err(Box::new(Halt::Error(LaunchError::OverBudget(self.limits.launch_steps))));
        }
        self.line = block.exit_line.or(self.line);
        trap(self.active.first, Fault::Timeout { steps: self.limits.group_steps })
    }

    #[inline(always)]
    fn act(&mut self, action: &Action) -> Outcome {
        self.line = action.line;
        match action.effect {
            Effect::Load(transfer) => return load::load(self, action, transfer),
            Effect::Store(transfer) | Effect::Copy(transfer) => {
                return store::store(self, action, transfer);
            }
            Effect::Atomic(atomic) => return self.atomic(action, atomic),
            Effect::Converge(scope, operation) => return self.converge(scope, operation),
            Effect::Broadcast(scope) => return self.broadcast(action, scope),
            Effect::Shuffle => return self.shuffle(action),
            Effect::BlockStart(access) => return self.start_block(action.args[0], access),
            Effect::Reduce(scope, op, scan) => self.reduce(action, scope, op, scan),
            Effect::Call(routine) => self.call(action, routine),
            Effect::KeepIn(space) => self.keep_in(action, space),
            Effect::Forget(object) => self.forget(object),
            Effect::Barrier(scope) => {
                let semantics = self.registers.get(action.args[0], self.active.first);
                self.clock.barrier(scope, semantics as u32, &self.active);
            }
            Effect::Fence => self.clock.fence(),
        }
        Ok(())
    }

    /// Follows a block's exit, and returns the block to run next.
    #[inline(always)]
    fn leave(&mut self, block: &Block) -> Outcome<Option<BlockId>> {
        self.line = block.exit_line.or(self.line);
        let edge = match &block.exit {
            Exit::Jump(edge) => edge,
            Exit::Branch(condition, edges) => {
                self.require_defined(*condition, Use::Branch)?;
                match self.decide(*condition) {
                    Decision::All(holds) => &edges[usize::from(!holds)],
                    Decision::Split(taken) => self.diverge(edges, taken),
                }
            }
            Exit::Return => {
                self.live -= self.active.count;
                return Ok(self.resume());
            }
            Exit::Unreachable => return trap(self.active.first, Fault::Unreachable),
        };
        Ok(if self.follow(edge, true) { edge.target } else { self.resume() })
    }

    #[inline(always)]
    fn decide(&self, condition: Operand) -> Decision {
        let row = self.registers.row(condition.reg);
        if row.is_uniform() {
            return Decision::All(self.registers.get(condition, 0) != 0);
        }
        let (mut taken, mut any, mut any_not) = (Mask::default(), 0, 0);
        for chunk in self.active.chunks() {
            let (values, active) =
                (self.registers.read::<u32>(row, chunk), self.active.mask.chunk(chunk));
            let mut bits = 0;
            for (lane, value) in values.into_iter().enumerate() {
                bits |= (value & 1) << lane;
            }
            taken.add_chunk(chunk, bits as u16 & active);
            any |= bits as u16 & active;
            any_not |= !bits as u16 & active;
        }
        if any == 0 || any_not == 0 { Decision::All(any != 0) } else { Decision::Split(taken) }
    }

    /// Sends one side of a branch on to wait, and leaves the other active, with its edge.
    ///
    /// The later block's side goes first, since a back edge overwrites what the other may read.
    #[inline(always)]
    fn diverge<'e>(&mut self, edges: &'e [Edge; 2], taken: Mask) -> &'e Edge {
        let masks = [taken, self.active.mask - taken];
        let later = usize::from(
            edges[1].target.unwrap_or(BlockId::MAX) > edges[0].target.unwrap_or(BlockId::MAX),
        );
        self.active = Lanes::new(masks[later], self.geometry.lanes);
        self.follow(&edges[later], false);
        self.active = Lanes::new(masks[1 - later], self.geometry.lanes);
        &edges[1 - later]
    }

    /// Takes the active lanes along an edge. Returns whether they run on at once, rather than wait.
    #[inline(always)]
    fn follow(&mut self, edge: &Edge, may_run: bool) -> bool {
        let Some(target) = edge.target else {
            self.live -= self.active.count;
            return false;
        };
        let earlier = self.waiting.iter().rev().take_while(|(block, _)| *block < target).count();
        let position = self.waiting.len() - earlier;
        let joins = position > 0 && self.waiting[position - 1].0 == target;
        if !edge.saves.is_empty() {
            make_moves(self, &edge.saves, !self.is_converged());
        }
        if !edge.moves.is_empty() {
            make_moves(self, &edge.moves, joins);
        }
        if joins {
            let (_, mask) = &mut self.waiting[position - 1];
            *mask = *mask | self.active.mask;
        } else if may_run && earlier == 0 {
            return true;
        } else {
            self.waiting.insert(position, (target, self.active.mask));
        }
        false
    }

    #[inline(always)]
    fn resume(&mut self) -> Option<BlockId> {
        let (block, mask) = self.waiting.pop()?;
        self.active = Lanes::new(mask, self.geometry.lanes);
        Some(block)
    }
}

/// How the active lanes take a branch.
enum Decision {
    All(bool),
    /// The condition holds for just these.
    Split(Mask),
}
