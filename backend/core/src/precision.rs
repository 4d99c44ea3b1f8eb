//! What a backend's arithmetic is entitled to. Every error bound is derived from this.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A floating-point format in which a backend holds intermediate values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// 24 bits of precision.
    F32,
    /// 11 bits, with the range of f32, rounded or truncated.
    Tf32,
    /// 11 bits, up to 65504.
    F16,
    /// 8 bits, with the range of f32.
    Bf16,
}

/// The coarsest form in which activations meet quantised weights. Each allows those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activations {
    /// Weights are decoded to f32, and activations stay as they are.
    F32,
    /// Both may be rounded to f16.
    F16,
    /// Activations may be quantised to 8 bits in blocks of 32.
    Q8,
    /// As `q8`, and in blocks of 256 for weights whose blocks are that long.
    Q8K,
}

/// The accuracy of `exp`, `log`, `sin` and the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Maths {
    /// OpenCL's full-profile ULP limits.
    Strict,
    /// OpenCL's limits under fast relaxed maths, which native instructions meet.
    Relaxed,
    /// As `relaxed`, and `exp` meets only the limit of OpenCL's `half_exp`, 8192 ULP.
    Coarse,
}

/// The freedoms that a backend takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precision {
    /// The format to which both sides of a product with f32 weights may be rounded.
    pub f32_products: Format,
    /// Whether activations may be rounded to the type of f16 or bf16 weights.
    pub narrow_activations: bool,
    /// How activations meet quantised weights.
    pub quantized_activations: Activations,
    /// The accumulator of a matrix product that does not ask for f32.
    pub accumulator: Format,
    /// The accumulator of attention.
    pub attention_accumulator: Format,
    /// The accuracy of the maths functions.
    pub maths: Maths,
    /// Whether subnormal f32 values may be read and written as zero.
    pub flush_to_zero: bool,
    /// Whether element-wise ops on f16 or bf16 tensors may do every step in that type.
    pub half_arithmetic: bool,
    /// Whether GELU may come from a table that is indexed by, and holds, f16.
    pub gelu_table: bool,
}

impl Precision {
    /// f32 throughout, within OpenCL's limits.
    pub const STRICT: Self = Self {
        f32_products: Format::F32,
        narrow_activations: false,
        quantized_activations: Activations::F32,
        accumulator: Format::F32,
        attention_accumulator: Format::F32,
        maths: Maths::Strict,
        flush_to_zero: false,
        half_arithmetic: false,
        gelu_table: false,
    };

    /// Everything that a legitimate backend is known to do.
    pub const PERMISSIVE: Self = Self {
        f32_products: Format::F16,
        narrow_activations: true,
        quantized_activations: Activations::Q8K,
        accumulator: Format::F16,
        attention_accumulator: Format::F16,
        maths: Maths::Relaxed,
        flush_to_zero: true,
        half_arithmetic: true,
        gelu_table: true,
    };
}

/// A backend's precision, with the reasons for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// A short name, such as `ggml-cuda`.
    pub name: String,
    /// The freedoms.
    pub precision: Precision,
    /// Why each is taken, by the name of its field.
    pub reasons: BTreeMap<String, String>,
}
