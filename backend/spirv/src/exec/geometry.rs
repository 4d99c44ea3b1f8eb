//! The shape of a launch, checked against the kernel and the device.

use super::lanes::{Lanes, MAX_LANES};
use crate::{EntryPoint, Launch, LaunchError, Scope, WorkItem};

#[derive(Debug, Clone, Copy)]
pub(super) struct Geometry {
    pub(super) group_size: [u32; 3],
    pub(super) group_count: [u32; 3],
    pub(super) groups: u64,
    /// The work-items in a work-group.
    pub(super) lanes: usize,
    pub(super) sub_group_size: usize,
    pub(super) everyone: Lanes,
}

impl Geometry {
    pub(super) fn new(entry: &EntryPoint, launch: &Launch) -> Result<Self, LaunchError> {
        let &Launch { group_size, group_count, sub_group_size, limits, .. } = launch;
        let product = |sizes: [u32; 3]| {
            sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()))
        };
        let (lanes, most) =
            (product(group_size), u64::from(limits.group_size).min(MAX_LANES as u64));
        let refuse = |cause| Err(LaunchError::Geometry(cause));
        if !(1..=most).contains(&lanes) {
            return refuse(format!(
                "a work-group of {group_size:?} must have 1 to {most} work-items"
            ));
        }
        if let Some(required) = entry.group_size.filter(|&required| required != group_size) {
            return refuse(format!(
                "the kernel requires work-groups of {required:?}, not {group_size:?}"
            ));
        }
        if ![8, 16, 32].contains(&sub_group_size) {
            return refuse(format!(
                "sub-groups must have 8, 16 or 32 work-items, not {sub_group_size}"
            ));
        }
        if let Some(required) = entry.sub_group_size.filter(|&required| required != sub_group_size)
        {
            return refuse(format!(
                "the kernel requires sub-groups of {required}, not {sub_group_size}"
            ));
        }
        let (lanes, sub_group_size) = (lanes as usize, sub_group_size as usize);
        let everyone = Lanes::new((0..lanes).collect(), lanes);
        Ok(Self {
            group_size,
            group_count,
            groups: product(group_count),
            lanes,
            sub_group_size,
            everyone,
        })
    }

    /// A power of two that cuts the lanes into the scope's groups.
    pub(super) fn span_of(&self, scope: Scope) -> usize {
        match scope {
            Scope::WorkGroup => self.lanes.next_power_of_two(),
            Scope::SubGroup => self.sub_group_size,
        }
    }

    pub(super) fn work_item(&self, group: u64, lane: usize) -> WorkItem {
        WorkItem {
            group: unravel(group, self.group_count),
            local: unravel(lane as u64, self.group_size),
        }
    }
}

/// The position with this index, counting with dimension 0 innermost.
pub(super) fn unravel(mut index: u64, sizes: [u32; 3]) -> [u32; 3] {
    sizes.map(|size| {
        let position = index % u64::from(size);
        index /= u64::from(size);
        position as u32
    })
}
