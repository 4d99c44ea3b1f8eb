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
    /// It cost a worker.
    Lost(Loss),
    /// It cost a worker, then returned when it was tried alone in a new one.
    Recovered(Loss, R),
}
