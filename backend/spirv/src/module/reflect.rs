//! What a module tells its host: kernels, their parameters, and specialisation constants.

use spirv::{ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op, StorageClass};

use super::Module;
use super::types::{Scalar, Shape, Type};
use super::words::{Id, Instruction};
use crate::error::{ModuleError, Result};

/// A kernel's signature.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EntryPoint {
    /// The kernel's name.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// From `reqd_work_group_size`.
    pub group_size: Option<[u32; 3]>,
    /// From `intel_reqd_sub_group_size`.
    pub sub_group_size: Option<u32>,
    pub(crate) function: Id,
}

/// A kernel's parameter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    /// Its name, if the module has kept it.
    pub name: Option<String>,
    /// What it takes.
    pub kind: ParameterKind,
    /// The bytes of its value; 8 for a pointer.
    pub size: usize,
}

/// What a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    /// A pointer to global or constant memory.
    Pointer,
    /// A pointer to local memory, of which the host gives the size.
    Local,
    /// An integer. SPIR-V does not say whether it is signed.
    Int,
    /// A floating-point number.
    Float,
    /// A vector or struct, by value.
    Composite,
}

/// A constant that the host may set when it compiles a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// The bytes of its value.
    pub size: usize,
}

impl Module {
    pub(super) fn read_entry_point(
        &self,
        entry: Instruction,
        modes: &[Instruction],
    ) -> Result<EntryPoint> {
        if entry.word(0)? != ExecutionModel::Kernel as u32 {
            return Err(ModuleError::unsupported("shaders: it runs only OpenCL kernels"));
        }
        let function = entry.word(1)?;
        let mode = |mode: ExecutionMode| {
            modes.iter().find(|found| found.operands.starts_with(&[function, mode as u32]))
        };
        let parameters = self.parameters(function)?;
        Ok(EntryPoint {
            name: entry.string(2),
            parameters: parameters.iter().map(|p| self.read_parameter(p)).collect::<Result<_>>()?,
            group_size: mode(ExecutionMode::LocalSize)
                .map(|mode| Ok([mode.word(2)?, mode.word(3)?, mode.word(4)?]))
                .transpose()?,
            sub_group_size: mode(ExecutionMode::SubgroupSize)
                .map(|mode| mode.word(2))
                .transpose()?,
            function,
        })
    }

    fn read_parameter(&self, parameter: &Instruction) -> Result<Parameter> {
        let (ty, id) = (self.ty(parameter.word(0)?)?, parameter.word(1)?);
        let (kind, size) = match ty.shape {
            Shape::Pointer(StorageClass::CrossWorkgroup | StorageClass::UniformConstant, _) => {
                (ParameterKind::Pointer, ty.size)
            }
            Shape::Pointer(StorageClass::Workgroup, _) => (ParameterKind::Local, ty.size),
            Shape::Pointer(..) if self.is_by_value(id) => {
                (ParameterKind::Composite, self.pointee(ty)?.size)
            }
            Shape::Scalar(Scalar::Int(_)) => (ParameterKind::Int, ty.size),
            Shape::Scalar(Scalar::Float(_)) => (ParameterKind::Float, ty.size),
            Shape::Vector(..) | Shape::Struct(_) => (ParameterKind::Composite, ty.size),
            _ => {
                return Err(ModuleError::unsupported(
                    "kernel parameters other than numbers, structs and buffers",
                ));
            }
        };
        Ok(Parameter { name: self.name(id), kind, size: size as usize })
    }

    /// Whether a pointer parameter stands for a copy of what it points to.
    pub(crate) fn is_by_value(&self, parameter: Id) -> bool {
        let by_value = FunctionParameterAttribute::ByVal as u32;
        self.decorations(parameter, spirv::Decoration::FuncParamAttr).any(|value| value == by_value)
    }

    /// The constants that [`Module::compile`] can set, in order of id.
    pub fn spec_constants(&self) -> Vec<SpecConstant> {
        let describe = |&id: &Id| {
            let spec_id = self.decorations(id, spirv::Decoration::SpecId).next()?;
            let ty: &Type = self.ty(self.global(id)?.word(0).ok()?).ok()?;
            Some(SpecConstant { id: spec_id, size: ty.size as usize })
        };
        let mut constants: Vec<_> = self.globals.keys().filter_map(describe).collect();
        constants.sort_by_key(|constant| constant.id);
        constants
    }

    /// A function's `OpFunctionParameter`s.
    pub(crate) fn parameters(&self, function: Id) -> Result<Vec<Instruction<'_>>> {
        let mut parameters = Vec::new();
        let mut next = self.instruction(self.instruction(self.function(function)?.at)?.end())?;
        while !matches!(next.op, Op::Label | Op::FunctionEnd) {
            if next.op == Op::FunctionParameter {
                parameters.push(next);
            }
            next = self.instruction(next.end())?;
        }
        Ok(parameters)
    }
}
