//! The pure operations, each defined once for constant folding and for the vectorised loops.
//!
//! All are total, because they also run on the stale values of inactive work-items.

use super::float::{float_to_half, half_to_float, round_to_odd};
use crate::memory::address;

/// The size of a register's lanes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Width {
    Narrow,
    Wide,
}

impl Width {
    pub(crate) fn of(bits: u32) -> Self {
        if bits > 32 { Self::Wide } else { Self::Narrow }
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Narrow => 32,
            Self::Wide => 64,
        }
    }
}

/// An operand or result of an operation. `()` stands for an operand that it doesn't have.
pub(crate) trait Word: Copy + Default {
    const WIDTH: Width;
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! words {
    ($($ty:ty: $width:ident, $from:expr, $to:expr;)*) => {$(
        impl Word for $ty {
            const WIDTH: Width = Width::$width;
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                $from(bits)
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

words! {
    (): Narrow, |_| (), |()| 0;
    bool: Narrow, |bits| bits as u32 != 0, u64::from;
    u32: Narrow, |bits| bits as u32, u64::from;
    i32: Narrow, |bits| bits as i32, |x| u64::from(x as u32);
    f32: Narrow, |bits| f32::from_bits(bits as u32), |x: f32| u64::from(x.to_bits());
    u64: Wide, |bits| bits, |x| x;
    i64: Wide, |bits| bits as i64, |x| x as u64;
    f64: Wide, f64::from_bits, f64::to_bits;
}

/// Something to do with an operation's definition.
pub(crate) trait Apply {
    type Output;
    fn apply<A: Word, B: Word, C: Word, R: Word>(self, f: impl Fn(A, B, C) -> R) -> Self::Output;
}

/// The unsigned, signed and float types of each width, under the names that the table uses.
mod narrow {
    pub(super) type U = u32;
    pub(super) type I = i32;
    pub(super) type F = f32;

    /// CPUs have no vector division of integers, but a double holds every quotient exactly.
    #[inline(always)]
    pub(super) fn quotient(a: U, b: U) -> U {
        ((f64::from(a) / f64::from(b.max(1))).floor() + (1u64 << 52) as f64).to_bits() as U
    }
}

mod wide {
    pub(super) type U = u64;
    pub(super) type I = i64;
    pub(super) type F = f64;

    #[inline(always)]
    pub(super) fn quotient(a: U, b: U) -> U {
        a / b.max(1)
    }
}

macro_rules! closure {
    (($a:ident: $A:ty) $body:expr) => {
        |$a: $A, (): (), (): ()| $body
    };
    (($a:ident: $A:ty, $b:ident: $B:ty) $body:expr) => {
        |$a: $A, $b: $B, (): ()| $body
    };
    (($a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty) $body:expr) => {
        |$a: $A, $b: $B, $c: $C| $body
    };
}

macro_rules! operations {
    (
        either_width { $($generic:ident $generic_args:tt = $generic_body:expr;)* }
        fixed_width { $($fixed:ident $fixed_args:tt = $fixed_body:expr;)* }
    ) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) enum Op {
            $($generic(Width),)*
            $($fixed,)*
        }

        impl Op {
            #[inline(always)]
            pub(crate) fn dispatch<V: Apply>(self, to: V) -> V::Output {
                match self {
                    $(Self::$generic(Width::Narrow) => {
                        use narrow::*;
                        to.apply(closure!($generic_args $generic_body))
                    }
                    Self::$generic(Width::Wide) => {
                        use wide::*;
                        to.apply(closure!($generic_args $generic_body))
                    })*
                    $(Self::$fixed => to.apply(closure!($fixed_args $fixed_body)),)*
                }
            }
        }
    };
}

operations! {
    either_width {
        Add(a: U, b: U) = a.wrapping_add(b);
        Sub(a: U, b: U) = a.wrapping_sub(b);
        Mul(a: U, b: U) = a.wrapping_mul(b);
        UDiv(a: U, b: U) = quotient(a, b);
        SDiv(a: I, b: I) = {
            let magnitude = quotient(a.unsigned_abs(), b.unsigned_abs());
            if (a ^ b) < 0 { magnitude.wrapping_neg() } else { magnitude }
        };
        And(a: U, b: U) = a & b;
        Or(a: U, b: U) = a | b;
        Xor(a: U, b: U) = a ^ b;
        Shl(a: U, b: U) = a << (b % U::BITS as U);
        Shr(a: U, b: U) = a >> (b % U::BITS as U);
        Sar(a: I, b: U) = a >> (b % U::BITS as U);
        UMin(a: U, b: U) = a.min(b);
        UMax(a: U, b: U) = a.max(b);
        SMin(a: I, b: I) = a.min(b);
        SMax(a: I, b: I) = a.max(b);
        CountOnes(a: U) = a.count_ones() as U;
        Eq(a: U, b: U) = a == b;
        Ne(a: U, b: U) = a != b;
        ULt(a: U, b: U) = a < b;
        ULe(a: U, b: U) = a <= b;
        SLt(a: I, b: I) = a < b;
        SLe(a: I, b: I) = a <= b;
        Select(condition: bool, a: U, b: U) = if condition { a } else { b };
        FAdd(a: F, b: F) = a + b;
        FSub(a: F, b: F) = a - b;
        FMul(a: F, b: F) = a * b;
        FDiv(a: F, b: F) = a / b;
        Fma(a: F, b: F, c: F) = a.mul_add(b, c);
        Sqrt(a: F) = a.sqrt();
        FMin(a: F, b: F) = if b < a || a.is_nan() { b } else { a };
        FMax(a: F, b: F) = if b > a || a.is_nan() { b } else { a };
        Floor(a: F) = a.floor();
        Ceil(a: F) = a.ceil();
        Trunc(a: F) = a.trunc();
        Rint(a: F) = a.round_ties_even();
        Round(a: F) = a.round();
        FEq(a: F, b: F) = a == b;
        FNe(a: F, b: F) = (a != b) & !a.is_nan() & !b.is_nan();
        FLt(a: F, b: F) = a < b;
        FLe(a: F, b: F) = a <= b;
        Unordered(a: F, b: F) = a.is_nan() | b.is_nan();
        SToFloat(a: I) = a as f32;
        UToFloat(a: U) = a as f32;
        FToS(a: F) = a as I;
        FToU(a: F) = a as U;
    }
    fixed_width {
        Either(a: bool, b: bool) = a | b;
        Advance(pointer: u64, index: u64, stride: u64) =
            address::advance(pointer, index.wrapping_mul(stride));
        ZeroExtend(a: u32) = u64::from(a);
        SignExtend(a: i32) = i64::from(a);
        Truncate(a: u64) = a as u32;
        HalfToFloat(a: u32) = half_to_float(a);
        FloatToHalf(a: f32) = float_to_half(a);
        FloatToDouble(a: f32) = f64::from(a);
        DoubleToFloat(a: f64) = a as f32;
        DoubleToOddFloat(a: f64) = round_to_odd(a);
    }
}

impl Op {
    /// The result for one work-item. Operands that the operation doesn't have are ignored.
    pub(crate) fn evaluate(self, operands: [u64; 3]) -> u64 {
        struct Evaluate([u64; 3]);
        impl Apply for Evaluate {
            type Output = u64;
            fn apply<A: Word, B: Word, C: Word, R: Word>(self, f: impl Fn(A, B, C) -> R) -> u64 {
                let [a, b, c] = self.0;
                f(A::from_bits(a), B::from_bits(b), C::from_bits(c)).bits()
            }
        }
        self.dispatch(Evaluate(operands))
    }

    pub(crate) fn result_width(self) -> Width {
        struct ResultWidth;
        impl Apply for ResultWidth {
            type Output = Width;
            fn apply<A: Word, B: Word, C: Word, R: Word>(self, _: impl Fn(A, B, C) -> R) -> Width {
                R::WIDTH
            }
        }
        self.dispatch(ResultWidth)
    }
}
