//! The table of block formats: where each keeps its scales, minimums and levels.

use opconform_backend::DType;

use crate::{
    bits::{Bits, Field},
    codebook, levels,
    scales::{
        Coding::{self, Biased, Float, Odd, Signed, Unsigned},
        Factor,
        Scale::{self, Exponent, F16, F32, One, SpreadF16},
    },
};

/// Writes the level of each element of one block.
type Unpack = fn(&[u8], &mut [i8]);

/// A block format, whose elements are `scale * level - min`.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub scale: Factor,
    pub min: Option<Factor>,
    pub unpack: Unpack,
    /// The largest magnitude of a level.
    pub largest: u8,
    /// What a kernel may add to the levels to make them unsigned, and take off again afterwards.
    pub bias: u8,
}

/// The fields of `$count` sub-scales, with `$field` giving number `$i`.
macro_rules! fields {
    ($count:literal, |$i:ident| $field:expr) => {
        &const {
            let mut fields = [Field::NONE; $count];
            let mut $i = 0;
            while $i < $count {
                fields[$i] = $field;
                $i += 1;
            }
            fields
        }
    };
}

/// Number `i` of the nibbles that start at byte `at`.
const fn nibble(at: usize, i: usize) -> Bits {
    Bits::new(at, 4 * i, 4)
}

/// Six-bit scale (`half` 0) or minimum (`half` 1) number `i` of q4_K and q5_K. The first four have
/// a byte each, whose spare bits top up the nibbles of the last four.
const fn six_bits(half: usize, i: usize) -> Field {
    let byte = 4 + 4 * half + i % 4;
    if i < 4 {
        Bits::new(byte, 0, 6).alone()
    } else {
        nibble(8 + i, half).below(Bits::new(byte, 6, 2))
    }
}

const Q2_K_SCALES: &[Field] = fields!(16, |i| nibble(i, 0).alone());
const Q2_K_MINS: &[Field] = fields!(16, |i| nibble(i, 1).alone());
const Q3_K: &[Field] =
    fields!(16, |i| nibble(96 + i % 8, i / 8).below(Bits::new(104 + i % 4, i / 4 * 2, 2)));
const Q4_K_SCALES: &[Field] = fields!(8, |i| six_bits(0, i));
const Q4_K_MINS: &[Field] = fields!(8, |i| six_bits(1, i));
const Q6_K: &[Field] = fields!(16, |i| Bits::new(192 + i, 0, 8).alone());
const IQ1_S: &[Field] = fields!(8, |i| Bits::new(34 + 2 * i, 12, 3).alone());
// The third of a word's four 3-bit codes straddles its two bytes.
const IQ1_M: &[Field] = fields!(16, |i| {
    let (word, bit) = (48 + i / 4 * 2, i % 4 * 3);
    Bits::new(word, bit, 2).below(Bits::new(word, bit + 2, 1))
});
const IQ2_XXS: &[Field] = fields!(8, |i| nibble(6 + 8 * i, 7).alone());
const IQ2_XS: &[Field] = fields!(16, |i| nibble(66, i).alone());
const IQ2_S: &[Field] = fields!(16, |i| nibble(74, i).alone());
const IQ3_XXS: &[Field] = fields!(8, |i| nibble(66 + 4 * i, 7).alone());
const IQ3_S: &[Field] = fields!(8, |i| nibble(106, i).alone());
const IQ4_XS: &[Field] = fields!(8, |i| nibble(4, i).below(Bits::new(2, 2 * i, 2)));
const NVFP4: &[Field] = fields!(4, |i| Bits::new(i, 0, 8).alone());

