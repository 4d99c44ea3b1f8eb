//! Tracks undefined values, mostly from uninitialised memory, until they have an effect.
//!
//! Reading such memory is no fault in itself: compilers copy padding and load ahead of a condition.

use super::lanes::{Lanes, Mask};
use super::registers::Registers;
use super::{Machine, Outcome, trap};
use crate::ir::{Op, Width};
use crate::program::{Computation, Operand, Reg};
use crate::{Fault, Scope, Use};

/// The lanes of a register whose values are undefined. Where causes meet, one of them is kept.
#[derive(Debug, Clone, Copy)]
pub(super) struct Taint {
    pub(super) lanes: Mask,
    pub(super) origin: Origin,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Origin {
    /// The private variable at this address.
    Variable(u64),
    /// This many bytes past the address that is noted for the action and lane.
    Load { site: u32, offset: u32 },
    /// A shuffle from the absent work-item that is noted for the action and lane.
    Shuffle { site: u32 },
    /// An integer division by zero.
    Division,
}

impl Taint {
    pub(super) fn only(self, mask: Mask) -> Option<Self> {
        Some(Self { lanes: self.lanes & mask, ..self }).filter(|taint| !taint.lanes.is_empty())
    }

    pub(super) fn union(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        a.into_iter().chain(b).reduce(|a, b| Self { lanes: a.lanes | b.lanes, ..a })
    }
}

impl Registers {
    /// Taints an operation's result wherever it depends on a tainted operand.
    #[cold]
    pub(super) fn taint_result(&mut self, step: &Computation, lanes: &Lanes) {
        let &Computation { op, result, args } = step;
        let [a, b, c] = args.map(|arg| self.taint(arg));
        let zero = |reg, width| -> Mask {
            lanes.iter().filter(|&lane| self.get(Operand { reg, width }, lane) == 0).collect()
        };
        // An operand doesn't matter where the other one is defined and settles the result.
        let unless = |taint: Option<Taint>, settles: Mask, other: Option<Taint>| {
            taint?.only(Mask::ALL - (settles - other.map(|other| other.lanes).unwrap_or_default()))
        };
        let taint = match op {
            Op::Select(_) => {
                let second = zero(args[0], Width::Narrow);
                let chosen = Taint::union(
                    b.and_then(|b| b.only(Mask::ALL - second)),
                    c.and_then(|c| c.only(second)),
                );
                Taint::union(a, chosen)
            }
            Op::And(width) => {
                Taint::union(unless(a, zero(args[1], width), b), unless(b, zero(args[0], width), a))
            }
            Op::Either => {
                let holds = |reg| Mask::ALL - zero(reg, Width::Narrow);
                Taint::union(unless(a, holds(args[1]), b), unless(b, holds(args[0]), a))
            }
            _ => Taint::union(a, Taint::union(b, c)),
        };
        self.merge_taint(result, taint, &lanes.mask);
    }
}

impl Machine<'_> {
    /// Taints a new result wherever one of the operands is.
    pub(super) fn inherit_taint(&mut self, result: Reg, operands: &[Operand]) {
        if operands.iter().any(|operand| self.registers.is_tainted(operand.reg)) {
            let taint = operands
                .iter()
                .map(|operand| self.registers.taint(operand.reg))
                .fold(None, Taint::union);
            self.registers.merge_taint(result, taint, &self.active.mask);
        }
    }

    /// Notes a lane's address or index at an action that gave it an undefined value.
    pub(super) fn note(&mut self, site: u32, lane: usize, detail: u64) {
        self.notes.entry(site).or_insert_with(|| vec![None; self.geometry.lanes])[lane] =
            Some(detail);
    }

    /// Fails if a register is undefined in an active lane.
    #[inline(always)]
    pub(super) fn require_defined(&self, operand: Operand, used: Use) -> Outcome {
        if self.registers.is_tainted(operand.reg) {
            self.report_taint(operand.reg, used)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn report_taint(&self, reg: Reg, used: Use) -> Outcome {
        let Some(taint) = self.registers.taint(reg) else { return Ok(()) };
        let Some(lane) = (taint.lanes & self.active.mask).first() else { return Ok(()) };
        // A collective may have brought the value here from a lane that has the note.
        let noted = |site| {
            let notes = self.notes.get(&site).map_or(&[][..], Vec::as_slice);
            notes.iter().cycle().skip(lane).take(notes.len()).find_map(|note| *note).unwrap_or(0)
        };
        let address = match taint.origin {
            Origin::Variable(address) => address,
            Origin::Division => return trap(lane, Fault::DivisionByZero { used }),
            Origin::Load { site, offset } => noted(site) + u64::from(offset),
            Origin::Shuffle { site } => {
                let cause = "that work-item is absent, and the result is used";
                return trap(
                    lane,
                    Fault::BadIndex {
                        scope: Scope::SubGroup,
                        operation: "shuffle",
                        index: noted(site),
                        cause,
                    },
                );
            }
        };
        trap(lane, Fault::Uninitialised { used, origin: self.place(address) })
    }
}
