//! What running and judging a case comes to.

use std::fmt;

use opconform_backend::{Execution, Shape};
use serde::{Deserialize, Serialize};

/// The result of one case.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// What the backend observed, in the last run that ended.
    pub execution: Execution,
}

/// How a case ended, in a process that survived it.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Every check held.
    Pass {
        /// The largest ratio of an element's error to its bound.
        closeness: f64,
    },
    /// The case did not run, because of this rule.
    Skip(String),
    /// A check failed.
    Fail(Failure),
    /// The same input both passed and failed.
    Flaky(Failure),
    /// A kernel did not end.
    Timeout(String),
    /// The device is unusable, and the process has to be replaced.
    DeviceLost(String),
}

/// The way in which a case fails. Shrinking keeps it, and the gate notices when it changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Symptom {
    /// Elements lie outside their bounds.
    WrongValue,
    /// Every wrong element still holds what was there before.
    Unwritten,
    /// Each element is within its bound, but together they are too noisy or biased.
    Statistics,
    /// A byte outside the destination changed.
    StrayWrite,
    /// An input does not read back as it was uploaded.
    ChangedInput,
    /// The backend returned an error.
    BackendError,
    /// The device noticed a fault of this kind.
    Device(String),
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongValue => "wrong values",
            Self::Unwritten => "elements not written",
            Self::Statistics => "noisy or biased values",
            Self::StrayWrite => "write outside the destination",
            Self::ChangedInput => "changed input",
            Self::BackendError => "error from the backend",
            Self::Device(kind) => kind,
        })
    }
}

/// A failed check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The way in which it failed.
    pub symptom: Symptom,
    /// One line that says what was seen.
    pub message: String,
    /// The wrong elements, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<Box<Mismatch>>,
}

impl Failure {
    /// A failure that concerns no particular elements.
    pub fn new(symptom: Symptom, message: impl Into<String>) -> Self {
        Self { symptom, message: message.into(), mismatch: None }
    }
}

/// The wrong elements of one tensor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// The tensor's name.
    pub tensor: String,
    /// Its shape.
    pub ne: Shape,
    /// How many elements are wrong.
    pub wrong: usize,
    /// Where they lie, such as "all of the last column".
    pub pattern: String,
    /// The worst few, worst first.
    pub worst: Vec<WrongElement>,
    /// A picture, with dim 0 across and the rows down, at most 32 by 16 cells. A cell is `#` if
    /// all its elements are wrong, `+` if some are and `.` if none is.
    pub map: Vec<String>,
}

/// One wrong element. The numbers are text, which keeps NaN, infinities and 64-bit integers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongElement {
    /// Its index.
    pub index: Shape,
    /// What the backend gave.
    pub got: String,
    /// What the reference gives.
    pub expected: String,
    /// The distance allowed.
    pub bound: String,
}
