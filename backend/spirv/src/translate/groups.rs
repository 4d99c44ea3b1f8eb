//! Work-group and sub-group collectives, with the non-uniform ones and Intel's extension.

use spirv::{BuiltIn, GroupOperation, Op as Spv};

use super::builder::{Family, sign_bit, single};
use super::memory::Run;
use super::{Operand, Translator};
use crate::error::{ModuleError, Result};
use crate::ir::{Effect, Op, Scan, Value, Values, Width};
use crate::module::types::{Scalar, Type};
use crate::module::words::{Id, Instruction};
use crate::{Access, Scope};

/// How a reduction combines values.
#[derive(Clone, Copy)]
enum Combiner {
    /// With the bits of the identity.
    Unsigned(Family, u64),
    SignedMin,
    SignedMax,
    /// With the identity.
    Float(Family, f64),
}

fn combiner(op: Spv) -> Option<Combiner> {
    Some(match op {
        Spv::GroupIAdd | Spv::GroupNonUniformIAdd => Combiner::Unsigned(Op::Add, 0),
        Spv::GroupIMulKHR | Spv::GroupNonUniformIMul => Combiner::Unsigned(Op::Mul, 1),
        Spv::GroupUMin | Spv::GroupNonUniformUMin => Combiner::Unsigned(Op::UMin, !0),
        Spv::GroupUMax | Spv::GroupNonUniformUMax => Combiner::Unsigned(Op::UMax, 0),
        Spv::GroupNonUniformBitwiseAnd | Spv::GroupNonUniformLogicalAnd => {
            Combiner::Unsigned(Op::And, !0)
        }
        Spv::GroupNonUniformBitwiseOr | Spv::GroupNonUniformLogicalOr => {
            Combiner::Unsigned(Op::Or, 0)
        }
        Spv::GroupNonUniformBitwiseXor | Spv::GroupNonUniformLogicalXor => {
            Combiner::Unsigned(Op::Xor, 0)
        }
        Spv::GroupSMin | Spv::GroupNonUniformSMin => Combiner::SignedMin,
        Spv::GroupSMax | Spv::GroupNonUniformSMax => Combiner::SignedMax,
        Spv::GroupFAdd | Spv::GroupNonUniformFAdd => Combiner::Float(Op::FAdd, 0.0),
        Spv::GroupFMulKHR | Spv::GroupNonUniformFMul => Combiner::Float(Op::FMul, 1.0),
        Spv::GroupFMin | Spv::GroupNonUniformFMin => Combiner::Float(Op::FMin, f64::INFINITY),
        Spv::GroupFMax | Spv::GroupNonUniformFMax => Combiner::Float(Op::FMax, f64::NEG_INFINITY),
        _ => return None,
    })
}

impl<'m> Translator<'m> {
    pub(super) fn group(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        let ids = instruction.rest(3);
        Ok(Some(match instruction.op {
            op if let Some(combiner) = combiner(op) => {
                let scope = self.enter(instruction, "reduction")?;
                let scan = match GroupOperation::from_u32(instruction.word(3)?) {
                    Some(GroupOperation::Reduce) => Scan::All,
                    Some(GroupOperation::InclusiveScan) => Scan::Inclusive,
                    Some(GroupOperation::ExclusiveScan) => Scan::Exclusive,
                    _ => {
                        return Err(ModuleError::unsupported(
                            "clustered and partitioned reductions",
                        ));
                    }
                };
                self.each(instruction.rest(4), |t, bits, [value]| {
                    t.reduce(scope, combiner, scan, bits, value)
                })?
            }
            Spv::GroupAll | Spv::GroupNonUniformAll => {
                self.vote(instruction, Combiner::Unsigned(Op::And, 1))?
            }
            Spv::GroupAny | Spv::GroupNonUniformAny => {
                self.vote(instruction, Combiner::Unsigned(Op::Or, 0))?
            }
            Spv::GroupBroadcast | Spv::GroupNonUniformBroadcast => {
                let scope = self.enter(instruction, "broadcast")?;
                let [value, id] = self.operands(ids)?;
                let index = self.linear_index(&id)?;
                self.permute(Effect::Broadcast(scope), &value.values, index)
            }
            Spv::GroupAsyncCopy => self.async_copy(instruction).map(|()| Values::new())?,
            Spv::SubgroupBlockReadINTEL => self.block_read(instruction, ty)?,
            _ => return self.among_active(instruction, ty),
        }))
    }

