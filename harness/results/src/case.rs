//! The result of one case, counts of results, and findings.

use std::{collections::BTreeMap, fmt, ops::Index};

use itertools::Itertools;
use opconform_oracle::Mismatch;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, IntoEnumIterator};

use crate::Timing;

/// How a case ended, as result files spell it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// It ran, and every check held.
    Pass,
    /// A check failed, or the backend returned an error.
    Fail,
    /// The worker died.
    Crash,
    /// The worker hung.
    Timeout,
    /// The same input both passed and failed.
    Flaky,
    /// It was not run.
    Skip,
}

/// A [`Status`] that also tells the two reasons for not running a case apart.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
    strum::EnumCount,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Outcome {
    /// See [`Status::Pass`].
    Pass,
    /// See [`Status::Fail`].
    Fail,
    /// See [`Status::Crash`].
    Crash,
    /// See [`Status::Timeout`].
    Timeout,
    /// See [`Status::Flaky`].
    Flaky,
    /// The backend claims the case, and nothing checked that claim.
    Claimed,
    /// A rule excluded the case.
    Skip,
}

impl Outcome {
    /// Whether this is a failure of any kind.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Crash | Self::Timeout | Self::Flaky)
    }
}

/// One case line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    /// The whole case.
    pub id: String,
    /// The op under which it is counted. Reading a file puts it in upper case.
    pub op: String,
    /// How it ended.
    pub status: Status,
    /// Why it did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Set on a skip that the backend claims, and that was only asked about or compiled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub claimed: bool,
    /// The kind of failure, with no sizes or values in it. The gate compares it between runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symptom: Option<String>,
    /// The operands' types.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<String>,
    /// The names of the operands' layouts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layouts: Vec<String>,
    /// The largest error as a share of its bound. Left out when it is not finite.
    #[serde(default, skip_serializing_if = "is_not_finite")]
    pub error_ratio: Option<f32>,
    /// Where the wrong elements lie, and the worst of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<Box<Mismatch>>,
    /// The kernels that ran or were compiled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<String>,
    /// Counts from the backend.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, u64>,
    /// Its speed, in `perf` mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
}

fn is_not_finite(ratio: &Option<f32>) -> bool {
    !ratio.is_some_and(f32::is_finite)
}

impl CaseResult {
    /// A case that passed.
    pub fn passed(id: impl Into<String>, op: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            op: op.into(),
            status: Status::Pass,
            reason: None,
            claimed: false,
            symptom: None,
            types: Vec::new(),
            layouts: Vec::new(),
            error_ratio: None,
            mismatch: None,
            kernels: Vec::new(),
            counters: BTreeMap::new(),
            timing: None,
        }
    }

    /// A case that did not pass.
    pub fn new(
        id: impl Into<String>,
        op: impl Into<String>,
        status: Status,
        reason: impl Into<String>,
    ) -> Self {
        Self { status, reason: Some(reason.into()), ..Self::passed(id, op) }
    }

    /// A case that the backend claims, and that was not run.
    pub fn claimed(id: impl Into<String>, op: impl Into<String>) -> Self {
        Self { claimed: true, ..Self::new(id, op, Status::Skip, "supported, but not run") }
    }

    /// How it ended.
    pub fn outcome(&self) -> Outcome {
        match self.status {
            Status::Pass => Outcome::Pass,
            Status::Fail => Outcome::Fail,
            Status::Crash => Outcome::Crash,
            Status::Timeout => Outcome::Timeout,
            Status::Flaky => Outcome::Flaky,
            Status::Skip if self.claimed => Outcome::Claimed,
            Status::Skip => Outcome::Skip,
        }
    }

    /// Why it did not pass; empty if it did.
    pub fn reason(&self) -> &str {
        self.reason.as_deref().unwrap_or_default()
    }

    /// The operands' types in a few words, each once.
    pub fn type_label(&self) -> String {
        self.types.iter().unique().join(" ")
    }
}

/// Failures that share a cause, with the smallest case that shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The op.
    pub op: String,
    /// What the failures have in common.
    pub cause: String,
    /// How many cases it explains.
    pub cases: usize,
    /// The id of the smallest case.
    pub minimal: String,
    /// How that case fails.
    pub reason: String,
    /// The command that runs it, quoted for a shell.
    pub replay: String,
    /// Where its wrong elements lie, and the worst of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<Box<Mismatch>>,
}

/// The number of cases with each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally([usize; Outcome::COUNT]);

impl Tally {
    /// Counts one more case.
    pub fn add(&mut self, outcome: Outcome) {
        self.0[outcome as usize] += 1;
    }

    /// All cases.
    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// Failures of every kind.
    pub fn failures(&self) -> usize {
        Outcome::iter().filter(|outcome| outcome.is_failure()).map(|outcome| self[outcome]).sum()
    }

    /// The counts by the name of their outcome, for JSON.
    pub(crate) fn by_name(&self) -> BTreeMap<String, usize> {
        self.iter().map(|(outcome, count)| (outcome.to_string(), count)).collect()
    }

    /// The outcomes that occur, with their counts.
    pub fn iter(&self) -> impl Iterator<Item = (Outcome, usize)> {
        Outcome::iter().zip(self.0).filter(|&(_, count)| count > 0)
    }
}

impl Index<Outcome> for Tally {
    type Output = usize;

    fn index(&self, outcome: Outcome) -> &usize {
        &self.0[outcome as usize]
    }
}

impl<'a> FromIterator<&'a CaseResult> for Tally {
    fn from_iter<I: IntoIterator<Item = &'a CaseResult>>(cases: I) -> Self {
        let mut tally = Self::default();
        cases.into_iter().for_each(|case| tally.add(case.outcome()));
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.total() == 0 {
            return f.write_str("no cases");
        }
        let parts = self.iter().map(|(outcome, count)| format!("{count} {outcome}"));
        write!(f, "{}", parts.format(", "))
    }
}
