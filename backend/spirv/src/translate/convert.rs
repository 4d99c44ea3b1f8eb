//! Conversions and casts.

use spirv::{Decoration, FPRoundingMode, Op as Spv, StorageClass};

use super::Translator;
use super::builder::Family;
use crate::Space;
use crate::error::Result;
use crate::ir::Number::{self, Float, Signed, Unsigned};
use crate::ir::{Conversion, Effect, Op, Routine, Value, Values, Width};
use crate::module::types::Type;
use crate::module::words::Instruction;

type Kind = fn(u32) -> Number;

impl<'m> Translator<'m> {
    pub(super) fn convert(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        let (from, to): (Kind, Kind) = match instruction.op {
            Spv::UConvert | Spv::ConvertPtrToU | Spv::ConvertUToPtr => (Unsigned, Unsigned),
            Spv::SConvert => (Signed, Signed),
            Spv::SatConvertSToU => (Signed, Unsigned),
            Spv::SatConvertUToS => (Unsigned, Signed),
            Spv::FConvert => (Float, Float),
            Spv::ConvertFToU => (Float, Unsigned),
            Spv::ConvertFToS => (Float, Signed),
            Spv::ConvertUToF => (Unsigned, Float),
            Spv::ConvertSToF => (Signed, Float),
            Spv::PtrCastToGeneric | Spv::GenericCastToPtr => {
                return Ok(Some(self.operand(instruction.word(2)?)?.values));
            }
            Spv::GenericCastToPtrExplicit => return self.checked_cast(instruction).map(Some),
            Spv::Bitcast => return self.bitcast(instruction, ty).map(Some),
            _ => return Ok(None),
        };
        let (id, to) = (instruction.word(1)?, to(ty.component()?.bits()));
        let rounding = self
            .module
            .decorations(id, Decoration::FPRoundingMode)
            .next()
            .and_then(FPRoundingMode::from_u32);
        let saturated = matches!(instruction.op, Spv::SatConvertSToU | Spv::SatConvertUToS)
            || self.module.decorations(id, Decoration::SaturatedConversion).next().is_some();
        self.each(instruction.rest(2), |t, bits, [value]| {
            t.convert_number(value, from(bits), to, rounding, saturated)
        })
        .map(Some)
    }

    pub(super) fn convert_number(
        &mut self,
        mut value: Value,
        from: Number,
        to: Number,
        rounding: Option<FPRoundingMode>,
        saturated: bool,
    ) -> Value {
        if let (Float(bits), Signed(_) | Unsigned(_), Some(rounding)) = (from, to, rounding) {
            value = self.floating(round_to_integer(rounding), bits, [value]);
        }
        let rounding = rounding.unwrap_or(FPRoundingMode::RTE);
        let is_plain = if let Float(_) = to { rounding == FPRoundingMode::RTE } else { !saturated };
        let quick = is_plain.then(|| self.convert_plainly(value, from, to)).flatten();
        quick.unwrap_or_else(|| {
            self.routine(Routine::Convert(Conversion { from, to, rounding }), &[value], to.bits())
        })
    }

    /// The conversions that vectorised operations cover.
    fn convert_plainly(&mut self, value: Value, from: Number, to: Number) -> Option<Value> {
        let register = Width::of(from.bits()).bits();
        Some(match (from, to) {
            (Float(from), Float(to)) => self.resize_float(value, from, to),
            (_, Float(64)) => return None,
            // An integer that f32 must round is far beyond the range of half.
            (Signed(from), Float(to)) => {
                let extended = self.resize_signed(value, from, register);
                let float = self.plain(Op::SToFloat, register, [extended]);
                self.resize_float(float, 32, to)
            }
            (Unsigned(_), Float(to)) => {
                let float = self.plain(Op::UToFloat, register, [value]);
                self.resize_float(float, 32, to)
            }
            (Float(from), _) => {
                let working = register.max(Width::of(to.bits()).bits());
                let float = self.resize_float(value, from, working);
                let integer = self.plain(
                    if let Signed(_) = to { Op::FToS } else { Op::FToU },
                    working,
                    [float],
                );
                self.resize(integer, working, to.bits())
            }
            (Signed(from), _) => self.resize_signed(value, from, to.bits()),
            (Unsigned(from), _) => self.resize(value, from, to.bits()),
        })
    }

    /// `to_global` and its kin: the pointer if it is into that kind of memory, or else null.
    fn checked_cast(&mut self, instruction: Instruction) -> Result<Values> {
        let space = match StorageClass::from_u32(instruction.word(3)?) {
            Some(StorageClass::Workgroup) => Space::Local,
            Some(StorageClass::Function) => Space::Private,
            _ => Space::Global,
        };
        let pointer = self.scalar(instruction.word(2)?)?;
        Ok(self.effect(Effect::KeepIn(space), &[pointer], &[Width::Wide]))
    }

    fn bitcast(&mut self, instruction: Instruction, ty: &Type) -> Result<Values> {
        let source = self.operand(instruction.word(2)?)?;
        let (from, to) = (source.bits()?, ty.component()?.bits());
        if from == to {
            return Ok(source.values);
        }
        if from.max(to) % from.min(to) != 0
            || source.values.len() * from as usize != ty.leaf_count * to as usize
        {
            return Err(instruction.invalid("changes the number of bits"));
        }
        let (values, insts) =
            (&mut self.function.values, &mut self.function.blocks[self.block].insts);
        Ok(if from > to {
            let parts = source
                .values
                .iter()
                .flat_map(|&whole| (0..from / to).map(move |part| (whole, part * to)));
            parts.map(|(whole, at)| values.extract(insts, whole, from, at, to)).collect()
        } else {
            let parts: Vec<_> = source.values.iter().map(|&part| (part, from)).collect();
            parts
                .chunks((to / from) as usize)
                .map(|parts| values.concatenate(insts, parts))
                .collect()
        })
    }
}

fn round_to_integer(rounding: FPRoundingMode) -> Family {
    match rounding {
        FPRoundingMode::RTE => Op::Rint,
        FPRoundingMode::RTZ => Op::Trunc,
        FPRoundingMode::RTP => Op::Ceil,
        FPRoundingMode::RTN => Op::Floor,
    }
}
