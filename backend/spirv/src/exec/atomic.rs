//! Atomic operations. Lanes take their turns in order.

use super::access::{Request, Target};
use super::{Machine, Outcome, trap};
use crate::ir::{Atomic, Update};
use crate::memory::little_endian;
use crate::program::Action;
use crate::{Access, Fault, Use};

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn atomic(&mut self, action: &Action, atomic: Atomic) -> Outcome {
        let (&[pointer, value, comparand], &[result]) = (&*action.args, &*action.results) else {
            return Ok(());
        };
        let (len, update) = (atomic.bytes as usize, atomic.update);
        let access = if update == Update::Load { Access::AtomicRead } else { Access::AtomicWrite };
        let Some(span) = self.locate(Request { pointer, access, len, alignment: atomic.bytes })?
        else {
            return self.for_each_buffer(action, |machine| machine.atomic(action, atomic));
        };
        let addresses: Vec<_> =
            self.active.iter().map(|lane| self.registers.get(pointer, lane)).collect();
        let Target::Region(index) = span.target else {
            return self
                .trap_at(self.active.first, addresses[0], |place| Fault::PrivateAtomic { place });
        };
        self.require_defined(value, Use::Atomic)?;
        self.require_defined(comparand, Use::Atomic)?;
        self.registers.define(result.reg, false);
        for (lane, &address) in self.active.iter().zip(&addresses) {
            let region = &mut self.regions.all[index];
            let offset = span.offset(&self.offsets, lane);
            let (order, bytes) = (self.clock.order(region.space), offset..offset + len);
            if let Some(Err(conflict)) = region
                .shadow
                .as_mut()
                .map(|shadow| shadow.record(order, access, bytes.clone(), lane, || false))
            {
                return self.report_race(span.tag, access, lane, conflict);
            }
            if !matches!(update, Update::Store | Update::Exchange)
                && !region.buffer.written.all(bytes.clone())
            {
                return trap(
                    lane,
                    Fault::Uninitialised { used: Use::Atomic, origin: self.place(address) },
                );
            }
            let (old, operand) =
                (little_endian(&region.buffer.bytes[bytes]), self.registers.get(value, lane));
            let new = match update {
                Update::Load => old,
                Update::CompareExchange if old != self.registers.get(comparand, lane) => old,
                Update::Store | Update::Exchange | Update::CompareExchange => operand,
                Update::Combine(op) => op.evaluate([old, operand, 0]),
            };
            region.buffer.write(offset, &new.to_le_bytes()[..len]);
            self.registers.set(result, lane, old);
        }
        self.clock.synchronise(&addresses, atomic.orders, update != Update::Load);
        Ok(())
    }
}
