//! How a job can end, the loss of its worker included.

use std::{fmt, time::Duration};

use super::Phase;

/// What became of a worker.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    /// It ended, with this exit status.
    Died(String),
    /// It found itself unusable.
    GaveUp,
    /// Its backend aborted, and was restored.
    Aborted,
    /// It reported a failure after its backend had aborted in an earlier job.
    Doubted,
    /// It was killed after this long without progress.
    Hung(Duration),
}

/// The loss of a worker in a job.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loss {
    /// What became of it.
    pub fate: Fate,
    /// Whose code the job was in.
    pub phase: Phase,
    /// The last line that it printed since it last entered the backend.
    pub message: Option<String>,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fate {
            Fate::Died(status) => write!(f, "the worker died ({status})")?,
            Fate::GaveUp => write!(f, "the worker became unusable")?,
            Fate::Aborted => write!(f, "the backend aborted")?,
            Fate::Doubted => write!(f, "it failed after an earlier case had aborted")?,
            Fate::Hung(limit) => write!(f, "no answer in {} s", limit.as_secs_f64())?,
        }
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}

/// How a job ended.
#[derive(Debug)]
pub enum Ending<R> {
    /// The task returned.
    Done(R),
    /// It needs more memory than the host has free, and did not begin.
    TooLarge,
    /// It cost a worker, or aborted its backend.
    Lost(Loss),
    /// It did so, or was doubted, and then returned in a new worker.
    Recovered(Loss, R),
}
