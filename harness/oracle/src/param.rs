//! The declaration of an op's parameter, and reading its value from text.
//!
//! Ids leave out parameters that have their default, so a default can never change.

use opconform_backend::{UnknownName, Value};

use crate::{Invalid, case::list, op::require};

/// A parameter of an op.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// Its name.
    pub name: &'static str,
    kind: Kind,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Flag(bool),
    Int { default: i32, min: i32 },
    Float(f32),
    Ints(&'static [i64]),
    Choice(&'static [(&'static str, i32)]),
}

impl Param {
    /// A flag.
    pub const fn flag(name: &'static str, default: bool) -> Self {
        Self { name, kind: Kind::Flag(default) }
    }

    /// A 32-bit integer of at least `min`.
    pub const fn int(name: &'static str, default: i32, min: i32) -> Self {
        Self { name, kind: Kind::Int { default, min } }
    }

    /// A real number.
    pub const fn float(name: &'static str, default: f32) -> Self {
        Self { name, kind: Kind::Float(default) }
    }

    /// A list of 32-bit integers, as long as its default.
    pub const fn ints(name: &'static str, default: &'static [i64]) -> Self {
        Self { name, kind: Kind::Ints(default) }
    }

    /// One of `choices`, each with ggml's number for it. The first is the default.
    pub const fn choice(name: &'static str, choices: &'static [(&'static str, i32)]) -> Self {
        Self { name, kind: Kind::Choice(choices) }
    }

    /// The value when a case gives none.
    pub fn default(&self) -> Value {
        match self.kind {
            Kind::Flag(default) => Value::Bool(default),
            Kind::Int { default, .. } => Value::Int(default.into()),
            Kind::Float(default) => Value::Float(default),
            Kind::Ints(default) => Value::Ints(default.to_vec()),
            Kind::Choice(choices) => Value::Choice(choices[0].0, choices[0].1),
        }
    }

    /// Reads a value from the words in which ggml stores an op's parameters. Missing words are 0.
    pub fn decode(&self, words: &mut impl Iterator<Item = i32>) -> Result<Value, Invalid> {
        let mut word = || words.next().unwrap_or(0);
        Ok(match self.kind {
            Kind::Flag(_) => Value::Bool(word() != 0),
            Kind::Int { .. } => Value::Int(word().into()),
            Kind::Float(_) => Value::Float(f32::from_bits(word() as u32)),
            Kind::Ints(default) => Value::Ints(default.iter().map(|_| word().into()).collect()),
            Kind::Choice(choices) => {
                let code = word();
                let unknown = || Invalid(format!("`{}` has no value numbered {code}", self.name));
                let (name, _) =
                    choices.iter().find(|choice| choice.1 == code).ok_or_else(unknown)?;
                Value::Choice(name, code)
            }
        })
    }

    /// Reads a value as an id spells it.
    pub fn parse(&self, text: &str) -> Result<Value, Invalid> {
        let name = self.name;
        let wrong = |expected: &str| Invalid(format!("`{name}` must be {expected}, not `{text}`"));
        Ok(match self.kind {
            Kind::Flag(_) => {
                Value::Bool(text.to_lowercase().parse().map_err(|_| wrong("true or false"))?)
            }
            Kind::Int { min, .. } => {
                let value: i32 = text.parse().map_err(|_| wrong("a 32-bit integer"))?;
                require!(value >= min, "`{name}` must be at least {min}, not {value}");
                Value::Int(value.into())
            }
            Kind::Float(_) => {
                let value = text.parse().ok().filter(|value: &f32| !value.is_nan());
                Value::Float(value.ok_or_else(|| wrong("a number"))?)
            }
            Kind::Ints(default) => {
                let values = list::<i32>(text, "[]")?;
                require!(values.len() == default.len(), "`{name}` takes {} numbers", default.len());
                Value::Ints(values.into_iter().map(i64::from).collect())
            }
            Kind::Choice(choices) => {
                let named = choices.iter().map(|&(name, code)| (name, Value::Choice(name, code)));
                UnknownName::find(name, text, named)?
            }
        })
    }
}
