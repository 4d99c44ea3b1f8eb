//! What a baseline records of the run that it came from, and which other runs it applies to.

use std::collections::BTreeMap;

use opconform_backend::Evidence;
use strum::IntoEnumIterator;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Header, text};

/// One line of a baseline's head.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub(super) enum Fact {
    Backend,
    Family,
    Device,
    Description,
    PciId,
    Evidence,
    Driver,
    Precision,
    Mode,
    Suite,
    Seed,
    Cases,
}

impl Fact {
    fn of(self, header: &Header) -> Option<String> {
        let value = match self {
            Self::Backend => header.backend.clone(),
            Self::Family => header.family.clone(),
            Self::Device => header.device.clone(),
            Self::Description => header.description.clone(),
            Self::PciId => format!("{:#06x}", header.pci_id?),
            Self::Evidence => header.evidence.to_string(),
            Self::Driver => header.driver.clone(),
            Self::Precision => {
                let profile = header.profile.as_ref()?;
                let freedoms = serde_json::to_vec(&profile.precision).ok()?;
                format!("{} ({:04x})", profile.name, xxh3_64(&freedoms) as u16)
            }
            Self::Mode => header.mode.to_string(),
            Self::Suite => header.suite.clone()?,
            Self::Seed => header.seed?.to_string(),
            // Only the last part of each path, since checkouts lie in different places.
            Self::Cases => {
                let paths = header.selection.cases.iter();
                let names =
                    paths.filter_map(|path| path.rsplit(['/', '\\']).find(|s| !s.is_empty()));
                names.collect::<Vec<_>>().join(", ")
            }
        };
        Some(value).filter(|value| !value.is_empty())
    }
}

/// What is to be done with a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Compare a run with it.
    Judge,
    /// Update it from a run.
    Bless,
}

/// Why a baseline does not apply to a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The run is of another device, kind of evidence, mode, seed or suite.
    #[error("the baseline's {fact} is `{baseline}`, but this run's is `{run}`; {advice}")]
    Mismatch {
        /// What differs.
        fact: String,
        /// Its value in the baseline.
        baseline: String,
        /// Its value in the run.
        run: String,
        /// What to do.
        advice: &'static str,
    },
    /// The run cannot be blessed.
    #[error("the run is incomplete, so the baseline is left as it was")]
    Incomplete,
}

/// The facts that a run has values for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin(pub(super) BTreeMap<Fact, String>);

impl Origin {
    pub fn of(header: &Header) -> Self {
        Self(Fact::iter().filter_map(|fact| Some((fact, fact.of(header)?))).collect())
    }

    fn get(&self, fact: Fact) -> &str {
        self.0.get(&fact).map_or("none", String::as_str)
    }

    fn differs(&self, other: &Self, fact: Fact) -> bool {
        !self.get(fact).eq_ignore_ascii_case(other.get(fact))
    }

    /// The fact that identifies a device. A GPU's name is only its position in the machine, and
    /// its description can change with the driver. Other devices describe the host.
    fn identity(&self, other: &Self) -> Fact {
        if !self.get(Fact::Evidence).eq_ignore_ascii_case(&Evidence::Hardware.to_string()) {
            return Fact::Device;
        }
        [Fact::PciId, Fact::Description]
            .into_iter()
            .find(|fact| self.0.contains_key(fact) && other.0.contains_key(fact))
            .unwrap_or(Fact::Device)
    }

    /// Whether `other` ran on the same model of device.
    pub fn is_same_device(&self, other: &Self) -> bool {
        !self.differs(other, self.identity(other))
    }

    /// Whether `run` drew on the same cases, so that one that it lacks has been removed.
    pub(super) fn is_same_library(&self, run: &Self) -> bool {
        !self.differs(run, Fact::Suite) && !self.differs(run, Fact::Cases)
    }

    pub(super) fn admit(&self, run: &Self, purpose: Purpose) -> Result<(), Refusal> {
        const PER_DEVICE: &str = "keep one baseline for each device";
        let suite = (Fact::Suite, "bless with the baseline's suite, or into a new file");
        let binding = [
            (Fact::Evidence, "results of one kind say nothing about another"),
            (Fact::Backend, PER_DEVICE),
            (Fact::Family, PER_DEVICE),
            (self.identity(run), PER_DEVICE),
            (Fact::Mode, "keep one baseline for each mode"),
            (Fact::Seed, "another seed makes other cases, so use the baseline's, or a new file"),
        ];
        let mut binding = binding.into_iter().chain((purpose == Purpose::Bless).then_some(suite));
        match binding.find(|&(fact, _)| self.differs(run, fact)) {
            None => Ok(()),
            Some((fact, advice)) => Err(Refusal::Mismatch {
                fact: fact.to_string(),
                baseline: text::line(self.get(fact)),
                run: text::line(run.get(fact)),
                advice,
            }),
        }
    }

    /// Every fact that differs in `run`, in words.
    pub fn changes(&self, run: &Self) -> Vec<String> {
        Fact::iter()
            .filter(|&fact| self.differs(run, fact))
            .map(|fact| format!("{fact}: was {}, now {}", self.get(fact), run.get(fact)))
            .collect()
    }
}