impl Layout {
    /// # Panics
    /// If `dtype` is a plain type.
    pub fn of(dtype: DType) -> Self {
        let new = Self::new;
        let iq = |unpack, largest, fields| new(F16(0), unpack, largest).parts(Odd, fields);
        let k = |unpack, largest| {
            new(F16(0), unpack, largest).parts(Unsigned, Q4_K_SCALES).minus(2, Q4_K_MINS)
        };
        match dtype {
            DType::Q1_0 => new(F16(0), levels::q1_0, 1).bias(1),
            DType::Q2_0 => new(F16(0), levels::q2_0, 2).bias(1),
            DType::Q4_0 => new(F16(0), levels::q4::<2, -8>, 8).bias(8),
            DType::Q4_1 => new(F16(0), levels::q4::<4, 0>, 15).plus(2),
            DType::Q5_0 => new(F16(0), levels::q5::<2, -16>, 16).bias(16),
            DType::Q5_1 => new(F16(0), levels::q5::<4, 0>, 31).plus(2),
            DType::Q8_0 => new(F16(0), levels::q8::<2, 32>, 128),
            DType::Q8_1 => new(F16(0), levels::q8::<4, 32>, 127),
            DType::Q8_K => new(F32, levels::q8::<4, 256>, 127),
            DType::Q2_K => {
                new(F16(80), levels::q2_k, 3).parts(Unsigned, Q2_K_SCALES).minus(82, Q2_K_MINS)
            }
            DType::Q3_K => new(F16(108), levels::q3_k, 4).parts(Biased, Q3_K).bias(4),
            DType::Q4_K => k(levels::q4_k, 15),
            DType::Q5_K => k(levels::q5_k, 31),
            DType::Q6_K => new(F16(208), levels::q6_k, 32).parts(Signed, Q6_K).bias(32),
            DType::IQ1_S => iq(codebook::iq1_s, 9, IQ1_S).unit(0.125).bias(9),
            DType::IQ1_M => {
                new(SpreadF16(48), codebook::iq1_m, 9).parts(Odd, IQ1_M).unit(0.125).bias(9)
            }
            DType::IQ2_XXS => iq(codebook::iq2_xxs, 43, IQ2_XXS).unit(0.125),
            DType::IQ2_XS => iq(codebook::iq2_xs, 43, IQ2_XS).unit(0.125),
            DType::IQ2_S => iq(codebook::iq2_s, 43, IQ2_S).unit(0.125),
            DType::IQ3_XXS => iq(codebook::iq3_xxs, 62, IQ3_XXS).unit(0.25),
            DType::IQ3_S => iq(codebook::iq3_s, 15, IQ3_S),
            DType::IQ4_NL => new(F16(0), levels::iq4::<2>, 127),
            DType::IQ4_XS => new(F16(0), levels::iq4::<8>, 127).parts(Biased, IQ4_XS),
            DType::TQ1_0 => new(F16(52), levels::tq1_0, 1).bias(1),
            DType::TQ2_0 => new(F16(64), levels::tq2_0, 1).bias(1),
            DType::MXFP4 => new(Exponent, levels::fp4::<1, 16>, 12),
            DType::NVFP4 => new(One, levels::fp4::<4, 8>, 12).parts(Float, NVFP4),
            DType::F16 | DType::BF16 | DType::F32 | DType::F64 => panic!("{dtype} has no blocks"),
            DType::I8 | DType::I16 | DType::I32 | DType::I64 => panic!("{dtype} has no blocks"),
        }
    }

    fn new(scale: Scale, unpack: Unpack, largest: u8) -> Self {
        let scale = Factor { scale, unit: 1.0, coding: Unsigned, fields: &[] };
        Self { scale, min: None, unpack, largest, bias: 0 }
    }

    fn parts(self, coding: Coding, fields: &'static [Field]) -> Self {
        Self { scale: Factor { coding, fields, ..self.scale }, ..self }
    }

    fn unit(self, unit: f32) -> Self {
        Self { scale: Factor { unit, ..self.scale }, ..self }
    }

    fn bias(self, bias: u8) -> Self {
        Self { bias, ..self }
    }

    /// Adds the f16 at byte `at` to every element.
    fn plus(self, at: usize) -> Self {
        let min = Factor { scale: F16(at), unit: -1.0, coding: Unsigned, fields: &[] };
        Self { min: Some(min), ..self }
    }

    /// Subtracts the f16 at byte `at` times the code of the element's part.
    fn minus(self, at: usize, fields: &'static [Field]) -> Self {
        Self { min: Some(Factor { scale: F16(at), unit: 1.0, coding: Unsigned, fields }), ..self }
    }
}
