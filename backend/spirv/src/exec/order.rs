//! Happens-before: which earlier accesses the OpenCL memory model orders before a new one.
//!
//! Time advances at each barrier and work-group. An access is ordered after those of its own
//! work-item, and after those before a barrier that both work-items took part in and whose fence
//! covers the memory. The order in which the machine happens to run things orders nothing.

use rustc_hash::FxHashMap;
use spirv::MemorySemantics;

use super::lanes::{Lanes, MAX_LANES};
use crate::{Access, Scope, Space};

const MAX_SUB_GROUPS: usize = MAX_LANES / 8;
const LANE_BITS: u32 = MAX_LANES.ilog2();
const KIND_SHIFT: u32 = 2 * LANE_BITS;
const TIME_SHIFT: u32 = KIND_SHIFT + 2;

/// An access: its time, its kind, and two of the lanes that made it. Zero is none.
///
/// Two lanes can stand for any number if they are of different sub-groups whenever any are: every
/// work-item that some of them could race with then races with one of the two.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, bytemuck::Zeroable)]
pub(super) struct Stamp(u64);

impl Stamp {
    #[inline(always)]
    pub(super) fn new(time: u64, access: Access, lanes: [usize; 2]) -> Self {
        Self(
            time << TIME_SHIFT
                | (access as u64) << KIND_SHIFT
                | (lanes[1] as u64) << LANE_BITS
                | lanes[0] as u64,
        )
    }

    #[inline(always)]
    pub(super) fn time(self) -> u64 {
        self.0 >> TIME_SHIFT
    }

    #[inline(always)]
    pub(super) fn access(self) -> Access {
        match self.0 >> KIND_SHIFT & 3 {
            0 => Access::Read,
            1 => Access::Write,
            2 => Access::AtomicRead,
            _ => Access::AtomicWrite,
        }
    }

    #[inline(always)]
    fn lanes(self) -> [usize; 2] {
        [self.0 as usize % MAX_LANES, (self.0 >> LANE_BITS) as usize % MAX_LANES]
    }
}

/// When one kind of memory was last ordered.
struct Fences {
    /// Whatever any work-group did before this time is ordered.
    settled: u64,
    work_group: u64,
    sub_groups: [u64; MAX_SUB_GROUPS],
}

pub(super) struct Clock {
    now: u64,
    group_start: u64,
    local: Fences,
    global: Fences,
    sub_group_shift: u32,
    /// The start time and number of work-groups, but for those that follow the one before by 1.
    starts: Vec<(u64, u64)>,
    /// Whether this work-group has run a fence, which may pair with a relaxed atomic.
    fenced: bool,
    /// By address, the time of the latest atomic that released.
    releases: FxHashMap<u64, u64>,
    /// The latest release that this work-group's atomics have observed.
    observed: u64,
}

impl Clock {
    pub(super) fn new(sub_group_size: usize) -> Self {
        let fences = || Fences { settled: 1, work_group: 0, sub_groups: [0; MAX_SUB_GROUPS] };
        Self {
            now: 0,
            group_start: 0,
            local: fences(),
            global: fences(),
            sub_group_shift: sub_group_size.ilog2(),
            starts: Vec::new(),
            fenced: false,
            releases: FxHashMap::default(),
            observed: 0,
        }
    }

    pub(super) fn start_group(&mut self, group: u64) {
        self.now += 1;
        if self.starts.last().is_none_or(|&(time, first)| self.now - time != group - first) {
            self.starts.push((self.now, group));
        }
        (self.group_start, self.fenced, self.observed) = (self.now, false, 0);
        (self.local.settled, self.global.settled) = (self.now, 1);
        (self.local.work_group, self.global.work_group) = (self.now, self.now);
    }

    /// The work-group that was running at a time.
    pub(super) fn group_at(&self, time: u64) -> u64 {
        let next = self.starts.partition_point(|&(start, _)| start <= time);
        let (start, group) = self.starts[next.saturating_sub(1)];
        let last = self.starts.get(next).map_or(u64::MAX, |&(_, group)| group - 1);
        last.min(group + (time.min(self.group_start) - start))
    }

