//! A case with its data: filled uploads, and room for the read-backs.

use std::cmp::Reverse;

use opconform_backend::{
    Backend, Execution, GUARD, Gradient, Precision, Program, RunError, Step, TensorId,
};

use crate::{
    Case, Expectation, Failure, Verdict,
    fill::Images,
    judge::{
        Judge,
        gradient::{self, Differences},
    },
    parallel,
    reference::Operand,
};

/// The bytes that are kept whatever the next case needs.
const ALWAYS_KEPT: usize = 128 << 20;

/// Host memory for transfers. Keep one from case to case: fresh pages cost more than filling them.
#[derive(Debug, Default)]
pub struct Slots(pub Vec<Vec<u8>>);

impl Slots {
    /// Makes one slot for each length, giving the largest allocations to the longest.
    fn reshape(&mut self, lengths: &[usize]) {
        let mut spare = std::mem::take(&mut self.0);
        // Large cases come one after another. After the last, their memory goes back.
        let needed: usize = lengths.iter().sum();
        if spare.iter().map(Vec::capacity).sum::<usize>() > ALWAYS_KEPT.max(16 * needed) {
            spare.clear();
        }
        spare.sort_by_key(Vec::capacity);
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        order.sort_by_key(|&slot| Reverse(lengths[slot]));
        self.0.resize(lengths.len(), Vec::new());
        for slot in order {
            let reused = spare.pop().filter(|bytes| bytes.capacity() >= lengths[slot]);
            // The system's zeros cost nothing until the threads that fill them touch them.
            self.0[slot] = reused.unwrap_or_else(|| vec![0; lengths[slot]]);
        }
    }
}

/// A case that is ready to run, or has run.
pub struct Trial<'a> {
    case: &'a Case,
    program: &'a Program,
    /// The bytes of each transfer, by its slot.
    pub slots: &'a mut [Vec<u8>],
}

impl<'a> Trial<'a> {
    /// Fills the uploads of `program`, which is what `case` lowers to.
    pub fn new(case: &'a Case, program: &'a Program, slots: &'a mut Slots) -> Self {
        let lengths: Vec<usize> =
            program.transfers().map(|transfer| transfer.range.len()).collect();
        slots.reshape(&lengths);
        let images = Images { case, program };
        let mut uploads = vec![0; program.buffers.len()];
        for step in &program.steps {
            let Step::Upload(transfer) = step else { continue };
            let (slot, pass) = (&mut slots.0[transfer.slot], &mut uploads[transfer.buffer.0]);
            slot.resize(program[transfer.buffer].image().len(), 0);
            images.write(transfer.buffer, *pass, slot);
            slot.truncate(transfer.range.end);
            slot.drain(..transfer.range.start);
            *pass += 1;
        }
        if let Some(Gradient { result, .. }) = program.gradient {
            let upstream = gradient::upstream(case.seed, program[result].view.elements());
            slots.0.extend([upstream, Vec::new()]);
        }
        let mut trial = Self { case, program, slots: &mut slots.0 };
        trial.scrub_read_backs();
        trial
    }

    /// Bytes left from an earlier run must not stand in for a read-back that did not happen.
    pub(crate) fn scrub_read_backs(&mut self) {
        if let Some(Gradient { input, derivatives, .. }) = self.program.gradient {
            self.slots[derivatives] = vec![0xff; self.program[input].view.end()];
        }
        for step in &self.program.steps {
            if let Step::ReadBack(transfer) = step {
                let slot = &mut self.slots[transfer.slot];
                slot.truncate(transfer.range.len());
                parallel::each_part(slot, |part| part.fill(0xff));
                slot.resize(transfer.range.len(), 0xff);
            }
        }
    }

    /// Runs the program.
    pub fn run(&mut self, backend: &mut dyn Backend) -> Result<Execution, RunError> {
        backend.run(self.program, self.slots)
    }

    /// Checks all that was read back. A pass gives the largest ratio of an error to its bound, or
    /// nothing if `precision` leaves every element of every result undefined.
    pub fn judge(&self, precision: &Precision) -> Result<Option<f64>, Failure> {
        Judge::new(self.case, self.program, self.slots, precision).verdict()
    }

    /// Checks the gradient, if the case asks for one.
    pub fn judge_gradient(&self, precision: &Precision) -> Option<Verdict> {
        let wanted = self.program.gradient?;
        Some(Differences::new(self.case, self.program, wanted, self.slots, precision).verdict())
    }

    /// What each result that is compared should hold.
    pub fn expectations(&self, precision: &Precision) -> Vec<Expectation> {
        Judge::new(self.case, self.program, self.slots, precision).expectations()
    }

    /// The values of `tensor` in index order, from the slot of a transfer of its whole buffer.
    pub fn values(&self, tensor: TensorId, slot: usize) -> Vec<f64> {
        Operand::stored(self.program[tensor].view, &self.slots[slot][GUARD..]).all_values()
    }
}
