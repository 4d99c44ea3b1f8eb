//! What a baseline knows of each case, and blessing a run into it.
//!
//! Failures are kept whole. Of any other case only a short digest of its id is kept: a run brings
//! the ids with it, so the gate can still name a case whose outcome changed.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
    str::FromStr,
    sync::Arc,
};

use xxhash_rust::xxh3::xxh3_64;

use super::origin::{Fact, Origin, Purpose, Refusal};
use crate::{CaseResult, Header, Outcome, Run};

/// Seven base-36 digits that stand for an id among the cases of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Digest(pub u64);

impl Digest {
    const DIGITS: u32 = 7;

    pub fn of(id: &str) -> Self {
        Self(xxh3_64(fold(id).as_bytes()) % 36u64.pow(Self::DIGITS))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit = |place| char::from_digit((self.0 / 36u64.pow(place) % 36) as u32, 36);
        f.write_str(&(0..Self::DIGITS).rev().filter_map(digit).collect::<String>())
    }
}

impl FromStr for Digest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let value = u64::from_str_radix(text, 36).ok();
        let value = value.filter(|_| text.len() == Self::DIGITS as usize);
        value.map(Self).ok_or_else(|| format!("`{text:.40}` is not the digest of a case"))
    }
}

/// Names are compared whatever their letter case.
pub(super) fn fold(name: &str) -> String {
    name.to_ascii_uppercase()
}

/// A failure that the baseline accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Known {
    pub id: String,
    pub outcome: Outcome,
    pub symptom: Option<String>,
    pub notes: Vec<String>,
}

/// The heading under which a case that does not fail is listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Group {
    pub outcome: Outcome,
    /// The rule of a skip, or else the types. It is there for the reader of a diff.
    pub label: Arc<str>,
}

impl Group {
    fn of(case: &CaseResult) -> Self {
        let outcome = case.outcome();
        let label: String =
            if outcome == Outcome::Skip { case.reason().into() } else { case.type_label() };
        Self { outcome, label: label.into() }
    }
}

/// The cases of one op.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Section {
    /// By folded id.
    pub failures: BTreeMap<String, Known>,
    pub others: BTreeMap<Digest, Group>,
}

/// The accepted outcome of each case on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Baseline {
    pub(super) origin: Origin,
    /// By folded op name.
    pub(super) sections: BTreeMap<String, Section>,
}

impl Baseline {
    /// A baseline with no cases, for runs like the one that `header` describes.
    pub fn new(header: &Header) -> Self {
        Self { origin: Origin::of(header), sections: BTreeMap::new() }
    }

    /// Whether the baseline applies to the run that `header` describes.
    pub fn admit(&self, header: &Header, purpose: Purpose) -> Result<(), Refusal> {
        self.origin.admit(&Origin::of(header), purpose)
    }

    /// Whether that run takes every case of `op`, so that one that it lacks no longer exists.
    pub(super) fn is_covered(&self, op: &str, header: &Header) -> bool {
        let selection = &header.selection;
        self.origin.is_same_library(&Origin::of(header))
            && header.shard.is_none_or(|shard| shard.count == 1)
            && selection.params.is_none()
            && selection.rerun.is_none()
            && (selection.ops.is_empty() || selection.ops.iter().any(|name| fold(name) == op))
    }

    /// The baseline that accepts `run`. Cases outside its selection stay as they are, and a
    /// failure that is still one keeps its notes.
    pub fn bless(&self, run: &Run) -> Result<Self, Refusal> {
        self.admit(&run.header, Purpose::Bless)?;
        if !run.complete {
            return Err(Refusal::Incomplete);
        }
        let mut blessed = Self { sections: self.sections.clone(), ..Self::new(&run.header) };
        // Cases from other files join the baseline, which stays that of its own library.
        blessed.origin.0.remove(&Fact::Cases);
        blessed.origin.0.extend(self.origin.0.get(&Fact::Cases).map(|v| (Fact::Cases, v.clone())));
        blessed.sections.retain(|op, _| !self.is_covered(op, &run.header));

        let mut fresh = HashSet::new();
        for case in &run.cases {
            let (op, id, digest) = (fold(&case.op), fold(&case.id), Digest::of(&case.id));
            let old = self.sections.get(&op).and_then(|section| section.failures.get(&id));
            let is_first = fresh.insert((op.clone(), digest));
            let section = blessed.sections.entry(op).or_default();
            section.failures.remove(&id);
            if is_first {
                section.others.remove(&digest);
            }
            if case.outcome().is_failure() {
                section.failures.insert(id, Known::of(case, old));
            } else {
                // Should two ids share a digest, the skip stands, or it would be a regression.
                let group = Group::of(case);
                let kept = section.others.entry(digest).or_insert_with(|| group.clone());
                *kept = group.max(kept.clone());
            }
        }
        Ok(blessed)
    }
}

impl Known {
    fn of(case: &CaseResult, old: Option<&Self>) -> Self {
        Self {
            id: case.id.clone(),
            outcome: case.outcome(),
            symptom: case.symptom.clone(),
            notes: old.map(|old| old.notes.clone()).unwrap_or_default(),
        }
    }
}
