//! Emits scalar code for integers of any size and for half, on registers of 32 and 64 bits.

use smallvec::smallvec;

use super::Translator;
use crate::ir::{Edge, Effect, Exit, Inst, Kind, Op, Routine, Value, Values, Width, low_bits};

/// An operation that exists in both widths.
pub(super) type Family = fn(Width) -> Op;

impl Translator<'_> {
    pub(super) fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.function.values.emit(&mut self.function.blocks[self.block].insts, op, args)
    }

    pub(super) fn effect(&mut self, effect: Effect, args: &[Value], results: &[Width]) -> Values {
        let results: Values =
            results.iter().map(|&width| self.function.values.fresh(width)).collect();
        let inst = Inst {
            kind: Kind::Effect(effect),
            args: args.into(),
            results: results.clone(),
            line: self.line,
        };
        self.function[self.block].insts.push(inst);
        results
    }

    pub(super) fn routine(&mut self, routine: Routine, args: &[Value], bits: u32) -> Value {
        let known =
            |index| args.get(index).map_or(Some(0), |&arg| self.function.values.as_constant(arg));
        match [0, 1, 2].map(known) {
            [Some(a), Some(b), Some(c)] => self.int(bits, routine.call([a, b, c])),
            _ => self.effect(Effect::Call(routine), args, &[Width::of(bits)])[0],
        }
    }

    pub(super) fn exit(&mut self, exit: Exit) {
        let block = &mut self.function[self.block];
        (block.exit, block.exit_line) = (exit, self.line);
    }

    /// Emits `for (i = start; i < end; i += step) body(i)`, in 64 bits.
    pub(super) fn counted_loop<T>(
        &mut self,
        [start, end, step]: [Value; 3],
        body: impl FnOnce(&mut Self, Value) -> T,
    ) -> T {
        let counter = self.function.values.fresh(Width::Wide);
        let [header, inside, after] =
            [vec![counter], vec![], vec![]].map(|params| self.function.add_block(params));
        self.exit(Exit::Jump(Edge { target: header, args: vec![start] }));
        self.block = header;
        let more = self.op(Op::ULt(Width::Wide), &[counter, end]);
        self.exit(Exit::Branch(more, [Edge::to(inside), Edge::to(after)]));
        self.block = inside;
        let result = body(self, counter);
        let next = self.op(Op::Add(Width::Wide), &[counter, step]);
        self.exit(Exit::Jump(Edge { target: header, args: vec![next] }));
        self.block = after;
        result
    }

    pub(super) fn int(&mut self, bits: u32, value: u64) -> Value {
        self.function.values.constant(Width::of(bits), value & low_bits(bits))
    }

    pub(super) fn float(&mut self, bits: u32, value: f64) -> Value {
        let double = self.int(64, value.to_bits());
        self.resize_float(double, 64, bits)
    }

    pub(super) fn resize(&mut self, value: Value, from: u32, to: u32) -> Value {
        self.function.values.resize(&mut self.function.blocks[self.block].insts, value, from, to)
    }

    /// Resizes an unsigned integer whose own size doesn't matter.
    pub(super) fn unsigned_as(&mut self, value: Value, bits: u32) -> Value {
        self.resize(value, self.function.values.width(value).bits(), bits)
    }

    pub(super) fn resize_signed(&mut self, value: Value, from: u32, to: u32) -> Value {
        if to <= from {
            return self.resize(value, from, to);
        }
        let width = Width::of(from);
        let spare = self.int(width.bits(), (width.bits() - from).into());
        let at_top = self.op(Op::Shl(width), &[value, spare]);
        let mut extended = self.op(Op::Sar(width), &[at_top, spare]);
        if Width::of(to) != width {
            extended = self.op(Op::SignExtend, &[extended]);
        }
        self.wrap(extended, to)
    }

    /// Clears a register's bits above `bits`.
    pub(super) fn wrap(&mut self, value: Value, bits: u32) -> Value {
        self.resize(value, Width::of(bits).bits(), bits)
    }

    /// An operation that cannot set the bits above its operands'.
    pub(super) fn plain<const N: usize>(
        &mut self,
        family: Family,
        bits: u32,
        args: [Value; N],
    ) -> Value {
        self.op(family(Width::of(bits)), &args)
    }

    pub(super) fn wrapping(&mut self, family: Family, bits: u32, args: [Value; 2]) -> Value {
        let result = self.plain(family, bits, args);
        self.wrap(result, bits)
    }

    pub(super) fn compare_signed(&mut self, family: Family, bits: u32, args: [Value; 2]) -> Value {
        let args = args.map(|arg| self.resize_signed(arg, bits, Width::of(bits).bits()));
        self.plain(family, bits, args)
    }

    pub(super) fn signed(&mut self, family: Family, bits: u32, args: [Value; 2]) -> Value {
        let result = self.compare_signed(family, bits, args);
        self.wrap(result, bits)
    }

    /// An operation whose second operand is a constant.
    pub(super) fn with(&mut self, family: Family, bits: u32, value: Value, constant: u64) -> Value {
        let constant = self.int(bits, constant);
        self.plain(family, bits, [value, constant])
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        self.with(Op::Xor, 1, condition, 1)
    }

    pub(super) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(Op::Select(self.function.values.width(a)), &[condition, a, b])
    }

    pub(super) fn advance(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        let stride = self.int(64, stride);
        self.op(Op::Advance, &[pointer, index, stride])
    }

    pub(super) fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.int(64, bytes);
        self.advance(pointer, bytes, 1)
    }

    /// Converts between float sizes, to nearest even.
    pub(super) fn resize_float(&mut self, value: Value, from: u32, to: u32) -> Value {
        let path: &[Op] = match (from, to) {
            (16, 32) => &[Op::HalfToFloat],
            (16, 64) => &[Op::HalfToFloat, Op::FloatToDouble],
            (32, 16) => &[Op::FloatToHalf],
            (32, 64) => &[Op::FloatToDouble],
            (64, 16) => &[Op::DoubleToOddFloat, Op::FloatToHalf],
            (64, 32) => &[Op::DoubleToFloat],
            _ => &[],
        };
        path.iter().fold(value, |value, &op| self.op(op, &[value]))
    }

    pub(super) fn compare_float(&mut self, family: Family, bits: u32, args: [Value; 2]) -> Value {
        let args = args.map(|arg| self.resize_float(arg, bits, bits.max(32)));
        self.plain(family, bits, args)
    }

    /// Half is computed in a type so much wider that rounding twice gives the same as once.
    pub(super) fn floating<const N: usize>(
        &mut self,
        family: Family,
        bits: u32,
        args: [Value; N],
    ) -> Value {
        let working = if bits == 16 && N == 3 { 64 } else { bits.max(32) };
        let args = args.map(|arg| self.resize_float(arg, bits, working));
        let result = self.plain(family, working, args);
        self.resize_float(result, working, bits)
    }

    /// Computes `f` on doubles, and rounds its result.
    pub(super) fn in_double<const N: usize>(
        &mut self,
        bits: u32,
        args: [Value; N],
        f: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let args = args.map(|arg| self.resize_float(arg, bits, 64));
        let result = f(self, args);
        self.resize_float(result, 64, bits)
    }

    pub(super) fn math<const N: usize>(
        &mut self,
        routine: Routine,
        bits: u32,
        args: [Value; N],
    ) -> Value {
        self.in_double(bits, args, |translator, args| translator.routine(routine, &args, 64))
    }

    pub(super) fn magnitude(&mut self, bits: u32, float: Value) -> Value {
        self.with(Op::And, bits, float, !sign_bit(bits))
    }

    pub(super) fn is_negative(&mut self, bits: u32, value: Value) -> Value {
        let sign = self.with(Op::And, bits, value, sign_bit(bits));
        self.with(Op::Ne, bits, sign, 0)
    }
}

pub(super) fn sign_bit(bits: u32) -> u64 {
    1 << (bits - 1)
}

/// The values of a scalar.
pub(super) fn single(value: Value) -> Values {
    smallvec![value]
}
