//! Unpacks the levels of the IQ formats, which index a codebook once for four or eight elements.
//!
//! Eight levels are handled together as the bytes of a word. `codebooks/README.md` has the credit.

use crate::bits::{SPREAD, bytes_at, u16_at, u32_at};

static IQ1: &[u8; 2048 * 8] = include_bytes!("../codebooks/iq1_s.bin");
static IQ2_XXS: &[u8; 256 * 8] = include_bytes!("../codebooks/iq2_xxs.bin");
static IQ2_XS: &[u8; 512 * 8] = include_bytes!("../codebooks/iq2_xs.bin");
static IQ2_S: &[u8; 1024 * 8] = include_bytes!("../codebooks/iq2_s.bin");
static IQ3_XXS: &[u8; 256 * 4] = include_bytes!("../codebooks/iq3_xxs.bin");
static IQ3_S: &[u8; 512 * 4] = include_bytes!("../codebooks/iq3_s.bin");

/// A one in each byte.
const ONES: u64 = u64::MAX / 255;

/// Writes a block's 32 groups of eight levels.
#[inline(always)]
fn groups(out: &mut [i8], group: impl Fn(usize) -> u64) {
    for (i, levels) in out[..256].as_chunks_mut().0.iter_mut().enumerate() {
        *levels = bytemuck::cast::<_, [i8; 8]>(group(i).to_le_bytes());
    }
}

#[inline]
fn row(codebook: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(bytes_at(codebook, 8 * index))
}

#[inline]
fn two_rows(codebook: &[u8], [first, second]: [usize; 2]) -> u64 {
    u64::from(u32_at(codebook, 4 * first)) | u64::from(u32_at(codebook, 4 * second)) << 32
}

/// An index whose low byte is `low` and whose `width` further bits are the lowest of `high`.
#[inline]
fn index(low: u8, high: impl Into<usize>, width: u32) -> usize {
    usize::from(low) | (high.into() & ((1 << width) - 1)) << 8
}

/// Negates the bytes whose bit in `signs` is set. None is zero, so no carry crosses a byte.
#[inline]
fn signed(magnitudes: u64, signs: u8) -> u64 {
    let negative = SPREAD[usize::from(signs)];
    (magnitudes ^ (negative * 255)) + negative
}

/// Eight signs from the lowest seven bits: the eighth makes the number of negatives even.
#[inline]
fn even_signs(bits: u32) -> u8 {
    let seven = bits & 127;
    (seven | (seven.count_ones() & 1) << 7) as u8
}

/// Eight times a ternary row, moved up or down by one.
#[inline]
fn shifted_trits(index: usize, down: bool) -> u64 {
    // Bias the bytes so that no borrow crosses one: first to 0, 8 and 16, then around 128.
    let raised = (((row(IQ1, index) & (3 * ONES)) + ONES) & (3 * ONES)) * 8;
    let shift = if down { -1 } else { 1 };
    (raised + ONES * (128 - 8 + shift) as u64) ^ (128 * ONES)
}

pub(crate) fn iq1_s(block: &[u8], out: &mut [i8]) {
    groups(out, |i| {
        let high = u16_at(block, 34 + i / 4 * 2);
        shifted_trits(index(block[2 + i], high >> (i % 4 * 3), 3), high >> 15 == 1)
    });
}

pub(crate) fn iq1_m(block: &[u8], out: &mut [i8]) {
    groups(out, |i| {
        let high = block[32 + i / 2] >> (i % 2 * 4);
        shifted_trits(index(block[i], high, 3), high & 8 != 0)
    });
}

pub(crate) fn iq2_xxs(block: &[u8], out: &mut [i8]) {
    groups(out, |i| {
        let at = 2 + i / 4 * 8;
        let signs = even_signs(u32_at(block, at + 4) >> (i % 4 * 7));
        signed(row(IQ2_XXS, block[at + i % 4].into()), signs)
    });
}

pub(crate) fn iq2_xs(block: &[u8], out: &mut [i8]) {
    groups(out, |i| {
        let code = u16_at(block, 2 + 2 * i);
        signed(row(IQ2_XS, usize::from(code & 511)), even_signs(u32::from(code >> 9)))
    });
}

pub(crate) fn iq2_s(block: &[u8], out: &mut [i8]) {
    groups(out, |i| {
        let high = block[66 + i / 4] >> (i % 4 * 2);
        signed(row(IQ2_S, index(block[2 + i], high, 2)), block[34 + i])
    });
}

pub(crate) fn iq3_xxs(block: &[u8], out: &mut [i8]) {
    groups(out, |i| {
        let signs = even_signs(u32_at(block, 66 + i / 4 * 4) >> (i % 4 * 7));
        signed(two_rows(IQ3_XXS, bytes_at(block, 2 + 2 * i).map(usize::from)), signs)
    });
}

pub(crate) fn iq3_s(block: &[u8], out: &mut [i8]) {
    groups(out, |i| {
        let nth = |n: usize| index(block[2 + n], block[66 + n / 8] >> (n % 8), 1);
        signed(two_rows(IQ3_S, [nth(2 * i), nth(2 * i + 1)]), block[74 + i])
    });
}
