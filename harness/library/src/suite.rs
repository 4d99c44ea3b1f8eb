//! The suites, each of which contains the one before.

use std::str::FromStr;

use opconform_backend::UnknownName;
use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantArray;

/// How much to test.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Suite {
    /// A few small cases of each op.
    Quick,
    /// Every kind of fault, in tensors of up to a few million elements.
    #[default]
    Standard,
    /// Also large products, and tensors of several GiB.
    Full,
}

impl FromStr for Suite {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("suite", name, Self::VARIANTS.iter().map(|&suite| (suite.into(), suite)))
    }
}
