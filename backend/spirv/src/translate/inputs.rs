//! What a kernel starts from: its arguments and the built-in variables.

use spirv::BuiltIn;

use super::builder::single;
use super::{Operand, Translator};
use crate::ParameterKind;
use crate::error::{ModuleError, Result};
use crate::ir::{Input, Op, Source, Storage, Value, Width};
use crate::module::types::Type;
use crate::module::words::Id;

impl<'m> Translator<'m> {
    pub(super) fn kernel_arguments(&mut self) -> Result<Vec<Operand<'m>>> {
        let mut arguments = Vec::new();
        for (index, parameter) in self.module.parameters(self.entry.function)?.iter().enumerate() {
            let (ty, id) = (self.module.ty(parameter.word(0)?)?, parameter.word(1)?);
            let address = if self.entry.parameters[index].kind == ParameterKind::Local {
                self.object(id, 0, Storage::LocalArgument(index))?
            } else if self.module.is_by_value(id) {
                let value = self.argument(index, self.module.pointee(ty)?)?;
                self.private_holding(id, &value)?
            } else {
                arguments.push(self.argument(index, ty)?);
                continue;
            };
            arguments.push(Operand::new(ty, single(address)));
        }
        Ok(arguments)
    }

    fn argument(&mut self, index: usize, ty: &'m Type) -> Result<Operand<'m>> {
        let scalars = ty.leaves()?.into_iter().map(|(offset, scalar)| {
            let part =
                Input::Argument { index, offset: offset as usize, bytes: scalar.bytes() as usize };
            self.function.values.intern(Width::of(scalar.bits()), Source::Input(part))
        });
        let operand = Operand::new(ty, scalars.collect());
        self.spend(operand.values.len())?;
        Ok(operand)
    }

    fn private_holding(&mut self, id: Id, value: &Operand) -> Result<Value> {
        let address = self.private(id, value.ty)?;
        self.store(address, value, 1)?;
        Ok(address)
    }

    /// A private variable that the prologue fills. Promotion then leaves only the parts in use.
    pub(super) fn built_in_variable(
        &mut self,
        id: Id,
        built_in: u32,
        ty: &'m Type,
    ) -> Result<Value> {
        let built_in = BuiltIn::from_u32(built_in)
            .ok_or_else(|| ModuleError::unsupported(format!("built-in {built_in}")))?;
        let block = std::mem::take(&mut self.block);
        let bits = ty.component()?.bits();
        let components = (0..ty.leaf_count).map(|dim| {
            let value = self.built_in(built_in, dim)?;
            Ok(self.unsigned_as(value, bits))
        });
        let value = Operand::new(ty, components.collect::<Result<_>>()?);
        let address = self.private_holding(id, &value);
        self.block = block;
        address
    }

    /// One component of a built-in. Those of work-groups and sub-groups are 32-bit.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, dim: usize) -> Result<Value> {
        let required = self.entry.group_size.and_then(|size| size.get(dim).copied());
        Ok(match built_in {
            BuiltIn::WorkDim => self.int(32, 3),
            BuiltIn::GlobalOffset => self.int(64, 0),
            BuiltIn::WorkgroupId => self.input(Input::GroupId(dim % 3), None),
            BuiltIn::NumWorkgroups => self.input(Input::GroupCount(dim % 3), None),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => {
                self.input(Input::GroupSize(dim % 3), required)
            }
            BuiltIn::LocalInvocationId => {
                self.input(Input::LocalId(dim % 3), (required == Some(1)).then_some(0))
            }
            BuiltIn::LocalInvocationIndex => self.input(Input::LocalIndex, None),
            BuiltIn::SubgroupMaxSize => self.input(Input::SubGroupSize, self.entry.sub_group_size),
            BuiltIn::GlobalSize => {
                let factors =
                    self.wide_built_ins([BuiltIn::NumWorkgroups, BuiltIn::WorkgroupSize], dim)?;
                self.plain(Op::Mul, 64, factors)
            }
            BuiltIn::GlobalInvocationId => {
                let parts =
                    [BuiltIn::WorkgroupId, BuiltIn::WorkgroupSize, BuiltIn::LocalInvocationId];
                let [group, size, local] = self.wide_built_ins(parts, dim)?;
                self.multiply_add(64, [group, size, local])
            }
            BuiltIn::GlobalLinearId => (0..3).rev().try_fold(self.int(64, 0), |outer, dim| {
                let [size, id] =
                    self.wide_built_ins([BuiltIn::GlobalSize, BuiltIn::GlobalInvocationId], dim)?;
                Ok::<_, ModuleError>(self.multiply_add(64, [outer, size, id]))
            })?,
            _ => self.sub_group_built_in(built_in)?,
        })
    }

    fn sub_group_built_in(&mut self, built_in: BuiltIn) -> Result<Value> {
        let index = self.built_in(BuiltIn::LocalInvocationIndex, 0)?;
        let size = self.built_in(BuiltIn::SubgroupMaxSize, 0)?;
        let total = self.work_items()?;
        let last = self.with(Op::Sub, 32, size, 1);
        let lane = self.plain(Op::And, 32, [index, last]);
        Ok(match built_in {
            BuiltIn::SubgroupId => self.plain(Op::UDiv, 32, [index, size]),
            BuiltIn::SubgroupLocalInvocationId => lane,
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => {
                let padded = self.plain(Op::Add, 32, [total, last]);
                self.plain(Op::UDiv, 32, [padded, size])
            }
            BuiltIn::SubgroupSize => {
                let first = self.plain(Op::Sub, 32, [index, lane]);
                let left = self.plain(Op::Sub, 32, [total, first]);
                self.plain(Op::UMin, 32, [size, left])
            }
            _ => return Err(ModuleError::unsupported(format!("the built-in {built_in:?}"))),
        })
    }

    /// The size of the work-group, all dimensions together.
    pub(super) fn work_items(&mut self) -> Result<Value> {
        (0..3).try_fold(self.int(32, 1), |product, dim| {
            let size = self.built_in(BuiltIn::WorkgroupSize, dim)?;
            Ok(self.plain(Op::Mul, 32, [product, size]))
        })
    }

    pub(super) fn wide_built_ins<const N: usize>(
        &mut self,
        built_ins: [BuiltIn; N],
        dim: usize,
    ) -> Result<[Value; N]> {
        let mut values = [self.int(64, 0); N];
        for (value, built_in) in values.iter_mut().zip(built_ins) {
            let own = self.built_in(built_in, dim)?;
            *value = self.unsigned_as(own, 64);
        }
        Ok(values)
    }

    /// An input of the launch, or the constant that the kernel requires it to be.
    fn input(&mut self, input: Input, required: Option<u32>) -> Value {
        let source = required.map_or(Source::Input(input), |value| Source::Constant(value.into()));
        self.function.values.intern(Width::Narrow, source)
    }
}
