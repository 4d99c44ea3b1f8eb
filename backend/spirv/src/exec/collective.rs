//! Operations across lanes, and the check that all who must take part in one do.

use std::ops::Range;

use super::lanes::{CHUNK, Lanes, Mask};
use super::registers::Registers;
use super::taint::{Origin, Taint};
use super::{Machine, Outcome, trap};
use crate::ir::op::{Apply, Word};
use crate::ir::{Op, Scan, Width};
use crate::memory::address::Tag;
use crate::program::{Action, Operand};
use crate::{Access, Fault, Scope, Use};

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn converge(&self, scope: Scope, operation: &'static str) -> Outcome {
        let (everyone, size) = (&self.geometry.everyone, self.geometry.sub_group_size);
        let is_whole = |group: Range<usize>| {
            [0, everyone.mask.sub_group(group.start, size)]
                .contains(&self.active.mask.sub_group(group.start, size))
        };
        if self.active.count == everyone.count
            || scope == Scope::SubGroup && self.active.groups(size).all(is_whole)
        {
            return Ok(());
        }
        self.report_divergence(scope, operation)
    }

    #[cold]
    fn report_divergence(&self, scope: Scope, operation: &'static str) -> Outcome {
        for group in self.active.groups(self.geometry.span_of(scope)) {
            let absent = self
                .geometry
                .everyone
                .within(group.clone())
                .find(|&lane| !self.active.mask.contains(lane));
            if let (Some(present), Some(absent)) = (self.active.within(group).next(), absent) {
                let absent = self.geometry.work_item(self.group, absent);
                return trap(present, Fault::Divergence { scope, operation, absent });
            }
        }
        Ok(())
    }

    /// Fails unless the active lanes of each group agree on an operand.
    fn require_common(&self, operand: Operand, scope: Scope, operation: &'static str) -> Outcome {
        self.require_defined(operand, Use::Address)?;
        for group in self.active.groups(self.geometry.span_of(scope)) {
            let mut values =
                self.active.within(group).map(|lane| (lane, self.registers.get(operand, lane)));
            let common = values.next().map(|(_, value)| value);
            if let Some((lane, index)) = values.find(|&(_, value)| Some(value) != common) {
                return trap(
                    lane,
                    Fault::BadIndex {
                        scope,
                        operation,
                        index,
                        cause: "it differs between work-items",
                    },
                );
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn start_block(&mut self, pointer: Operand, access: Access) -> Outcome {
        // These are the alignments that cl_intel_subgroups demands.
        let alignment = if access == Access::Write { 16 } else { 4 };
        self.require_common(pointer, Scope::SubGroup, "block access")?;
        let addresses = self.active.iter().map(|lane| (lane, self.registers.get(pointer, lane)));
        let misaligned =
            addresses.into_iter().find(|(_, address)| !address.is_multiple_of(alignment));
        let Some((lane, address)) = misaligned else { return Ok(()) };
        self.regions.locate(Tag::of(address));
        self.trap_at(lane, address, |place| Fault::Misaligned { access, alignment, place })
    }

    #[inline(always)]
    pub(super) fn broadcast(&mut self, action: &Action, scope: Scope) -> Outcome {
        let (value, index, result) = (action.args[0], action.args[1], action.results[0]);
        let source = self.registers.get(index, 0) as usize;
        let is_simple = scope == Scope::SubGroup
            && self.geometry.sub_group_size == CHUNK
            && source < CHUNK
            && self.registers.row(index.reg).is_uniform()
            && !self.registers.is_tainted(index.reg)
            && !self.registers.is_tainted(value.reg);
        if is_simple && self.active.count == self.active.chunks().len() * CHUNK {
            match result.width {
                Width::Wide => self.broadcast_in_chunks::<u64>(result, value, source),
                Width::Narrow => self.broadcast_in_chunks::<u32>(result, value, source),
            }
            return Ok(());
        }
        self.broadcast_by_lane(action, scope)
    }

    #[inline(always)]
    fn broadcast_in_chunks<W: Word>(&mut self, result: Operand, value: Operand, source: usize) {
        let (from, to) = (self.registers.row(value.reg), self.registers.define(result.reg, false));
        let mut chunks = self.registers.chunks();
        for chunk in self.active.chunks() {
            chunks.write(to, chunk, [chunks.get::<W>(from, chunk * CHUNK + source); CHUNK]);
        }
    }

    #[inline(never)]
    fn broadcast_by_lane(&mut self, action: &Action, scope: Scope) -> Outcome {
        self.require_common(action.args[1], scope, "broadcast")?;
        let Some(lane) = self.permute(action, scope).first() else { return Ok(()) };
        let index = self.registers.get(action.args[1], lane);
        trap(
            lane,
            Fault::BadIndex {
                scope,
                operation: "broadcast",
                index,
                cause: "there is no such work-item",
            },
        )
    }

    /// A value from an absent lane is undefined, but only a fault once it has an effect: a tree of
    /// shuffles fetches many that it then ignores.
    #[inline(never)]
    pub(super) fn shuffle(&mut self, action: &Action) -> Outcome {
        self.require_defined(action.args[1], Use::Address)?;
        let lanes = self.permute(action, Scope::SubGroup);
        if !lanes.is_empty() {
            let taint = Taint { lanes, origin: Origin::Shuffle { site: action.site } };
            self.registers.merge_taint(action.results[0].reg, Some(taint), &lanes);
            for lane in Lanes::new(lanes, self.geometry.lanes).iter() {
                self.note(action.site, lane, self.registers.get(action.args[1], lane));
            }
        }
        Ok(())
    }

    /// Gives each lane the value of the one that its index names. Returns those that name none.
    fn permute(&mut self, action: &Action, scope: Scope) -> Mask {
        let (value, index, result) = (action.args[0], action.args[1], action.results[0]);
        let (size, taint) = (self.geometry.span_of(scope), self.registers.taint(value.reg));
        let (mut unanswered, mut tainted) = (Mask::default(), Mask::default());
        self.registers.define(result.reg, false);
        for lane in self.active.iter() {
            let index = self.registers.get(index, lane) as usize;
            let source = (lane & !(size - 1)) + index % size;
            if index >= size || !self.active.mask.contains(source) {
                unanswered.insert(lane);
                self.registers.set(result, lane, 0);
                continue;
            }
            self.registers.set(result, lane, self.registers.get(value, source));
            if taint.as_ref().is_some_and(|taint| taint.lanes.contains(source)) {
                tainted.insert(lane);
            }
        }
        if let Some(taint) = taint {
            self.registers.merge_taint(
                result.reg,
                Some(Taint { lanes: tainted, ..taint }),
                &self.active.mask,
            );
        }
        unanswered
    }

    #[inline(never)]
    pub(super) fn reduce(&mut self, action: &Action, scope: Scope, op: Op, scan: Scan) {
        let (value, result, size) =
            (action.args[0], action.results[0], self.geometry.span_of(scope));
        let identity = self.registers.get(action.args[1], 0);
        self.registers.define(result.reg, false);
        op.dispatch(Reduction {
            registers: &mut self.registers,
            lanes: &self.active,
            size,
            value,
            result,
            identity,
            scan,
        });
        let Some(taint) = self.registers.taint(value.reg) else { return };
        let affected = self.active.groups(size).flat_map(|group| {
            let first = self.active.within(group.clone()).find(|&lane| taint.lanes.contains(lane));
            match (first, scan) {
                (None, _) => 0..0,
                (Some(_), Scan::All) => group,
                (Some(first), _) => first + usize::from(scan == Scan::Exclusive)..group.end,
            }
        });
        self.registers.merge_taint(
            result.reg,
            Some(Taint { lanes: affected.collect(), ..taint }),
            &self.active.mask,
        );
    }
}

/// Combines the values of each group of `size` lanes, in the order of the lanes.
struct Reduction<'m> {
    registers: &'m mut Registers,
    lanes: &'m Lanes,
    size: usize,
    value: Operand,
    result: Operand,
    identity: u64,
    scan: Scan,
}

impl Apply for Reduction<'_> {
    type Output = ();

    fn apply<A: Word, B: Word, C: Word, R: Word>(self, f: impl Fn(A, B, C) -> R) {
        // Only an operation on two values of its result's size can reduce: drop the others' code.
        if const {
            size_of::<A>() != size_of::<R>()
                || size_of::<B>() != size_of::<R>()
                || size_of::<C>() != 0
        } {
            return;
        }
        let Self { registers, lanes, size, value, result, identity, scan } = self;
        let combine =
            |total: u64, own: u64| f(A::from_bits(total), B::from_bits(own), C::default()).bits();
        for group in lanes.groups(size) {
            let chunk = group.start / CHUNK;
            if scan == Scan::All && size == CHUNK && lanes.mask.chunk(chunk) == !0 {
                let [first, others @ ..] = registers.read::<R>(registers.row(value.reg), chunk);
                let total = others
                    .iter()
                    .fold(first, |total, own| R::from_bits(combine(total.bits(), own.bits())));
                let row = registers.row(result.reg);
                registers.chunks().write(row, chunk, [total; CHUNK]);
                continue;
            }
            let mut total = None;
            for lane in lanes.within(group.clone()) {
                let own = registers.get(value, lane);
                let with_own = total.map_or(own, |total| combine(total, own));
                match scan {
                    Scan::All => {}
                    Scan::Inclusive => registers.set(result, lane, with_own),
                    Scan::Exclusive => registers.set(result, lane, total.unwrap_or(identity)),
                }
                total = Some(with_own);
            }
            if let (Scan::All, Some(total)) = (scan, total) {
                lanes.within(group).for_each(|lane| registers.set(result, lane, total));
            }
        }
    }
}
