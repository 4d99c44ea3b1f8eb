//! Bit fields inside a block, which formats often split between two places.

/// Up to eight adjacent bits within one byte of a block.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    byte: u16,
    shift: u8,
    width: u8,
}

impl Bits {
    const NONE: Self = Self::new(0, 0, 0);

    /// `width` bits that start `bit` bits after the start of `byte`.
    pub const fn new(byte: usize, bit: usize, width: u8) -> Self {
        Self { byte: (byte + bit / 8) as u16, shift: (bit % 8) as u8, width }
    }

    /// A field of these bits alone.
    pub const fn alone(self) -> Field {
        self.below(Self::NONE)
    }

    /// A field with these as its low bits.
    pub const fn below(self, high: Self) -> Field {
        Field { low: self, high }
    }

    #[inline]
    fn mask(self) -> u32 {
        (1 << self.width) - 1
    }

    #[inline]
    fn read(self, block: &[u8]) -> u32 {
        u32::from(block[usize::from(self.byte)]) >> self.shift & self.mask()
    }

    #[inline]
    fn write(self, block: &mut [u8], code: u32) {
        let byte = &mut block[usize::from(self.byte)];
        let kept = u32::from(*byte) & !(self.mask() << self.shift);
        *byte = (kept | (code & self.mask()) << self.shift) as u8;
    }
}

/// A code of up to eight bits, in one or two pieces.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    low: Bits,
    high: Bits,
}

impl Field {
    pub const NONE: Self = Bits::NONE.alone();

    pub fn width(self) -> u8 {
        self.low.width + self.high.width
    }

    #[inline]
    pub fn read(self, block: &[u8]) -> u8 {
        (self.low.read(block) | self.high.read(block) << self.low.width) as u8
    }

    #[inline]
    pub fn write(self, block: &mut [u8], code: u8) {
        self.low.write(block, code.into());
        self.high.write(block, u32::from(code) >> self.low.width);
    }
}

/// The `N` bytes at `at`. A fixed length lets loops over them vectorise without bounds checks.
#[inline]
pub(crate) fn bytes_at<const N: usize>(block: &[u8], at: usize) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(&block[at..at + N]);
    bytes
}

#[inline]
pub(crate) fn u16_at(block: &[u8], at: usize) -> u16 {
    u16::from_le_bytes(bytes_at(block, at))
}

#[inline]
pub(crate) fn u32_at(block: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes_at(block, at))
}

/// For each byte, a word whose byte `i` is bit `i` of it.
pub(crate) static SPREAD: [u64; 256] = {
    let mut words = [0; 256];
    let mut i = 0;
    while i < 256 * 8 {
        let (byte, bit) = (i / 8, i % 8);
        words[byte] |= (byte as u64 >> bit & 1) << (8 * bit);
        i += 1;
    }
    words
};
