//! The buffers that work-items share, with what the checks keep about each during a launch.

use std::ops::Range;

use super::lanes::{CHUNK, lanes_in};
use super::order::Order;
use super::race::Shadow;
use crate::ir::Storage;
use crate::memory::Buffer;
use crate::memory::address::Tag;
use crate::program::{Program, Writes};
use crate::{Access, Argument, EntryPoint, Footprint, Launch, LaunchError, Memory, Space};

/// The most reads that are put off before they are recorded after all.
const MAX_DEFERRED: usize = 1 << 12;

pub(super) struct Region {
    pub(super) tag: Tag,
    pub(super) space: Space,
    pub(super) buffer: Buffer,
    /// None where the kernel cannot write, and so cannot race.
    pub(super) shadow: Option<Shadow>,
    /// From the first byte accessed to the last.
    pub(super) touched: Range<usize>,
    /// The time of the latest write.
    pub(super) written_at: u64,
    /// Reads of local memory since a barrier with no write after it. They can conflict only with a
    /// write before the next barrier, and in most kernels none comes.
    deferred: Vec<DeferredRead>,
}

/// The reads of one chunk of lanes.
pub(super) struct DeferredRead {
    pub(super) offsets: [u32; CHUNK],
    pub(super) time: u64,
    pub(super) len: u32,
    pub(super) chunk: u16,
    pub(super) lanes: u16,
}

impl Region {
    fn new(tag: Tag, space: Space, buffer: Buffer, writable: bool) -> Self {
        let shadow = writable.then(|| Shadow::new(buffer.window.clone()));
        Self { tag, space, buffer, shadow, touched: 0..0, written_at: 0, deferred: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn defer(&mut self, order: Order, read: DeferredRead) {
        if self.deferred.len() >= MAX_DEFERRED
            || self.deferred.last().is_some_and(|last| order.is_past(last.time))
        {
            self.record_deferred(order);
        }
        self.deferred.push(read);
    }

    /// Records the deferred reads that a write could still conflict with, and drops the rest.
    pub(super) fn record_deferred(&mut self, order: Order) {
        let Some(shadow) = &mut self.shadow else { return };
        let past = self.deferred.partition_point(|read| order.is_past(read.time));
        for read in &self.deferred[past..] {
            let mut then = order;
            then.now = read.time;
            for lane in lanes_in(read.lanes) {
                let bytes = read.offsets[lane] as usize..(read.offsets[lane] + read.len) as usize;
                // Every write so far is ordered before these reads, so there is no conflict.
                _ = shadow.record(
                    then,
                    Access::Read,
                    bytes,
                    usize::from(read.chunk) * CHUNK + lane,
                    || false,
                );
            }
        }
        self.deferred.clear();
    }
}

/// A launch's regions. Allocations are borrowed from the memory as they are met, until this drops.
pub(super) struct Regions<'l> {
    memory: &'l mut Memory,
    entry: &'l EntryPoint,
    arguments: &'l [Argument],
    writes: &'l Writes,
    pub(super) all: Vec<Region>,
}

impl<'l> Regions<'l> {
    pub(super) fn new(
        memory: &'l mut Memory,
        entry: &'l EntryPoint,
        program: &'l Program,
        launch: &Launch<'l>,
    ) -> Result<Self, LaunchError> {
        let (mut all, mut local) = (Vec::new(), Vec::new());
        for (index, object) in program.objects.iter().enumerate() {
            match &object.storage {
                Storage::Private { .. } => {}
                Storage::Local => local.push((index, object.size)),
                &Storage::LocalArgument(position) => {
                    if let Argument::Local(size) = launch.arguments[position] {
                        local.push((index, size));
                    }
                }
                Storage::Constant(bytes) => {
                    let mut buffer = Buffer::new(object.size)?;
                    buffer.write(0, bytes);
                    all.push(Region::new(Tag::Object(index), Space::Constant, buffer, false));
                }
            }
        }
        let needed = local.iter().fold(0u64, |sum, (_, size)| sum.saturating_add(*size));
        let limit = launch.limits.local_memory.min(u32::MAX.into());
        if needed > limit {
            return Err(LaunchError::LocalMemory { needed, limit });
        }
        for (index, size) in local {
            all.push(Region::new(Tag::Object(index), Space::Local, Buffer::new(size)?, true));
        }
        Ok(Self { memory, entry, arguments: launch.arguments, writes: &program.writes, all })
    }

    pub(super) fn start_group(&mut self) {
        for region in self.all.iter_mut().filter(|region| region.space == Space::Local) {
            region.buffer.written.set(region.touched.clone(), false);
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, tag: Tag) -> Option<usize> {
        self.all.iter().position(|region| region.tag == tag)
    }

    /// Finds a region, borrowing its allocation if this is the first use.
    #[inline(always)]
    pub(super) fn locate(&mut self, tag: Tag) -> Option<usize> {
        self.find(tag).or_else(|| self.attach(tag))
    }

    #[cold]
    fn attach(&mut self, tag: Tag) -> Option<usize> {
        let Tag::Allocation(slot) = tag else { return None };
        let buffer = std::mem::take(self.memory.buffer_mut(slot)?);
        let writable = match self.writes {
            Writes::Anywhere => true,
            // A pointer inside a struct could be to any allocation.
            Writes::Arguments(written) => {
                written.iter().any(|&index| match self.arguments[index] {
                    Argument::Pointer(address) => Tag::of(address) == tag,
                    _ => true,
                })
            }
        };
        self.all.push(Region::new(tag, Space::Global, buffer, writable));
        Some(self.all.len() - 1)
    }

    /// An allocation's name in findings: the host's label and the arguments that point into it.
    pub(super) fn name(&self, region: &Region) -> String {
        let arguments = self.entry.parameters.iter().zip(self.arguments).enumerate();
        let points_here = |argument: &Argument| match argument {
            Argument::Pointer(address) => Tag::of(*address) == region.tag,
            _ => false,
        };
        let names: Vec<_> = arguments
            .filter(|(_, (_, argument))| points_here(argument))
            .map(|(index, (parameter, _))| match &parameter.name {
                Some(name) => format!("argument {index} `{name}`"),
                None => format!("argument {index}"),
            })
            .collect();
        match (&region.buffer.label, names.join(" and ")) {
            (None, names) if names.is_empty() => {
                format!("the allocation at {:#x}", region.tag.base())
            }
            (Some(label), names) if names.is_empty() => label.clone(),
            (None, names) => names,
            (Some(label), names) => format!("{label}, {names}"),
        }
    }

    pub(super) fn footprints(&self) -> Vec<Footprint> {
        let footprint = |region: &Region| {
            let Range { start, end } = region.touched;
            let [read, written] = match &region.shadow {
                Some(shadow) => shadow.footprint(),
                None => [std::iter::once(start as u64..end as u64).collect(), Vec::new()],
            };
            Footprint { allocation: region.tag.base(), read, written }
        };
        self.all.iter().filter(|region| region.space == Space::Global).map(footprint).collect()
    }
}

impl Drop for Regions<'_> {
    fn drop(&mut self) {
        for region in self.all.drain(..) {
            if let Tag::Allocation(slot) = region.tag
                && let Some(buffer) = self.memory.buffer_mut(slot)
            {
                *buffer = region.buffer;
            }
        }
    }
}
