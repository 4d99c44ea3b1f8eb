//! The trait that a backend implements, and what it reports.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{Profile, Program};

/// What a result proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Evidence {
    /// The kernels ran on a GPU.
    Hardware,
    /// They ran in the built-in emulator.
    Emulated,
    /// They ran on a CPU, natively or under a software driver.
    Cpu,
    /// A driver accepted them, and nothing ran.
    Compiled,
    /// The results come from another tool's log.
    Imported,
}

/// The device that a backend runs on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// The name that `--device` takes, such as `emu:bmg` or `SYCL0`.
    pub name: String,
    /// What the driver calls it.
    pub description: String,
    /// The driver or library, with its version.
    pub driver: String,
    /// The family of backends, such as `Level Zero`, or ggml's registry name.
    pub family: String,
    /// The PCI device id, if it has one.
    pub pci_id: Option<u32>,
    /// Its memory in bytes, if known.
    pub memory: Option<u64>,
    /// What results from it prove.
    pub evidence: Evidence,
}

/// Why a backend does not run a program. The text names a rule, with no sizes of the case in it,
/// so that skips group by reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// A fault that the device itself noticed, such as a data race.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The kind of fault, the same in every case that shows it.
    pub kind: String,
    /// Where it happened.
    pub detail: String,
}

impl fmt::Display for Finding {
    /// The detail, after the kind unless it already begins as the kind does.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.detail.split(' ').next() != self.kind.split(' ').next() {
            write!(f, "{}: ", self.kind)?;
        }
        f.write_str(&self.detail)
    }
}

/// What a backend observed while it ran a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Execution {
    /// Faults that the device noticed.
    pub findings: Vec<Finding>,
    /// The kernels that ran, where the backend knows them.
    pub kernels: Vec<String>,
    /// Counts of API calls, instructions and the like.
    pub counters: BTreeMap<String, u64>,
    /// For each place that issues a barrier or a wait, whether it ordered anything.
    pub waits: BTreeMap<String, bool>,
    /// The time of each graph, transfers excluded. Empty on an emulated device.
    pub times: Vec<GraphTime>,
}

/// The time that a run of adjacent calls took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GraphTime {
    /// On the device.
    pub device: Duration,
    /// On the host, to hand the calls over. `None` where the host also computes them.
    pub host: Option<Duration>,
}

/// Why a program that was claimed did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// The case exceeds the device, as only trying could show.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    /// The backend returned an error.
    #[error("{0}")]
    Failed(String),
    /// A kernel did not end.
    #[error("{0}")]
    Timeout(String),
    /// The backend aborted with this message, which would end a user's program, and was restored.
    #[error("{0}")]
    Aborted(String),
    /// The device is unusable, and this process has to be replaced.
    #[error("{0}")]
    DeviceLost(String),
}

impl RunError {
    /// The error when a device has no room for a case of `bytes`. A large case is a skip. A small
    /// one fails, or a backend that leaks would turn all its later cases into skips.
    pub fn out_of_memory(bytes: usize, cause: impl Into<String>) -> Self {
        const LARGE: usize = 256 << 20;
        if bytes > LARGE {
            Unsupported("there is not enough free memory for the case".to_owned()).into()
        } else {
            Self::Failed(cause.into())
        }
    }
}

/// Something that runs programs. It does no judging.
pub trait Backend {
    /// The device.
    fn device(&self) -> &Device;

    /// The freedoms that its arithmetic takes.
    fn profile(&self) -> &Profile;

    /// Whether it claims `program`. Runs no kernel.
    fn supports(&mut self, program: &Program) -> Result<(), Unsupported>;

    /// Runs a program that it claims. There is one slot for each transfer, already of its length.
    /// The slot of a read-back that the buffer's type does not allow is left empty.
    fn run(&mut self, program: &Program, slots: &mut [Vec<u8>]) -> Result<Execution, RunError>;

    /// Releases everything, and gives the faults that show only then, such as leaks.
    fn close(self: Box<Self>) -> Vec<Finding> {
        Vec::new()
    }
}
