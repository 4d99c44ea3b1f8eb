//! `--precision KEY=VALUE`: the user's corrections to a backend's precision profile.

use std::{fmt, str::FromStr};

use opconform_backend::{Precision, Profile, UnknownName};
use serde_json::{Map, Value};

/// A new value for one field of [`Precision`], known to be valid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    key: String,
    value: Value,
}

impl Override {
    /// Changes `profile`, and records the change as the entry's reason.
    pub fn apply(&self, profile: &mut Profile) {
        if let Ok(precision) = self.applied_to(&profile.precision) {
            profile.precision = precision;
            profile.reasons.insert(self.key.clone(), "set with --precision".into());
        }
    }

    fn applied_to(&self, precision: &Precision) -> serde_json::Result<Precision> {
        let mut fields = fields(precision);
        fields.insert(self.key.clone(), self.value.clone());
        serde_json::from_value(Value::Object(fields))
    }

    /// The overrides that would turn any profile into `precision`.
    pub fn all_of(precision: &Precision) -> impl Iterator<Item = Self> + use<> {
        fields(precision).into_iter().map(|(key, value)| Self { key, value })
    }
}

fn fields(precision: &Precision) -> Map<String, Value> {
    match serde_json::to_value(precision) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in accumulator=f16")?;
        let fields = fields(&Precision::STRICT);
        let keys = fields.keys().map(|key| (key.as_str(), key.clone()));
        let key = UnknownName::find("precision key", &key.trim().replace('-', "_"), keys)
            .map_err(|error| error.to_string())?;
        let value = value.trim().to_lowercase();
        let entry = Self { key, value: value.parse().map_or(Value::String(value), Value::Bool) };
        entry.applied_to(&Precision::STRICT).map_err(|error| error.to_string())?;
        Ok(entry)
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::String(name) => write!(f, "{}={name}", self.key),
            flag => write!(f, "{}={flag}", self.key),
        }
    }
}
