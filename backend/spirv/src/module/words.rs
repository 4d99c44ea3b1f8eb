//! The binary form: a header, then instructions of an opcode and operand words.

use spirv::Op;

use crate::error::{ModuleError, Result};

/// A SPIR-V `<id>`.
pub(crate) type Id = u32;

pub(crate) const HEADER_WORDS: usize = 5;
const MAX_MINOR_VERSION: u8 = 6;
const MAX_BYTES: usize = 64 << 20;

/// Checks the header and returns the module's words in the host's byte order.
pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<u32>> {
    ModuleError::check_limit(bytes.len(), MAX_BYTES, "bytes")?;
    let (quads, rest) = bytes.as_chunks::<4>();
    let read = match quads.first() {
        Some(&magic) if u32::from_le_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_le_bytes,
        Some(&magic) if u32::from_be_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err(ModuleError::invalid("it does not start with the magic number")),
    };
    if !rest.is_empty() || quads.len() < HEADER_WORDS {
        return Err(ModuleError::invalid(format!("it is cut off after {} bytes", bytes.len())));
    }
    let [_, major, minor, _] = read(quads[1]).to_be_bytes();
    if major != 1 || minor > MAX_MINOR_VERSION {
        return Err(ModuleError::unsupported(format!("SPIR-V {major}.{minor}")));
    }
    Ok(quads.iter().map(|&quad| read(quad)).collect())
}

/// One instruction. Operands count from 0, and include the result's type and id.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub(crate) op: Op,
    pub(crate) operands: &'a [u32],
    /// The index of its first word in the module.
    pub(crate) at: usize,
}

impl<'a> Instruction<'a> {
    pub(crate) fn read(words: &'a [u32], at: usize) -> Result<Self> {
        let cut_off =
            || ModuleError::invalid(format!("the instruction at byte {} is cut off", at * 4));
        let first = *words.get(at).ok_or_else(cut_off)?;
        let operands = words.get(at + 1..at + (first >> 16) as usize).ok_or_else(cut_off)?;
        let opcode = first & 0xffff;
        let op = Op::from_u32(opcode).ok_or_else(|| {
            ModuleError::unsupported(format!("opcode {opcode}, at byte {}", at * 4))
        })?;
        Ok(Self { op, operands, at })
    }

    /// The index of the next instruction's first word.
    pub(crate) fn end(&self) -> usize {
        self.at + 1 + self.operands.len()
    }

    pub(crate) fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| self.invalid("has too few operands"))
    }

    /// The operands from `index` on.
    pub(crate) fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The literal number of one or two words at `index`.
    pub(crate) fn literal(&self, index: usize) -> Result<u64> {
        let high = self.operands.get(index + 1).copied().unwrap_or(0);
        Ok(u64::from(self.word(index)?) | u64::from(high) << 32)
    }

    pub(crate) fn string(&self, index: usize) -> String {
        let bytes = self.rest(index).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }

    pub(crate) fn invalid(&self, cause: &str) -> ModuleError {
        ModuleError::invalid(format!("Op{:?} at byte {} {cause}", self.op, self.at * 4))
    }

    pub(crate) fn unsupported(&self) -> ModuleError {
        ModuleError::unsupported(format!("the instruction Op{:?}", self.op))
    }
}
