//! Vectors, arrays and structs, which are only lists of scalars here.

use spirv::Op as Spv;

use super::Translator;
use super::builder::single;
use crate::error::{ModuleError, Result};
use crate::ir::{Op, Value, Values};
use crate::module::types::Type;
use crate::module::words::Instruction;

/// The index of a shuffle's component that may be anything.
const UNDEFINED: u32 = u32::MAX;

impl<'m> Translator<'m> {
    pub(super) fn composite(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        let ids = instruction.rest(2);
        Ok(Some(match instruction.op {
            Spv::CopyObject | Spv::CopyLogical | Spv::ExpectKHR => {
                self.operand(instruction.word(2)?)?.values
            }
            Spv::CompositeConstruct | Spv::ConstantComposite | Spv::SpecConstantComposite => {
                let mut values = Values::new();
                for &id in ids {
                    values.extend(self.operand(id)?.values);
                }
                values
            }
            Spv::CompositeExtract => {
                let [whole] = self.operands(ids)?;
                whole.values[member_range(whole.ty, instruction.rest(3))?].into()
            }
            Spv::CompositeInsert => {
                let [part, mut whole] = self.operands(ids)?;
                let range = member_range(whole.ty, instruction.rest(4))?;
                if range.len() != part.values.len() {
                    return Err(instruction.invalid("inserts a value of the wrong type"));
                }
                whole.values[range].copy_from_slice(&part.values);
                whole.values
            }
            Spv::VectorShuffle => {
                let [a, b] = self.operands(ids)?;
                let (both, zero) =
                    ([a.values, b.values].concat(), self.int(ty.component()?.bits(), 0));
                let pick = |&index| {
                    if index == UNDEFINED { Some(zero) } else { both.get(index as usize).copied() }
                };
                let picked: Option<_> = instruction.rest(4).iter().map(pick).collect();
                picked.ok_or_else(|| instruction.invalid("has an index past its vectors"))?
            }
            Spv::VectorExtractDynamic => {
                let [vector, index] = self.operands(ids)?;
                single(self.pick(&vector.values, index.scalar()?, index.bits()?)?)
            }
            Spv::VectorInsertDynamic => {
                let [vector, part, index] = self.operands(ids)?;
                let (part, bits, index) = (part.scalar()?, index.bits()?, index.scalar()?);
                let components = vector.values.into_iter().zip(0..).map(|(old, position)| {
                    let chosen = self.with(Op::Eq, bits, index, position);
                    self.select(chosen, part, old)
                });
                components.collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The candidate at an index that may be known only at run time.
    pub(super) fn pick(&mut self, candidates: &[Value], index: Value, bits: u32) -> Result<Value> {
        self.spend(candidates.len())?;
        let (&first, others) =
            candidates.split_first().ok_or_else(|| ModuleError::invalid("a vector is needed"))?;
        Ok(others.iter().zip(1..).fold(first, |picked, (&candidate, position)| {
            let chosen = self.with(Op::Eq, bits, index, position);
            self.select(chosen, candidate, picked)
        }))
    }
}

/// The scalars of the member that a path of indices names.
fn member_range(mut ty: &Type, path: &[u32]) -> Result<std::ops::Range<usize>> {
    let mut start = 0;
    for &index in path {
        let (member, _, before) = ty.member(index.into())?;
        (ty, start) = (member, start + before);
    }
    Ok(start..start + ty.leaf_count)
}
