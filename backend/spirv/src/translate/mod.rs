//! Translates an entry point from SPIR-V, inlining its calls and splitting values into scalars.
//!
//! Branches on constants are followed only where they lead, so specialisation prunes a kernel
//! before most of it is read. Ill-typed code may compute nonsense, but stays memory-safe.

mod arithmetic;
mod atomics;
mod builder;
mod composite;
mod control;
mod convert;
mod globals;
mod groups;
mod inputs;
mod memory;
mod opencl;

use rustc_hash::FxHashMap;
use spirv::Op as Spv;

use crate::error::{ModuleError, Result};
use crate::ir::{BlockId, Edge, Exit, Function, Line, Value, Values};
use crate::module::types::Type;
use crate::module::words::{Id, Instruction};
use crate::{EntryPoint, Module};

const MAX_WORK: usize = 1 << 21;
const MAX_BLOCKS: usize = 1 << 15;
const MAX_DEPTH: usize = 64;

pub(crate) fn translate(
    module: &Module,
    entry: &EntryPoint,
    specialisation: &[(u32, u64)],
) -> Result<Function> {
    let mut translator = Translator {
        module,
        entry,
        specialisation,
        function: Function::default(),
        block: 0,
        line: None,
        lines: FxHashMap::default(),
        operands: FxHashMap::default(),
        depth: 0,
        work: 0,
    };
    // Block 0 is a prologue, which grows as built-in variables are met.
    let [prologue, start] = [(); 2].map(|()| translator.function.add_block(Vec::new()));
    translator.function[prologue].exit = Exit::Jump(Edge::to(start));
    translator.block = start;
    let arguments = translator.kernel_arguments()?;
    translator.inline(entry.function, arguments)?;
    translator.exit(Exit::Return);
    Ok(translator.function)
}

/// A SPIR-V value: its type, and one of our values for each of its scalars.
#[derive(Debug, Clone)]
struct Operand<'m> {
    ty: &'m Type,
    values: Values,
    /// What a pointer pointed to before it was cast, which tells a copy where the fields are.
    cast_from: Option<&'m Type>,
}

impl<'m> Operand<'m> {
    fn new(ty: &'m Type, values: Values) -> Self {
        Self { ty, values, cast_from: None }
    }

    /// The bits of a scalar, or of each component of a vector.
    fn bits(&self) -> Result<u32> {
        Ok(self.ty.component()?.bits())
    }

    fn scalar(&self) -> Result<Value> {
        match *self.values {
            [value] => Ok(value),
            _ => Err(ModuleError::invalid("a scalar is needed")),
        }
    }
}

struct Translator<'m> {
    module: &'m Module,
    entry: &'m EntryPoint,
    specialisation: &'m [(u32, u64)],
    function: Function,
    /// Where instructions go.
    block: BlockId,
    line: Line,
    lines: FxHashMap<(Id, u32), u32>,
    /// Without recursion, the latest inlining of a function is the only one that its ids can mean.
    operands: FxHashMap<Id, Operand<'m>>,
    depth: usize,
    work: usize,
}

