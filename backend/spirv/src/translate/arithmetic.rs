//! Arithmetic, bit operations, comparisons and selection.

use spirv::Op as Spv;

use super::Translator;
use super::builder::{Family, sign_bit, single};
use crate::error::{ModuleError, Result};
use crate::ir::{IntegerFn, Op, Routine, Value, Values, Width};
use crate::module::types::Type;
use crate::module::words::{Id, Instruction};

impl<'m> Translator<'m> {
    pub(super) fn arithmetic(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        for family in
            [Self::integer_arithmetic, Self::float_arithmetic, Self::comparison, Self::logic]
        {
            if let Some(values) = family(self, instruction.op, instruction.rest(2)) {
                let (mut values, bits) = (values?, ty.component().map(|scalar| scalar.bits()));
                if let (Spv::BitCount | Spv::PtrDiff, Ok(bits)) = (instruction.op, bits) {
                    values.iter_mut().for_each(|value| *value = self.unsigned_as(*value, bits));
                }
                return Ok(Some(values));
            }
        }
        Ok(None)
    }

    fn integer_arithmetic(&mut self, op: Spv, ids: &[Id]) -> Option<Result<Values>> {
        let wrapping =
            |t: &mut Self, family| t.each(ids, |t, bits, args| t.wrapping(family, bits, args));
        let plain =
            |t: &mut Self, family| t.each(ids, |t, bits, args: [_; 2]| t.plain(family, bits, args));
        Some(match op {
            Spv::IAdd => wrapping(self, Op::Add),
            Spv::ISub => wrapping(self, Op::Sub),
            Spv::IMul => wrapping(self, Op::Mul),
            Spv::UDiv => plain(self, Op::UDiv),
            Spv::SDiv => self.each(ids, |t, bits, args| t.signed(Op::SDiv, bits, args)),
            Spv::UMod => self.each(ids, |t, bits, args| t.unsigned_remainder(bits, args)),
            Spv::SRem => self.each(ids, |t, bits, args| {
                let quotient = t.signed(Op::SDiv, bits, args);
                t.remainder(bits, args, quotient)
            }),
            Spv::SMod => self.exactly::<2>(ids, true, |[a, b, _], _| {
                a.checked_rem(b).map_or(0, |rest| (rest + b) % b)
            }),
            Spv::SNegate => self.each(ids, |t, bits, [a]| t.negate(bits, a)),
            Spv::BitwiseAnd => plain(self, Op::And),
            Spv::BitwiseOr => plain(self, Op::Or),
            Spv::BitwiseXor => plain(self, Op::Xor),
            Spv::Not => self.each(ids, |t, bits, [a]| t.with(Op::Xor, bits, a, !0)),
            Spv::ShiftLeftLogical => {
                self.each(ids, |t, bits, args| t.shift(Self::wrapping, Op::Shl, bits, args))
            }
            Spv::ShiftRightLogical => {
                self.each(ids, |t, bits, args| t.shift(Self::plain, Op::Shr, bits, args))
            }
            Spv::ShiftRightArithmetic => {
                self.each(ids, |t, bits, args| t.shift(Self::signed, Op::Sar, bits, args))
            }
            Spv::BitCount => self.each(ids, |t, bits, [a]| t.plain(Op::CountOnes, bits, [a])),
            Spv::BitReverse => self.exactly::<1>(ids, false, |[a, ..], bits| {
                ((a as u64).reverse_bits() >> (64 - bits)).into()
            }),
            Spv::IAddCarry => self.in_two_words(
                ids,
                false,
                [|[a, b, _], _| a + b, |[a, b, _], bits| (a + b) >> bits],
            ),
            Spv::ISubBorrow => {
                self.in_two_words(ids, false, [|[a, b, _], _| a - b, |[a, b, _], _| (a < b).into()])
            }
            Spv::UMulExtended | Spv::SMulExtended => self.in_two_words(
                ids,
                op == Spv::SMulExtended,
                [|[a, b, _], _| a.wrapping_mul(b), high_product],
            ),
            _ => return None,
        })
    }

    /// Applies a function of exact integers to each component.
    pub(super) fn exactly<const N: usize>(
        &mut self,
        ids: &[Id],
        signed: bool,
        f: IntegerFn,
    ) -> Result<Values> {
        self.each(ids, |t, bits, args: [_; N]| {
            t.routine(Routine::Integer { f, bits, signed }, &args, bits)
        })
    }

