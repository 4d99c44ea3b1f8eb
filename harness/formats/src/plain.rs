//! Conversions of the types that store one element at a time.
//!
//! The 16-bit floats are converted without branches, so that loops over unaligned bytes vectorise.

use multiversion::multiversion;
use opconform_backend::DType;

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;
/// 2^-14, the smallest normal f16.
const F16_MIN_NORMAL: f32 = 1.0 / 16384.0;
/// The power of two that f16 would have in place of infinity.
const F16_OVERFLOW: f32 = 65536.0;
/// Mantissa bits that f32 has and f16 lacks.
const F16_DROPPED: u32 = 13;

#[inline]
pub(crate) fn f16_to_f32(bits: u16) -> f32 {
    let magnitude = u32::from(bits & 0x7fff) << F16_DROPPED;
    let normal = magnitude + ((127 - 15) << 23);
    let subnormal = f32::from_bits(magnitude | F16_MIN_NORMAL.to_bits()) - F16_MIN_NORMAL;
    let finite = if magnitude < 0x0400 << F16_DROPPED { subnormal.to_bits() } else { normal };
    let special = if magnitude >= 0x7c00 << F16_DROPPED { EXPONENT } else { 0 };
    f32::from_bits(finite | special | u32::from(bits) << 16 & SIGN)
}

/// The power of two whose last place in f32 is the last place of `magnitude` in f16. Adding it
/// makes the hardware round to nearest even at that place.
#[inline]
fn f16_rounder(magnitude: f32) -> f32 {
    let binade = magnitude.to_bits() & EXPONENT;
    let binade = binade.clamp(F16_MIN_NORMAL.to_bits(), F16_OVERFLOW.to_bits());
    f32::from_bits(binade + (F16_DROPPED << 23))
}

#[inline]
pub(crate) fn f32_to_f16(value: f32) -> u16 {
    let magnitude = if value.abs() < F16_OVERFLOW { value.abs() } else { F16_OVERFLOW };
    let rounder = f16_rounder(magnitude);
    // The count of last places includes the leading one, which completes the exponent field.
    let places = (magnitude + rounder).to_bits() - rounder.to_bits();
    let exponent = (rounder.to_bits() - f16_rounder(0.0).to_bits()) >> F16_DROPPED;
    let quiet = if value.is_nan() { 0x0200 } else { 0 };
    ((value.to_bits() & SIGN) >> 16 | (exponent + places) | quiet) as u16
}

#[inline]
fn round_to_f16(value: f32) -> f32 {
    let rounder = f16_rounder(value.abs());
    let rounded = (value.abs() + rounder) - rounder;
    (if rounded >= F16_OVERFLOW { f32::INFINITY } else { rounded }).copysign(value)
}

#[inline]
fn round_to_bf16(value: f32) -> f32 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
    f32::from_bits(if value.is_nan() { bits | 1 << 22 } else { rounded } & 0xffff_0000)
}

/// What storing `value` in a plain type with [`encode`] and loading it again gives.
///
/// # Panics
/// If `dtype` is quantised.
#[inline(always)]
pub fn round(dtype: DType, value: f64) -> f64 {
    match dtype {
        DType::F64 => value,
        DType::F32 => (value as f32).into(),
        DType::F16 => round_to_f16(value as f32).into(),
        DType::BF16 => round_to_bf16(value as f32).into(),
        DType::I8 => (value as i8).into(),
        DType::I16 => (value as i16).into(),
        DType::I32 => (value as i32).into(),
        DType::I64 => value as i64 as f64,
        _ => not_plain(dtype),
    }
}

/// Stores `values` in a plain type. Floats round to nearest even, through f32 as in ggml; integers
/// truncate and saturate.
///
/// # Panics
/// If `dtype` is quantised or the lengths disagree.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn encode(dtype: DType, values: &[f64], bytes: &mut [u8]) {
    assert_eq!(bytes.len(), dtype.bytes(values.len()), "bytes for {dtype} values");
    match dtype {
        DType::F64 => store(values, bytes, f64::to_le_bytes),
        DType::F32 => store(values, bytes, |x| (x as f32).to_le_bytes()),
        DType::F16 => store(values, bytes, |x| f32_to_f16(x as f32).to_le_bytes()),
        DType::BF16 => store(values, bytes, |x| {
            ((round_to_bf16(x as f32).to_bits() >> 16) as u16).to_le_bytes()
        }),
        DType::I8 => store(values, bytes, |x| (x as i8).to_le_bytes()),
        DType::I16 => store(values, bytes, |x| (x as i16).to_le_bytes()),
        DType::I32 => store(values, bytes, |x| (x as i32).to_le_bytes()),
        DType::I64 => store(values, bytes, |x| (x as i64).to_le_bytes()),
        _ => not_plain(dtype),
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn decode(dtype: DType, bytes: &[u8], out: &mut [f64]) {
    match dtype {
        DType::F64 => load(bytes, out, f64::from_le_bytes),
        DType::F32 => load(bytes, out, |b| f32::from_le_bytes(b).into()),
        DType::F16 => load(bytes, out, |b| f16_to_f32(u16::from_le_bytes(b)).into()),
        DType::BF16 => {
            load(bytes, out, |b| f32::from_bits(u32::from(u16::from_le_bytes(b)) << 16).into());
        }
        DType::I8 => load(bytes, out, |b| i8::from_le_bytes(b).into()),
        DType::I16 => load(bytes, out, |b| i16::from_le_bytes(b).into()),
        DType::I32 => load(bytes, out, |b| i32::from_le_bytes(b).into()),
        DType::I64 => load(bytes, out, |b| i64::from_le_bytes(b) as f64),
        _ => not_plain(dtype),
    }
}

#[inline(always)]
fn store<const N: usize>(values: &[f64], bytes: &mut [u8], convert: impl Fn(f64) -> [u8; N]) {
    for (element, &value) in bytes.as_chunks_mut().0.iter_mut().zip(values) {
        *element = convert(value);
    }
}

#[inline(always)]
fn load<const N: usize>(bytes: &[u8], out: &mut [f64], convert: impl Fn([u8; N]) -> f64) {
    for (value, &element) in out.iter_mut().zip(bytes.as_chunks().0) {
        *value = convert(element);
    }
}

#[cold]
fn not_plain(dtype: DType) -> ! {
    panic!("{dtype} is not a plain type")
}
