//! The `OpenCL.std` extended instructions.

mod float;
mod integer;
mod math;
mod vector;

use spirv::{Op as Spv, OpenclStd100Op as Cl};

use super::Translator;
use crate::error::{ModuleError, Result};
use crate::ir::Values;
use crate::module::types::Type;
use crate::module::words::Instruction;

/// The prefixes of instruction sets that only describe the program.
const DESCRIPTIVE_SETS: [&str; 3] = ["OpenCL.DebugInfo", "SPIRV.debug", "NonSemantic."];

impl<'m> Translator<'m> {
    pub(super) fn extended(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        if instruction.op != Spv::ExtInst {
            return Ok(None);
        }
        let set = self
            .module
            .global(instruction.word(2)?)
            .ok_or_else(|| instruction.invalid("names no instruction set"))?
            .string(1);
        if DESCRIPTIVE_SETS.iter().any(|prefix| set.starts_with(prefix)) {
            return self.zeros(ty).map(Some);
        }
        let (number, ids) = (instruction.word(3)?, instruction.rest(4));
        let op = Cl::from_u32(number).filter(|_| set == "OpenCL.std");
        let op = op.ok_or_else(|| {
            ModuleError::unsupported(format!("instruction {number} of the set `{set}`"))
        })?;
        let families = [
            Self::float_function,
            Self::integer_function,
            Self::math_function,
            Self::vector_function,
        ];
        let values = families.iter().find_map(|family| family(self, op, ids, ty));
        values
            .ok_or_else(|| ModuleError::unsupported(format!("the OpenCL built-in `{op:?}`")))?
            .map(Some)
    }
}
