//! What every access to memory starts with: its buffer, and the bounds and alignment checks.

use std::ops::Range;

use super::lanes::{CHUNK, Lanes, MAX_CHUNKS, Mask, chunk_of, has};
use super::race::{Conflict, Shadow};
use super::taint::Taint;
use super::{Machine, Outcome, trap};
use crate::ir::Storage;
use crate::memory::address::{self, Tag};
use crate::program::{Action, Operand, Reg};
use crate::{Access, Fault, Place, Space, Use};

/// The access that each active lane makes.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) pointer: Operand,
    pub(super) access: Access,
    pub(super) len: usize,
    pub(super) alignment: u32,
}

/// Where the accesses go. Each lane's offset is in [`Machine::offsets`].
pub(super) struct Span {
    pub(super) tag: Tag,
    pub(super) target: Target,
    /// From the first byte accessed to the last.
    pub(super) bytes: Range<usize>,
    /// Whether all lanes have the same offset. It is then only in the first chunk.
    pub(super) uniform: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Region(usize),
    /// A private variable: its first register, and the bytes in each.
    Cells(Reg, u32),
}

impl Span {
    #[inline(always)]
    pub(super) fn chunk<'o>(
        &self,
        offsets: &'o [[u64; CHUNK]; MAX_CHUNKS],
        chunk: usize,
    ) -> &'o [u64; CHUNK] {
        &offsets[if self.uniform { 0 } else { chunk % MAX_CHUNKS }]
    }

    #[inline(always)]
    pub(super) fn offset(&self, offsets: &[[u64; CHUNK]; MAX_CHUNKS], lane: usize) -> usize {
        self.chunk(offsets, lane / CHUNK)[lane % CHUNK] as usize
    }
}

/// Whether each lane's offset is `stride` past the one before.
#[inline(always)]
pub(super) fn has_stride(offsets: &[u64; CHUNK], stride: usize) -> bool {
    let mut differences = 0;
    for (lane, &offset) in offsets.iter().enumerate() {
        differences |= offset ^ (offsets[0] + (lane * stride) as u64);
    }
    differences == 0
}

/// The least and greatest address of the active lanes, and all their bits together.
struct Extent {
    lowest: u64,
    highest: u64,
    bits: u64,
}

