//! Builds pure operations, folding constants and identities on the way.

use smallvec::smallvec;

use super::{Inst, Kind, Op, Value, ValueTable, Width, low_bits};

impl ValueTable {
    /// The result of an operation. Unless it folds, its instruction is added to `insts`.
    pub(crate) fn emit(&mut self, insts: &mut Vec<Inst>, op: Op, args: &[Value]) -> Value {
        self.fold(op, args).unwrap_or_else(|| {
            let result = self.fresh(op.result_width());
            insts.push(Inst {
                kind: Kind::Op(op),
                args: args.into(),
                results: smallvec![result],
                line: None,
            });
            result
        })
    }

    /// The value that an operation is known to give.
    pub(crate) fn fold(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let known =
            [0, 1, 2].map(|index| args.get(index).map_or(Some(0), |&arg| self.as_constant(arg)));
        if let (Op::UDiv(_) | Op::SDiv(_), Some(0)) = (op, known[1]) {
            // The machine must see this, to report it if the result is used.
            return None;
        }
        if let [Some(a), Some(b), Some(c)] = known {
            return Some(self.constant(op.result_width(), op.evaluate([a, b, c])));
        }
        let same_as = match (op, known) {
            (Op::Add(_) | Op::Or(_) | Op::Xor(_) | Op::Either, [Some(0), ..]) => 1,
            (Op::Add(_) | Op::Or(_) | Op::Xor(_) | Op::Either, [_, Some(0), _]) => 0,
            (Op::Sub(_) | Op::Shl(_) | Op::Shr(_) | Op::Sar(_) | Op::Advance, [_, Some(0), _]) => 0,
            (Op::Mul(_), [Some(1), ..]) | (Op::Mul(_) | Op::And(_), [_, Some(0), _]) => 1,
            (Op::Mul(_) | Op::UDiv(_) | Op::SDiv(_), [_, Some(1), _]) => 0,
            (Op::Mul(_) | Op::And(_), [Some(0), ..]) => 0,
            (Op::And(width), [_, Some(mask), _]) if mask == low_bits(width.bits()) => 0,
            (Op::Select(_), [Some(0), ..]) => 2,
            (Op::Select(_), [Some(_), ..]) => 1,
            (Op::Select(_), _) if args.get(1) == args.get(2) => 1,
            _ => return None,
        };
        args.get(same_as).copied()
    }

    /// Changes an integer's size, by dropping high bits or adding zeros.
    pub(crate) fn resize(
        &mut self,
        insts: &mut Vec<Inst>,
        value: Value,
        from: u32,
        to: u32,
    ) -> Value {
        let width = Width::of(to);
        let value = match (Width::of(from), width) {
            (Width::Narrow, Width::Wide) => self.emit(insts, Op::ZeroExtend, &[value]),
            (Width::Wide, Width::Narrow) => self.emit(insts, Op::Truncate, &[value]),
            _ => value,
        };
        if to >= from {
            return value;
        }
        let mask = self.constant(width, low_bits(to));
        self.emit(insts, Op::And(width), &[value, mask])
    }

    /// The `bits` bits from position `at` of an integer of `whole` bits.
    pub(crate) fn extract(
        &mut self,
        insts: &mut Vec<Inst>,
        value: Value,
        whole: u32,
        at: u32,
        bits: u32,
    ) -> Value {
        let width = Width::of(whole);
        let shift = self.constant(width, at.into());
        let shifted = self.emit(insts, Op::Shr(width), &[value, shift]);
        self.resize(insts, shifted, whole, bits)
    }

    /// Joins integers, each with its bits, into one. The first is the least significant.
    pub(crate) fn concatenate(&mut self, insts: &mut Vec<Inst>, parts: &[(Value, u32)]) -> Value {
        let whole = parts.iter().map(|(_, bits)| bits).sum();
        let width = Width::of(whole);
        let (mut joined, mut at) = (self.constant(width, 0), 0);
        for &(part, bits) in parts {
            let (part, shift) = (self.resize(insts, part, bits, whole), self.constant(width, at));
            let placed = self.emit(insts, Op::Shl(width), &[part, shift]);
            joined = self.emit(insts, Op::Or(width), &[joined, placed]);
            at += u64::from(bits);
        }
        joined
    }
}
