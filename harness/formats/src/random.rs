//! Writes valid quantised blocks directly: random bytes, with the scales then put right.
//!
//! Only integer and correctly rounded arithmetic is used, so the bytes are the same everywhere.

use opconform_backend::DType;

use crate::{
    RUN, Rng,
    layout::Layout,
    requantizable,
    rng::Rng as _,
    scales::{Coding, Factor, LARGEST_FLOAT_CODE, Scale},
};

/// How the scales of random blocks are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockStyle {
    /// Every level and integer sub-scale, with scales of both signs that give an RMS near one.
    Realistic,
    /// Every value, offset and partial product is a multiple of [`EXACT_GRID`] and exact in f16.
    /// [`exact_steps`] bounds their size.
    Exact,
    /// Every level and sub-scale, with scales that are powers of two.
    Dyadic,
    /// Scales at the edges of their encoding. Every value is finite in f32.
    Extreme,
    /// Like `Exact`, and any legitimate quantiser turns the values back into themselves. Only for
    /// the types that [`is_requantizable`](crate::is_requantizable) accepts.
    Requantizable,
}

/// The power of two of which every value in [`BlockStyle::Exact`] blocks is a multiple.
pub const EXACT_GRID: f64 = 0.125;

/// The block scales of exact blocks, in grid steps.
const EXACT_SCALES: &[f32] = &[1.0, 2.0];
/// The same for a minimum, which has to stand out beside a scale times a level.
const EXACT_MINS: &[f32] = &[1.0, 2.0, 4.0];

/// The largest `|value| + 2 * offset` in [`BlockStyle::Exact`] blocks, in steps of [`EXACT_GRID`].
/// That bounds the magnitudes that a kernel adds up for one element, however it splits the offset.
///
/// # Panics
/// If `dtype` is a plain type.
pub fn exact_steps(dtype: DType) -> usize {
    let layout = Layout::of(dtype);
    let steps = |factor: &Factor, scales: &[f32]| {
        let scale = scales.iter().copied().fold(0.0, f32::max);
        let sub_scales = exact_codes(factor.coding).iter().map(|&code| factor.coding.value(code));
        let sub_scale = sub_scales.map(f32::abs).fold(0.0, f32::max);
        match factor.scale {
            Scale::One => sub_scale / EXACT_GRID as f32,
            _ if factor.fields.is_empty() => scale,
            _ => scale * sub_scale,
        }
    };
    let levels = f32::from(layout.largest) + 2.0 * f32::from(layout.bias);
    let min = layout.min.map_or(0.0, |min| steps(&min, EXACT_MINS));
    (steps(&layout.scale, EXACT_SCALES) * levels + 3.0 * min) as usize
}

/// The codes of small non-zero sub-scales: a zero would hide its levels.
fn exact_codes(coding: Coding) -> &'static [u8] {
    match coding {
        Coding::Unsigned => &[1, 2, 3],
        Coding::Biased => &[30, 31, 33, 34],
        Coding::Signed => &[254, 255, 1, 2],
        Coding::Odd => &[0, 1],
        // One, two and three grid steps.
        Coding::Float => &[0x28, 0x30, 0x34],
    }
}

/// Fills `bytes` with random blocks that decode to finite values.
///
/// # Panics
/// If `dtype` is a plain type, `bytes` is not whole blocks, or the type lacks the style.
pub fn random_blocks(dtype: DType, style: BlockStyle, rng: &mut Rng, bytes: &mut [u8]) {
    assert!(bytes.len().is_multiple_of(dtype.block_bytes()), "whole blocks of {dtype}");
    let layout = Layout::of(dtype);
    // A scale and a minimum each supply half of the variance.
    let rms = if layout.min.is_some() { std::f32::consts::FRAC_1_SQRT_2 } else { 1.0 };
    let level_rms = f32::from(layout.largest) * UNIFORM_RMS;
    let signed = style != BlockStyle::Requantizable || requantizable::has_signed_scale(dtype);
    let scale = Draw::new(layout.scale, style, rms / level_rms, EXACT_SCALES, signed);
    let min = layout.min.map(|min| Draw::new(min, style, rms, EXACT_MINS, true));
    rng.fill_bytes(bytes);
    for block in bytes.chunks_exact_mut(dtype.block_bytes()) {
        scale.write(rng, block);
        if let Some(min) = &min {
            min.write(rng, block);
        }
        if style == BlockStyle::Requantizable {
            requantizable::pin_levels(dtype, rng, block);
        }
        make_valid(dtype, &layout, block);
    }
}

/// The RMS of a uniform variable over its largest magnitude.
const UNIFORM_RMS: f32 = 0.577;

