//! The memory that the jobs in progress share.

use std::{iter::Sum, ops::Add};

use opconform_backend::{Device, Evidence};
use serde::{Deserialize, Serialize};

/// The tensors that each job may have on average. A larger case fills the cores by itself, so
/// running others beside it would only raise the peak.
const TENSORS_PER_JOB: u64 = 192 << 20;

/// Bytes on the host and on the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// On the host.
    pub host: u64,
    /// On the device.
    pub device: u64,
}

impl Memory {
    /// What jobs may use together: half of what is free, since backends keep pools of their own.
    pub(super) fn budget(device: &Device) -> Self {
        Self { host: free_on_host() / 2, device: device.memory.map_or(u64::MAX, |bytes| bytes / 2) }
    }

    /// The part of this budget that `jobs` jobs at once are held to.
    pub(super) fn shared_by(self, jobs: usize) -> Self {
        Self { device: self.device.min(TENSORS_PER_JOB * jobs as u64), ..self }
    }

    /// This need, with a device that lives in the host's memory charged to the host too.
    pub(super) fn on(self, device: &Device) -> Self {
        match device.evidence {
            Evidence::Hardware => self,
            _ => Self { host: self.host.saturating_add(self.device), ..self },
        }
    }

    pub(super) fn fits(self, budget: Self) -> bool {
        self.host <= budget.host && self.device <= budget.device
    }

    /// What one job may leave behind for reuse. Each job keeps its host memory, and each worker
    /// its device memory.
    pub(super) fn divided(self, jobs: usize, workers: usize) -> Self {
        Self { host: self.host / jobs as u64, device: self.device / workers as u64 }
    }
}

impl Add for Memory {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            host: self.host.saturating_add(other.host),
            device: self.device.saturating_add(other.device),
        }
    }
}

impl Sum for Memory {
    fn sum<I: Iterator<Item = Self>>(needs: I) -> Self {
        needs.fold(Self::default(), Add::add)
    }
}

/// The memory that this process could still take, within its container's limit if it has one.
fn free_on_host() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    match system.available_memory() {
        0 => u64::MAX,
        free => free.min(in_container.unwrap_or(free)),
    }
}
