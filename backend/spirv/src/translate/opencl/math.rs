//! The maths library. Each function is computed in double precision and rounded once.

use std::f64::consts::PI;

use spirv::OpenclStd100Op as Cl;

use crate::error::{ModuleError, Result};
use crate::ir::{Number, Op, Routine, Value, Values};
use crate::module::types::Type;
use crate::module::words::Id;
use crate::translate::builder::sign_bit;
use crate::translate::{Operand, Translator};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

impl Translator<'_> {
    pub(super) fn math_function(
        &mut self,
        op: Cl,
        ids: &[Id],
        ty: &Type,
    ) -> Option<Result<Values>> {
        Some(match op {
            _ if let Some(f) = unary(op) => {
                self.each(ids, |t, bits, [x]| t.math(Routine::Unary(f), bits, [x]))
            }
            _ if let Some(f) = binary(op) => {
                self.each(ids, |t, bits, [x, y]| t.math(Routine::Binary(f), bits, [x, y]))
            }
            _ if let Some(f) = with_integer(op) => self.each(ids, |t, bits, [x, n]| {
                let n = t.convert_number(n, Number::Signed(32), Number::Float(64), None, false);
                t.in_double(bits, [x], |t, [x]| t.routine(Routine::Binary(f), &[x, n], 64))
            }),
            Cl::ilogb => self.each(ids, |t, bits, [x]| {
                t.integer_result(Routine::Unary(exponent_or_limit), bits, [x])
            }),
            Cl::nextafter => self.each(ids, |t, bits, args| t.next_after(bits, args)),
            Cl::fract => self.fraction(ids),
            Cl::modf => self.two_results::<1>(
                ids,
                [|x| libm::modf(x).0, libm::trunc].map(Routine::Unary),
                false,
            ),
            Cl::sincos => {
                self.two_results::<1>(ids, [libm::sin, libm::cos].map(Routine::Unary), false)
            }
            Cl::frexp => self.two_results::<1>(
                ids,
                [|x| libm::frexp(x).0, |x| libm::frexp(x).1.into()].map(Routine::Unary),
                true,
            ),
            Cl::lgamma_r => self.two_results::<1>(
                ids,
                [libm::lgamma, |x| libm::lgamma_r(x).1.into()].map(Routine::Unary),
                true,
            ),
            Cl::remquo => {
                let parts = [libm::remainder, |x, y| (libm::remquo(x, y).1 % 128).into()];
                self.two_results::<2>(ids, parts.map(Routine::Binary), true)
            }
            Cl::prefetch => self.zeros(ty),
            _ => return None,
        })
    }

    fn integer_result<const N: usize>(
        &mut self,
        routine: Routine,
        bits: u32,
        args: [Value; N],
    ) -> Value {
        let doubles = args.map(|arg| self.resize_float(arg, bits, 64));
        let result = self.routine(routine, &doubles, 64);
        self.convert_number(result, Number::Float(64), Number::Signed(32), None, true)
    }

    /// Returns one result, and stores another through the pointer after its operands.
    fn two_results<const N: usize>(
        &mut self,
        ids: &[Id],
        [returned, stored]: [Routine; 2],
        stores_integer: bool,
    ) -> Result<Values> {
        let emit = if stores_integer { Self::integer_result::<N> } else { Self::math::<N> };
        let second = self.each(ids, |t, bits, args| emit(t, stored, bits, args))?;
        self.store_result(ids.get(N..).unwrap_or_default(), second)?;
        self.each(ids, |t, bits, args: [_; N]| t.math(returned, bits, args))
    }

    fn store_result(&mut self, pointer: &[Id], values: Values) -> Result<()> {
        let [pointer] = self.operands(pointer)?;
        let ty = self.module.pointee(pointer.ty)?;
        if ty.leaf_count != values.len() {
            return Err(ModuleError::invalid(
                "a built-in stores its result through a pointer of the wrong type",
            ));
        }
        self.store(pointer.scalar()?, &Operand::new(ty, values), ty.alignment)
    }

    fn fraction(&mut self, ids: &[Id]) -> Result<Values> {
        let fraction =
            |x: f64| if x.is_infinite() || x == 0.0 { 0f64.copysign(x) } else { x - x.floor() };
        let fractions =
            self.two_results::<1>(ids, [fraction, libm::floor].map(Routine::Unary), false)?;
        let [x] = self.operands(ids)?;
        let bits = x.bits()?;
        // Rounding must not take the fraction of a tiny negative number up to 1.
        let one = self.float(bits, 1.0);
        let below_one = self.with(Op::Sub, bits, one, 1);
        let cap = |fraction| {
            let is_one = self.plain(Op::Eq, bits, [fraction, one]);
            self.select(is_one, below_one, fraction)
        };
        Ok(fractions.into_iter().map(cap).collect())
    }

    fn next_after(&mut self, bits: u32, [x, y]: [Value; 2]) -> Value {
        let (rising, negative) =
            (self.compare_float(Op::FLt, bits, [x, y]), self.is_negative(bits, x));
        let outwards = self.plain(Op::Ne, 1, [rising, negative]);
        let [farther, nearer] = [Op::Add, Op::Sub].map(|step| self.with(step, bits, x, 1));
        let stepped = self.select(outwards, farther, nearer);
        let (sign, zero) = (self.with(Op::And, bits, y, sign_bit(bits)), self.int(bits, 0));
        let exceptions = [
            (self.compare_float(Op::FEq, bits, [x, zero]), self.with(Op::Or, bits, sign, 1)),
            (self.compare_float(Op::FEq, bits, [x, y]), y),
            (self.compare_float(Op::Unordered, bits, [x, y]), self.float(bits, f64::NAN)),
        ];
        exceptions
            .into_iter()
            .fold(stepped, |usual, (applies, special)| self.select(applies, special, usual))
    }
}

