//! Unpacks the integer levels of the formats that store one code for each element.
//!
//! Each function reads one whole block and writes one level for each of its elements.

use crate::bits::{SPREAD, bytes_at};

/// The uneven levels of iq4_nl and iq4_xs.
pub(crate) const IQ4_LEVELS: [i8; 16] =
    [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

/// Twice the values of a 4-bit float (E2M1), which makes them integers.
pub(crate) const FP4_LEVELS: [i8; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12];

/// Adds `WIDTH`-bit codes, shifted up by `shift`, to `out`. They start at byte `at` in groups of
/// `N` bytes: a group's lowest bits belong to `N` adjacent elements, its next bits to the next `N`.
#[inline(always)]
fn add_planes<const N: usize, const WIDTH: usize>(
    block: &[u8],
    at: usize,
    shift: u8,
    out: &mut [i8],
) {
    for (i, levels) in out.as_chunks_mut::<N>().0.iter_mut().enumerate() {
        let (group, plane) = (i * WIDTH / 8, i * WIDTH % 8);
        for (level, byte) in levels.iter_mut().zip(bytes_at::<N>(block, at + group * N)) {
            *level += ((byte >> plane & ((1 << WIDTH) - 1)) << shift) as i8;
        }
    }
}

/// Adds single bits, shifted up by `shift`, to `out`. They start at byte `at` in element order.
#[inline(always)]
fn add_bits(block: &[u8], at: usize, shift: u8, out: &mut [i8]) {
    for (levels, bytes) in
        out.as_chunks_mut::<16>().0.iter_mut().zip(block[at..].as_chunks::<2>().0)
    {
        let words = bytes.map(|byte| (SPREAD[usize::from(byte)] << shift).to_le_bytes());
        for (level, &bit) in levels.iter_mut().zip(words.as_flattened()) {
            *level += bit as i8;
        }
    }
}

/// The `LEN` levels of a block, all set to the level of code zero.
#[inline(always)]
fn start<const LEN: usize>(out: &mut [i8], lowest: i8) -> &mut [i8] {
    let out = &mut out[..LEN];
    out.fill(lowest);
    out
}

/// Nibbles in groups of `N` bytes from byte `at`, looked up in `table`.
#[inline(always)]
fn look_up<const N: usize>(block: &[u8], at: usize, table: &[i8; 16], out: &mut [i8]) {
    for (levels, bytes) in out.chunks_exact_mut(2 * N).zip(block[at..].as_chunks::<N>().0) {
        for (i, byte) in bytes.iter().enumerate() {
            levels[i] = table[usize::from(byte & 15)];
            levels[i + N] = table[usize::from(byte >> 4)];
        }
    }
}

pub(crate) fn q1_0(block: &[u8], out: &mut [i8]) {
    add_bits(block, 2, 1, start::<128>(out, -1));
}

pub(crate) fn q2_0(block: &[u8], out: &mut [i8]) {
    for (levels, &byte) in out[..64].as_chunks_mut().0.iter_mut().zip(&block[2..]) {
        let nibbles = (u32::from(byte) | u32::from(byte) << 12) & 0x000f_000f;
        let codes = (nibbles | nibbles << 6) & 0x0303_0303;
        *levels = codes.to_le_bytes().map(u8::cast_signed);
    }
    out[..64].iter_mut().for_each(|level| *level -= 1);
}

/// q4_0 and q4_1, whose nibbles start at byte `AT`.
pub(crate) fn q4<const AT: usize, const LOWEST: i8>(block: &[u8], out: &mut [i8]) {
    add_planes::<16, 4>(block, AT, 0, start::<32>(out, LOWEST));
}

/// q5_0 and q5_1, whose fifth bits start at byte `AT`.
pub(crate) fn q5<const AT: usize, const LOWEST: i8>(block: &[u8], out: &mut [i8]) {
    let out = start::<32>(out, LOWEST);
    add_bits(block, AT, 4, out);
    add_planes::<16, 4>(block, AT + 4, 0, out);
}

/// q8_0, q8_1 and q8_K, whose `LEN` bytes start at byte `AT`.
pub(crate) fn q8<const AT: usize, const LEN: usize>(block: &[u8], out: &mut [i8]) {
    out[..LEN].copy_from_slice(bytemuck::cast_slice(&block[AT..AT + LEN]));
}

pub(crate) fn q2_k(block: &[u8], out: &mut [i8]) {
    add_planes::<32, 2>(block, 16, 0, start::<256>(out, 0));
}

pub(crate) fn q3_k(block: &[u8], out: &mut [i8]) {
    let out = start::<256>(out, -4);
    add_planes::<32, 1>(block, 0, 2, out);
    add_planes::<32, 2>(block, 32, 0, out);
}

pub(crate) fn q4_k(block: &[u8], out: &mut [i8]) {
    add_planes::<32, 4>(block, 16, 0, start::<256>(out, 0));
}

pub(crate) fn q5_k(block: &[u8], out: &mut [i8]) {
    let out = start::<256>(out, 0);
    add_planes::<32, 1>(block, 16, 4, out);
    add_planes::<32, 4>(block, 48, 0, out);
}

pub(crate) fn q6_k(block: &[u8], out: &mut [i8]) {
    let out = start::<256>(out, -32);
    add_planes::<64, 4>(block, 0, 0, out);
    add_planes::<32, 2>(block, 128, 4, out);
}

pub(crate) fn tq1_0(block: &[u8], out: &mut [i8]) {
    trits::<32>(bytes_at(block, 0), &mut out[..160]);
    trits::<16>(bytes_at(block, 32), &mut out[160..240]);
    trits::<4>(bytes_at(block, 48), &mut out[240..256]);
}

/// A byte is a fraction of 256 in base three: tripling it carries out the next digit.
#[inline(always)]
fn trits<const N: usize>(mut fractions: [u8; N], out: &mut [i8]) {
    for levels in out.as_chunks_mut::<N>().0 {
        for (level, fraction) in levels.iter_mut().zip(&mut fractions) {
            let tripled = u16::from(*fraction) * 3;
            *level = (tripled >> 8) as i8 - 1;
            *fraction = tripled as u8;
        }
    }
}

pub(crate) fn tq2_0(block: &[u8], out: &mut [i8]) {
    add_planes::<32, 2>(block, 0, 0, start::<256>(out, -1));
}

/// iq4_nl and iq4_xs, whose nibbles start at byte `AT`.
pub(crate) fn iq4<const AT: usize>(block: &[u8], out: &mut [i8]) {
    look_up::<16>(block, AT, &IQ4_LEVELS, out);
}

/// mxfp4 and nvfp4, whose nibbles start at byte `AT` in groups of `N` bytes.
pub(crate) fn fp4<const AT: usize, const N: usize>(block: &[u8], out: &mut [i8]) {
    look_up::<N>(block, AT, &FP4_LEVELS, out);
}
