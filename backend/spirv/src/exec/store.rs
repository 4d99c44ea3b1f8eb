//! Stores to shared memory, each lane's with its race check.

use super::access::{Request, Span, Target, has_stride};
use super::lanes::{CHUNK, lanes_in};
use super::{Machine, Outcome, vectorised};
use crate::ir::{Effect, Transfer};
use crate::memory::little_endian;
use crate::program::{Action, Operand};
use crate::{Access, Space, Use};

vectorised! {
    pub(super) fn store(machine: &mut Machine, action: &Action, transfer: Transfer) -> Outcome {
        let (values, bytes) = (&action.args[1..], transfer.bytes as usize);
        let (len, alignment) = (bytes * values.len(), transfer.alignment);
        let request = Request { pointer: action.args[0], access: Access::Write, len, alignment };
        let Some(span) = machine.locate(request)? else {
            return machine.for_each_buffer(action, |machine| store(machine, action, transfer));
        };
        let region = match span.target {
            Target::Region(region) => region,
            Target::Cells(first, cell) => {
                machine.store_private(&span, (first, cell), values, bytes);
                return Ok(());
            }
        };
        let is_global = machine.regions.all[region].space == Space::Global;
        if is_global && matches!(action.effect, Effect::Store(_)) {
            values.iter().try_for_each(|&value| machine.require_defined(value, Use::Output))?;
        }
        match bytes {
            8 => machine.scatter::<8>(region, &span, values)?,
            4 => machine.scatter::<4>(region, &span, values)?,
            2 => machine.scatter::<2>(region, &span, values)?,
            _ => machine.scatter::<1>(region, &span, values)?,
        }
        machine.mark_written(region, &span, values, bytes);
        Ok(())
    }
}

impl Machine<'_> {
    #[inline(always)]
    fn scatter<const N: usize>(
        &mut self,
        index: usize,
        span: &Span,
        values: &[Operand],
    ) -> Outcome {
        let region = &mut self.regions.all[index];
        let (order, Some(shadow)) = (self.clock.order(region.space), &mut region.shadow) else {
            return Ok(());
        };
        let (len, staged) = (N * values.len(), &mut self.staged[..values.len()]);
        for chunk in self.active.chunks() {
            let (offsets, lanes) =
                (span.chunk(&self.offsets, chunk), self.active.mask.chunk(chunk));
            for (scalars, &value) in staged.iter_mut().zip(values) {
                *scalars = self.registers.read_bits(value, chunk);
            }
            let start = offsets[0] as usize;
            let is_recorded = lanes == !0
                && has_stride(offsets, len)
                && shadow.record_run(order, Access::Write, start, len, chunk);
            if is_recorded && let [scalars] = staged {
                let (targets, _) = region.buffer.bytes[start..][..N * CHUNK].as_chunks_mut::<N>();
                targets.iter_mut().zip(scalars).for_each(|(target, scalar)| {
                    target.copy_from_slice(&scalar.to_le_bytes()[..N])
                });
                continue;
            }
            for lane in lanes_in(lanes) {
                let (bytes, id) =
                    (offsets[lane] as usize..offsets[lane] as usize + len, chunk * CHUNK + lane);
                let (targets, _) = region.buffer.bytes[bytes.clone()].as_chunks_mut::<N>();
                let changes_nothing = || {
                    targets.iter().zip(&*staged).all(|(old, new)| little_endian(old) == new[lane])
                };
                if !is_recorded
                    && let Err(conflict) =
                        shadow.record(order, Access::Write, bytes, id, changes_nothing)
                {
                    return self.report_race(span.tag, Access::Write, id, conflict);
                }
                for (target, scalars) in targets.iter_mut().zip(&*staged) {
                    target.copy_from_slice(&scalars[lane].to_le_bytes()[..N]);
                }
            }
        }
        Ok(())
    }

    /// The bytes become initialised, except where the values were not.
    #[inline(always)]
    fn mark_written(&mut self, index: usize, span: &Span, values: &[Operand], bytes: usize) {
        let written = &mut self.regions.all[index].buffer.written;
        if !written.covers(span.bytes.end) {
            // Lanes mostly write next to each other, so their ranges are joined first.
            let mut run = 0..0;
            for offset in self.active.iter().map(|lane| span.offset(&self.offsets, lane)) {
                if offset != run.end {
                    written.set(std::mem::replace(&mut run, offset..offset), true);
                }
                run.end += bytes * values.len();
            }
            written.set(run, true);
        }
        for (value, at) in values.iter().zip((0..).step_by(bytes)) {
            let Some(taint) = self.registers.taint(value.reg) else { continue };
            for lane in self.active.iter().filter(|&lane| taint.lanes.contains(lane)) {
                let start = span.offset(&self.offsets, lane) + at;
                written.set(start..start + bytes, false);
            }
        }
    }
}
