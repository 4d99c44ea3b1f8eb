//! The one pass that indexes a module.

use std::sync::Arc;

use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Op, StorageClass,
};

use super::types::{Scalar, Type};
use super::words::{self, HEADER_WORDS, Id, Instruction};
use super::{Function, Module};
use crate::error::{ModuleError, Result};

const MAX_KERNELS: usize = 4096;
const MAX_DECORATIONS: usize = 256;

impl Module {
    /// Reads a module's declarations. Faults inside a function show when a kernel that calls it is
    /// compiled.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let words = words::decode(bytes)?;
        let mut module = Self { words: words.clone(), ..Self::default() };
        let (mut entries, mut modes) = (Vec::new(), Vec::new());
        let mut has_memory_model = false;
        let mut at = HEADER_WORDS;
        while at < words.len() {
            let instruction = Instruction::read(&words, at)?;
            at = instruction.end();
            match instruction.op {
                Op::EntryPoint => entries.push(instruction),
                Op::ExecutionMode | Op::ExecutionModeId => {
                    check_mode(instruction)?;
                    modes.push(instruction);
                }
                Op::MemoryModel => {
                    check_memory_model(instruction)?;
                    has_memory_model = true;
                }
                Op::Function => at = module.index_function(&words, instruction)?,
                _ => module.declare(instruction)?,
            }
        }
        if !has_memory_model {
            return Err(ModuleError::invalid("it has no OpMemoryModel, and may be cut off"));
        }
        ModuleError::check_limit(entries.len(), MAX_KERNELS, "kernels")?;
        ModuleError::check_limit(modes.len(), 8 * MAX_KERNELS, "execution modes")?;
        let entry_points = entries.into_iter().map(|entry| module.read_entry_point(entry, &modes));
        module.entry_points = entry_points.collect::<Result<_>>()?;
        Ok(module)
    }

    /// Records a function and its blocks, and returns the position after it.
    fn index_function(&mut self, words: &[u32], header: Instruction) -> Result<usize> {
        let mut function = Function { at: header.at, entry: None };
        let mut instruction = header;
        while instruction.op != Op::FunctionEnd {
            instruction = Instruction::read(words, instruction.end())?;
            if instruction.op == Op::Label {
                function.entry.get_or_insert(instruction.word(0)?);
                self.labels.insert(instruction.word(0)?, instruction.at);
            }
        }
        self.functions.insert(header.word(1)?, function);
        Ok(instruction.end())
    }

    fn declare(&mut self, instruction: Instruction) -> Result<()> {
        match instruction.op {
            Op::Capability => self.capabilities.extend(Capability::from_u32(instruction.word(0)?)),
            Op::Extension => self.extensions.push(instruction.string(0)),
            Op::Name => _ = self.names.insert(instruction.word(0)?, instruction.at),
            Op::String | Op::ExtInstImport => {
                _ = self.globals.insert(instruction.word(0)?, instruction.at)
            }
            Op::Decorate => {
                let operand = instruction.word(2).unwrap_or(0);
                self.decorate(instruction.word(0)?, &[(instruction.word(1)?, operand)])?;
            }
            Op::GroupDecorate => {
                let group =
                    self.decorations.get(&instruction.word(0)?).cloned().unwrap_or_default();
                instruction.rest(1).iter().try_for_each(|&target| self.decorate(target, &group))?;
            }
            Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantNull
            | Op::ConstantComposite
            | Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantOp
            | Op::Undef
            | Op::Variable => _ = self.globals.insert(instruction.word(1)?, instruction.at),
            _ => {
                if let Some(ty) = self.read_type(instruction)? {
                    self.types.insert(instruction.word(0)?, Arc::new(ty));
                }
            }
        }
        Ok(())
    }

    fn decorate(&mut self, target: Id, decorations: &[(u32, u32)]) -> Result<()> {
        let all = self.decorations.entry(target).or_default();
        all.extend_from_slice(decorations);
        ModuleError::check_limit(all.len(), MAX_DECORATIONS, "decorations of one id")
    }

    /// The type that an instruction declares, if it declares one.
    fn read_type(&self, instruction: Instruction) -> Result<Option<Type>> {
        let word = |index| instruction.word(index);
        let class = || {
            StorageClass::from_u32(word(1)?)
                .ok_or_else(|| instruction.invalid("has an unknown storage class"))
        };
        Ok(Some(match instruction.op {
            Op::TypeBool => Type::scalar(Scalar::Bool),
            Op::TypeInt if (2..=64).contains(&word(1)?) => Type::scalar(Scalar::Int(word(1)?)),
            Op::TypeFloat if matches!(instruction.rest(1), [16 | 32 | 64]) => {
                Type::scalar(Scalar::Float(word(1)?))
            }
            Op::TypeInt | Op::TypeFloat => {
                return Err(ModuleError::unsupported(format!(
                    "Op{:?} {:?}",
                    instruction.op,
                    instruction.rest(1)
                )));
            }
            Op::TypeVector => Type::vector(self.shared_type(word(1)?)?.clone(), word(2)?.into())?,
            Op::TypeArray => {
                Type::array(self.shared_type(word(1)?)?.clone(), self.array_length(word(2)?)?)?
            }
            Op::TypeStruct => {
                let members = instruction.rest(1).iter().map(|&id| self.shared_type(id).cloned());
                let packed = self.decorations(word(0)?, Decoration::CPacked).next().is_some();
                Type::structure(members.collect::<Result<_>>()?, packed)?
            }
            Op::TypePointer => Type::pointer(class()?, word(2)?),
            // A stand-in of the right size, until the `OpTypePointer` comes.
            Op::TypeForwardPointer => Type::pointer(class()?, 0),
            Op::TypeVoid
            | Op::TypeFunction
            | Op::TypeOpaque
            | Op::TypeEvent
            | Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeDeviceEvent
            | Op::TypeQueue
            | Op::TypePipe
            | Op::TypeReserveId => Type::opaque(),
            _ => return Ok(None),
        }))
    }

    fn array_length(&self, id: Id) -> Result<u64> {
        match self.global(id) {
            Some(length) if length.op == Op::Constant => length.literal(2),
            Some(length) => {
                Err(ModuleError::unsupported(format!("an array length from Op{:?}", length.op)))
            }
            None => Err(ModuleError::invalid(format!("the array length %{id} is not a constant"))),
        }
    }
}

/// Refuses the execution modes that change a kernel's meaning in ways that the engine ignores.
fn check_mode(instruction: Instruction) -> Result<()> {
    match ExecutionMode::from_u32(instruction.word(1)?) {
        Some(
            mode @ (ExecutionMode::LocalSizeId
            | ExecutionMode::Initializer
            | ExecutionMode::DenormFlushToZero
            | ExecutionMode::RoundingModeRTZ
            | ExecutionMode::RoundingModeRTPINTEL
            | ExecutionMode::RoundingModeRTNINTEL),
        ) => Err(ModuleError::unsupported(format!("the execution mode {mode:?}"))),
        _ => Ok(()),
    }
}

fn check_memory_model(instruction: Instruction) -> Result<()> {
    if instruction.operands == [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32] {
        Ok(())
    } else {
        Err(ModuleError::unsupported(
            "memory models other than Physical64 OpenCL (clang's spir64 target)",
        ))
    }
}