    fn in_two_words(
        &mut self,
        ids: &[Id],
        signed: bool,
        [low, high]: [IntegerFn; 2],
    ) -> Result<Values> {
        let mut values = self.exactly::<2>(ids, signed, low)?;
        values.extend(self.exactly::<2>(ids, signed, high)?);
        Ok(values)
    }

    fn shift(
        &mut self,
        emit: fn(&mut Self, Family, u32, [Value; 2]) -> Value,
        family: Family,
        bits: u32,
        [a, by]: [Value; 2],
    ) -> Value {
        let by = self.unsigned_as(by, Width::of(bits).bits());
        emit(self, family, bits, [a, by])
    }

    fn unsigned_remainder(&mut self, bits: u32, [a, b]: [Value; 2]) -> Value {
        if let Some(power) = self.function.values.as_constant(b).filter(|b| b.is_power_of_two()) {
            return self.with(Op::And, bits, a, power - 1);
        }
        let quotient = self.plain(Op::UDiv, bits, [a, b]);
        self.remainder(bits, [a, b], quotient)
    }

    fn remainder(&mut self, bits: u32, [a, b]: [Value; 2], quotient: Value) -> Value {
        let whole = self.plain(Op::Mul, bits, [quotient, b]);
        self.wrapping(Op::Sub, bits, [a, whole])
    }

    pub(super) fn negate(&mut self, bits: u32, value: Value) -> Value {
        let zero = self.int(bits, 0);
        self.wrapping(Op::Sub, bits, [zero, value])
    }

    pub(super) fn multiply_add(&mut self, bits: u32, [a, b, c]: [Value; 3]) -> Value {
        let product = self.plain(Op::Mul, bits, [a, b]);
        self.wrapping(Op::Add, bits, [product, c])
    }

    fn float_arithmetic(&mut self, op: Spv, ids: &[Id]) -> Option<Result<Values>> {
        let binary = |t: &mut Self, family| {
            t.each(ids, |t, bits, args: [_; 2]| t.floating(family, bits, args))
        };
        let math = |t: &mut Self, f| {
            t.each(ids, |t, bits, args: [_; 2]| t.math(Routine::Binary(f), bits, args))
        };
        Some(match op {
            Spv::FAdd => binary(self, Op::FAdd),
            Spv::FSub => binary(self, Op::FSub),
            Spv::FMul | Spv::VectorTimesScalar => binary(self, Op::FMul),
            Spv::FDiv => binary(self, Op::FDiv),
            Spv::FRem => math(self, libm::fmod),
            Spv::FMod => math(self, |a, b| match libm::fmod(a, b) {
                rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            }),
            Spv::FNegate => self.each(ids, |t, bits, [a]| t.with(Op::Xor, bits, a, sign_bit(bits))),
            Spv::Dot => self
                .operands(ids)
                .and_then(|[a, b]| Ok(single(self.dot(a.bits()?, &a.values, &b.values)))),
            _ => return None,
        })
    }

    fn dot(&mut self, bits: u32, a: &[Value], b: &[Value]) -> Value {
        a.iter()
            .zip(b)
            .fold(self.float(bits, -0.0), |sum, (&a, &b)| self.floating(Op::Fma, bits, [a, b, sum]))
    }

