//! Looking up a name that a user typed, and suggesting the nearest one when it is unknown.

use std::{cmp::Reverse, fmt};

/// A name that is not among the valid ones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct UnknownName {
    kind: &'static str,
    name: String,
    valid: Vec<String>,
}

impl UnknownName {
    /// More valid names than this are not listed in the message.
    const MOST_LISTED: usize = 12;

    /// The error for a `name` of some `kind` (such as "op") that is not in `valid`.
    pub fn new(
        kind: &'static str,
        name: &str,
        valid: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        // No valid name is long, so a pasted page of text need not be measured or echoed whole.
        let name: String = name.chars().take(80).collect();
        Self { kind, name, valid: valid.into_iter().map(Into::into).collect() }
    }

    /// The valid names, nearest first. A slip of one key comes first; among worse ones, a shared
    /// start counts most.
    fn ranked(&self) -> Vec<&str> {
        let typed = self.name.to_lowercase();
        let mut valid: Vec<&str> = self.valid.iter().map(String::as_str).collect();
        valid.sort_by_cached_key(|candidate| {
            let candidate = candidate.to_lowercase();
            let similarity = strsim::jaro_winkler(&typed, &candidate);
            (strsim::osa_distance(&typed, &candidate).min(2), Reverse((similarity * 1e6) as u32))
        });
        valid
    }

    /// The item called `name`, in any letter case. An exact match wins.
    pub fn find<'a, T>(
        kind: &'static str,
        name: &str,
        items: impl IntoIterator<Item = (&'a str, T)> + Clone,
    ) -> Result<T, Self> {
        let all = || items.clone().into_iter();
        all()
            .find(|(candidate, _)| *candidate == name)
            .or_else(|| all().find(|(candidate, _)| candidate.eq_ignore_ascii_case(name)))
            .map(|(_, item)| item)
            .ok_or_else(|| Self::new(kind, name, all().map(|(candidate, _)| candidate)))
    }
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown {} `{}`", self.kind, self.name)?;
        let valid = self.ranked();
        let Some(nearest) = valid.first() else {
            return write!(f, "; there are none to choose from");
        };
        write!(f, "; did you mean `{nearest}`?")?;
        if (2..=Self::MOST_LISTED).contains(&valid.len()) {
            write!(f, " (valid: {})", valid.join(", "))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::DType;

    #[test]
    fn letter_case_is_ignored() {
        assert_eq!("Q4_k".parse(), Ok(DType::Q4_K));
    }

    #[test]
    fn a_typo_gets_the_nearest_name() {
        let message = "bf61".parse::<DType>().unwrap_err().to_string();
        assert_eq!(message, "unknown type `bf61`; did you mean `bf16`?");
    }
}
