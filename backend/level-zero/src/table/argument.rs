//! Kernel arguments: as a table names them, matched to a kernel's parameters, and as bytes.

use half::f16;
use opconform_backend::{BufferId, Value, View};
use opconform_spirv::{Parameter, ParameterKind};

use super::{
    dispatch::Refusal,
    formula::{Formula, Term},
    operand::{Operand, Scope},
    parse::SyntaxError,
};

/// What a table passes for one parameter.
#[derive(Clone, Debug)]
pub enum Source {
    /// The address of an operand's first element.
    Address(Operand),
    /// An operand's sizes or strides, with the field's name.
    Dims(Operand, &'static str, fn(&View) -> [usize; 4]),
    /// So many bytes of local memory.
    Local(Formula),
    /// A number, or a parameter of the op that is a list.
    Value(Formula),
}

/// An argument, ready to be set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An offset into a buffer's payload.
    Address(BufferId, usize),
    Null,
    /// So many bytes of local memory.
    Local(usize),
    Bytes(Vec<u8>),
}

impl Source {
    /// One item of `args`. An operand's `.view` is four arguments.
    pub fn parse(item: &str) -> Result<Vec<Self>, SyntaxError> {
        let item = item.to_lowercase();
        if let Some(bytes) = item.strip_prefix("local(").and_then(|rest| rest.strip_suffix(')')) {
            return Ok(vec![Self::Local(bytes.parse()?)]);
        }
        let (name, field) = item.split_once('.').unwrap_or((&item, ""));
        let sizes = |operand| Self::Dims(operand, "ne", |view| view.ne);
        let strides = |operand| Self::Dims(operand, "nb", |view| view.nb);
        Ok(match (name.parse(), field) {
            (Ok(operand), "") => vec![Self::Address(operand)],
            (Ok(operand), "ne") => vec![sizes(operand)],
            (Ok(operand), "nb") => vec![strides(operand)],
            (Ok(operand), "view") => {
                let dtype = Self::Value(format!("{operand}.type").parse()?);
                vec![Self::Address(operand), sizes(operand), strides(operand), dtype]
            }
            _ => vec![Self::Value(item.parse()?)],
        })
    }

    /// Whether `parameter` can take it.
    pub fn suits(&self, parameter: &Parameter) -> bool {
        match (self, parameter.kind) {
            (Self::Address(_), ParameterKind::Pointer)
            | (Self::Local(_), ParameterKind::Local)
            | (Self::Value(_), ParameterKind::Int | ParameterKind::Float) => true,
            (Self::Dims(..), ParameterKind::Composite)
            | (Self::Value(Formula { term: Term::Parameter(_), .. }), ParameterKind::Composite) => {
                matches!(parameter.size, 16 | 32)
            }
            _ => false,
        }
    }

    /// What it is, for messages.
    pub fn describe(&self) -> String {
        match self {
            Self::Address(operand) => format!("the address of {operand}"),
            Self::Dims(operand, field, _) => format!("the four integers of {operand}.{field}"),
            Self::Local(_) => "local memory".to_owned(),
            Self::Value(formula) => format!("the number `{}`", formula.text),
        }
    }

    /// Its value in a call, for a `parameter` that it suits.
    pub fn bind(&self, parameter: &Parameter, scope: Scope<'_>) -> Result<Argument, Refusal> {
        Ok(match self {
            Self::Address(operand) => scope.tensor(*operand).map_or(Argument::Null, |tensor| {
                Argument::Address(tensor.buffer, tensor.view.offset)
            }),
            Self::Dims(operand, field, read) => {
                let dims = scope.view(*operand).map_or([0; 4], read).map(|dim| dim as i64);
                Argument::Bytes(integers(&dims, parameter.size, || format!("{operand}.{field}"))?)
            }
            Self::Local(bytes) => Argument::Local(bytes.size(scope)? as usize),
            Self::Value(formula) => Argument::Bytes(value(formula, parameter, scope)?),
        })
    }
}

fn value(formula: &Formula, parameter: &Parameter, scope: Scope<'_>) -> Result<Vec<u8>, Refusal> {
    match (parameter.kind, &formula.term) {
        (ParameterKind::Composite, Term::Parameter(name)) => match scope.call.params.get(name) {
            Some(Value::Ints(list)) if list.len() == 4 => {
                integers(list, parameter.size, || name.clone())
            }
            _ => Err(formula.error("is not a list of four integers").into()),
        },
        (ParameterKind::Float, _) => {
            let value = formula.evaluate(scope)?.as_float();
            Ok(match parameter.size {
                2 => f16::from_f64(value).to_le_bytes().to_vec(),
                4 => (value as f32).to_le_bytes().to_vec(),
                _ => value.to_le_bytes().to_vec(),
            })
        }
        _ => integer(formula, parameter.size, scope),
    }
}

/// The value of `formula` as an integer of `size` bytes.
pub fn integer(formula: &Formula, size: usize, scope: Scope<'_>) -> Result<Vec<u8>, Refusal> {
    integers(&[formula.integer(scope)?], size, || formula.text.clone())
}

/// Packs `values` into `size` bytes. SPIR-V does not say whether a parameter is signed, so a value
/// fits if it does either way.
fn integers(values: &[i64], size: usize, name: impl Fn() -> String) -> Result<Vec<u8>, Refusal> {
    let width = (size / values.len()).clamp(1, 8);
    let bits = 8 * width;
    if !values.iter().all(|&value| (-1_i128 << (bits - 1)..1 << bits).contains(&value.into())) {
        return Err(Refusal::Rule(format!("{} needs to fit in {bits} bits", name())));
    }
    Ok(values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect())
}
