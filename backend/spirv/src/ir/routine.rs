//! Pure functions that are too rare or too long to vectorise.

use std::cmp::Ordering;

use spirv::FPRoundingMode;

use super::float::{float_to_half, half_to_float, round_to_odd};
use super::low_bits;

/// Takes three exact integers and their width in bits. Its result is wrapped to that width.
pub(crate) type IntegerFn = fn([i128; 3], u32) -> i128;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Routine {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    Integer { f: IntegerFn, bits: u32, signed: bool },
    Convert(Conversion),
}

/// A numeric type, with its bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Number {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

/// A conversion that saturates if it is to an integer, and rounds as told if it is to a float.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Conversion {
    pub(crate) from: Number,
    pub(crate) to: Number,
    pub(crate) rounding: FPRoundingMode,
}

impl Routine {
    #[inline]
    pub(crate) fn call(self, operands: [u64; 3]) -> u64 {
        let [a, b, _] = operands.map(f64::from_bits);
        match self {
            Self::Unary(f) => f(a).to_bits(),
            Self::Binary(f) => f(a, b).to_bits(),
            Self::Integer { f, bits, signed } => {
                let number = if signed { Number::Signed(bits) } else { Number::Unsigned(bits) };
                f(operands.map(|operand| number.integer(operand)), bits) as u64 & low_bits(bits)
            }
            Self::Convert(conversion) => conversion.apply(operands[0]),
        }
    }
}

impl Number {
    pub(crate) fn bits(self) -> u32 {
        let (Self::Signed(bits) | Self::Unsigned(bits) | Self::Float(bits)) = self;
        bits
    }

    /// The nearest value of this integer type.
    pub(crate) fn saturate(self, value: i128) -> i128 {
        match self {
            Self::Signed(bits) => value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            _ => value.clamp(0, low_bits(self.bits()).into()),
        }
    }

    fn integer(self, word: u64) -> i128 {
        match self {
            Self::Signed(bits) => ((word << (64 - bits)) as i64 >> (64 - bits)).into(),
            Self::Unsigned(bits) => (word & low_bits(bits)).into(),
            Self::Float(_) => self.float(word) as i128,
        }
    }

    fn float(self, word: u64) -> f64 {
        match self {
            Self::Float(16) => half_to_float(word as u32).into(),
            Self::Float(32) => f32::from_bits(word as u32).into(),
            Self::Float(_) => f64::from_bits(word),
            _ => self.integer(word) as f64,
        }
    }
}

impl Conversion {
    fn apply(self, word: u64) -> u64 {
        let Self { from, to, rounding } = self;
        let Number::Float(bits) = to else {
            return to.saturate(from.integer(word)) as u64 & low_bits(to.bits());
        };
        let exact = from.float(word);
        let nearest = match (from, bits) {
            (_, 16) => float_to_half(round_to_odd(exact)).into(),
            (Number::Float(_), 32) => (exact as f32).to_bits().into(),
            (_, 32) => (from.integer(word) as f32).to_bits().into(),
            _ => exact.to_bits(),
        };
        let excess = match from {
            Number::Float(_) => to.float(nearest).abs().partial_cmp(&exact.abs()),
            _ => Some((to.float(nearest).abs() as i128).cmp(&from.integer(word).abs())),
        };
        let away_from_zero = match rounding {
            FPRoundingMode::RTE => return nearest,
            FPRoundingMode::RTZ => false,
            FPRoundingMode::RTP => exact > 0.0,
            FPRoundingMode::RTN => exact < 0.0,
        };
        match (excess, away_from_zero) {
            (Some(Ordering::Less), true) => nearest + 1,
            (Some(Ordering::Greater), false) => nearest - 1,
            _ => nearest,
        }
    }
}
