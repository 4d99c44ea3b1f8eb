//! Text with holes: `$name` for a dim or a parameter, and `$(...)` for an expression of dims.

use std::str::FromStr;

use opconform_backend::syntax::is_name_char;

use crate::expr::{Expr, SyntaxError};

/// Each piece is some text and the hole after it.
#[derive(Clone, Debug)]
pub(crate) struct Template(Vec<(String, Option<Expr>)>);

impl Template {
    pub(crate) fn text(text: &str) -> Self {
        Self(vec![(text.into(), None)])
    }

    pub(crate) fn hole(expr: Expr) -> Self {
        Self(vec![(String::new(), Some(expr))])
    }

    /// `[a,b,c]`, as an id spells a list.
    pub(crate) fn list(items: Vec<Self>) -> Self {
        let items = items.into_iter().map(|item| item.0);
        let items = itertools::intersperse(items, Self::text(",").0).flatten();
        Self([Self::text("[").0, items.collect(), Self::text("]").0].concat())
    }

    pub(crate) fn holes(&self) -> impl Iterator<Item = &Expr> {
        self.0.iter().filter_map(|(_, hole)| hole.as_ref())
    }

    /// The text, with each hole as `fill` gives it.
    pub(crate) fn render<E>(&self, fill: impl Fn(&Expr) -> Result<String, E>) -> Result<String, E> {
        let mut rendered = String::new();
        for (text, hole) in &self.0 {
            rendered += text;
            if let Some(hole) = hole {
                rendered += &fill(hole)?;
            }
        }
        Ok(rendered)
    }
}

impl FromStr for Template {
    type Err = SyntaxError;

    fn from_str(mut rest: &str) -> Result<Self, SyntaxError> {
        let mut pieces = Vec::new();
        while let Some((text, tail)) = rest.split_once('$') {
            let hole;
            (hole, rest) = tail.split_at(hole_len(tail));
            pieces.push((text.into(), Some(hole.parse()?)));
        }
        pieces.push((rest.into(), None));
        Ok(Self(pieces))
    }
}

/// The length of the name, or of the parenthesised expression, that `text` starts with.
fn hole_len(text: &str) -> usize {
    if !text.starts_with('(') {
        return text.find(|character| !is_name_char(character)).unwrap_or(text.len());
    }
    let mut depth = 0;
    let closes = |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    };
    text.find(closes).map_or(text.len(), |last| last + 1)
}
