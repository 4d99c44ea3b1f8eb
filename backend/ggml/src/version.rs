//! ggml's version, which decides the signature or the rules of some builders.

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The first version whose API this crate can drive.
    pub const OLDEST: Self = Self(0, 9, 0);

    /// Reads what `ggml_version` returns, such as `0.9.0-dev`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn versions_compare_by_number() {
        assert_eq!(Version::parse("0.9.0-dev"), Some(Version::OLDEST));
        assert!(Version::parse("0.25.3") > Version::parse("0.9.5"));
        assert_eq!(Version::parse("unknown"), None);
    }
}
