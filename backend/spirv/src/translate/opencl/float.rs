//! Float built-ins that are a few vectorised operations, and the geometric ones.

use std::f64::consts::PI;

use spirv::OpenclStd100Op as Cl;

use crate::error::Result;
use crate::ir::{Op, Routine, Value, Values};
use crate::module::types::Type;
use crate::module::words::Id;
use crate::translate::Translator;
use crate::translate::builder::{sign_bit, single};

impl Translator<'_> {
    pub(super) fn float_function(
        &mut self,
        op: Cl,
        ids: &[Id],
        ty: &Type,
    ) -> Option<Result<Values>> {
        let unary =
            |t: &mut Self, family| t.each(ids, |t, bits, [x]| t.floating(family, bits, [x]));
        let binary = |t: &mut Self, family| {
            t.each(ids, |t, bits, args: [_; 2]| t.floating(family, bits, args))
        };
        Some(match op {
            Cl::floor => unary(self, Op::Floor),
            Cl::ceil => unary(self, Op::Ceil),
            Cl::trunc => unary(self, Op::Trunc),
            Cl::rint => unary(self, Op::Rint),
            Cl::round => unary(self, Op::Round),
            Cl::sqrt | Cl::half_sqrt | Cl::native_sqrt => unary(self, Op::Sqrt),
            Cl::fmin | Cl::fmin_common => binary(self, Op::FMin),
            Cl::fmax | Cl::fmax_common => binary(self, Op::FMax),
            Cl::half_divide | Cl::native_divide => binary(self, Op::FDiv),
            // Intel's GPUs fuse `mad`.
            Cl::fma | Cl::mad => {
                self.each(ids, |t, bits, args: [_; 3]| t.floating(Op::Fma, bits, args))
            }
            Cl::fabs => self.each(ids, |t, bits, [x]| t.magnitude(bits, x)),
            Cl::copysign => self.each(ids, |t, bits, [x, y]| {
                let parts = [t.magnitude(bits, x), t.with(Op::And, bits, y, sign_bit(bits))];
                t.plain(Op::Or, bits, parts)
            }),
            Cl::half_recip | Cl::native_recip => {
                self.each(ids, |t, bits, [x]| t.reciprocal(bits, x))
            }
            Cl::rsqrt | Cl::half_rsqrt | Cl::native_rsqrt => self.each(ids, |t, bits, args| {
                t.in_double(bits, args, |t, [x]| {
                    let root = t.plain(Op::Sqrt, 64, [x]);
                    t.reciprocal(64, root)
                })
            }),
            Cl::fclamp => self.each(ids, |t, bits, args| t.clamp_float(bits, args)),
            Cl::degrees => self.scaled(ids, 180.0 / PI),
            Cl::radians => self.scaled(ids, PI / 180.0),
            Cl::mix => self.each(ids, |t, bits, [x, y, a]| {
                let span = t.floating(Op::FSub, bits, [y, x]);
                t.floating(Op::Fma, bits, [span, a, x])
            }),
            Cl::smoothstep => {
                self.each(ids, |t, bits, args| t.in_double(bits, args, Self::smooth_step))
            }
            Cl::nan => ty
                .component()
                .and_then(|float| self.each(ids, |t, _, [_]| t.float(float.bits(), f64::NAN))),
            Cl::length | Cl::fast_length => self.geometric(ids, |t, [x]| single(t.length(&x))),
            Cl::distance | Cl::fast_distance => self.geometric(ids, |t, [x, y]| {
                let difference: Values =
                    x.into_iter().zip(y).map(|(x, y)| t.plain(Op::FSub, 64, [x, y])).collect();
                single(t.length(&difference))
            }),
            Cl::normalize | Cl::fast_normalize => self.geometric(ids, |t, [x]| {
                // A zero vector stays as it is.
                let length = [t.length(&x), t.float(64, f64::from_bits(1))];
                let length = t.plain(Op::UMax, 64, length);
                x.into_iter().map(|x| t.plain(Op::FDiv, 64, [x, length])).collect()
            }),
            Cl::cross => self.geometric(ids, |t, [x, y]| t.cross(&x, &y)),
            _ => return None,
        })
    }

    fn reciprocal(&mut self, bits: u32, x: Value) -> Value {
        let one = self.float(bits, 1.0);
        self.floating(Op::FDiv, bits, [one, x])
    }

    fn clamp_float(&mut self, bits: u32, [x, low, high]: [Value; 3]) -> Value {
        let raised = self.floating(Op::FMax, bits, [x, low]);
        self.floating(Op::FMin, bits, [raised, high])
    }

    fn scaled(&mut self, ids: &[Id], factor: f64) -> Result<Values> {
        self.each(ids, |t, bits, args| {
            t.in_double(bits, args, |t, [x]| t.with(Op::FMul, 64, x, factor.to_bits()))
        })
    }

    fn smooth_step(&mut self, [low, high, x]: [Value; 3]) -> Value {
        let [zero, one, minus_two, three] =
            [0.0, 1.0, -2.0, 3.0].map(|value| self.float(64, value));
        let spans = [x, high].map(|end| self.plain(Op::FSub, 64, [end, low]));
        let ratio = self.plain(Op::FDiv, 64, spans);
        let t = self.clamp_float(64, [ratio, zero, one]);
        let factors =
            [self.plain(Op::FMul, 64, [t, t]), self.plain(Op::Fma, 64, [minus_two, t, three])];
        self.plain(Op::FMul, 64, factors)
    }

    /// Computes a function of whole vectors in doubles.
    fn geometric<const N: usize>(
        &mut self,
        ids: &[Id],
        f: impl FnOnce(&mut Self, [Values; N]) -> Values,
    ) -> Result<Values> {
        let vectors: [_; N] = self.operands(ids)?;
        let bits = vectors[0].bits()?;
        let doubles = vectors.map(|vector| {
            vector.values.into_iter().map(|x| self.resize_float(x, bits, 64)).collect()
        });
        Ok(f(self, doubles).into_iter().map(|x| self.resize_float(x, 64, bits)).collect())
    }

    fn length(&mut self, x: &[Value]) -> Value {
        // Squares of doubles could overflow.
        let hypot = Routine::Binary(libm::hypot);
        x.iter().fold(self.float(64, 0.0), |length, &x| self.routine(hypot, &[length, x], 64))
    }

    fn cross(&mut self, x: &[Value], y: &[Value]) -> Values {
        let zero = self.float(64, 0.0);
        let component = |index: usize| match (x.get(..3), y.get(..3)) {
            (Some(x), Some(y)) if index < 3 => {
                let (next, last) = ((index + 1) % 3, (index + 2) % 3);
                let products = [[x[next], y[last]], [x[last], y[next]]]
                    .map(|pair| self.plain(Op::FMul, 64, pair));
                self.plain(Op::FSub, 64, products)
            }
            _ => zero,
        };
        (0..x.len()).map(component).collect()
    }
}
