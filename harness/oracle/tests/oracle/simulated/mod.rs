//! A backend on the host whose arithmetic can be varied, and into which a fault can be planted.

mod arithmetic;
mod kernels;

use std::collections::BTreeMap;

pub use arithmetic::{Arithmetic, Order};
use opconform_backend::{
    Backend, Call, DType, Device, Evidence, Execution, GUARD, Precision, Profile, Program,
    RunError, Shape, Step, Unsupported, View,
};
use opconform_formats::{RUN, decode, encode, offsets, round};
use opconform_oracle::{
    Case, Slots, Verdict, check,
    strided::{at_column, element_index, position, rows},
};

/// A bug.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Every result is multiplied by this.
    Scaled(f32),
    /// Sums stop one term short.
    DroppedLastTerm,
    /// The last result that should not be zero is.
    OneZeroed,
    /// The last result is never stored.
    OneUnwritten,
    /// Conversions to 16 bits round towards zero.
    Truncating,
    /// The element after an infinite result is garbage.
    GarbageBesideInfinity,
    ReluForGelu,
    /// A norm leaves out its epsilon.
    NoEpsilon,
    /// A running maximum starts at zero.
    MaximumFromZero,
    /// The first operand is read as if it were contiguous.
    IgnoredStrides,
    /// One byte after the destination is written.
    WritePastEnd,
    /// The first operand serves as scratch memory.
    ClobberedInput,
}

/// An operand's rows as f32, with the offset of each run of a quantised one.
struct Rows {
    view: View,
    values: Vec<f32>,
    offsets: Vec<f32>,
}

impl Rows {
    fn load(view: View, payload: &[u8], arithmetic: Arithmetic) -> Self {
        let (dtype, len) = (view.dtype, view.dtype.block_len());
        let starts = rows(view.ne)
            .flat_map(|row| (0..view.ne[0]).step_by(len).map(move |i0| at_column(row, i0)));
        let bytes: Vec<u8> = starts
            .flat_map(|index| &payload[view.byte_at(index)..][..dtype.block_bytes()])
            .copied()
            .collect();
        let mut values = vec![0.0; view.elements()];
        decode(dtype, &bytes, &mut values);
        let mut runs = vec![0.0; values.len().div_ceil(RUN)];
        if dtype.is_quantized() {
            offsets(dtype, &bytes, &mut runs);
        }
        let narrow = |all: Vec<f64>| all.into_iter().map(|x| arithmetic.flush(x as f32)).collect();
        Self { view, values: narrow(values), offsets: narrow(runs) }
    }

    fn start(&self, index: Shape) -> usize {
        position(self.view.ne, index)
    }

    fn row(&self, index: Shape) -> &[f32] {
        &self.values[self.start(index)..][..self.view.ne[0]]
    }
}

pub struct Simulated {
    arithmetic: Arithmetic,
    fault: Option<Fault>,
    device: Device,
    profile: Profile,
}

impl Simulated {
    pub fn new(arithmetic: Arithmetic, fault: Option<Fault>) -> Self {
        let name = || "simulated".to_owned();
        let device = Device {
            name: name(),
            description: name(),
            driver: name(),
            family: name(),
            pci_id: None,
            memory: None,
            evidence: Evidence::Cpu,
        };
        let profile =
            Profile { name: name(), precision: arithmetic.precision, reasons: BTreeMap::new() };
        Self { arithmetic, fault, device, profile }
    }

    /// The verdict on the case `id` when it is judged by `precision`.
    pub fn verdict(&mut self, id: &str, precision: &Precision) -> Verdict {
        let case: Case = id.parse().unwrap_or_else(|error| panic!("{id}: {error}"));
        let outcome = check(&case, self, precision, &mut Slots::default());
        outcome.unwrap_or_else(|error| panic!("{id}: {error}")).verdict
    }

    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn call(&self, program: &Program, call: &Call, images: &mut [Vec<u8>]) {
        let srcs = call.srcs.iter().flatten().map(|&src| &program[src]);
        let load = srcs.clone().enumerate().map(|(at, src)| {
            let packed = View::contiguous(src.view.dtype, src.view.ne);
            let view = if at == 0 && self.has(Fault::IgnoredStrides) { packed } else { src.view };
            Rows::load(view, &images[src.buffer.0][GUARD..], self.arithmetic)
        });
        let dst = &program[call.dst];
        let mut results = self.compute(call, &load.collect::<Vec<_>>(), dst.view.ne);
        self.spoil(&mut results, &dst.view);

        let payload = &mut images[dst.buffer.0][GUARD..];
        for (at, &result) in results.iter().enumerate() {
            let start = dst.view.byte_at(element_index(dst.view.ne, at));
            let bytes = &mut payload[start..][..dst.view.dtype.block_bytes()];
            encode(dst.view.dtype, &[self.arithmetic.flush(result).into()], bytes);
        }
        if self.has(Fault::WritePastEnd) {
            payload[dst.view.end()] = 0;
        }
        for src in srcs.take(1).filter(|_| self.has(Fault::ClobberedInput)) {
            images[src.buffer.0][GUARD + src.view.offset] ^= 1;
        }
    }

    /// Applies the faults that any op can have.
    fn spoil(&self, results: &mut Vec<f32>, dst: &View) {
        let stored = |x: f32| round(dst.dtype, x.into());
        match self.fault {
            Some(Fault::Scaled(factor)) => results.iter_mut().for_each(|x| *x *= factor),
            Some(Fault::OneZeroed) => *results.iter_mut().rfind(|x| **x != 0.0).unwrap() = 0.0,
            Some(Fault::OneUnwritten) => results.truncate(results.len() - 1),
            Some(Fault::Truncating) => {
                let dropped = if dst.dtype == DType::F16 { 13 } else { 16 };
                let truncate = |x: f32| f32::from_bits(x.to_bits() >> dropped << dropped);
                results.iter_mut().for_each(|x| *x = truncate(*x));
            }
            Some(Fault::GarbageBesideInfinity) => {
                let infinite = results.iter().position(|&x| stored(x).is_infinite()).unwrap();
                results[infinite + 1] = 1234.0;
            }
            _ => {}
        }
    }
}

impl Backend for Simulated {
    fn device(&self) -> &Device {
        &self.device
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn supports(&mut self, _: &Program) -> Result<(), Unsupported> {
        Ok(())
    }

    fn run(&mut self, program: &Program, slots: &mut [Vec<u8>]) -> Result<Execution, RunError> {
        let mut images: Vec<_> = program.buffers.iter().map(|b| vec![0; b.image().len()]).collect();
        for step in &program.steps {
            match step {
                Step::Upload(to) => {
                    images[to.buffer.0][to.range.clone()].copy_from_slice(&slots[to.slot]);
                }
                Step::Call(call) => self.call(program, call, &mut images),
                Step::ReadBack(from) => {
                    slots[from.slot].copy_from_slice(&images[from.buffer.0][from.range.clone()]);
                }
            }
        }
        Ok(Execution::default())
    }
}
