//! The speed of one case.

use serde::{Deserialize, Serialize};

/// The speed of one case, in the units of `test-backend-ops`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// Microseconds for one run: the median of all samples.
    pub time_us: f64,
    /// The interquartile range of the samples, as a share of their median.
    pub spread: f64,
    /// How many runs were timed.
    pub runs: u64,
    /// Floating-point operations a second, or 0 if the op has no count.
    pub flops: f64,
    /// Bytes read and written by one run.
    pub bytes: u64,
    /// Microseconds that the host spends on one launch, unless it also computes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_us: Option<f64>,
    /// The rounds, by which two runs are compared. An imported result has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<Round>,
}

/// One of the visits to a case, which are spread over the whole run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// Microseconds for one run, in the fastest sample.
    pub time_us: f64,
    /// The state of the host just then, if the kernels run on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub yardstick: Option<Yardstick>,
}

/// How a loop that never changes fared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Yardstick {
    /// Microseconds for one lap that nothing interrupts.
    pub time_us: f64,
    /// The share that interruptions added, over as long as one of the case's samples.
    pub contention: f64,
}

impl Timing {
    /// Bytes read and written in a second.
    pub fn bytes_per_second(&self) -> f64 {
        self.bytes as f64 / (self.time_us * 1e-6)
    }
}

/// The value that has `share` of the others below it, to the nearest rank.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
