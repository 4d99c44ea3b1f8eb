//! The encodings of a block's scale and of the sub-scales within it.

use crate::{
    bits::{Bits, Field, u16_at, u32_at},
    plain::{f16_to_f32, f32_to_f16},
};

/// Where and how a block stores a factor that all its elements share.
#[derive(Clone, Copy)]
pub(crate) enum Scale {
    /// There are only sub-scales.
    One,
    /// An f16 at this byte.
    F16(usize),
    /// An f16 spread over the top nibbles of four 16-bit words from this byte.
    SpreadF16(usize),
    /// An f32 in the first bytes.
    F32,
    /// A bare exponent (E8M0) in the first byte.
    Exponent,
}

impl Scale {
    #[inline]
    pub fn read(self, block: &[u8]) -> f32 {
        match self {
            Self::One => 1.0,
            Self::F16(at) => f16_to_f32(u16_at(block, at)),
            Self::SpreadF16(at) => f16_to_f32(
                (0..4).map(|i| u16::from(Self::nibble(at, i).read(block)) << (4 * i)).sum(),
            ),
            Self::F32 => f32::from_bits(u32_at(block, 0)),
            // The levels are doubled, so the scale is halved: 2^(code - 128).
            Self::Exponent => f64::from_bits((u64::from(block[0]) + 1023 - 128) << 52) as f32,
        }
    }

    /// Stores `value`. An exponent keeps neither its sign nor its mantissa.
    #[inline]
    pub fn write(self, block: &mut [u8], value: f32) {
        match self {
            Self::One => {}
            Self::F16(at) => block[at..at + 2].copy_from_slice(&f32_to_f16(value).to_le_bytes()),
            Self::SpreadF16(at) => {
                let bits = f32_to_f16(value);
                (0..4).for_each(|i| Self::nibble(at, i).write(block, (bits >> (4 * i)) as u8));
            }
            Self::F32 => block[..4].copy_from_slice(&value.to_le_bytes()),
            Self::Exponent => {
                let exponent = f64::from(value.abs()).to_bits() >> 52;
                block[0] = exponent.saturating_sub(1023 - 128) as u8;
            }
        }
    }

    fn nibble(at: usize, i: usize) -> Field {
        Bits::new(at + 2 * i, 12, 4).alone()
    }

    /// Magnitudes at the edges of the encoding, at which every level still decodes to a finite f32.
    pub fn edges(self) -> &'static [f32] {
        const TINY: f32 = 1.0 / (1 << 24) as f32;
        const MIN: f32 = f32::MIN_POSITIVE;
        match self {
            Self::One => &[1.0],
            Self::F16(_) | Self::SpreadF16(_) => {
                &[0.0, TINY, 1023.0 * TINY, 1024.0 * TINY, 1.0, 32768.0, 65504.0]
            }
            Self::F32 => &[0.0, MIN * 2.0 * TINY, MIN / 2.0, MIN, 1.0, f32::MAX / 128.0],
            Self::Exponent => &[MIN / 4.0, MIN / 2.0, MIN, 0.5, 1.0, 0.25 / MIN],
        }
    }
}

/// What the code of a sub-scale stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coding {
    /// The code itself.
    Unsigned,
    /// The code less 32.
    Biased,
    /// A byte in two's complement.
    Signed,
    /// Twice the code, plus one.
    Odd,
    /// Half of an unsigned 8-bit float (E4M3), since the levels are doubled.
    Float,
}

/// The largest finite code of [`Coding::Float`]. The next is NaN, which ggml reads as zero.
pub(crate) const LARGEST_FLOAT_CODE: u8 = 0x7e;

impl Coding {
    #[inline]
    pub fn value(self, code: u8) -> f32 {
        match self {
            Self::Unsigned => code.into(),
            Self::Biased => f32::from(code) - 32.0,
            Self::Signed => (code as i8).into(),
            Self::Odd => f32::from(code) * 2.0 + 1.0,
            Self::Float if code == LARGEST_FLOAT_CODE + 1 => 0.0,
            // Moved up to the top of an f16, the fields mean the same but for the exponent's bias.
            Self::Float => f16_to_f32(u16::from(code & 0x7f) << 7) * 128.0,
        }
    }
}

/// A factor that varies within a block: a scale times one code for each equal part of the block.
#[derive(Clone, Copy)]
pub(crate) struct Factor {
    pub scale: Scale,
    /// A constant power of two, with the sign that the format gives this factor.
    pub unit: f32,
    pub coding: Coding,
    /// Empty if the scale applies to the whole block as it is.
    pub fields: &'static [Field],
}

impl Factor {
    /// Writes the factor of each run of one block.
    #[inline(always)]
    pub fn read(&self, block: &[u8], runs: &mut [f32]) {
        let scale = self.scale.read(block) * self.unit;
        let value = |field: &Field| scale * self.coding.value(field.read(block));
        if self.fields.is_empty() {
            runs.fill(scale);
        } else if self.fields.len() == runs.len() {
            runs.iter_mut().zip(self.fields).for_each(|(run, field)| *run = value(field));
        } else {
            let pairs = runs.as_chunks_mut().0.iter_mut();
            pairs.zip(self.fields).for_each(|(pair, field)| *pair = [value(field); 2]);
        }
    }

    /// The largest magnitude of an integer sub-scale.
    pub fn largest_sub_scale(&self) -> f32 {
        self.fields.first().map_or(1.0, |field| match self.coding {
            Coding::Biased | Coding::Signed => f32::from(1u8 << (field.width() - 1)),
            _ => self.coding.value(u8::MAX >> (8 - field.width())),
        })
    }
}
