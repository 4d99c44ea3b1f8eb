//! Makes blocks that are fixed points of quantisation.
//!
//! The quantisers that don't search take their scale from a block's extremes. A block that holds
//! the extreme levels therefore gets its own scale back, and every element lies on a level.

use opconform_backend::DType;

use crate::{
    Rng,
    bits::{Bits, Field},
    random::{Dice, make_symmetric, make_ternary},
    rng::Rng as _,
};

/// Whether `dtype` has [`BlockStyle::Requantizable`](crate::BlockStyle::Requantizable) blocks.
pub fn is_requantizable(dtype: DType) -> bool {
    use DType::*;
    matches!(dtype, Q1_0 | Q2_0 | Q4_0 | Q4_1 | Q5_0 | Q5_1 | Q8_0 | Q8_1 | Q8_K)
        || matches!(dtype, IQ4_NL | TQ1_0 | TQ2_0 | MXFP4 | NVFP4)
}

/// Whether a quantiser gives the scale the sign that puts the largest element on the lowest level.
pub(crate) fn has_signed_scale(dtype: DType) -> bool {
    matches!(dtype, DType::Q4_0 | DType::Q5_0 | DType::IQ4_NL)
}

/// Puts the extreme levels at random places in a block, and removes levels that no quantiser uses.
pub(crate) fn pin_levels(dtype: DType, rng: &mut Rng, block: &mut [u8]) {
    let mut dice = Dice(rng.next_u64());
    let first = dice.below(32);
    let second = (first + 1 + dice.below(31)) % 32;
    let nibble = |at: usize, i: usize| Bits::new(at + i % 16, i / 16 * 4, 4);
    let five_bits = |at: usize, i: usize| nibble(at + 4, i).below(Bits::new(at, i, 1));
    let mut pin = |field: Field, code: u8| field.write(block, code);
    let largest_fp4 = |dice: &mut Dice| 7 + 8 * dice.below(2) as u8;
    match dtype {
        DType::Q4_0 | DType::IQ4_NL => pin(nibble(2, first).alone(), 0),
        DType::Q5_0 => pin(five_bits(2, first), 0),
        DType::Q4_1 => {
            pin(nibble(4, first).alone(), 0);
            pin(nibble(4, second).alone(), 15);
        }
        DType::Q5_1 => {
            pin(five_bits(4, first), 0);
            pin(five_bits(4, second), 31);
        }
        DType::Q8_0 | DType::Q8_1 | DType::Q8_K => {
            let at = if dtype == DType::Q8_0 { 2 } else { 4 };
            let levels = &mut block[at..at + dtype.block_len()];
            make_symmetric(levels);
            levels[dice.below(levels.len())] = [127, -127i8][dice.below(2)] as u8;
        }
        DType::MXFP4 => pin(nibble(1, first).alone(), largest_fp4(&mut dice)),
        DType::NVFP4 => {
            for at in [4, 12, 20, 28] {
                pin(Bits::new(at, 4 * dice.below(16), 4).alone(), largest_fp4(&mut dice));
            }
        }
        DType::Q2_0 => make_ternary(&mut block[2..]),
        // Every non-zero level of these is an extreme.
        DType::Q1_0 | DType::TQ1_0 | DType::TQ2_0 => {}
        _ => panic!("{dtype} has no requantizable blocks"),
    }
}
