//! The scalar parameters of an op, by name.

use std::fmt;

/// The value of one parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A flag.
    Bool(bool),
    /// A count, an index or a size.
    Int(i64),
    /// A real number, at the precision that kernels receive.
    Float(f32),
    /// A short list, such as RoPE's sections.
    Ints(Vec<i64>),
    /// One of a set of names, with the number that ggml gives it.
    Choice(&'static str, i32),
}

impl Value {
    /// The value as an integer: a flag is 0 or 1, and a choice is its number.
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(value) => Some(value),
            Self::Choice(_, code) => Some(code.into()),
            Self::Float(_) | Self::Ints(_) => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) if *value == 0.0 || (1e-3..1e7).contains(&value.abs()) => {
                write!(f, "{value}")
            }
            Self::Float(value) => write!(f, "{value:e}"),
            Self::Ints(values) => f.write_str(&format!("{values:?}").replace(' ', "")),
            Self::Choice(name, _) => f.write_str(name),
        }
    }
}

/// Every parameter of one call, defaults included, in the order that the op declares them.
///
/// The typed getters are for names that code spells out, and panic when the op declares no such
/// parameter of that type. Names that come from a user's file go through [`Params::get`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params(pub Vec<(&'static str, Value)>);

impl Params {
    /// The parameter called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    fn typed<'a, T>(&'a self, name: &str, read: impl Fn(&'a Value) -> Option<T>) -> T {
        self.get(name)
            .and_then(read)
            .unwrap_or_else(|| panic!("the op declares no parameter `{name}` of this type"))
    }

    /// An integer, or the number of a choice.
    pub fn int(&self, name: &str) -> i64 {
        self.typed(name, Value::as_int)
    }

    /// An integer that the op declares as non-negative.
    pub fn size(&self, name: &str) -> usize {
        self.typed(name, |value| value.as_int()?.try_into().ok())
    }

    /// A flag.
    pub fn flag(&self, name: &str) -> bool {
        self.int(name) != 0
    }

    /// A real number.
    pub fn float(&self, name: &str) -> f32 {
        self.typed(name, |value| match value {
            Value::Float(value) => Some(*value),
            _ => None,
        })
    }

    /// A list of integers.
    pub fn ints(&self, name: &str) -> &[i64] {
        self.typed(name, |value| match value {
            Value::Ints(values) => Some(values.as_slice()),
            _ => None,
        })
    }

    /// The name of a choice.
    pub fn choice(&self, name: &str) -> &'static str {
        self.typed(name, |value| match value {
            Value::Choice(choice, _) => Some(*choice),
            _ => None,
        })
    }
}
