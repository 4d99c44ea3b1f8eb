//! Parsing formulas, by precedence climbing.

use std::{cmp::Ordering, str::FromStr};

use opconform_backend::UnknownName;

use super::{
    formula::{Formula, Number, Operator, Term},
    operand::{FIELDS, LIMITS},
};

/// This also bounds the depth of the recursion, here and in evaluation.
const MOST_CHARACTERS: usize = 256;

/// With their precedence. A symbol comes before any that it starts with.
const INFIX: &[(&str, u8, Operator)] = &[
    ("||", 1, Operator::Or),
    ("&&", 2, Operator::And),
    ("==", 3, Operator::Is(Ordering::Equal)),
    ("!=", 3, Operator::IsNot(Ordering::Equal)),
    ("<=", 3, Operator::IsNot(Ordering::Greater)),
    (">=", 3, Operator::IsNot(Ordering::Less)),
    ("<", 3, Operator::Is(Ordering::Less)),
    (">", 3, Operator::Is(Ordering::Greater)),
    ("+", 4, Operator::Add),
    ("-", 4, Operator::Subtract),
    ("*", 5, Operator::Multiply),
    ("/", 5, Operator::Divide),
    ("%", 5, Operator::Remainder),
];

const FUNCTIONS: [(&str, Operator); 3] =
    [("min", Operator::Min), ("max", Operator::Max), ("ceil", Operator::DivideUp)];

/// Why text is not a formula.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("a formula may have at most {MOST_CHARACTERS} characters")]
    TooLong,
    #[error("expected {wanted} after `{after}`")]
    Expected { wanted: &'static str, after: String },
    #[error("`{0}` is not a number")]
    Number(String),
    #[error("`ceil` takes a division, as in `ceil(dst.ne0 / 64)`")]
    CeilOfOther,
    #[error(transparent)]
    Name(#[from] UnknownName),
}

impl FromStr for Formula {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        if text.len() > MOST_CHARACTERS {
            return Err(SyntaxError::TooLong);
        }
        let mut parser = Parser { text, rest: text };
        let term = parser.above(0)?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("an operator or a comma"));
        }
        Ok(Self { text: text.to_owned(), term })
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// A term whose operators all bind tighter than `floor`.
    fn above(&mut self, floor: u8) -> Result<Term, SyntaxError> {
        let mut left = self.atom()?;
        while let Some(&(_, precedence, operator)) =
            INFIX.iter().find(|(symbol, precedence, _)| *precedence > floor && self.eat(symbol))
        {
            left = Term::Binary(operator, Box::new([left, self.above(precedence)?]));
        }
        Ok(left)
    }

    fn atom(&mut self) -> Result<Term, SyntaxError> {
        if self.eat("-") {
            let sides = [Term::Number(Number::Int(0)), self.atom()?];
            return Ok(Term::Binary(Operator::Subtract, Box::new(sides)));
        }
        if self.eat("(") {
            return self.closed();
        }
        match self.word() {
            "" => Err(self.expected("a name or a number")),
            word if word.starts_with(|first: char| first.is_ascii_digit()) => number(word),
            word if self.eat("(") => self.function(word),
            word => name(word),
        }
    }

    fn function(&mut self, name: &str) -> Result<Term, SyntaxError> {
        let operator = UnknownName::find("function", name, FUNCTIONS)?;
        if operator == Operator::DivideUp {
            return match self.closed()? {
                Term::Binary(Operator::Divide, sides) => Ok(Term::Binary(operator, sides)),
                _ => Err(SyntaxError::CeilOfOther),
            };
        }
        let first = self.above(0)?;
        if !self.eat(",") {
            return Err(self.expected("`,`"));
        }
        Ok(Term::Binary(operator, Box::new([first, self.closed()?])))
    }

    /// A term and the parenthesis that ends it.
    fn closed(&mut self) -> Result<Term, SyntaxError> {
        let term = self.above(0)?;
        if self.eat(")") { Ok(term) } else { Err(self.expected("`)`")) }
    }

    /// A name, or a number with any exponent.
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let is_number = text.starts_with(|first: char| first.is_ascii_digit());
        let ends = |&(at, next): &(usize, char)| {
            let is_exponent_sign = is_number && next == '-' && text[..at].ends_with('e');
            !(next.is_ascii_alphanumeric() || "_.".contains(next) || is_exponent_sign)
        };
        let word;
        (word, self.rest) =
            text.split_at(text.char_indices().find(ends).map_or(text.len(), |e| e.0));
        word
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, wanted: &'static str) -> SyntaxError {
        let after = self.text[..self.text.len() - self.rest.len()].trim().to_owned();
        SyntaxError::Expected { wanted, after }
    }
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
