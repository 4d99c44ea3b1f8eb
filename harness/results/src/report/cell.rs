//! What one run says about one op.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{CaseResult, Outcome, Tally};

/// The upper ends of the bins of the ratio of error to bound. The page labels the same bins.
const BINS: [f32; 5] = [0.0, 0.01, 0.1, 0.5, f32::INFINITY];

/// How an op stands on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Standing {
    /// Every case ran and passed.
    Verified,
    /// Some passed, and the others did not run.
    Partial,
    /// At least one failed.
    Failing,
    /// Some are claimed, and none ran.
    Claimed,
    /// Every case was skipped.
    Unsupported,
    /// The run has no case of the op.
    Absent,
}

#[derive(Default)]
pub(super) struct Cell<'a> {
    /// Sorted by id.
    pub cases: Vec<&'a CaseResult>,
    pub tally: Tally,
}

impl<'a> Cell<'a> {
    pub fn new(mut cases: Vec<&'a CaseResult>) -> Self {
        cases.sort_unstable_by_key(|case| &case.id);
        Self { tally: cases.iter().copied().collect(), cases }
    }

    pub fn standing(&self) -> Standing {
        match (self.tally.total(), self.tally[Outcome::Pass]) {
            (0, _) => Standing::Absent,
            _ if self.tally.failures() > 0 => Standing::Failing,
            (total, passed) if passed == total => Standing::Verified,
            (_, 1..) => Standing::Partial,
            _ if self.tally[Outcome::Claimed] > 0 => Standing::Claimed,
            _ => Standing::Unsupported,
        }
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &'a CaseResult> {
        self.cases.iter().copied().filter(move |case| case.outcome() == outcome)
    }

    fn ratios(&self) -> impl Iterator<Item = f32> {
        self.with(Outcome::Pass).filter_map(|case| case.error_ratio)
    }

    /// How close the error of a passing case came to its bound, as a percentage.
    pub fn closest(&self) -> Option<u32> {
        self.ratios().map(percent).max()
    }

    /// The passing cases in each of the [`BINS`].
    pub fn closeness(&self) -> [usize; BINS.len()] {
        let mut counts = [0; BINS.len()];
        for bin in self.ratios().filter_map(|ratio| BINS.iter().position(|&end| ratio <= end)) {
            counts[bin] += 1;
        }
        counts
    }
}

/// Rounded up, so that 0 means exact. Whole numbers also hide differences between machines in the
/// reference's last bits.
pub(super) fn percent(ratio: f32) -> u32 {
    (ratio * 100.0).ceil() as u32
}

/// For each kernel, the values of each figure that the driver gave, from the counters named
/// `kernel/NAME/FIGURE`. A kernel that is built for several types can have several values.
pub(super) fn kernel_figures(
    cases: &[CaseResult],
) -> BTreeMap<&str, BTreeMap<&str, BTreeSet<u64>>> {
    let mut kernels: BTreeMap<_, BTreeMap<_, BTreeSet<_>>> = BTreeMap::new();
    for (name, &value) in cases.iter().flat_map(|case| &case.counters) {
        if let Some((kernel, figure)) =
            name.strip_prefix("kernel/").and_then(|n| n.rsplit_once('/'))
        {
            kernels.entry(kernel).or_default().entry(figure).or_default().insert(value);
        }
    }
    kernels
}