    fn comparison(&mut self, op: Spv, ids: &[Id]) -> Option<Result<Values>> {
        type Compare<'m> = fn(&mut Translator<'m>, Family, u32, [Value; 2]) -> Value;
        let (unsigned, signed, ordered): (Compare, Compare, Compare) =
            (Self::plain, Self::compare_signed, Self::compare_float);
        // True where the ordered comparison is not.
        let unless: Compare = |t, family, bits, args| {
            let holds = t.compare_float(family, bits, args);
            t.not(holds)
        };
        let (compare, family, swapped): (Compare, Family, bool) = match op {
            Spv::IEqual | Spv::LogicalEqual | Spv::PtrEqual => (unsigned, Op::Eq, false),
            Spv::INotEqual | Spv::LogicalNotEqual | Spv::PtrNotEqual => (unsigned, Op::Ne, false),
            Spv::ULessThan | Spv::UGreaterThan => (unsigned, Op::ULt, op == Spv::UGreaterThan),
            Spv::ULessThanEqual | Spv::UGreaterThanEqual => {
                (unsigned, Op::ULe, op == Spv::UGreaterThanEqual)
            }
            Spv::SLessThan | Spv::SGreaterThan => (signed, Op::SLt, op == Spv::SGreaterThan),
            Spv::SLessThanEqual | Spv::SGreaterThanEqual => {
                (signed, Op::SLe, op == Spv::SGreaterThanEqual)
            }
            Spv::FOrdEqual => (ordered, Op::FEq, false),
            Spv::FUnordNotEqual => (unless, Op::FEq, false),
            Spv::FOrdNotEqual | Spv::LessOrGreater => (ordered, Op::FNe, false),
            Spv::FUnordEqual => (unless, Op::FNe, false),
            Spv::FOrdLessThan | Spv::FOrdGreaterThan => {
                (ordered, Op::FLt, op == Spv::FOrdGreaterThan)
            }
            Spv::FOrdLessThanEqual | Spv::FOrdGreaterThanEqual => {
                (ordered, Op::FLe, op == Spv::FOrdGreaterThanEqual)
            }
            Spv::FUnordLessThan | Spv::FUnordGreaterThan => {
                (unless, Op::FLe, op == Spv::FUnordLessThan)
            }
            Spv::FUnordLessThanEqual | Spv::FUnordGreaterThanEqual => {
                (unless, Op::FLt, op == Spv::FUnordLessThanEqual)
            }
            Spv::Unordered => (ordered, Op::Unordered, false),
            Spv::Ordered => (unless, Op::Unordered, false),
            _ => return None,
        };
        Some(self.each(ids, |t, bits, [a, b]| {
            compare(t, family, bits, if swapped { [b, a] } else { [a, b] })
        }))
    }

    fn logic(&mut self, op: Spv, ids: &[Id]) -> Option<Result<Values>> {
        Some(match op {
            Spv::LogicalAnd => self.each(ids, |t, bits, args: [_; 2]| t.plain(Op::And, bits, args)),
            Spv::LogicalOr => self.each(ids, |t, _, args: [_; 2]| t.op(Op::Either, &args)),
            Spv::LogicalNot => self.each(ids, |t, _, [a]| t.not(a)),
            Spv::Select => self.each(ids, |t, _, [condition, a, b]| t.select(condition, a, b)),
            Spv::Any | Spv::All => self.operands(ids).map(|[conditions]| {
                let op = if op == Spv::Any { Op::Either } else { Op::And(Width::Narrow) };
                conditions
                    .values
                    .into_iter()
                    .reduce(|a, b| self.op(op, &[a, b]))
                    .into_iter()
                    .collect()
            }),
            Spv::IsNan => {
                self.each(ids, |t, bits, [a]| t.compare_float(Op::Unordered, bits, [a, a]))
            }
            Spv::IsInf => self.each(ids, |t, bits, [a]| t.compare_with_infinity(Op::Eq, bits, a)),
            Spv::IsFinite => {
                self.each(ids, |t, bits, [a]| t.compare_with_infinity(Op::ULt, bits, a))
            }
            Spv::IsNormal => self.each(ids, |t, bits, [a]| {
                let infinity = t.float(bits, f64::INFINITY);
                let exponent = t.plain(Op::And, bits, [a, infinity]);
                let within = [
                    t.with(Op::Ne, bits, exponent, 0),
                    t.plain(Op::Ne, bits, [exponent, infinity]),
                ];
                t.plain(Op::And, 1, within)
            }),
            Spv::SignBitSet => self.each(ids, |t, bits, [a]| t.is_negative(bits, a)),
            Spv::PtrDiff => self.pointer_difference(ids),
            _ => return None,
        })
    }

    fn compare_with_infinity(&mut self, family: Family, bits: u32, float: Value) -> Value {
        let args = [self.magnitude(bits, float), self.float(bits, f64::INFINITY)];
        self.plain(family, bits, args)
    }

    fn pointer_difference(&mut self, ids: &[Id]) -> Result<Values, ModuleError> {
        let [a, b] = self.operands(ids)?;
        let bytes = self.plain(Op::Sub, 64, [a.scalar()?, b.scalar()?]);
        Ok(single(self.with(Op::SDiv, 64, bytes, self.module.pointee(a.ty)?.size)))
    }
}

/// The high half of a product. One of two unsigned longs may wrap, but not in the bits that count.
pub(super) fn high_product([a, b, _]: [i128; 3], bits: u32) -> i128 {
    a.wrapping_mul(b) >> bits
}
