//! Integer expressions over named dims: `+ - * / % ^`, parentheses, `min(a, b)` and `max(a, b)`.

use std::{iter::Peekable, str::FromStr};

/// The longest expression, in bytes. It also bounds the depth of recursion.
const MAX_LEN: usize = 200;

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
    #[error("the expression is longer than the limit of {MAX_LEN} characters")]
    TooLong,
    #[error("the expression ends where {0} should follow")]
    Unfinished(&'static str),
    #[error("expected {0}, found `{1}`")]
    Unexpected(&'static str, String),
}

impl Operator {
    /// The operator that `token` spells, and how tightly it binds on its left and on its right.
    fn infix(token: &str) -> Option<(Self, u8, u8)> {
        Some(match token {
            "+" => (Self::Add, 1, 2),
            "-" => (Self::Subtract, 1, 2),
            "*" => (Self::Multiply, 3, 4),
            "/" => (Self::Divide, 3, 4),
            "%" => (Self::Remainder, 3, 4),
            "^" => (Self::Power, 6, 5),
            _ => return None,
        })
    }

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
        if text.len() > MAX_LEN {
            return Err(SyntaxError::TooLong);
        }
        let mut parser = Parser(tokens(text).peekable());
        let expr = parser.expression(0)?;
        match parser.0.next() {
            None => Ok(expr),
            Some(token) => Err(SyntaxError::Unexpected("an operator", token.into())),
        }
    }
}

pub(crate) fn is_name_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let word = text.find(|character| !is_name_char(character)).unwrap_or(text.len());
        let token;
        (token, text) = text.split_at(word.max(first.len_utf8()));
        Some(token)
    })
}

struct Parser<I: Iterator>(Peekable<I>);

impl<'a, I: Iterator<Item = &'a str>> Parser<I> {
    fn expression(&mut self, least_binding: u8) -> Result<Expr, SyntaxError> {
        let mut left = self.operand()?;
        while let Some((operator, binding, right_binding)) =
            self.0.peek().and_then(|token| Operator::infix(token))
            && binding >= least_binding
        {
            self.0.next();
            left = Expr::applied(operator, left, self.expression(right_binding)?);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr, SyntaxError> {
        const WANTED: &str = "a whole number or a name";
        match self.0.next().ok_or(SyntaxError::Unfinished(WANTED))? {
            "(" => self.closed_by(")"),
            "-" => Ok(Expr::applied(Operator::Subtract, Expr::Number(0), self.expression(5)?)),
            function @ ("min" | "max") if self.0.next_if_eq(&"(").is_some() => {
                let operator = if function == "min" { Operator::Min } else { Operator::Max };
                Ok(Expr::applied(operator, self.closed_by(",")?, self.closed_by(")")?))
            }
            name if name.starts_with(|first: char| first.is_ascii_alphabetic()) => {
                Ok(Expr::Name(name.into()))
            }
            token => token
                .parse()
                .map(Expr::Number)
                .map_err(|_| SyntaxError::Unexpected(WANTED, token.into())),
        }
    }

    fn closed_by(&mut self, closer: &str) -> Result<Expr, SyntaxError> {
        let wanted = if closer == "," { "`,`" } else { "`)`" };
        let expr = self.expression(0)?;
        match self.0.next().ok_or(SyntaxError::Unfinished(wanted))? {
            token if token == closer => Ok(expr),
            token => Err(SyntaxError::Unexpected(wanted, token.into())),
        }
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
