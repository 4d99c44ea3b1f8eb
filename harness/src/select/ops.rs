//! `--op`: names, regexes on names, and whole cases.

use std::collections::BTreeSet;

use opconform_backend::{UnknownName, syntax};
use opconform_oracle::Case;
use regex::RegexBuilder;

use super::parse_case;
use crate::error::Error;

/// What `--op` asks for.
#[derive(Default)]
pub struct OpFilter {
    names: BTreeSet<String>,
    cases: Vec<Case>,
}

impl OpFilter {
    /// Resolves the option's values against the `known` names. Each item must select something.
    pub fn new(values: &[String], known: &[&str]) -> Result<Self, Error> {
        let mut filter = Self::default();
        for item in
            values.iter().flat_map(|value| syntax::items(value)).filter(|item| !item.is_empty())
        {
            // Every case gives something a value, and no name or useful regex has an equals sign.
            if item.contains('=') {
                filter.cases.push(parse_case(item)?);
            } else {
                filter.names.extend(matching(item, known)?.into_iter().map(Into::into));
            }
        }
        if !values.is_empty() && filter.takes_all() {
            return Err(Error::usage("--op is empty; leave it out to select every op"));
        }
        Ok(filter)
    }

    fn takes_all(&self) -> bool {
        self.names.is_empty() && self.cases.is_empty()
    }

    /// Whether the stored cases of the op `name` are wanted.
    pub fn takes(&self, name: &str) -> bool {
        self.takes_all() || self.names.contains(name)
    }

    /// The cases that were given whole.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The names and the whole cases.
    pub fn describe(&self) -> Vec<String> {
        self.names.iter().cloned().chain(self.cases.iter().map(Case::to_string)).collect()
    }
}

/// The names that `item` matches whole, so that `ADD` does not select `ADD_ID`.
fn matching<'a>(item: &str, known: &[&'a str]) -> Result<Vec<&'a str>, Error> {
    if regex::escape(item) == item {
        return Ok(vec![UnknownName::find("op", item, known.iter().map(|&name| (name, name)))?]);
    }
    let whole = regex::Regex::new(item)
        .and_then(|_| RegexBuilder::new(&format!("^(?:{item})$")).case_insensitive(true).build())
        .map_err(|error| Error::usage(format!("--op: {error}")))?;
    let names: Vec<_> = known.iter().copied().filter(|name| whole.is_match(name)).collect();
    if names.is_empty() {
        return Err(UnknownName::new("op", item, known.iter().copied()).into());
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(value: &str) -> Result<Vec<String>, String> {
        let filter = OpFilter::new(&[value.into()], &["ADD", "ADD_ID", "MUL", "MUL_MAT"]);
        filter.map(|filter| filter.describe()).map_err(|error| error.to_string())
    }

    #[test]
    fn names_and_regexes_match_whole_names_in_any_letter_case() {
        assert_eq!(resolve("add, mul_.{1,3},").unwrap(), ["ADD", "MUL_MAT"]);
        assert_eq!(resolve("ADD|MUL").unwrap(), ["ADD", "MUL"]);
    }

    #[test]
    fn an_item_that_selects_nothing_is_refused() {
        assert!(resolve("ADD,MUL-MAT").unwrap_err().contains("did you mean `MUL_MAT`"));
        assert!(resolve(" , ").unwrap_err().contains("--op is empty"));
    }
}
