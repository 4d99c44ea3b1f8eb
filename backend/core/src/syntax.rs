//! The syntax that case files, supports-op tables and ids share: lists and expressions.
//!
//! What a word, an operator or a function means is for each of them to say.

/// The longest expression. It also bounds the depth of recursion, here and over the tree.
const MOST_CHARACTERS: usize = 256;

/// With their precedence. A symbol comes before any that it starts with.
const INFIX: &[(&str, u8)] = &[
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<=", 3),
    (">=", 3),
    ("<", 3),
    (">", 3),
    ("+", 4),
    ("-", 4),
    ("*", PRODUCT),
    ("/", PRODUCT),
    ("%", PRODUCT),
    ("^", PRODUCT + 1),
];
const PRODUCT: u8 = 5;

/// The items of `text`, trimmed. A comma within brackets of any kind separates none, and one at the
/// end starts none.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let separates = move |character| {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    };
    text.split_terminator(separates).map(str::trim)
}

/// Whether `character` can be part of an identifier.
pub fn is_name_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether `word` can name an op, a tensor or a dim.
pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic()) && word.chars().all(is_name_char)
}

/// An expression as it is written. `-x` is `0 - x`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree<'a> {
    /// A word that starts with a digit. It may have a point and an exponent.
    Number(&'a str),
    /// Any other word. It may have dots.
    Name(&'a str),
    /// An operator, by its symbol.
    Infix(&'static str, Box<[Tree<'a>; 2]>),
    /// A function, by its name.
    Call(&'a str, Vec<Tree<'a>>),
}

/// Why text is not an expression.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is past the limit.
    #[error("an expression may have at most {MOST_CHARACTERS} characters")]
    TooLong,
    /// Something else is there, or nothing.
    #[error("expected {wanted} after `{after}`")]
    Expected {
        /// What could have come.
        wanted: &'static str,
        /// The text that was read.
        after: String,
    },
}

impl<'a> Tree<'a> {
    /// Reads all of `text`, by precedence climbing.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        if text.len() > MOST_CHARACTERS {
            return Err(Error::TooLong);
        }
        let mut parser = Parser { text, rest: text };
        let tree = parser.above(0)?;
        if parser.rest.trim().is_empty() { Ok(tree) } else { Err(parser.expected("an operator")) }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// An expression whose operators all bind tighter than `floor`.
    fn above(&mut self, floor: u8) -> Result<Tree<'a>, Error> {
        let mut left = self.atom()?;
        while let Some(&(symbol, precedence)) =
            INFIX.iter().find(|(symbol, precedence)| *precedence > floor && self.eat(symbol))
        {
            // Only powers group from the right.
            let right = self.above(precedence.min(PRODUCT))?;
            left = Tree::Infix(symbol, Box::new([left, right]));
        }
        Ok(left)
    }

    fn atom(&mut self) -> Result<Tree<'a>, Error> {
        if self.eat("-") {
            return Ok(Tree::Infix("-", Box::new([Tree::Number("0"), self.above(PRODUCT)?])));
        }
        if self.eat("(") {
            let inner = self.above(0)?;
            return self.closing(inner);
        }
        match self.word() {
            "" => Err(self.expected("a name or a number")),
            word if is_number(word) => Ok(Tree::Number(word)),
            word if self.eat("(") => self.call(word),
            word => Ok(Tree::Name(word)),
        }
    }

    fn call(&mut self, name: &'a str) -> Result<Tree<'a>, Error> {
        let mut arguments = vec![self.above(0)?];
        while self.eat(",") {
            arguments.push(self.above(0)?);
        }
        self.closing(Tree::Call(name, arguments))
    }

    fn closing(&mut self, tree: Tree<'a>) -> Result<Tree<'a>, Error> {
        if self.eat(")") { Ok(tree) } else { Err(self.expected("`)`")) }
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let ends = |&(at, next): &(usize, char)| {
            let is_exponent_sign = next == '-' && is_number(text) && text[..at].ends_with('e');
            !(is_name_char(next) || next == '.' || is_exponent_sign)
        };
        let word;
        (word, self.rest) =
            text.split_at(text.char_indices().find(ends).map_or(text.len(), |e| e.0));
        word
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, wanted: &'static str) -> Error {
        let after = self.text[..self.text.len() - self.rest.len()].trim().to_owned();
        Error::Expected { wanted, after }
    }
}

fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commas_outside_brackets_separate() {
        let split = items("a, min(b, [c,d]),,e{1,3},").collect::<Vec<_>>();
        assert_eq!(split, ["a", "min(b, [c,d])", "", "e{1,3}"]);
    }

    #[test]
    fn operators_group_as_in_arithmetic() {
        for (bare, grouped) in [
            ("a - b - c", "(a - b) - c"),
            ("a / b * c ^ d ^ e", "(a / b) * (c ^ (d ^ e))"),
            ("-a ^ 2 * b", "(0 - (a ^ 2)) * b"),
            ("a || b && c <= 1e-3-d", "a || (b && (c <= (1e-3 - d)))"),
        ] {
            assert_eq!(Tree::parse(bare).unwrap(), Tree::parse(grouped).unwrap());
        }
    }

    #[test]
    fn an_error_says_how_far_the_text_was_read() {
        let error = |text| Tree::parse(text).unwrap_err().to_string();
        assert_eq!(error("min(a, b"), "expected `)` after `min(a, b`");
        assert_eq!(error("a é"), "expected an operator after `a`");
    }
}
