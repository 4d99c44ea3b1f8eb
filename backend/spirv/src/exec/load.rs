//! Loads from shared memory: the race and initialisation checks, then a gather.

use super::access::{Request, Span, Target, has_stride};
use super::lanes::{CHUNK, MAX_CHUNKS, Mask, chunk_of, lanes_in};
use super::region::DeferredRead;
use super::taint::{Origin, Taint};
use super::{Machine, Outcome, vectorised};
use crate::ir::{Transfer, Width, low_bits};
use crate::memory::little_endian;
use crate::program::{Action, Operand};
use crate::{Access, Space};

vectorised! {
    pub(super) fn load(machine: &mut Machine, action: &Action, transfer: Transfer) -> Outcome {
        let (bytes, alignment) = (transfer.bytes as usize, transfer.alignment);
        let len = bytes * action.results.len();
        let request = Request { pointer: action.args[0], access: Access::Read, len, alignment };
        let Some(span) = machine.locate(request)? else {
            return machine.for_each_buffer(action, |machine| load(machine, action, transfer));
        };
        let region = match span.target {
            Target::Region(region) => region,
            Target::Cells(first, cell) => {
                machine.load_private(&span, (first, cell), &action.results, bytes);
                return Ok(());
            }
        };
        machine.record_reads(region, &span, len)?;
        // Narrow scalars are fetched several at a time, and taken apart by vector shifts.
        let (mut results, mut at) = (&action.results[..], 0);
        while at < len {
            let piece = 1 << (len - at).min(8).ilog2();
            let (now, later) = results.split_at(piece / bytes);
            match piece {
                8 => machine.gather::<8>(region, &span, at, now),
                4 => machine.gather::<4>(region, &span, at, now),
                2 => machine.gather::<2>(region, &span, at, now),
                _ => machine.gather::<1>(region, &span, at, now),
            }
            (results, at) = (later, at + piece);
        }
        if !machine.regions.all[region].buffer.written.covers(span.bytes.end) {
            machine.taint_unwritten(region, &span, action, bytes);
        }
        Ok(())
    }
}

impl Machine<'_> {
    #[inline(always)]
    fn record_reads(&mut self, index: usize, span: &Span, len: usize) -> Outcome {
        let region = &mut self.regions.all[index];
        let Some(shadow) = &mut region.shadow else { return Ok(()) };
        let order = self.clock.order(region.space);
        if region.space == Space::Local && order.is_past(region.written_at) {
            for chunk in self.active.chunks() {
                let (offsets, lanes) =
                    (span.chunk(&self.offsets, chunk), self.active.mask.chunk(chunk));
                let offsets = chunk_of(|lane| offsets[lane] as u32);
                let (len, chunk) = (len as u32, chunk as u16);
                region.defer(order, DeferredRead { offsets, time: order.now, len, chunk, lanes });
            }
            return Ok(());
        }
        for chunk in self.active.chunks() {
            let (offsets, lanes) =
                (span.chunk(&self.offsets, chunk), self.active.mask.chunk(chunk));
            let is_run = lanes == !0 && has_stride(offsets, len);
            if is_run && shadow.record_run(order, Access::Read, offsets[0] as usize, len, chunk) {
                continue;
            }
            for (offset, lane) in
                lanes_in(lanes).map(|lane| (offsets[lane] as usize, chunk * CHUNK + lane))
            {
                if let Err(conflict) =
                    shadow.record(order, Access::Read, offset..offset + len, lane, || false)
                {
                    return self.report_race(span.tag, Access::Read, lane, conflict);
                }
            }
        }
        Ok(())
    }

    /// Reads the `N` bytes that start `at` bytes into each lane's access, and shares them out.
    #[inline(always)]
    fn gather<const N: usize>(
        &mut self,
        region: usize,
        span: &Span,
        at: usize,
        results: &[Operand],
    ) {
        let memory = &self.regions.all[region].buffer.bytes[at..];
        let bits = (8 * N as u32) >> results.len().ilog2();
        let range = if span.uniform { 0..1 } else { self.active.chunks() };
        for chunk in range.clone() {
            self.staged[chunk % MAX_CHUNKS] = fetch::<N>(memory, &self.offsets[chunk % MAX_CHUNKS]);
        }
        for (result, position) in results.iter().zip(0..) {
            let row = self.registers.define(result.reg, span.uniform);
            let mut chunks = self.registers.chunks();
            for chunk in range.clone() {
                let words = self.staged[chunk % MAX_CHUNKS];
                if result.width == Width::Wide {
                    chunks.write(row, chunk, words);
                } else {
                    chunks.write(
                        row,
                        chunk,
                        chunk_of(|lane| (words[lane] >> (position * bits) & low_bits(bits)) as u32),
                    );
                }
            }
        }
    }

    fn taint_unwritten(&mut self, region: usize, span: &Span, action: &Action, bytes: usize) {
        let (active, written) = (self.active, &self.regions.all[region].buffer.written);
        let unwritten = |lane, at: usize, len: usize| {
            let start = span.offset(&self.offsets, lane) + at;
            !written.all(start..start + len)
        };
        // A short span is quicker to check whole, gaps and all, than lane by lane.
        let is_short = span.bytes.len() <= 64 * active.count;
        if is_short && written.all(span.bytes.clone())
            || !active.iter().any(|lane| unwritten(lane, 0, bytes * action.results.len()))
        {
            return;
        }
        let mut any = Mask::default();
        for (result, at) in action.results.iter().zip((0..).step_by(bytes)) {
            let lanes = active.iter().filter(|&lane| unwritten(lane, at, bytes)).collect();
            let origin = Origin::Load { site: action.site, offset: at as u32 };
            self.registers.merge_taint(result.reg, Some(Taint { lanes, origin }), &active.mask);
            any = any | lanes;
        }
        for lane in active.iter().filter(|&lane| any.contains(lane)) {
            self.note(action.site, lane, self.registers.get(action.args[0], lane));
        }
    }
}

/// The `N` bytes at each offset.
#[inline(always)]
fn fetch<const N: usize>(memory: &[u8], offsets: &[u64; CHUNK]) -> [u64; CHUNK] {
    let at = |offset: u64| little_endian(&memory[offset as usize..][..N]);
    if has_stride(offsets, N) {
        let run = &memory[offsets[0] as usize..][..N * CHUNK];
        chunk_of(|lane| little_endian(&run[lane * N..][..N]))
    } else if has_stride(offsets, 0) {
        [at(offsets[0]); CHUNK]
    } else {
        chunk_of(|lane| at(offsets[lane]))
    }
}
