//! Vector loads, stores and shuffles.

use spirv::{FPRoundingMode, OpenclStd100Op as Cl};

use crate::error::Result;
use crate::ir::{Effect, Number, Op, Value, Values};
use crate::module::types::Type;
use crate::module::words::Id;
use crate::translate::Translator;
use crate::translate::memory::Run;

/// How a vector lies in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    /// In its own type, aligned like one component.
    Plain,
    /// As halves, aligned like one of them.
    Half,
    /// As halves, aligned and padded like the whole vector.
    AlignedHalf,
}

impl Translator<'_> {
    pub(super) fn vector_function(
        &mut self,
        op: Cl,
        ids: &[Id],
        ty: &Type,
    ) -> Option<Result<Values>> {
        Some(match op {
            Cl::vloadn => self.vector_load(ids, ty, Format::Plain),
            Cl::vload_half | Cl::vload_halfn => self.vector_load(ids, ty, Format::Half),
            Cl::vloada_halfn => self.vector_load(ids, ty, Format::AlignedHalf),
            Cl::vstoren => self.vector_store(ids, Format::Plain),
            Cl::vstore_half | Cl::vstore_half_r | Cl::vstore_halfn | Cl::vstore_halfn_r => {
                self.vector_store(ids, Format::Half)
            }
            Cl::vstorea_halfn | Cl::vstorea_halfn_r => self.vector_store(ids, Format::AlignedHalf),
            Cl::shuffle => self
                .operands(ids)
                .and_then(|[x, mask]| self.pick_each(&x.values, &mask.values, mask.bits()?)),
            Cl::shuffle2 => self.operands(ids).and_then(|[x, y, mask]| {
                self.pick_each(&[x.values, y.values].concat(), &mask.values, mask.bits()?)
            }),
            _ => return None,
        })
    }

    fn pick_each(&mut self, candidates: &[Value], indices: &[Value], bits: u32) -> Result<Values> {
        let pick = |&index| {
            let index = self.with(Op::And, bits, index, candidates.len().saturating_sub(1) as u64);
            self.pick(candidates, index, bits)
        };
        indices.iter().map(pick).collect()
    }

    /// The address, run and alignment of an access. `ids` starts with the offset and the pointer.
    fn vector_access(
        &mut self,
        ids: &[Id],
        ty: &Type,
        format: Format,
    ) -> Result<(Value, Run, u64)> {
        let [offset, pointer] = self.operands(ids)?;
        let (own_bytes, count) = (ty.component()?.bytes(), ty.leaf_count);
        let bytes = if format == Format::Plain { own_bytes } else { 2 };
        let padded = if format == Format::AlignedHalf { count.next_power_of_two() } else { count };
        let stride = u64::from(bytes) * padded as u64;
        let offset = self.unsigned_as(offset.scalar()?, 64);
        let alignment = if format == Format::AlignedHalf { stride } else { bytes.into() };
        Ok((
            self.advance(pointer.scalar()?, offset, stride),
            Run { offset: 0, bytes, count },
            alignment,
        ))
    }

    fn vector_load(&mut self, ids: &[Id], ty: &Type, format: Format) -> Result<Values> {
        let (address, run, alignment) = self.vector_access(ids, ty, format)?;
        let (stored, bits) = (self.load_run(address, run, alignment)?, ty.component()?.bits());
        Ok(stored.into_iter().map(|value| self.resize_float(value, run.bytes * 8, bits)).collect())
    }

    fn vector_store(&mut self, ids: &[Id], format: Format) -> Result<Values> {
        let [mut data] = self.operands(ids)?;
        let (address, run, alignment) = self.vector_access(&ids[1..], data.ty, format)?;
        if format != Format::Plain {
            let (from, rounding) = (
                Number::Float(data.bits()?),
                ids.get(3).copied().and_then(FPRoundingMode::from_u32),
            );
            for value in &mut data.values {
                *value = self.convert_number(*value, from, Number::Float(16), rounding, false);
            }
        }
        self.store_run(Effect::Store, address, run, alignment, &data.values)?;
        Ok(Values::new())
    }
}
