//! Pointer arithmetic, loads, stores and copies.

use spirv::{MemoryAccess, Op as Spv, StorageClass};

use super::builder::single;
use super::{Operand, Translator};
use crate::error::{ModuleError, Result};
use crate::ir::{Atomic, Effect, Storage, Transfer, Update, Value, Values, Width};
use crate::module::types::{Scalar, Shape, Type};
use crate::module::words::{Id, Instruction};

/// The most scalars in one access.
const MAX_RUN: usize = 16;
/// Larger copies become loops.
const MAX_UNROLLED_BYTES: u64 = 1024;

/// Adjacent scalars of one size, which one access moves.
#[derive(Debug, Clone, Copy)]
pub(super) struct Run {
    pub(super) offset: u64,
    pub(super) bytes: u32,
    pub(super) count: usize,
}

impl Run {
    /// The access to this run, in a value that has the given alignment.
    fn transfer(self, alignment: u64) -> Result<Transfer> {
        if !self.bytes.is_power_of_two() {
            return Err(ModuleError::unsupported(format!(
                "integers of {} bytes in memory",
                self.bytes
            )));
        }
        Ok(Transfer {
            bytes: self.bytes,
            alignment: 1 << (alignment | self.offset).trailing_zeros().min(31),
        })
    }
}

fn runs(leaves: &[(u64, Scalar)]) -> Vec<Run> {
    let adjacent = |(at, a): &(u64, Scalar), (next, b): &(u64, Scalar)| {
        a.bytes() == b.bytes() && at + u64::from(a.bytes()) == *next
    };
    let runs = leaves.chunk_by(adjacent).flat_map(|run| run.chunks(MAX_RUN));
    runs.map(|run| Run { offset: run[0].0, bytes: run[0].1.bytes(), count: run.len() }).collect()
}

/// A type's scalars, with its padding as bytes.
fn leaves_and_padding(ty: &Type) -> Result<Vec<(u64, Scalar)>> {
    let mut all = Vec::new();
    let mut end = 0;
    for (offset, scalar) in ty.leaves()? {
        all.extend((end..offset).map(|at| (at, Scalar::Int(8))).chain([(offset, scalar)]));
        end = offset + u64::from(scalar.bytes());
    }
    all.extend((end..ty.size).map(|at| (at, Scalar::Int(8))));
    Ok(all)
}

/// The alignment that memory operands promise.
fn promised_alignment(operands: &[u32]) -> Option<u64> {
    match *operands {
        [mask, alignment, ..] if mask & MemoryAccess::ALIGNED.bits() != 0 && alignment != 0 => {
            Some(alignment.into())
        }
        _ => None,
    }
}

impl<'m> Translator<'m> {
    pub(super) fn memory(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        Ok(Some(match instruction.op {
            Spv::Load if self.is_volatile_word(instruction, ty)? => {
                let (pointer, bytes) = (self.scalar(instruction.word(2)?)?, ty.size as u32);
                let load = Effect::Atomic(Atomic { update: Update::Load, bytes, orders: false });
                let unused = self.int(32, 0);
                self.effect(load, &[pointer, unused, unused], &[Width::of(8 * bytes)])
            }
            Spv::Load => {
                let pointer = self.scalar(instruction.word(2)?)?;
                self.load(
                    pointer,
                    ty,
                    promised_alignment(instruction.rest(3)).unwrap_or(ty.alignment),
                )?
            }
            Spv::AccessChain | Spv::InBoundsAccessChain => {
                let base = self.operand(instruction.word(2)?)?;
                single(self.access_chain(
                    base.scalar()?,
                    self.module.pointee(base.ty)?,
                    instruction.rest(3),
                )?)
            }
            Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain => {
                let base = self.operand(instruction.word(2)?)?;
                let pointee = self.module.pointee(base.ty)?;
                let element = self.index(base.scalar()?, instruction.word(3)?, pointee.size)?;
                single(self.access_chain(element, pointee, instruction.rest(4))?)
            }
            _ => return Ok(None),
        }))
    }

