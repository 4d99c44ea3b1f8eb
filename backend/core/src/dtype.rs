//! The element types, with ggml's names, numbers and block sizes.

use std::{fmt, str::FromStr};

use crate::UnknownName;

macro_rules! dtypes {
    ($($variant:ident = $id:literal, $name:literal, $len:literal, $bytes:literal;)*) => {
        /// An element type. A plain type is a block of one element.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[expect(non_camel_case_types, reason = "these are the names that ggml's users know")]
        pub enum DType {
            $(#[doc = concat!("`", $name, "`")] $variant = $id,)*
        }

        impl DType {
            /// Every type, in the order of ggml's numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that ggml prints.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Elements in one block.
            #[inline]
            pub const fn block_len(self) -> usize {
                match self { $(Self::$variant => $len,)* }
            }

            /// Bytes in one block.
            #[inline]
            pub const fn block_bytes(self) -> usize {
                match self { $(Self::$variant => $bytes,)* }
            }
        }
    };
}

dtypes! {
    F32 = 0, "f32", 1, 4;
    F16 = 1, "f16", 1, 2;
    Q4_0 = 2, "q4_0", 32, 18;
    Q4_1 = 3, "q4_1", 32, 20;
    Q5_0 = 6, "q5_0", 32, 22;
    Q5_1 = 7, "q5_1", 32, 24;
    Q8_0 = 8, "q8_0", 32, 34;
    Q8_1 = 9, "q8_1", 32, 36;
    Q2_K = 10, "q2_K", 256, 84;
    Q3_K = 11, "q3_K", 256, 110;
    Q4_K = 12, "q4_K", 256, 144;
    Q5_K = 13, "q5_K", 256, 176;
    Q6_K = 14, "q6_K", 256, 210;
    Q8_K = 15, "q8_K", 256, 292;
    IQ2_XXS = 16, "iq2_xxs", 256, 66;
    IQ2_XS = 17, "iq2_xs", 256, 74;
    IQ3_XXS = 18, "iq3_xxs", 256, 98;
    IQ1_S = 19, "iq1_s", 256, 50;
    IQ4_NL = 20, "iq4_nl", 32, 18;
    IQ3_S = 21, "iq3_s", 256, 110;
    IQ2_S = 22, "iq2_s", 256, 82;
    IQ4_XS = 23, "iq4_xs", 256, 136;
    I8 = 24, "i8", 1, 1;
    I16 = 25, "i16", 1, 2;
    I32 = 26, "i32", 1, 4;
    I64 = 27, "i64", 1, 8;
    F64 = 28, "f64", 1, 8;
    IQ1_M = 29, "iq1_m", 256, 56;
    BF16 = 30, "bf16", 1, 2;
    TQ1_0 = 34, "tq1_0", 256, 54;
    TQ2_0 = 35, "tq2_0", 256, 66;
    MXFP4 = 39, "mxfp4", 32, 17;
    NVFP4 = 40, "nvfp4", 64, 36;
    Q1_0 = 41, "q1_0", 128, 18;
    Q2_0 = 42, "q2_0", 64, 18;
}

impl DType {
    /// Whether `name` is that of a type, in any letter case.
    pub fn is_name(name: &str) -> bool {
        Self::ALL.iter().any(|dtype| dtype.name().eq_ignore_ascii_case(name))
    }

    /// The value of `enum ggml_type`.
    pub const fn ggml_id(self) -> i32 {
        self as i32
    }

    /// Whether elements are stored in blocks that share a scale.
    #[inline]
    pub const fn is_quantized(self) -> bool {
        self.block_len() > 1
    }

    /// Whether this is a plain integer type.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is a plain floating-point type.
    pub const fn is_float(self) -> bool {
        !self.is_quantized() && !self.is_integer()
    }

    /// The whole blocks in `len` elements. A block's length is a power of two.
    #[inline]
    pub const fn blocks(self, len: usize) -> usize {
        len >> self.block_len().trailing_zeros()
    }

    /// Bytes taken by `len` adjacent elements, a whole number of blocks.
    #[inline]
    pub const fn bytes(self, len: usize) -> usize {
        self.blocks(len) * self.block_bytes()
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("type", name, Self::ALL.iter().map(|&dtype| (dtype.name(), dtype)))
    }
}
