//! Atomics, barriers and fences.

use spirv::{MemorySemantics, Op as Spv};

use super::Translator;
use super::builder::{Family, single};
use crate::Scope;
use crate::error::{ModuleError, Result};
use crate::ir::{Atomic, Effect, Op, Update, Value, Values, Width};
use crate::module::types::Type;
use crate::module::words::{Id, Instruction};

const ORDERING: MemorySemantics = MemorySemantics::ACQUIRE
    .union(MemorySemantics::RELEASE)
    .union(MemorySemantics::ACQUIRE_RELEASE)
    .union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

impl<'m> Translator<'m> {
    pub(super) fn atomic(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        let is_flag = instruction.op == Spv::AtomicFlagTestAndSet;
        let bits = ty.component().ok().filter(|_| !is_flag).map_or(32, |scalar| scalar.bits());
        let combine = |family: Family| Update::Combine(family(Width::of(bits)));
        // With the position of the first value operand, if there is one. Otherwise the value is 1.
        let (update, first_value) = match instruction.op {
            Spv::AtomicLoad => (Update::Load, None),
            Spv::AtomicFlagTestAndSet => (Update::Exchange, None),
            Spv::AtomicIIncrement => (combine(Op::Add), None),
            Spv::AtomicIDecrement => (combine(Op::Sub), None),
            Spv::AtomicExchange => (Update::Exchange, Some(5)),
            Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => {
                (Update::CompareExchange, Some(6))
            }
            Spv::AtomicIAdd => (combine(Op::Add), Some(5)),
            Spv::AtomicISub => (combine(Op::Sub), Some(5)),
            Spv::AtomicSMin => (combine(Op::SMin), Some(5)),
            Spv::AtomicUMin => (combine(Op::UMin), Some(5)),
            Spv::AtomicSMax => (combine(Op::SMax), Some(5)),
            Spv::AtomicUMax => (combine(Op::UMax), Some(5)),
            Spv::AtomicAnd => (combine(Op::And), Some(5)),
            Spv::AtomicOr => (combine(Op::Or), Some(5)),
            Spv::AtomicXor => (combine(Op::Xor), Some(5)),
            Spv::AtomicFAddEXT => (combine(Op::FAdd), Some(5)),
            Spv::AtomicFMinEXT => (combine(Op::FMin), Some(5)),
            Spv::AtomicFMaxEXT => (combine(Op::FMax), Some(5)),
            _ => return Ok(None),
        };
        let mut values = [self.int(bits, 1); 2];
        for (value, &id) in
            values.iter_mut().zip(first_value.map_or(&[][..], |first| instruction.rest(first)))
        {
            *value = self.scalar(id)?;
        }
        let old = self.emit_atomic(update, bits, instruction.rest(2), values)?;
        Ok(Some(single(if is_flag { self.with(Op::Ne, 32, old, 0) } else { old })))
    }

    pub(super) fn atomic_store(&mut self, instruction: Instruction) -> Result<()> {
        let (value, bits) = if instruction.op == Spv::AtomicFlagClear {
            (self.int(32, 0), 32)
        } else {
            let value = self.operand(instruction.word(3)?)?;
            (value.scalar()?, value.bits()?)
        };
        self.emit_atomic(Update::Store, bits, instruction.operands, [value; 2]).map(drop)
    }

    /// `ids` starts with the pointer, the scope and the semantics.
    fn emit_atomic(
        &mut self,
        update: Update,
        bits: u32,
        ids: &[Id],
        [value, comparand]: [Value; 2],
    ) -> Result<Value> {
        if ![32, 64].contains(&bits) {
            return Err(ModuleError::unsupported(format!("atomics of {bits} bits")));
        }
        let [pointer, _, semantics] = self.operands(ids)?;
        let semantics = self.function.values.as_constant(semantics.scalar()?);
        let orders = semantics.is_none_or(|semantics| semantics as u32 & ORDERING.bits() != 0);
        let atomic = Effect::Atomic(Atomic { update, bytes: bits / 8, orders });
        Ok(self.effect(atomic, &[pointer.scalar()?, value, comparand], &[Width::of(bits)])[0])
    }

    pub(super) fn barrier(&mut self, instruction: Instruction) -> Result<()> {
        if instruction.op == Spv::MemoryBarrier {
            self.effect(Effect::Fence, &[], &[]);
            return Ok(());
        }
        let scope = self.scope(instruction.word(0)?)?;
        // Waiting for an asynchronous copy makes all of its bytes visible to the whole group.
        let semantics = if instruction.op == Spv::GroupWaitEvents {
            self.int(32, !0)
        } else {
            self.scalar(instruction.word(2)?)?
        };
        self.effect(Effect::Converge(scope, "barrier"), &[], &[]);
        let memory_scope = self.scalar(instruction.word(1)?)?;
        let is_narrow = instruction.op == Spv::ControlBarrier
            && self.function.values.as_constant(memory_scope)
                == Some(spirv::Scope::Subgroup as u64);
        self.effect(
            Effect::Barrier(if is_narrow { Scope::SubGroup } else { scope }),
            &[semantics],
            &[],
        );
        Ok(())
    }

    pub(super) fn scope(&mut self, id: Id) -> Result<Scope> {
        match spirv::Scope::from_u32(self.known(id)? as u32) {
            Some(spirv::Scope::Workgroup) => Ok(Scope::WorkGroup),
            Some(spirv::Scope::Subgroup) => Ok(Scope::SubGroup),
            _ => Err(ModuleError::invalid("an execution scope must be Workgroup or Subgroup")),
        }
    }
}