    /// OpenCL 1.2 has no atomic load, so compare-and-swap loops start with a volatile one.
    fn is_volatile_word(&mut self, load: Instruction, ty: &Type) -> Result<bool> {
        let is_volatile =
            load.rest(3).first().is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0);
        Ok(is_volatile
            && matches!(ty.shape, Shape::Scalar(Scalar::Int(32 | 64) | Scalar::Float(32 | 64)))
            && matches!(
                self.operand(load.word(2)?)?.ty.storage_class(),
                Some(StorageClass::CrossWorkgroup | StorageClass::Workgroup)
            ))
    }

    fn access_chain(
        &mut self,
        mut pointer: Value,
        mut ty: &'m Type,
        indices: &[Id],
    ) -> Result<Value> {
        for &index in indices {
            if let Shape::Vector(element, _) | Shape::Array(element, _) = &ty.shape {
                (pointer, ty) = (self.index(pointer, index, element.size)?, element);
            } else {
                let (member, offset, _) = ty.member(self.known(index)?)?;
                (pointer, ty) = (self.offset(pointer, offset), member);
            }
        }
        Ok(pointer)
    }

    /// Moves a pointer by a signed number of elements.
    pub(super) fn index(&mut self, pointer: Value, index: Id, stride: u64) -> Result<Value> {
        let index = self.operand(index)?;
        let index = self.resize_signed(index.scalar()?, index.bits()?, 64);
        Ok(self.advance(pointer, index, stride))
    }

    pub(super) fn load(&mut self, pointer: Value, ty: &Type, alignment: u64) -> Result<Values> {
        let mut values = Values::new();
        for run in runs(&ty.leaves()?) {
            values.extend(self.load_run(pointer, run, alignment)?);
        }
        Ok(values)
    }

    pub(super) fn load_run(&mut self, pointer: Value, run: Run, alignment: u64) -> Result<Values> {
        let (pointer, transfer) = (self.offset(pointer, run.offset), run.transfer(alignment)?);
        self.spend(run.count)?;
        if let Some(bytes) = self.constant_at(pointer, transfer, run.count) {
            let scalars = bytes.chunks(run.bytes as usize).map(crate::memory::little_endian);
            return Ok(scalars.map(|bits| self.int(run.bytes * 8, bits)).collect());
        }
        Ok(self.effect(
            Effect::Load(transfer),
            &[pointer],
            &[Width::of(run.bytes * 8); MAX_RUN][..run.count],
        ))
    }

    /// What a load gives, if it is a sound one from a known place in a constant.
    fn constant_at(&self, pointer: Value, transfer: Transfer, count: usize) -> Option<Vec<u8>> {
        let (object, offset) = self
            .fixed_place(pointer)
            .filter(|(_, offset)| offset % u64::from(transfer.alignment) == 0)?;
        let Storage::Constant(bytes) = &self.function.objects[object].storage else { return None };
        Some(bytes.get(offset as usize..)?.get(..transfer.bytes as usize * count)?.to_vec())
    }

    pub(super) fn store_instruction(&mut self, instruction: Instruction) -> Result<()> {
        let [pointer, value] = self.operands(instruction.operands)?;
        let alignment = promised_alignment(instruction.rest(2)).unwrap_or(value.ty.alignment);
        self.store(pointer.scalar()?, &value, alignment)
    }

    pub(super) fn store(&mut self, pointer: Value, value: &Operand, alignment: u64) -> Result<()> {
        let mut values = &value.values[..];
        for run in runs(&value.ty.leaves()?) {
            self.store_run(Effect::Store, pointer, run, alignment, &values[..run.count])?;
            values = &values[run.count..];
        }
        Ok(())
    }

    pub(super) fn store_run(
        &mut self,
        effect: fn(Transfer) -> Effect,
        pointer: Value,
        run: Run,
        alignment: u64,
        values: &[Value],
    ) -> Result<()> {
        let pointer = self.offset(pointer, run.offset);
        self.effect(effect(run.transfer(alignment)?), &[&[pointer], values].concat(), &[]);
        Ok(())
    }

    pub(super) fn copy_instruction(&mut self, instruction: Instruction) -> Result<()> {
        let [target, source] = self.operands(instruction.operands)?;
        let pointers = [target.scalar()?, source.scalar()?];
        let pointee = self.module.pointee(target.ty)?;
        let (size, memory_operands) = if instruction.op == Spv::CopyMemorySized {
            let size = self.scalar(instruction.word(2)?)?;
            (self.unsigned_as(size, 64), instruction.rest(3))
        } else {
            (self.int(64, pointee.size), instruction.rest(2))
        };
        let known_size = self.function.values.as_constant(size);
        let layouts = [target.cast_from, source.cast_from, Some(pointee)];
        let layout = layouts.into_iter().flatten().find(|ty| Some(ty.size) == known_size);
        // The second operand, if there is one, is the source's. The weaker promise holds for both.
        let promises = [memory_operands, memory_operands.get(2..).unwrap_or_default()];
        let alignment = promises.into_iter().filter_map(promised_alignment).min().unwrap_or(1);
        self.copy(pointers, size, layout, alignment)
    }

    /// The callee's own copy of an argument that is passed by value.
    pub(super) fn private_copy(
        &mut self,
        parameter: Id,
        argument: &Operand<'m>,
    ) -> Result<Operand<'m>> {
        let ty = self.module.pointee(argument.ty)?;
        let (address, size) = (self.private(parameter, ty)?, self.int(64, ty.size));
        self.copy([address, argument.scalar()?], size, Some(ty), 1)?;
        Ok(Operand::new(argument.ty, single(address)))
    }

    /// Copies field by field where the layout is known, which keeps uninitialised padding apart
    /// from the fields and lets private structs be promoted.
    fn copy(
        &mut self,
        pointers: [Value; 2],
        size: Value,
        layout: Option<&Type>,
        alignment: u64,
    ) -> Result<()> {
        if let Some(ty) = layout.filter(|ty| ty.size <= MAX_UNROLLED_BYTES) {
            return self.copy_fields(pointers, ty, alignment);
        }
        let bytes =
            layout.map_or(1, |ty| ty.smallest_scalar.min(1 << ty.size.trailing_zeros().min(3)));
        let range = [self.int(64, 0), size, self.int(64, bytes.into())];
        self.counted_loop(range, |translator, at| {
            let pointers = pointers.map(|pointer| translator.advance(pointer, at, 1));
            translator.copy_run(
                pointers,
                Run { offset: 0, bytes, count: 1 },
                alignment | u64::from(bytes),
            )
        })
    }

    pub(super) fn copy_fields(
        &mut self,
        pointers: [Value; 2],
        ty: &Type,
        alignment: u64,
    ) -> Result<()> {
        ModuleError::check_limit(
            ty.size as usize,
            MAX_UNROLLED_BYTES as usize,
            "bytes in an element of a copy",
        )?;
        runs(&leaves_and_padding(ty)?)
            .into_iter()
            .try_for_each(|run| self.copy_run(pointers, run, alignment))
    }

    fn copy_run(&mut self, [target, source]: [Value; 2], run: Run, alignment: u64) -> Result<()> {
        let values = self.load_run(source, run, alignment)?;
        self.store_run(Effect::Copy, target, run, alignment, &values)
    }
}
