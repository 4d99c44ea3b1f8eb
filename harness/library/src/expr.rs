//! Integer expressions over named dims: `+ - * / % ^`, parentheses, `min(a, b)` and `max(a, b)`.

use std::str::FromStr;

use opconform_backend::{
    UnknownName,
    syntax::{self, Tree, is_identifier},
};

const INFIX: [(&str, Operator); 6] = [
    ("+", Operator::Add),
    ("-", Operator::Subtract),
    ("*", Operator::Multiply),
    ("/", Operator::Divide),
    ("%", Operator::Remainder),
    ("^", Operator::Power),
];
const FUNCTIONS: [(&str, Operator); 2] = [("min", Operator::Min), ("max", Operator::Max)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Expr {
    Number(i64),
    Name(String),
    Apply(Operator, Box<[Expr; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SyntaxError {
    #[error(transparent)]
    Grammar(#[from] syntax::Error),
    #[error(transparent)]
    Name(#[from] UnknownName),
    #[error("expected a whole number or a name, found `{0}`")]
    Word(String),
    #[error("`{0}` takes two numbers")]
    NotTwo(String),
}

impl Operator {
    fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
            Self::Remainder => left.checked_rem(right),
            Self::Power => left.checked_pow(right.try_into().ok()?),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        }
    }
}

impl Expr {
    /// The value, or `None` on overflow, division by zero or a name with no value.
    pub(crate) fn eval(&self, lookup: &impl Fn(&str) -> Option<i64>) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Name(name) => lookup(name),
            Self::Apply(operator, sides) => {
                operator.apply(sides[0].eval(lookup)?, sides[1].eval(lookup)?)
            }
        }
    }

    /// The names that it uses, left to right.
    pub(crate) fn names(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Name(name) => vec![name],
            Self::Apply(_, sides) => sides.iter().flat_map(Self::names).collect(),
        }
    }

    pub(crate) fn applied(operator: Operator, left: Self, right: Self) -> Self {
        Self::Apply(operator, Box::new([left, right]))
    }
}

impl FromStr for Expr {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        Self::try_from(&Tree::parse(text)?)
    }
}

impl TryFrom<&Tree<'_>> for Expr {
    type Error = SyntaxError;

    fn try_from(tree: &Tree<'_>) -> Result<Self, SyntaxError> {
        let (operator, [left, right]) = match tree {
            Tree::Name(word) if is_identifier(word) => return Ok(Self::Name((*word).into())),
            Tree::Name(word) | Tree::Number(word) => {
                return word
                    .parse()
                    .map(Self::Number)
                    .map_err(|_| SyntaxError::Word((*word).into()));
            }
            Tree::Infix(symbol, sides) => {
                (UnknownName::find("operator", symbol, INFIX)?, sides.each_ref())
            }
            Tree::Call(name, arguments) => {
                let operator = UnknownName::find("function", name, FUNCTIONS)?;
                let [left, right] = &arguments[..] else {
                    return Err(SyntaxError::NotTwo((*name).into()));
                };
                (operator, [left, right])
            }
        };
        Ok(Self::applied(operator, left.try_into()?, right.try_into()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Option<i64> {
        text.parse::<Expr>().unwrap().eval(&|name| (name == "n").then_some(7))
    }

    #[test]
    fn operators_bind_as_in_arithmetic() {
        assert_eq!(value("1 + 2*n - 3"), Some(12));
        assert_eq!(value("20 - 5 - 3"), Some(12));
        assert_eq!(value("2^3^2"), Some(512));
        assert_eq!(value("-2^2 * (n+1)/4 % 5"), Some(-3));
        assert_eq!(value("max(min(n, 4), 2)"), Some(4));
    }

    #[test]
    fn overflow_and_division_by_zero_have_no_value() {
        assert_eq!(value("2^63"), None);
        assert_eq!(value("1/(n-7)"), None);
    }
}
