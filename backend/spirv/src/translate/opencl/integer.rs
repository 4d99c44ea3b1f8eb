//! Integer and bit-selection built-ins.

use spirv::OpenclStd100Op as Cl;

use crate::error::Result;
use crate::ir::{Number, Op, Values, low_bits};
use crate::module::types::Type;
use crate::module::words::Id;
use crate::translate::Translator;
use crate::translate::arithmetic::high_product;

impl Translator<'_> {
    pub(super) fn integer_function(
        &mut self,
        op: Cl,
        ids: &[Id],
        ty: &Type,
    ) -> Option<Result<Values>> {
        Some(match op {
            Cl::u_min => self.each(ids, |t, bits, args: [_; 2]| t.plain(Op::UMin, bits, args)),
            Cl::u_max => self.each(ids, |t, bits, args: [_; 2]| t.plain(Op::UMax, bits, args)),
            Cl::s_min => self.each(ids, |t, bits, args| t.signed(Op::SMin, bits, args)),
            Cl::s_max => self.each(ids, |t, bits, args| t.signed(Op::SMax, bits, args)),
            Cl::u_clamp => self.each(ids, |t, bits, [x, low, high]| {
                let raised = t.plain(Op::UMax, bits, [x, low]);
                t.plain(Op::UMin, bits, [raised, high])
            }),
            Cl::s_clamp => self.each(ids, |t, bits, [x, low, high]| {
                let raised = t.signed(Op::SMax, bits, [x, low]);
                t.signed(Op::SMin, bits, [raised, high])
            }),
            Cl::u_abs => self.each(ids, |_, _, [x]| x),
            Cl::s_abs => self.each(ids, |t, bits, [x]| {
                let negated = t.negate(bits, x);
                t.signed(Op::SMax, bits, [x, negated])
            }),
            Cl::popcount => self.each(ids, |t, bits, [x]| t.plain(Op::CountOnes, bits, [x])),
            Cl::s_mul24 | Cl::u_mul24 => {
                self.each(ids, |t, bits, args| t.wrapping(Op::Mul, bits, args))
            }
            Cl::s_mad24 | Cl::u_mad24 => self.each(ids, |t, bits, args| t.multiply_add(bits, args)),
            Cl::s_upsample | Cl::u_upsample => self.each(ids, |t, bits, [high, low]| {
                let parts = [low, high].map(|part| (part, bits.min(32)));
                t.function.values.concatenate(&mut t.function.blocks[t.block].insts, &parts)
            }),
            Cl::bitselect => self.each(ids, |t, bits, [a, b, mask]| {
                let inverse = t.with(Op::Xor, bits, mask, !0);
                let parts = [[a, inverse], [b, mask]].map(|pair| t.plain(Op::And, bits, pair));
                t.plain(Op::Or, bits, parts)
            }),
            // A vector selects by each component's top bit, and a scalar by any bit.
            Cl::select => self.each(ids, |t, bits, [a, b, c]| {
                let chosen = if ty.leaf_count > 1 {
                    t.is_negative(bits, c)
                } else {
                    t.with(Op::Ne, bits, c, 0)
                };
                t.select(chosen, b, a)
            }),
            _ => return self.exact_function(op, ids),
        })
    }

    /// Those whose intermediate results need more bits than their operands have.
    fn exact_function(&mut self, op: Cl, ids: &[Id]) -> Option<Result<Values>> {
        Some(match op {
            Cl::s_abs_diff | Cl::u_abs_diff => {
                self.exactly::<2>(ids, op == Cl::s_abs_diff, |[x, y, _], _| (x - y).abs())
            }
            Cl::s_hadd | Cl::u_hadd => {
                self.exactly::<2>(ids, op == Cl::s_hadd, |[x, y, _], _| (x + y) >> 1)
            }
            Cl::s_rhadd | Cl::u_rhadd => {
                self.exactly::<2>(ids, op == Cl::s_rhadd, |[x, y, _], _| (x + y + 1) >> 1)
            }
            Cl::s_mul_hi | Cl::u_mul_hi => self.exactly::<2>(ids, op == Cl::s_mul_hi, high_product),
            Cl::s_mad_hi | Cl::u_mad_hi => {
                self.exactly::<3>(ids, op == Cl::s_mad_hi, |args, bits| {
                    high_product(args, bits) + args[2]
                })
            }
            Cl::s_add_sat => {
                self.exactly::<2>(ids, true, |[x, y, _], bits| Number::Signed(bits).saturate(x + y))
            }
            Cl::u_add_sat => self
                .exactly::<2>(ids, false, |[x, y, _], bits| Number::Unsigned(bits).saturate(x + y)),
            Cl::s_sub_sat => {
                self.exactly::<2>(ids, true, |[x, y, _], bits| Number::Signed(bits).saturate(x - y))
            }
            Cl::u_sub_sat => self
                .exactly::<2>(ids, false, |[x, y, _], bits| Number::Unsigned(bits).saturate(x - y)),
            Cl::s_mad_sat => self.exactly::<3>(ids, true, |[x, y, z], bits| {
                Number::Signed(bits).saturate(x * y + z)
            }),
            Cl::u_mad_sat => self.exactly::<3>(ids, false, |[x, y, z], bits| {
                Number::Unsigned(bits).saturate(x.saturating_mul(y).saturating_add(z))
            }),
            Cl::clz => self.exactly::<1>(ids, false, |[x, ..], bits| {
                (x.leading_zeros() + bits - i128::BITS).into()
            }),
            Cl::ctz => {
                self.exactly::<1>(ids, false, |[x, ..], bits| x.trailing_zeros().min(bits).into())
            }
            Cl::rotate => self.exactly::<2>(ids, false, |[x, by, _], bits| {
                let shifted = x << (by % i128::from(bits));
                shifted & i128::from(low_bits(bits)) | shifted >> bits
            }),
            _ => return None,
        })
    }
}
