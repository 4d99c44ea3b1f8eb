//! What defines an op: operands, parameters, shape rule, fills and reference, in one value.

use std::fmt;

use opconform_backend::{DType, Params, Shape, UnknownName, Value, View};

use crate::{
    Footprint, Work,
    fill::{FillRequest, Recipe},
    param::Param,
    reference::{Inputs, Output},
};

/// Why a case makes no sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl From<UnknownName> for Invalid {
    fn from(error: UnknownName) -> Self {
        Self(error.to_string())
    }
}

/// Returns [`Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => (),
            false => return Err($crate::Invalid(format!($($message)+))),
        }
    };
}
pub(crate) use require;

/// The type and shape of a result, or why the call is invalid.
pub type Inferred = Result<(DType, Shape), Invalid>;

/// Whether an op's destination may lie over an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InPlace {
    /// It may not.
    Never,
    /// It may lie over any of these operands that has the result's type and shape.
    Allowed(&'static [usize]),
    /// The op updates these operands, and the result is the first of them. The reference is called
    /// once for each.
    Always(&'static [usize]),
}

impl InPlace {
    /// The operands that the op always updates.
    pub fn updated(self) -> &'static [usize] {
        if let Self::Always(updated) = self { updated } else { &[] }
    }

    /// Whether the destination may lie over operand number `operand`.
    pub fn allows(self, operand: usize) -> bool {
        match self {
            Self::Never => false,
            Self::Allowed(operands) => operands.contains(&operand),
            Self::Always(updated) => updated[0] == operand,
        }
    }
}

/// An op, with ggml's semantics.
pub struct Op {
    /// The name that `test-backend-ops` uses.
    pub name: &'static str,
    /// The operands' names. A trailing `?` marks an optional one.
    pub operands: &'static [&'static str],
    /// The parameters.
    pub params: &'static [Param],
    /// Where the destination may lie.
    pub in_place: InPlace,
    /// Checks a call and gives its result's type and shape. The other functions rely on it: on any
    /// call that it accepts they must not panic.
    pub result: fn(&Signature) -> Inferred,
    /// Chooses the data for one operand.
    pub fill: fn(&FillRequest) -> Recipe,
    /// States the expected value of every element of the result, with its bound.
    pub reference: fn(&Inputs, &Output),
    /// What a call with these operands and this destination has to compute and move.
    pub work: fn(&Operands<View>, &View) -> Work,
    /// What the reference holds at a time.
    pub footprint: Footprint,
}

impl Op {
    /// An op with no parameters, that is never in place and has the usual fills.
    pub(crate) const fn new(
        name: &'static str,
        operands: &'static [&'static str],
        result: fn(&Signature) -> Inferred,
        reference: fn(&Inputs, &Output),
    ) -> Self {
        Self {
            name,
            operands,
            params: &[],
            in_place: InPlace::Never,
            result,
            fill: |request| request.usual(),
            reference,
            work: Work::streaming,
            footprint: Footprint::Whole,
        }
    }

    /// The op called `name`, in any letter case.
    pub fn named(name: &str) -> Result<&'static Self, UnknownName> {
        UnknownName::find("op", name, Self::all().map(|op| (op.name, op)))
    }

    /// Every op.
    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        crate::ops::FAMILIES.iter().copied().flatten()
    }

    /// The operands' names, with no `?`.
    pub fn operand_names(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.operands.iter().map(|name| name.trim_end_matches('?'))
    }

    /// Whether operand number `operand` may be left out.
    pub fn is_optional(&self, operand: usize) -> bool {
        self.operands[operand].ends_with('?')
    }

    /// Every parameter at its default.
    pub fn defaults(&self) -> Params {
        Params(self.params.iter().map(|param| (param.name, param.default())).collect())
    }

    /// Sets the parameter `name` in `params` from its text.
    pub fn set_param(&self, params: &mut Params, name: &str, text: &str) -> Result<(), Invalid> {
        let numbered = self.params.iter().enumerate().map(|(at, param)| (param.name, at));
        let at = UnknownName::find("parameter", name, numbered)?;
        params.0[at].1 = self.params[at].parse(text)?;
        Ok(())
    }

    /// The parameters that differ from their defaults.
    pub fn changed<'a>(
        &self,
        params: &'a Params,
    ) -> impl Iterator<Item = &'a (&'static str, Value)> {
        let pairs = params.0.iter().zip(self.params);
        pairs.filter(|((_, value), param)| *value != param.default()).map(|(entry, _)| entry)
    }
}

impl PartialEq for Op {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The operands of a call, one for each that the op declares.
#[derive(Clone, Debug)]
pub struct Operands<T>(pub Vec<Option<T>>);

impl<T: Copy> Operands<T> {
    /// The first `N` operands, which the op must declare as required.
    pub fn first<const N: usize>(&self) -> [T; N] {
        std::array::from_fn(|at| self.0[at].expect("lowering checks the required operands"))
    }

    /// Operand number `at`, if the call has it.
    pub fn optional(&self, at: usize) -> Option<T> {
        self.0[at]
    }
}

/// A call with no data.
#[derive(Clone, Debug)]
pub struct Signature<'a> {
    /// The operands.
    pub srcs: Operands<View>,
    /// The parameters.
    pub params: &'a Params,
    /// The destination's type, if the case gives it. An op such as CPY takes it as an argument.
    pub dst_type: Option<DType>,
    /// The destination's shape, likewise.
    pub dst_ne: Option<Shape>,
}

impl Signature<'_> {
    /// Requires every operand to be of a plain floating-point type.
    pub fn require_floats(&self) -> Result<(), Invalid> {
        let all_floats = self.srcs.0.iter().flatten().all(|src| src.dtype.is_float());
        require!(all_floats, "the operands must be of a floating-point type");
        Ok(())
    }

    /// Requires each operand in turn, if it is there, to have the shape given for it.
    pub fn require_shapes(&self, shapes: &[Shape]) -> Result<(), Invalid> {
        for (number, (src, ne)) in self.srcs.0.iter().zip(shapes).enumerate() {
            require!(
                src.is_none_or(|src| src.ne == *ne),
                "operand {number} must have shape {ne:?}"
            );
        }
        Ok(())
    }

    /// The shape rule of an op on floats whose result is like its first operand.
    pub fn like_first(&self) -> Inferred {
        self.require_floats()?;
        let [a] = self.srcs.first();
        Ok((a.dtype, a.ne))
    }
}

/// Whether a tensor of shape `part`, repeated a whole number of times along each dim, has shape
/// `whole`.
pub fn tiles(part: &[usize], whole: &[usize]) -> bool {
    part.iter().zip(whole).all(|(part, whole)| whole % part == 0)
}
