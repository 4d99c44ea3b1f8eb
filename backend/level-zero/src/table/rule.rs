//! The rules of an entry on types and layouts.

use std::{collections::BTreeMap, str::FromStr};

use opconform_backend::{DType, UnknownName};

use super::operand::{Operand, Scope};

/// One thing that an operand's type may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeChoice {
    Exactly(DType),
    /// The types that kernels compute in f32 from: f32, f16 and bf16.
    Float,
    Quantized,
    Any,
    Absent,
    SameAs(Operand),
}

impl FromStr for TypeChoice {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        if let Ok(operand) = name.parse() {
            return Ok(Self::SameAs(operand));
        }
        let classes = [
            ("float", Self::Float),
            ("quantized", Self::Quantized),
            ("any", Self::Any),
            ("none", Self::Absent),
        ];
        let types = DType::ALL.iter().map(|&dtype| (dtype.name(), Self::Exactly(dtype)));
        UnknownName::find("type", name, types.chain(classes))
    }
}

impl TypeChoice {
    fn admits(self, dtype: Option<DType>, scope: Scope<'_>) -> bool {
        let Some(dtype) = dtype else { return self == Self::Absent };
        match self {
            Self::Exactly(wanted) => dtype == wanted,
            Self::Float => matches!(dtype, DType::F32 | DType::F16 | DType::BF16),
            Self::Quantized => dtype.is_quantized(),
            Self::Any => true,
            Self::Absent => false,
            Self::SameAs(other) => scope.view(other).is_some_and(|view| view.dtype == dtype),
        }
    }
}

/// The types that an entry takes. An operand that it does not list has to be left out of the
/// call, so that a kernel is never given a mask, say, that it knows nothing of.
#[derive(Clone, Debug)]
pub struct Types(pub BTreeMap<Operand, Vec<TypeChoice>>);

impl Types {
    /// The first operand of the call that has a wrong type.
    pub fn first_mismatch(&self, scope: Scope<'_>) -> Option<Operand> {
        Operand::all(scope.call.srcs.len()).find(|&operand| {
            let dtype = scope.view(operand).map(|view| view.dtype);
            let choices = self.0.get(&operand).map_or(&[TypeChoice::Absent][..], Vec::as_slice);
            !choices.iter().any(|choice| choice.admits(dtype, scope))
        })
    }
}

/// What an entry may ask of an operand's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Contiguous,
    UnitStride,
    /// Shares no bytes with the destination; or, for the destination, with any source.
    Unaliased,
}

impl FromStr for Layout {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let layouts = [
            ("contiguous", Self::Contiguous),
            ("unit-stride", Self::UnitStride),
            ("unaliased", Self::Unaliased),
        ];
        UnknownName::find("layout rule", name, layouts)
    }
}

impl Layout {
    /// Whether `operand` meets the rule. One that is left out meets them all.
    pub fn holds(self, operand: Operand, scope: Scope<'_>) -> bool {
        let Some(view) = scope.view(operand) else { return true };
        match (self, operand) {
            (Self::Contiguous, _) => view.is_contiguous(),
            (Self::UnitStride, _) => view.is_packed_through(1),
            (Self::Unaliased, Operand::Src(_)) => !overlaps_dst(operand, scope),
            (Self::Unaliased, Operand::Dst) => {
                !(0..scope.call.srcs.len()).any(|src| overlaps_dst(Operand::Src(src), scope))
            }
        }
    }

    /// The rule, as the words that follow the operand's name.
    pub fn demand(self) -> &'static str {
        match self {
            Self::Contiguous => "needs to be contiguous",
            Self::UnitStride => "needs unit stride in dim 0",
            Self::Unaliased => "cannot be used in place",
        }
    }
}

fn overlaps_dst(source: Operand, scope: Scope<'_>) -> bool {
    scope.tensor(source).is_some_and(|src| src.overlaps(&scope.program[scope.call.dst]))
}