impl<'m> Translator<'m> {
    /// Translates any instruction but those that shape control flow.
    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        match instruction.op {
            Spv::Line => return self.set_line(instruction),
            Spv::NoLine => self.line = None,
            Spv::Nop | Spv::LoopMerge | Spv::SelectionMerge | Spv::LoopControlINTEL => {}
            Spv::LifetimeStop | Spv::AssumeTrueKHR => {}
            Spv::LifetimeStart => self.start_lifetime(instruction)?,
            Spv::Store => self.store_instruction(instruction)?,
            Spv::CopyMemory | Spv::CopyMemorySized => self.copy_instruction(instruction)?,
            Spv::ControlBarrier | Spv::MemoryBarrier | Spv::GroupWaitEvents => {
                self.barrier(instruction)?
            }
            Spv::AtomicStore | Spv::AtomicFlagClear => self.atomic_store(instruction)?,
            Spv::SubgroupBlockWriteINTEL => self.block_write(instruction)?,
            _ => return self.define(instruction),
        }
        Ok(())
    }

    /// Translates an instruction that has a result.
    fn define(&mut self, instruction: Instruction) -> Result<()> {
        let ty = instruction
            .word(0)
            .and_then(|ty| self.module.ty(ty))
            .map_err(|_| instruction.unsupported())?;
        let families = [
            Self::memory,
            Self::arithmetic,
            Self::composite,
            Self::convert,
            Self::call,
            Self::extended,
            Self::constant,
            Self::group,
            Self::atomic,
        ];
        let translated =
            families.iter().find_map(|family| family(self, instruction, ty).transpose());
        let values = translated.ok_or_else(|| instruction.unsupported())??;
        let mut result = Operand::new(ty, values);
        if matches!(instruction.op, Spv::Bitcast | Spv::PtrCastToGeneric | Spv::GenericCastToPtr) {
            let source = self.operand(instruction.word(2)?)?;
            result.cast_from = source.cast_from.or_else(|| self.module.pointee(source.ty).ok());
        }
        self.bind(instruction.word(1)?, result)
    }

    fn bind(&mut self, id: Id, operand: Operand<'m>) -> Result<()> {
        if operand.values.len() != operand.ty.leaf_count {
            return Err(ModuleError::invalid(format!("%{id} does not have its declared type")));
        }
        self.spend(operand.values.len())?;
        self.operands.insert(id, operand);
        Ok(())
    }

    fn operand(&mut self, id: Id) -> Result<Operand<'m>> {
        if !self.operands.contains_key(&id)
            && let Some(global) = self.module.global(id)
        {
            self.nested(|translator| translator.define(global))?;
        }
        let operand = self.operands.get(&id).cloned();
        let operand = operand
            .ok_or_else(|| ModuleError::invalid(format!("%{id} is used before it is defined")))?;
        self.spend(operand.values.len())?;
        Ok(operand)
    }

    /// The first `N` of these ids.
    fn operands<const N: usize>(&mut self, ids: &[Id]) -> Result<[Operand<'m>; N]> {
        let operands: Vec<_> =
            ids.iter().take(N).map(|&id| self.operand(id)).collect::<Result<_>>()?;
        operands.try_into().map_err(|_| ModuleError::invalid("an instruction has too few operands"))
    }

    fn scalar(&mut self, id: Id) -> Result<Value> {
        self.operand(id)?.scalar()
    }

    /// The value of an id that must be a constant.
    fn known(&mut self, id: Id) -> Result<u64> {
        let value = self.scalar(id)?;
        self.function.values.as_constant(value).ok_or_else(|| {
            ModuleError::unsupported(format!(
                "a scope, fence or member index that is not constant (%{id})"
            ))
        })
    }

    /// Applies `f` to each component. It gets the first operand's bits, and scalars are repeated.
    fn each<const N: usize>(
        &mut self,
        ids: &[Id],
        mut f: impl FnMut(&mut Self, u32, [Value; N]) -> Value,
    ) -> Result<Values> {
        let operands: [_; N] = self.operands(ids)?;
        let bits = operands[0].bits()?;
        let count = operands.iter().map(|operand| operand.values.len()).max().unwrap_or(0);
        if operands.iter().any(|operand| ![1, count].contains(&operand.values.len())) {
            return Err(ModuleError::invalid("an instruction mixes vectors of different lengths"));
        }
        let component = |index: usize| {
            operands.each_ref().map(|operand| operand.values[index % operand.values.len()])
        };
        Ok((0..count).map(|index| f(self, bits, component(index))).collect())
    }

    fn nested<T>(&mut self, f: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        ModuleError::check_limit(
            self.depth,
            MAX_DEPTH,
            "nested calls or constants (is there recursion?)",
        )?;
        let result = f(self);
        self.depth -= 1;
        result
    }

    /// Counts work, so that no module can make the translation slow or large.
    fn spend(&mut self, scalars: usize) -> Result<()> {
        self.work += scalars + 1;
        ModuleError::check_limit(
            self.work + self.function.values.len(),
            MAX_WORK,
            "scalar operands after inlining",
        )?;
        ModuleError::check_limit(self.function.blocks.len(), MAX_BLOCKS, "blocks after inlining")
    }

    fn set_line(&mut self, instruction: Instruction) -> Result<()> {
        let (file, line) = (instruction.word(0)?, instruction.word(1)?);
        // Line 0 marks code that belongs to no line.
        if let Some(name) = self.module.global(file).filter(|_| line != 0) {
            let lines = &mut self.function.lines;
            self.line = Some(*self.lines.entry((file, line)).or_insert_with(|| {
                let path = name.string(1);
                lines.push(crate::SourceLine { file: path.trim_start_matches("./").into(), line });
                lines.len() as u32 - 1
            }));
        }
        Ok(())
    }
}
