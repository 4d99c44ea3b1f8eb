//! The arithmetic of a table: conditions, scalar arguments and launch geometry.

use std::cmp::Ordering;

use opconform_backend::Value;

use super::operand::{Field, Limit, Operand, Scope};

/// A formula, with the text that it was parsed from.
#[derive(Clone, Debug)]
pub struct Formula {
    pub text: String,
    pub term: Term,
}

/// A node of a formula.
#[derive(Clone, Debug)]
pub enum Term {
    Number(Number),
    /// A field of an operand, which is 0 if the operand is left out.
    Field(Operand, Field),
    Limit(Limit),
    /// A parameter of the op.
    Parameter(String),
    Binary(Operator, Box<[Term; 2]>),
}

/// Integers stay exact. A condition is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

/// An operation on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideUp,
    Remainder,
    Min,
    Max,
    And,
    Or,
    /// Whether the left side compares so with the right.
    Is(Ordering),
    IsNot(Ordering),
}

/// Why a formula has no value for a call. This is a fault of the table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the table's `{text}` {cause}")]
pub struct FormulaError {
    text: String,
    cause: &'static str,
}

impl Formula {
    /// Its value for a call.
    pub fn evaluate(&self, scope: Scope<'_>) -> Result<Number, FormulaError> {
        self.term.evaluate(scope).map_err(|cause| self.error(cause))
    }

    /// Its value, which must be an integer.
    pub fn integer(&self, scope: Scope<'_>) -> Result<i64, FormulaError> {
        match self.evaluate(scope)? {
            Number::Int(value) => Ok(value),
            Number::Float(_) => Err(self.error("is not an integer")),
        }
    }

    /// Its value, which must be a size or a count.
    pub fn size(&self, scope: Scope<'_>) -> Result<u32, FormulaError> {
        let size = u32::try_from(self.integer(scope)?).ok().filter(|&size| size > 0);
        size.ok_or_else(|| self.error("is not between 1 and 2^32 - 1"))
    }

    /// An error that quotes the formula.
    pub fn error(&self, cause: &'static str) -> FormulaError {
        FormulaError { text: self.text.clone(), cause }
    }
}

impl Term {
    fn evaluate(&self, scope: Scope<'_>) -> Result<Number, &'static str> {
        Ok(match self {
            Self::Number(number) => *number,
            Self::Field(operand, read) => Number::Int(scope.view(*operand).map_or(0, read) as i64),
            Self::Limit(read) => Number::Int(read(scope.limits).into()),
            Self::Parameter(name) => match scope.call.params.get(name) {
                Some(&Value::Float(value)) => Number::Float(value.into()),
                Some(value) => Number::Int(value.as_int().ok_or("uses a list as a number")?),
                None => return Err("names a parameter that the op lacks"),
            },
            Self::Binary(operator, sides) => match (operator, sides[0].evaluate(scope)?) {
                (Operator::And, left) if !left.is_true() => false.into(),
                (Operator::Or, left) if left.is_true() => true.into(),
                (_, left) => operator
                    .apply(left, sides[1].evaluate(scope)?)
                    .ok_or("overflows or divides by zero")?,
            },
        })
    }

    /// The terms that are not made of others.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Binary(_, sides) => sides.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }
}

impl Operator {
    fn apply(self, left: Number, right: Number) -> Option<Number> {
        let either = |int: fn(i64, i64) -> Option<i64>, float: fn(f64, f64) -> f64| {
            if let (Number::Int(left), Number::Int(right)) = (left, right) {
                return int(left, right).map(Number::Int);
            }
            Some(Number::Float(float(left.as_float(), right.as_float())))
        };
        match self {
            Self::Add => either(i64::checked_add, |a, b| a + b),
            Self::Subtract => either(i64::checked_sub, |a, b| a - b),
            Self::Multiply => either(i64::checked_mul, |a, b| a * b),
            Self::Divide => either(i64::checked_div, |a, b| a / b),
            Self::DivideUp => either(divide_up, |a, b| (a / b).ceil()),
            Self::Remainder => either(i64::checked_rem, |a, b| a % b),
            Self::Min => either(|a, b| Some(a.min(b)), f64::min),
            Self::Max => either(|a, b| Some(a.max(b)), f64::max),
            Self::And => Some((left.is_true() && right.is_true()).into()),
            Self::Or => Some((left.is_true() || right.is_true()).into()),
            Self::Is(order) => Some((left.compare(right) == Some(order)).into()),
            Self::IsNot(order) => Some((left.compare(right) != Some(order)).into()),
        }
    }
}

fn divide_up(a: i64, b: i64) -> Option<i64> {
    Some(a.checked_div(b)? + i64::from(a % b != 0 && (a < 0) == (b < 0)))
}

impl Number {
    /// The nearest real number.
    pub fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Whether it is other than zero.
    pub fn is_true(self) -> bool {
        self.as_float() != 0.0
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(&right)),
            _ => self.as_float().partial_cmp(&other.as_float()),
        }
    }
}

impl From<bool> for Number {
    fn from(condition: bool) -> Self {
        Self::Int(condition.into())
    }
}
