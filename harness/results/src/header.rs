//! The first line of a result file: what ran, on what, and what it proves.

use std::{fmt, str::FromStr};

use itertools::Itertools;
use opconform_backend::{Device, Evidence, Profile};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The version of the result format. Fields may be added without changing it.
pub const FORMAT_VERSION: u32 = 1;

/// What was asked of each case.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Mode {
    /// Run it and judge the result.
    #[default]
    Test,
    /// Only ask whether the backend claims it.
    Support,
    /// Judge it and time it.
    Perf,
    /// Check its gradient.
    Grad,
}

/// One of several slices of a run, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// Which slice, from 1.
    pub index: usize,
    /// How many there are.
    pub count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('/')
            .and_then(|(index, count)| {
                Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
            })
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or_else(|| format!("`{text}` is not a shard: write I/N, with I from 1 to N"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// The options that chose the cases.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// The ops that `--op` resolved to, by name, and its whole case strings. Empty means all.
    pub ops: Vec<String>,
    /// The `--params` filter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<String>,
    /// The user's own case files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    /// The file that listed the cases, if they did not come from a library.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
}

/// The set of selected cases before sharding, small enough to compare between files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// How many there are.
    pub cases: usize,
    /// A digest of their ids that does not depend on their order.
    pub digest: String,
}

impl Plan {
    /// The plan that consists of these ids.
    pub fn of(ids: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let (cases, sum) = ids.into_iter().fold((0, 0u64), |(cases, sum), id| {
            (cases + 1, sum.wrapping_add(xxh3_64(id.as_ref().as_bytes())))
        });
        Self { cases, digest: format!("{sum:016x}") }
    }
}

/// The description of a run. It holds no time or host name, so equal runs have equal headers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The [`FORMAT_VERSION`] of the file.
    pub version: u32,
    /// The program that judged the cases, with its version.
    pub tool: String,
    /// What was asked of each case.
    #[serde(default)]
    pub mode: Mode,
    /// The name that `--backend` takes.
    pub backend: String,
    /// The name that `--device` takes.
    pub device: String,
    /// What the driver calls the device.
    #[serde(default)]
    pub description: String,
    /// The family of backends, such as `Level Zero` or `CUDA`.
    #[serde(default)]
    pub family: String,
    /// The driver or library, with its version.
    #[serde(default)]
    pub driver: String,
    /// The PCI device id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pci_id: Option<u32>,
    /// What the results prove.
    pub evidence: Evidence,
    /// The seed. An imported run has none.
    pub seed: Option<u64>,
    /// The suite. An imported run has none.
    pub suite: Option<String>,
    /// The filters.
    #[serde(default)]
    pub selection: Selection,
    /// The slice of the selection that this run took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// All the selected cases, those of other shards included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    /// The precision from which the bounds were derived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// A digest of the user's own kernels, if they ran in place of the bundled ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernels: Option<String>,
    /// The threads of a backend that computes on the host, in a run that times it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threads: Option<usize>,
}

impl Header {
    /// The header of a run of this tool. The caller adds the seed, the selection and the rest.
    pub fn new(mode: Mode, backend: &str, device: &Device) -> Self {
        Self {
            version: FORMAT_VERSION,
            tool: concat!("opconform ", env!("CARGO_PKG_VERSION")).to_owned(),
            mode,
            backend: backend.to_owned(),
            device: device.name.clone(),
            description: device.description.clone(),
            family: device.family.clone(),
            driver: device.driver.clone(),
            pci_id: device.pci_id,
            evidence: device.evidence,
            seed: None,
            suite: None,
            selection: Selection::default(),
            shard: None,
            plan: None,
            profile: None,
            kernels: None,
            threads: None,
        }
    }

    /// What the results prove and what they do not, in a sentence.
    pub fn caveat(&self) -> &'static str {
        match self.evidence {
            _ if self.mode == Mode::Support && self.evidence != Evidence::Compiled => {
                "Claimed support only: no kernel ran."
            }
            Evidence::Hardware => "Measured on hardware.",
            Evidence::Emulated => "Emulated, not measured on hardware.",
            Evidence::Cpu => "Run on a CPU, not on a GPU.",
            Evidence::Compiled => "Compiled by the driver, not run and not measured on hardware.",
            Evidence::Imported => "Imported: judged by another tool, with its tolerances.",
        }
    }

    /// Which cases were selected, in a few words.
    pub fn scope(&self) -> String {
        let Selection { ops, params, cases, rerun } = &self.selection;
        let list = |items: &[String]| Some(items.join(", ")).filter(|list| !list.is_empty());
        let parts = [
            ("mode", Some(self.mode.to_string())),
            ("suite", self.suite.clone()),
            ("seed", self.seed.map(|seed| seed.to_string())),
            ("cases from", list(cases).or(rerun.clone())),
            ("own kernels", self.kernels.clone()),
            ("ops", list(ops)),
            ("matching", params.clone()),
            ("shard", self.shard.map(String::from)),
        ];
        parts.into_iter().filter_map(|(name, value)| Some(format!("{name} {}", value?))).join(", ")
    }

    /// The first thing, the shard apart, that makes `other` a different run, in words.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let fields = |header: &Self| match serde_json::to_value(header) {
            Ok(serde_json::Value::Object(fields)) => fields,
            _ => serde_json::Map::new(),
        };
        let (ours, theirs) = (fields(self), fields(other));
        let show =
            |value: Option<&serde_json::Value>| value.map_or("none".into(), |v| v.to_string());
        // The plan follows from the seed and the filters, so it is named only if they all agree.
        ours.keys()
            .chain(theirs.keys())
            .filter(|&key| key != "shard" && ours.get(key) != theirs.get(key))
            .min_by_key(|&key| (key != "device", key == "plan"))
            .map(|key| format!("{key} is {}, not {}", show(theirs.get(key)), show(ours.get(key))))
    }
}
