//! Walks a program's steps beside the bytes that came back, and checks each of them.
//!
//! Every byte that is read back is either part of a result, compared with the reference, or must
//! be what was there before: guard bands, gaps between strides, and inputs.

mod compare;
pub(crate) mod gradient;
mod memory;
mod mismatches;
mod pattern;

pub(crate) use compare::Comparison;
use memory::Memory;
use opconform_backend::{BufferId, Call, GUARD, Precision, Program, Step, Tensor, TensorId};

use crate::{
    Case, Failure, InPlace, Op, Operands, Symptom,
    reference::{Approx, Inputs, Output},
};

/// What a result should hold.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// The result.
    pub tensor: TensorId,
    /// The slot that it is read back into.
    pub slot: usize,
    /// Its elements in index order. The bounds include the rounding to the tensor's type.
    pub elements: Vec<Approx>,
}

/// What the reference made of one tensor that a call writes.
struct Judged {
    /// The slot with which it was compared, if it was.
    slot: Option<usize>,
    /// Its elements, if they are needed later.
    results: Option<Vec<Approx>>,
    closeness: Result<Option<f64>, Failure>,
}

pub(crate) struct Judge<'a> {
    case: &'a Case,
    program: &'a Program,
    slots: &'a [Vec<u8>],
    precision: &'a Precision,
    memory: Vec<Memory<'a>>,
    /// Absent until a result with a bound has been compared, in a program that has results.
    closeness: Option<f64>,
    /// Present when expectations are wanted rather than a verdict.
    expectations: Option<Vec<Expectation>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        case: &'a Case,
        program: &'a Program,
        slots: &'a [Vec<u8>],
        precision: &'a Precision,
    ) -> Self {
        let memory = program.buffers.iter().map(|_| Memory::default()).collect();
        let closeness = program.calls().all(|call| !call.observed).then_some(0.0);
        Self { case, program, slots, precision, memory, closeness, expectations: None }
    }

    /// The first failure in the order of the steps, or how close the errors came to their bounds.
    pub fn verdict(mut self) -> Result<Option<f64>, Failure> {
        self.steps().try_for_each(|(at, op)| self.step(at, op))?;
        Ok(self.closeness)
    }

    pub fn expectations(mut self) -> Vec<Expectation> {
        self.expectations = Some(Vec::new());
        // Failures do not matter here: they are usually why the expectations are wanted.
        self.steps().for_each(|(at, op)| drop(self.step(at, op)));
        self.expectations.unwrap_or_default()
    }

    /// The number of each step, with its op if it is a call.
    fn steps(&self) -> impl Iterator<Item = (usize, Option<&'static Op>)> + use<'a> {
        let mut ops = self.case.uses().map(|used| used.op).collect::<Vec<_>>().into_iter().cycle();
        let op = move |step: &Step| matches!(step, Step::Call(_)).then(|| ops.next()).flatten();
        self.program.steps.iter().map(op).enumerate()
    }

    fn step(&mut self, at: usize, op: Option<&'static Op>) -> Result<(), Failure> {
        let (program, slots) = (self.program, self.slots);
        match (&program.steps[at], op) {
            (Step::Upload(transfer), _) => {
                self.memory[transfer.buffer.0].upload(transfer, &slots[transfer.slot]);
                Ok(())
            }
            (Step::ReadBack(transfer), _) => {
                self.memory[transfer.buffer.0].read_back(program, transfer, &slots[transfer.slot])
            }
            (Step::Call(call), op) => {
                self.call(call, op.expect("each call comes from a use"), &program.steps[at + 1..])
            }
        }
    }

    fn call(&mut self, call: &Call, op: &Op, later: &[Step]) -> Result<(), Failure> {
        let mut targets = vec![call.dst];
        if let InPlace::Always([_, also_updated @ ..]) = op.in_place {
            targets.extend(also_updated.iter().filter_map(|&operand| call.srcs[operand]));
        }
        // Every target is worked out from the old contents before any of them changes.
        let judged = targets
            .iter()
            .enumerate()
            .map(|(number, &id)| self.target(call, op, number, id, later));
        let judged = judged.collect::<Result<Vec<_>, _>>()?;
        let mut verdict = Ok(());
        for (tensor, Judged { slot, results, closeness }) in targets.into_iter().zip(judged) {
            let Tensor { buffer, view, .. } = self.program[tensor];
            if let (Some(all), Some(slot), Some(elements)) =
                (&mut self.expectations, slot, &results)
            {
                all.push(Expectation { tensor, slot, elements: elements.clone() });
            }
            self.memory[buffer.0].write(view, results);
            verdict = verdict.and(closeness.map(|closeness| {
                self.closeness = self.closeness.into_iter().chain(closeness).reduce(f64::max)
            }));
        }
        for &src in call.srcs.iter().flatten() {
            let buffer = self.program[src].buffer;
            if !self.future(buffer, later).0 {
                self.memory[buffer.0].forget_results();
            }
        }
        verdict
    }

    /// Runs the reference for one tensor that a call writes.
    fn target(
        &self,
        call: &Call,
        op: &Op,
        updated: usize,
        id: TensorId,
        later: &[Step],
    ) -> Result<Judged, Failure> {
        let (program, dst, precision) = (self.program, &self.program[id], self.precision);
        let (read_by_op, read_back) = self.future(dst.buffer, later);
        let slot = read_back.filter(|_| call.observed);
        let comparison = slot.map(|slot| {
            let unreadable = || {
                Failure::new(
                    Symptom::BackendError,
                    format!("`{}` could not be read back", dst.name),
                )
            };
            let actual = self.slots[slot].get(GUARD..).ok_or_else(unreadable)?;
            Ok(Comparison::new(
                dst,
                actual,
                self.memory[dst.buffer.0].payload(),
                precision.flush_to_zero,
            ))
        });
        let comparison = comparison.transpose()?;

        let operand = |src: TensorId| {
            let operand = self.memory[program[src].buffer.0].operand(program[src].view);
            operand.flushing(precision.flush_to_zero)
        };
        let srcs = Operands(call.srcs.iter().map(|src| src.map(operand)).collect());
        let output =
            Output::new(&dst.view, comparison.as_ref(), read_by_op || self.expectations.is_some());
        (op.reference)(&Inputs { srcs, params: &call.params, precision, updated }, &output);
        let (results, rejection) = output.finish();
        let closeness = comparison.map_or(Ok(None), Comparison::finish);
        Ok(Judged {
            slot,
            results,
            closeness: closeness.and_then(|closeness| rejection.map_or(Ok(closeness), Err)),
        })
    }

    /// Up to the next transfer of `buffer`: whether an op reads the buffer, and that transfer's
    /// slot if it is a read-back.
    fn future(&self, buffer: BufferId, later: &[Step]) -> (bool, Option<usize>) {
        let mut read = false;
        for step in later {
            match step {
                Step::Call(call) => {
                    read |=
                        call.srcs.iter().flatten().any(|&src| self.program[src].buffer == buffer);
                }
                Step::ReadBack(transfer) if transfer.buffer == buffer => {
                    return (read, Some(transfer.slot));
                }
                Step::Upload(transfer) if transfer.buffer == buffer => break,
                Step::Upload(_) | Step::ReadBack(_) => {}
            }
        }
        (read, None)
    }
}