/// How one factor of each block is drawn.
struct Draw {
    factor: Factor,
    style: BlockStyle,
    /// The block scale that gives the wanted RMS.
    typical: f32,
    exact: &'static [f32],
    signed: bool,
}

impl Draw {
    fn new(
        factor: Factor,
        style: BlockStyle,
        rms: f32,
        exact: &'static [f32],
        signed: bool,
    ) -> Self {
        let sub_scale_rms = (factor.largest_sub_scale() * UNIFORM_RMS).max(1.0);
        Self { factor, style, typical: rms / (sub_scale_rms * factor.unit.abs()), exact, signed }
    }

    #[inline]
    fn write(&self, rng: &mut Rng, block: &mut [u8]) {
        let mut dice = Dice(rng.next_u64());
        let sign = if self.signed { dice.pick(&[1.0, -1.0]) } else { 1.0 };
        self.factor.scale.write(block, sign * self.magnitude(&mut dice));
        let coding = self.factor.coding;
        let exact = matches!(self.style, BlockStyle::Exact | BlockStyle::Requantizable);
        // The random bytes are already every integer sub-scale.
        if exact || coding == Coding::Float {
            for field in self.factor.fields {
                let code =
                    if exact { dice.pick(exact_codes(coding)) } else { self.float(&mut dice) };
                field.write(block, code);
            }
        }
    }

    #[inline]
    fn magnitude(&self, dice: &mut Dice) -> f32 {
        match self.style {
            BlockStyle::Realistic => self.typical * (0.125 + dice.below(26 << 12) as f32 / 65536.0),
            BlockStyle::Exact | BlockStyle::Requantizable => {
                dice.pick(self.exact) * EXACT_GRID as f32 / self.factor.unit.abs()
            }
            BlockStyle::Dyadic => {
                f32::from_bits(self.typical.to_bits() >> 23 << 23) * dice.pick(&[1.0, 2.0])
            }
            BlockStyle::Extreme => dice.pick(self.factor.scale.edges()),
        }
    }

    /// The code of a float sub-scale, which has no block scale to bring its size near one.
    fn float(&self, dice: &mut Dice) -> u8 {
        match self.style {
            BlockStyle::Realistic => 0x18 + dice.below(0x1c) as u8,
            BlockStyle::Extreme => dice.pick(&[0, 1, 7, 8, 0x38, 0x77, 0x78, LARGEST_FLOAT_CODE]),
            _ => dice.below(usize::from(LARGEST_FLOAT_CODE) + 1) as u8,
        }
    }
}

/// Several small choices from one random word, read as a fraction in a mixed base.
pub(crate) struct Dice(pub u64);

impl Dice {
    #[inline]
    pub fn below(&mut self, limit: usize) -> usize {
        let product = u128::from(self.0) * limit as u128;
        self.0 = product as u64;
        (product >> 64) as usize
    }

    #[inline]
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Replaces the codes that a format leaves undefined, and fills in the sums that it stores.
#[inline]
fn make_valid(dtype: DType, layout: &Layout, block: &mut [u8]) {
    match dtype {
        DType::TQ1_0 => {
            block[..48].iter_mut().for_each(|byte| *byte = whole_trits(*byte, 243));
            block[48..52].iter_mut().for_each(|byte| *byte = whole_trits(*byte, 81));
        }
        DType::TQ2_0 => make_ternary(&mut block[..64]),
        DType::Q8_1 => {
            make_symmetric(&mut block[4..]);
            let sum = layout.scale.scale.read(block) * f32::from(level_sum(&block[4..]));
            Scale::F16(2).write(block, sum);
        }
        DType::Q8_K => {
            let (levels, sums) = block[4..].split_at_mut(256);
            make_symmetric(levels);
            for (sum, run) in sums.as_chunks_mut().0.iter_mut().zip(levels.chunks(RUN)) {
                *sum = level_sum(run).to_le_bytes();
            }
        }
        _ => {}
    }
}

/// The byte that a quantiser writes for the leading base-three digits of `byte`, which have
/// `values` combinations.
fn whole_trits(byte: u8, values: u16) -> u8 {
    let digits = (u16::from(byte) * values) >> 8;
    (digits * 256).div_ceil(values) as u8
}

/// Turns each 2-bit code 3 into 1, the code of zero.
pub(crate) fn make_ternary(codes: &mut [u8]) {
    codes.iter_mut().for_each(|byte| *byte &= !(*byte << 1 & 0xaa));
}

/// Removes -128, which activations never hold: kernels rely on being able to negate them.
pub(crate) fn make_symmetric(levels: &mut [u8]) {
    levels.iter_mut().for_each(|byte| *byte = (*byte as i8).max(-127) as u8);
}

fn level_sum(levels: &[u8]) -> i16 {
    levels.iter().map(|&byte| i16::from(byte as i8)).sum()
}
