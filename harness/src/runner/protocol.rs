//! The messages between the pool and a worker.

use opconform_backend::{Device, Profile};
use serde::{Deserialize, Serialize};

/// Names one attempt at a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket(pub u64);

/// From the pool to a worker, one JSON line each on its standard input.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request<T> {
    /// Do this task. Tasks begin in the order of their requests.
    Do(Ticket, T),
    /// Close the backend and exit.
    Quit,
}

/// From a worker to the pool.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event<R> {
    /// The backend is open.
    Ready(Box<Greeting>),
    /// The backend cannot be opened.
    Refused(Refusal),
    /// This job has the backend to itself, until [`Event::Left`].
    Entered(Ticket, Phase),
    /// The backend is idle.
    Left,
    /// A job is finished.
    Done(Ticket, R),
    /// The backend aborted in this job, and was restored. The job's report means nothing.
    Aborted(Ticket, String),
    /// This job left the process unusable, for the reason given.
    Fatal(Ticket, String),
    /// The process may be damaged, and should be replaced before it does more.
    Retire,
    /// Closing the backend showed this fault.
    Leftover(String),
}

/// What a worker says once its backend is open.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    /// The device.
    pub device: Device,
    /// The precision by which its results are judged.
    pub profile: Profile,
    /// Whether the device stands in for one that the machine lacks.
    pub fallback: bool,
    /// How many jobs the worker does at once.
    pub lanes: usize,
}

/// Why a backend cannot be opened.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// Whether the command line or an input file is at fault, rather than the machine.
    pub is_usage: bool,
    /// The cause.
    pub message: String,
}

/// Whose code a job is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Phase {
    /// The harness's: filling, computing the reference or judging.
    Harness,
    /// The backend's, deciding whether it supports the case.
    Claiming,
    /// The backend's, running a case that it claimed.
    Running,
}