impl Machine<'_> {
    /// Checks a request. Returns `None` if its lanes point into different buffers.
    #[inline(always)]
    pub(super) fn locate(&mut self, request: Request) -> Outcome<Option<Span>> {
        self.require_defined(request.pointer, Use::Address)?;
        let Extent { lowest, highest, bits } = self.survey(request.pointer);
        let tag = Tag::of(lowest);
        if tag != Tag::of(highest) {
            return Ok(None);
        }
        let Some((target, window)) = self.target(tag) else {
            let address = self.registers.get(request.pointer, self.active.first);
            return trap(
                self.active.first,
                Fault::InvalidPointer { access: request.access, address },
            );
        };
        let (start, end) = (address::offset(lowest), address::offset(highest) + request.len as i64);
        if start < window.start as i64
            || end > window.end as i64
            || bits & u64::from(request.alignment - 1) != 0
        {
            self.blame(request)?;
        }
        let span =
            Span { tag, target, bytes: start as usize..end as usize, uniform: lowest == highest };
        if span.uniform {
            self.offsets[0] = [start as u64; CHUNK];
        }
        if let Target::Region(region) = target {
            self.touch(region, request, &span, bits as usize | request.len)?;
        }
        Ok(Some(span))
    }

    /// Fills in the offsets. Inactive lanes get an active one's, so that a gather needs no mask.
    #[inline(always)]
    fn survey(&mut self, pointer: Operand) -> Extent {
        let (row, first) =
            (self.registers.row(pointer.reg), self.registers.get(pointer, self.active.first));
        if row.is_uniform() {
            return Extent { lowest: first, highest: first, bits: first };
        }
        let base = Tag::of(first).base();
        let [mut lowest, mut highest, mut bits] = [[first; CHUNK]; 3];
        for chunk in self.active.chunks() {
            let (pointers, active) =
                (self.registers.read::<u64>(row, chunk), self.active.mask.chunk(chunk));
            let pointers = chunk_of(|lane| if has(active, lane) { pointers[lane] } else { first });
            lowest = chunk_of(|lane| lowest[lane].min(pointers[lane]));
            highest = chunk_of(|lane| highest[lane].max(pointers[lane]));
            bits = chunk_of(|lane| bits[lane] | pointers[lane]);
            self.offsets[chunk % MAX_CHUNKS] = chunk_of(|lane| pointers[lane].wrapping_sub(base));
        }
        Extent {
            lowest: lowest.iter().fold(first, |a, &b| a.min(b)),
            highest: highest.iter().fold(first, |a, &b| a.max(b)),
            bits: bits.iter().fold(first, |a, &b| a | b),
        }
    }

    /// What a tag names, and the offsets that may be accessed.
    #[inline(always)]
    fn target(&mut self, tag: Tag) -> Option<(Target, Range<usize>)> {
        if let Tag::Object(index) = tag
            && let object = self.program.objects.get(index)?
            && let Storage::Private { cell } = object.storage
        {
            return Some((
                Target::Cells(self.program.cells[index]?, cell),
                0..object.size as usize,
            ));
        }
        let index = self.regions.locate(tag)?;
        Some((Target::Region(index), self.regions.all[index].buffer.window.clone()))
    }

    /// Counts an access to a region, and makes its shadow ready.
    #[inline(always)]
    fn touch(&mut self, index: usize, request: Request, span: &Span, bits: usize) -> Outcome {
        let region = &mut self.regions.all[index];
        let writes = matches!(request.access, Access::Write | Access::AtomicWrite);
        if region.space != Space::Local {
            let counter = if writes {
                &mut self.counters.bytes_written
            } else {
                &mut self.counters.bytes_read
            };
            *counter += (request.len * self.active.count) as u64;
        }
        if writes {
            if region.space == Space::Constant {
                let address = self.registers.get(request.pointer, self.active.first);
                return self.trap_at(self.active.first, address, |place| Fault::ReadOnly { place });
            }
            let order = self.clock.order(region.space);
            region.record_deferred(order);
            region.written_at = order.now;
            region.shadow.get_or_insert_with(|| Shadow::new(region.buffer.window.clone()));
        }
        let before = if region.touched.is_empty() { &span.bytes } else { &region.touched };
        region.touched = before.start.min(span.bytes.start)..before.end.max(span.bytes.end);
        Ok(region.shadow.as_mut().map_or(Ok(()), |shadow| shadow.fit(bits))?)
    }

    /// Reports the first lane that is out of bounds or misaligned.
    #[cold]
    fn blame(&self, Request { pointer, access, len, alignment }: Request) -> Outcome {
        for lane in self.active.iter() {
            let address = self.registers.get(pointer, lane);
            let Some(place) = self.place(address) else {
                return trap(lane, Fault::InvalidPointer { access, address });
            };
            if place.offset < 0 || place.offset as u64 + len as u64 > place.size {
                return trap(lane, Fault::OutOfBounds { access, bytes: len as u64, place });
            }
            if !address.is_multiple_of(alignment.into()) {
                return trap(
                    lane,
                    Fault::Misaligned { access, alignment: alignment.into(), place },
                );
            }
        }
        Ok(())
    }

    /// Runs an action once for each buffer that its lanes point into, and joins the results.
    #[cold]
    pub(super) fn for_each_buffer(
        &mut self,
        action: &Action,
        run: impl Fn(&mut Self) -> Outcome,
    ) -> Outcome {
        let all = self.active;
        let mut rest = all.mask;
        let mut joined = vec![(vec![0; self.geometry.lanes], None); action.results.len()];
        while let Some(first) = rest.first() {
            let tag = |lane| Tag::of(self.registers.get(action.args[0], lane));
            let part: Mask = all.iter().filter(|&lane| tag(lane) == tag(first)).collect();
            (self.active, rest) = (Lanes::new(part, self.geometry.lanes), rest - part);
            run(self)?;
            for (&result, (values, taint)) in action.results.iter().zip(&mut joined) {
                self.active.iter().for_each(|lane| values[lane] = self.registers.get(result, lane));
                *taint = Taint::union(*taint, self.registers.taint(result.reg));
            }
        }
        self.active = all;
        for (&result, (values, taint)) in action.results.iter().zip(joined) {
            self.registers.define(result.reg, false);
            all.iter().for_each(|lane| self.registers.set(result, lane, values[lane]));
            self.registers.merge_taint(result.reg, taint, &all.mask);
        }
        Ok(())
    }

    /// Describes an address in a buffer that the launch has met.
    pub(super) fn place(&self, address: u64) -> Option<Place> {
        let (tag, offset) = (Tag::of(address), address::offset(address));
        let object =
            if let Tag::Object(index) = tag { self.program.objects.get(index) } else { None };
        let Some(region) = self.regions.find(tag).map(|index| &self.regions.all[index]) else {
            return object.map(|object| Place {
                space: Space::Private,
                buffer: object.name.clone(),
                offset,
                size: object.size,
            });
        };
        let buffer = object.map_or_else(|| self.regions.name(region), |object| object.name.clone());
        let window = &region.buffer.window;
        Some(Place {
            space: region.space,
            buffer,
            offset: offset - window.start as i64,
            size: window.len() as u64,
        })
    }

    #[cold]
    pub(super) fn trap_at(
        &self,
        lane: usize,
        address: u64,
        fault: impl FnOnce(Place) -> Fault,
    ) -> Outcome {
        let invalid = Fault::InvalidPointer { access: Access::Read, address };
        trap(lane, self.place(address).map_or(invalid, fault))
    }

    #[cold]
    pub(super) fn report_race(
        &self,
        tag: Tag,
        access: Access,
        lane: usize,
        conflict: Conflict,
    ) -> Outcome {
        let other =
            self.geometry.work_item(self.clock.group_at(conflict.stamp.time()), conflict.lane);
        let other_access = conflict.stamp.access();
        self.trap_at(lane, tag.base() + conflict.offset as u64, |place| Fault::Race {
            access,
            place,
            other,
            other_access,
        })
    }
}
