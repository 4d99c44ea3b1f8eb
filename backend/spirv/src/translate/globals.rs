//! Constants and variables.

use spirv::{Decoration, Op as Spv, StorageClass};

use super::builder::single;
use super::{Operand, Translator};
use crate::error::{ModuleError, Result};
use crate::ir::{Effect, Object, Source, Storage, Value, Values, Width};
use crate::memory::address::{TAGS, Tag};
use crate::module::types::{Shape, Type};
use crate::module::words::{Id, Instruction};

const MAX_CONSTANT_BYTES: usize = 1 << 24;

impl<'m> Translator<'m> {
    pub(super) fn constant(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        let default = match instruction.op {
            Spv::Constant | Spv::SpecConstant => instruction.literal(2)?,
            Spv::ConstantTrue | Spv::SpecConstantTrue => 1,
            Spv::ConstantFalse | Spv::SpecConstantFalse => 0,
            Spv::ConstantNull => return self.zeros(ty).map(Some),
            Spv::Undef => return self.undefined(ty).map(Some),
            Spv::SpecConstantOp => return self.constant_expression(instruction).map(Some),
            Spv::Variable => {
                return self.variable(instruction, ty).map(|address| Some(single(address)));
            }
            _ => return Ok(None),
        };
        let spec_id = self.module.decorations(instruction.word(1)?, Decoration::SpecId).next();
        let chosen = self.specialisation.iter().rfind(|(id, _)| Some(*id) == spec_id);
        let (value, bits) = (chosen.map_or(default, |&(_, value)| value), ty.component()?.bits());
        Ok(Some(single(self.int(bits, if bits == 1 { (value != 0).into() } else { value }))))
    }

    pub(super) fn zeros(&mut self, ty: &Type) -> Result<Values> {
        Ok(ty.leaves()?.iter().map(|(_, scalar)| self.int(scalar.bits(), 0)).collect())
    }

    /// Compilers start vectors and structs from `OpUndef` and may store their padding, so only an
    /// undefined scalar is a sign of an uninitialised variable.
    fn undefined(&mut self, ty: &Type) -> Result<Values> {
        let Shape::Scalar(scalar) = ty.shape else { return self.zeros(ty) };
        Ok(single(self.function.values.intern(Width::of(scalar.bits()), Source::Undefined(0))))
    }

    fn constant_expression(&mut self, instruction: Instruction) -> Result<Values> {
        let op = Spv::from_u32(instruction.word(2)?)
            .ok_or_else(|| instruction.invalid("has an unknown opcode"))?;
        let operands = [&instruction.operands[..2], instruction.rest(3)].concat();
        self.nested(|translator| {
            translator.define(Instruction { op, operands: &operands, ..instruction })
        })?;
        Ok(self.operand(instruction.word(1)?)?.values)
    }

    fn variable(&mut self, instruction: Instruction, pointer: &'m Type) -> Result<Value> {
        let (id, ty) = (instruction.word(1)?, self.module.pointee(pointer)?);
        let initial = instruction.word(3).ok().map(|id| self.operand(id)).transpose()?;
        let is_constant = self.module.decorations(id, Decoration::Constant).next().is_some();
        match (StorageClass::from_u32(instruction.word(2)?), initial) {
            _ if let Some(built_in) = self.module.decorations(id, Decoration::BuiltIn).next() => {
                self.built_in_variable(id, built_in, ty)
            }
            (Some(StorageClass::Function), initial) => {
                let address = self.private(id, ty)?;
                initial.map_or(Ok(()), |initial| self.store(address, &initial, ty.alignment))?;
                Ok(address)
            }
            (Some(StorageClass::Workgroup), _) => self.object(id, ty.size, Storage::Local),
            (Some(class), Some(initial))
                if class == StorageClass::UniformConstant || is_constant =>
            {
                let bytes = self.constant_bytes(&initial)?;
                self.object(id, bytes.len() as u64, Storage::Constant(bytes))
            }
            _ => Err(ModuleError::unsupported(format!(
                "{}, a program-scope variable that is imported or writable",
                self.describe(id)
            ))),
        }
    }

    fn constant_bytes(&mut self, constant: &Operand) -> Result<Vec<u8>> {
        ModuleError::check_limit(
            constant.ty.size as usize,
            MAX_CONSTANT_BYTES,
            "bytes in a constant",
        )?;
        self.spend(constant.ty.size as usize / 8)?;
        let mut bytes = vec![0; constant.ty.size as usize];
        for ((offset, scalar), &value) in constant.ty.leaves()?.into_iter().zip(&constant.values) {
            let bits = self.function.values.as_constant(value).unwrap_or(0);
            let size = scalar.bytes() as usize;
            bytes[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Ok(bytes)
    }

    /// Makes an uninitialised private variable, and returns its address.
    pub(super) fn private(&mut self, id: Id, ty: &Type) -> Result<Value> {
        let address = self.object(id, ty.size, Storage::Private { cell: ty.smallest_scalar })?;
        self.effect(Effect::Forget(self.function.objects.len() - 1), &[], &[]);
        Ok(address)
    }

    pub(super) fn start_lifetime(&mut self, instruction: Instruction) -> Result<()> {
        let pointer = self.scalar(instruction.word(0)?)?;
        if let Some((index, 0)) = self.fixed_place(pointer)
            && let Storage::Private { .. } = self.function.objects[index].storage
        {
            self.effect(Effect::Forget(index), &[], &[]);
        }
        Ok(())
    }

    /// The object and offset that a pointer is known to hold.
    pub(super) fn fixed_place(&self, pointer: Value) -> Option<(usize, u64)> {
        let address = self.function.values.as_constant(pointer)?;
        match Tag::of(address) {
            tag @ Tag::Object(index) if index < self.function.objects.len() => {
                Some((index, address.checked_sub(tag.base())?))
            }
            _ => None,
        }
    }

    pub(super) fn object(&mut self, id: Id, size: u64, storage: Storage) -> Result<Value> {
        let index = self.function.objects.len();
        ModuleError::check_limit(index + 1, TAGS, "variables after inlining")?;
        let name = self.describe(id);
        self.spend(name.len() / 8)?;
        self.function.objects.push(Object { name, size, storage });
        Ok(self.int(64, Tag::Object(index).base()))
    }

    fn describe(&self, id: Id) -> String {
        let Some(name) = self.module.name(id) else { return format!("variable %{id}") };
        // clang puts the kernel's name before those of its local and constant variables.
        let own = name.strip_prefix(&self.entry.name).and_then(|rest| rest.strip_prefix('.'));
        format!("`{}`", own.unwrap_or(&name))
    }
}