    pub(super) fn barrier(&mut self, scope: Scope, semantics: u32, lanes: &Lanes) {
        self.now += 1;
        let semantics = MemorySemantics::from_bits_retain(semantics);
        let spaces = [
            (MemorySemantics::WORKGROUP_MEMORY, &mut self.local),
            (MemorySemantics::CROSS_WORKGROUP_MEMORY, &mut self.global),
        ];
        for (_, fences) in spaces.into_iter().filter(|(flag, _)| semantics.contains(*flag)) {
            match scope {
                Scope::WorkGroup => fences.work_group = self.now,
                Scope::SubGroup => lanes
                    .iter()
                    .for_each(|lane| fences.sub_groups[lane >> self.sub_group_shift] = self.now),
            }
        }
    }

    pub(super) fn fence(&mut self) {
        self.fenced = true;
        self.acquire();
    }

    /// Notes the atomics of one instruction. A release vouches for everything that ran before it,
    /// which is more than the memory model says, so a kernel that uses them can hide a race.
    pub(super) fn synchronise(&mut self, addresses: &[u64], orders: bool, writes: bool) {
        if !self.releases.is_empty() {
            let released = addresses.iter().filter_map(|address| self.releases.get(address));
            self.observed = released.fold(self.observed, |latest, &time| latest.max(time));
        }
        if orders || self.fenced {
            self.acquire();
            if writes {
                self.now += 1;
                self.releases.extend(addresses.iter().map(|&address| (address, self.now)));
            }
        }
    }

    fn acquire(&mut self) {
        for fences in [&mut self.local, &mut self.global] {
            fences.settled = fences.settled.max(self.observed);
        }
    }

    #[inline(always)]
    pub(super) fn order(&self, space: Space) -> Order<'_> {
        let fences = if space == Space::Local { &self.local } else { &self.global };
        Order {
            now: self.now,
            group_start: self.group_start,
            sub_group_shift: self.sub_group_shift,
            settled: fences.settled,
            work_group: fences.work_group,
            sub_groups: &fences.sub_groups,
        }
    }
}

/// The clock, for one kind of memory.
#[derive(Clone, Copy)]
pub(super) struct Order<'c> {
    pub(super) now: u64,
    group_start: u64,
    sub_group_shift: u32,
    settled: u64,
    work_group: u64,
    sub_groups: &'c [u64; MAX_SUB_GROUPS],
}

impl Order<'_> {
    /// Whether what happened at this time is ordered before every work-item of the work-group.
    #[inline(always)]
    pub(super) fn is_past(self, time: u64) -> bool {
        (time < self.settled) | ((time >= self.group_start) & (time < self.work_group))
    }

    /// The two usual reasons for an access to be ordered before a lane, without a branch.
    #[inline(always)]
    pub(super) fn is_past_or_own(self, earlier: Stamp, lane: usize) -> bool {
        let is_own = earlier.0 % (1 << KIND_SHIFT) == Stamp::new(0, Access::Read, [lane; 2]).0;
        self.is_past(earlier.time()) | (is_own & (earlier.time() >= self.group_start))
    }

    /// A lane of an earlier access that is not ordered before this lane, from another sub-group if
    /// there is one.
    #[inline(always)]
    pub(super) fn rival(self, earlier: Stamp, lane: usize) -> Option<usize> {
        if self.is_past(earlier.time()) {
            return None;
        }
        let [first, second] = earlier.lanes();
        let sub_group = lane >> self.sub_group_shift;
        if earlier.time() < self.group_start || first >> self.sub_group_shift != sub_group {
            Some(first)
        } else if second >> self.sub_group_shift != sub_group {
            Some(second)
        } else if earlier.time() < self.sub_groups[sub_group % MAX_SUB_GROUPS] {
            None
        } else {
            [first, second].into_iter().find(|&other| other != lane)
        }
    }

    /// The stamp that stands for an earlier access and a new one that doesn't conflict with it.
    #[inline(always)]
    pub(super) fn merge(self, earlier: Stamp, access: Access, lane: usize) -> Stamp {
        match self.rival(earlier, lane) {
            None => Stamp::new(self.now, access, [lane; 2]),
            // Whatever conflicts with the new access also conflicts with another work-group's.
            Some(_) if earlier.time() < self.group_start => earlier,
            Some(other) => Stamp::new(self.now, access, [lane, other]),
        }
    }
}