fn unary(op: Cl) -> Option<Unary> {
    Some(match op {
        Cl::acos => libm::acos,
        Cl::acosh => libm::acosh,
        Cl::acospi => |x| libm::acos(x) / PI,
        Cl::asin => libm::asin,
        Cl::asinh => libm::asinh,
        Cl::asinpi => |x| libm::asin(x) / PI,
        Cl::atan => libm::atan,
        Cl::atanh => libm::atanh,
        Cl::atanpi => |x| libm::atan(x) / PI,
        Cl::cbrt => libm::cbrt,
        Cl::cos | Cl::half_cos | Cl::native_cos => libm::cos,
        Cl::cosh => libm::cosh,
        Cl::cospi => cos_pi,
        Cl::erf => libm::erf,
        Cl::erfc => libm::erfc,
        Cl::exp | Cl::half_exp | Cl::native_exp => libm::exp,
        Cl::exp2 | Cl::half_exp2 | Cl::native_exp2 => libm::exp2,
        Cl::exp10 | Cl::half_exp10 | Cl::native_exp10 => libm::exp10,
        Cl::expm1 => libm::expm1,
        Cl::lgamma => libm::lgamma,
        Cl::log | Cl::half_log | Cl::native_log => libm::log,
        Cl::log2 | Cl::half_log2 | Cl::native_log2 => libm::log2,
        Cl::log10 | Cl::half_log10 | Cl::native_log10 => libm::log10,
        Cl::log1p => libm::log1p,
        Cl::logb => exponent,
        Cl::sign => |x| if x.is_nan() { 0.0 } else { f64::from(x != 0.0).copysign(x) },
        Cl::sin | Cl::half_sin | Cl::native_sin => libm::sin,
        Cl::sinh => libm::sinh,
        Cl::sinpi => sin_pi,
        Cl::tan | Cl::half_tan | Cl::native_tan => libm::tan,
        Cl::tanh => libm::tanh,
        Cl::tanpi => |x| sin_pi(x) / cos_pi(x),
        Cl::tgamma => libm::tgamma,
        _ => return None,
    })
}

fn binary(op: Cl) -> Option<Binary> {
    Some(match op {
        Cl::atan2 => libm::atan2,
        Cl::atan2pi => |y, x| libm::atan2(y, x) / PI,
        Cl::fdim => libm::fdim,
        Cl::fmod => libm::fmod,
        Cl::hypot => libm::hypot,
        Cl::maxmag => |x, y| {
            if x.abs() > y.abs() {
                x
            } else if y.abs() > x.abs() {
                y
            } else {
                x.max(y)
            }
        },
        Cl::minmag => |x, y| {
            if x.abs() < y.abs() {
                x
            } else if y.abs() < x.abs() {
                y
            } else {
                x.min(y)
            }
        },
        Cl::pow => libm::pow,
        // It is exp(y log x), so it is undefined wherever that product is.
        Cl::powr | Cl::half_powr | Cl::native_powr => {
            |x, y| if (y * libm::log(x)).is_nan() { f64::NAN } else { libm::pow(x.abs(), y) }
        }
        Cl::remainder => libm::remainder,
        Cl::step => |edge, x| if x < edge { 0.0 } else { 1.0 },
        _ => return None,
    })
}

/// Functions of a float and an `int`.
fn with_integer(op: Cl) -> Option<Binary> {
    Some(match op {
        Cl::ldexp => |x, n| libm::scalbn(x, n as i32),
        Cl::pown => libm::pow,
        Cl::rootn => |x, n| match libm::pow(x.abs(), 1.0 / n) {
            root if n % 2.0 != 0.0 => root.copysign(x),
            _ if n == 0.0 || x < 0.0 => f64::NAN,
            root => root,
        },
        _ => return None,
    })
}

/// The argument is reduced exactly, so that the zeros are exact too.
fn sin_pi(x: f64) -> f64 {
    let reduced = libm::remainder(x, 2.0);
    let folded = if reduced.abs() > 0.5 { 1f64.copysign(reduced) - reduced } else { reduced };
    if folded == 0.0 { 0f64.copysign(x) } else { libm::sin(PI * folded) }
}

fn cos_pi(x: f64) -> f64 {
    sin_pi(0.5 - libm::remainder(x, 2.0).abs())
}

fn exponent(x: f64) -> f64 {
    if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { libm::log2(x.abs()) }
}

/// Saturating this gives `FP_ILOGB0` for zero and `FP_ILOGBNAN` for NaN.
fn exponent_or_limit(x: f64) -> f64 {
    if x.is_nan() { f64::INFINITY } else { exponent(x) }
}