    /// The operations for which only some of a sub-group need be present.
    fn among_active(&mut self, instruction: Instruction, ty: &'m Type) -> Result<Option<Values>> {
        let (intel, ids) = (instruction.rest(2), instruction.rest(3));
        Ok(Some(match instruction.op {
            Spv::SubgroupShuffleINTEL => self.shuffle(intel, None)?,
            Spv::SubgroupShuffleXorINTEL => self.shuffle(intel, Some(Op::Xor))?,
            Spv::SubgroupShuffleDownINTEL => self.shuffle_pair(intel, Op::Add, Op::Sub)?,
            Spv::SubgroupShuffleUpINTEL => self.shuffle_pair(intel, Op::Sub, Op::Add)?,
            Spv::GroupNonUniformShuffle => self.shuffle(ids, None)?,
            Spv::GroupNonUniformShuffleXor => self.shuffle(ids, Some(Op::Xor))?,
            Spv::GroupNonUniformShuffleDown => self.shuffle(ids, Some(Op::Add))?,
            Spv::GroupNonUniformShuffleUp => self.shuffle(ids, Some(Op::Sub))?,
            Spv::GroupNonUniformElect => {
                let lanes = [self.first_active()?, self.lane()?];
                single(self.plain(Op::Eq, 32, lanes))
            }
            Spv::GroupNonUniformBroadcastFirst => {
                let ([value], first) = (self.operands(ids)?, self.first_active()?);
                self.permute(Effect::Shuffle, &value.values, first)
            }
            Spv::GroupNonUniformAllEqual => {
                let ([value], first) = (self.operands(ids)?, self.first_active()?);
                let pair =
                    [value.scalar()?, self.permute(Effect::Shuffle, &value.values, first)[0]];
                let same = match value.ty.component()? {
                    Scalar::Float(bits) => self.compare_float(Op::FEq, bits, pair),
                    other => self.plain(Op::Eq, other.bits(), pair),
                };
                single(self.reduce(
                    Scope::SubGroup,
                    Combiner::Unsigned(Op::And, 1),
                    Scan::All,
                    1,
                    same,
                ))
            }
            Spv::GroupNonUniformBallot => {
                let vote = [self.scalar(instruction.word(3)?)?, self.lane()?];
                let bit = self.plain(Op::Shl, 32, vote);
                let ballot =
                    self.reduce(Scope::SubGroup, Combiner::Unsigned(Op::Or, 0), Scan::All, 32, bit);
                [ballot].into_iter().chain(self.zeros(ty)?.into_iter().skip(1)).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// Reads a collective's scope, and demands all of it unless the collective is non-uniform.
    fn enter(&mut self, instruction: Instruction, name: &'static str) -> Result<Scope> {
        let scope = self.scope(instruction.word(2)?)?;
        let non_uniform = Spv::GroupNonUniformElect as u32..=Spv::GroupNonUniformQuadSwap as u32;
        if !non_uniform.contains(&(instruction.op as u32)) {
            self.effect(Effect::Converge(scope, name), &[], &[]);
        }
        Ok(scope)
    }

    fn vote(&mut self, instruction: Instruction, combiner: Combiner) -> Result<Values> {
        let scope = self.enter(instruction, "vote")?;
        self.each(instruction.rest(3), |t, bits, [vote]| {
            t.reduce(scope, combiner, Scan::All, bits, vote)
        })
    }

    fn reduce(
        &mut self,
        scope: Scope,
        combiner: Combiner,
        scan: Scan,
        bits: u32,
        value: Value,
    ) -> Value {
        let width = Width::of(bits);
        let emit = |t: &mut Self, family: Family, args: [Value; 2]| {
            t.effect(Effect::Reduce(scope, family(width), scan), &args, &[width])[0]
        };
        match combiner {
            Combiner::Unsigned(family, identity) => {
                let identity = self.int(bits, identity);
                let result = emit(self, family, [value, identity]);
                self.wrap(result, bits)
            }
            // Flipping the sign bit turns signed order into unsigned.
            Combiner::SignedMin | Combiner::SignedMax => {
                let unsigned = match combiner {
                    Combiner::SignedMin => Combiner::Unsigned(Op::UMin, !0),
                    _ => Combiner::Unsigned(Op::UMax, 0),
                };
                let flipped = self.with(Op::Xor, bits, value, sign_bit(bits));
                let result = self.reduce(scope, unsigned, scan, bits, flipped);
                self.with(Op::Xor, bits, result, sign_bit(bits))
            }
            Combiner::Float(family, identity) => {
                let args = [
                    self.resize_float(value, bits, width.bits()),
                    self.float(width.bits(), identity),
                ];
                let result = emit(self, family, args);
                self.resize_float(result, width.bits(), bits)
            }
        }
    }

    fn lane(&mut self) -> Result<Value> {
        self.built_in(BuiltIn::SubgroupLocalInvocationId, 0)
    }

    fn first_active(&mut self) -> Result<Value> {
        let lane = self.lane()?;
        Ok(self.reduce(Scope::SubGroup, Combiner::Unsigned(Op::UMin, !0), Scan::All, 32, lane))
    }

    /// The position in its group of a work-item with an id of one to three dimensions.
    fn linear_index(&mut self, id: &Operand) -> Result<Value> {
        id.values.iter().enumerate().rev().try_fold(self.int(32, 0), |outer, (dim, &inner)| {
            let args =
                [outer, self.built_in(BuiltIn::WorkgroupSize, dim)?, self.unsigned_as(inner, 32)];
            Ok(self.multiply_add(32, args))
        })
    }

    fn permute(&mut self, effect: Effect, values: &[Value], index: Value) -> Values {
        let permute =
            |&value| self.effect(effect, &[value, index], &[self.function.values.width(value)])[0];
        values.iter().map(permute).collect()
    }

    /// The operand is the source's index, or what `relative` combines with one's own to give it.
    fn shuffle(&mut self, ids: &[Id], relative: Option<Family>) -> Result<Values> {
        let [value, index] = self.operands(ids)?;
        let (lane, index) = (self.lane()?, self.unsigned_as(index.scalar()?, 32));
        let index = relative.map_or(index, |family| self.plain(family, 32, [lane, index]));
        Ok(self.permute(Effect::Shuffle, &value.values, index))
    }

    /// Intel's shuffles up and down, which go on into a second value past the sub-group's end.
    fn shuffle_pair(&mut self, ids: &[Id], step: Family, step_back: Family) -> Result<Values> {
        let [mut current, mut other, delta] = self.operands(ids)?;
        if step(Width::Narrow) == Op::Sub(Width::Narrow) {
            std::mem::swap(&mut current, &mut other);
        }
        let (lane, size) = (self.lane()?, self.built_in(BuiltIn::SubgroupMaxSize, 0)?);
        let index = self.plain(step, 32, [lane, delta.scalar()?]);
        let (inside, wrapped) =
            (self.plain(Op::ULt, 32, [index, size]), self.plain(step_back, 32, [index, size]));
        let near = self.permute(Effect::Shuffle, &current.values, index);
        let far = self.permute(Effect::Shuffle, &other.values, wrapped);
        Ok(near.into_iter().zip(far).map(|(near, far)| self.select(inside, near, far)).collect())
    }

    fn block_read(&mut self, instruction: Instruction, ty: &Type) -> Result<Values> {
        let (addresses, run) = self.block_addresses(instruction.word(2)?, ty, Access::Read)?;
        addresses
            .into_iter()
            .map(|address| Ok(self.load_run(address, run, run.bytes.into())?[0]))
            .collect()
    }

    pub(super) fn block_write(&mut self, instruction: Instruction) -> Result<()> {
        let data = self.operand(instruction.word(1)?)?;
        let (addresses, run) =
            self.block_addresses(instruction.word(0)?, data.ty, Access::Write)?;
        (addresses.into_iter().zip(data.values)).try_for_each(|(address, value)| {
            self.store_run(Effect::Store, address, run, run.bytes.into(), &[value])
        })
    }

    /// Where each of a work-item's components lies in a block, and the access to one.
    fn block_addresses(&mut self, pointer: Id, ty: &Type, access: Access) -> Result<(Values, Run)> {
        let (pointer, bytes) = (self.scalar(pointer)?, ty.component()?.bytes());
        self.effect(Effect::Converge(Scope::SubGroup, "block access"), &[], &[]);
        self.effect(Effect::BlockStart(access), &[pointer], &[]);
        let [lane, size] =
            self.wide_built_ins([BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupMaxSize], 0)?;
        let addresses = (0..ty.leaf_count as u64).map(|component| {
            let component = self.int(64, component);
            let element = self.multiply_add(64, [component, size, lane]);
            self.advance(pointer, element, bytes.into())
        });
        Ok((addresses.collect(), Run { offset: 0, bytes, count: 1 }))
    }

    /// The work-items share the copy at once. Only waiting for it orders it with other accesses.
    fn async_copy(&mut self, instruction: Instruction) -> Result<()> {
        self.enter(instruction, "asynchronous copy")?;
        let [target, source, count, stride] = self.operands(instruction.rest(3))?;
        let element = self.module.pointee(target.ty)?;
        let gathers = target.ty.storage_class() == Some(spirv::StorageClass::Workgroup);
        let (pointers, stride) =
            ([target.scalar()?, source.scalar()?], self.unsigned_as(stride.scalar()?, 64));
        let range =
            [self.built_in(BuiltIn::LocalInvocationIndex, 0)?, count.scalar()?, self.work_items()?];
        let range = range.map(|value| self.unsigned_as(value, 64));
        self.counted_loop(range, |t, index| {
            let strided = t.plain(Op::Mul, 64, [index, stride]);
            let indices = if gathers { [index, strided] } else { [strided, index] };
            let pointers =
                [0, 1].map(|side| t.advance(pointers[side], indices[side], element.size));
            t.copy_fields(pointers, element, element.alignment)
        })
    }
}
