//! Gives the words, operators and functions of a formula their meanings.

use std::{cmp::Ordering, str::FromStr};

use opconform_backend::{
    UnknownName,
    syntax::{self, Tree},
};

use super::{
    formula::{Formula, Number, Operator, Term},
    operand::{FIELDS, LIMITS},
};

const INFIX: [(&str, Operator); 13] = [
    ("||", Operator::Or),
    ("&&", Operator::And),
    ("==", Operator::Is(Ordering::Equal)),
    ("!=", Operator::IsNot(Ordering::Equal)),
    ("<=", Operator::IsNot(Ordering::Greater)),
    (">=", Operator::IsNot(Ordering::Less)),
    ("<", Operator::Is(Ordering::Less)),
    (">", Operator::Is(Ordering::Greater)),
    ("+", Operator::Add),
    ("-", Operator::Subtract),
    ("*", Operator::Multiply),
    ("/", Operator::Divide),
    ("%", Operator::Remainder),
];

const FUNCTIONS: [(&str, Operator); 3] =
    [("min", Operator::Min), ("max", Operator::Max), ("ceil", Operator::DivideUp)];

/// Why text is not a formula.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error(transparent)]
    Grammar(#[from] syntax::Error),
    #[error("`{0}` is not a number")]
    Number(String),
    #[error("`{0}` takes two numbers")]
    NotTwo(String),
    #[error("`ceil` takes a division, as in `ceil(dst.ne0 / 64)`")]
    CeilOfOther,
    #[error(transparent)]
    Name(#[from] UnknownName),
}

impl FromStr for Formula {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        Ok(Self { text: text.to_owned(), term: term(&Tree::parse(text)?)? })
    }
}

fn term(tree: &Tree<'_>) -> Result<Term, SyntaxError> {
    let (operator, [left, right]) = match tree {
        Tree::Number(word) => return number(word),
        Tree::Name(word) => return name(word),
        Tree::Infix(symbol, sides) => {
            (UnknownName::find("operator", symbol, INFIX)?, sides.each_ref())
        }
        Tree::Call(name, arguments) => {
            match (UnknownName::find("function", name, FUNCTIONS)?, &arguments[..]) {
                (Operator::DivideUp, [Tree::Infix("/", sides)]) => {
                    (Operator::DivideUp, sides.each_ref())
                }
                (Operator::DivideUp, _) => return Err(SyntaxError::CeilOfOther),
                (operator, [left, right]) => (operator, [left, right]),
                _ => return Err(SyntaxError::NotTwo((*name).to_owned())),
            }
        }
    };
    Ok(Term::Binary(operator, Box::new([term(left)?, term(right)?])))
}

fn number(word: &str) -> Result<Term, SyntaxError> {
    let number = word.parse().map(Number::Int).or_else(|_| word.parse().map(Number::Float));
    number.map(Term::Number).map_err(|_| SyntaxError::Number(word.to_owned()))
}

fn name(word: &str) -> Result<Term, SyntaxError> {
    Ok(match word.split_once('.') {
        None => Term::Parameter(word.to_lowercase()),
        Some((device, limit)) if device.eq_ignore_ascii_case("device") => {
            Term::Limit(UnknownName::find("limit", limit, LIMITS.iter().copied())?)
        }
        Some((operand, field)) => Term::Field(
            operand.parse()?,
            UnknownName::find("field", field, FIELDS.iter().copied())?,
        ),
    })
}
