//! No case of the library may pass on a backend that computes nothing.

use std::collections::HashSet;

use itertools::Itertools;
use opconform_backend::{GUARD, Precision, Program, Step};
use opconform_library::{Library, Planned, Suite};
use opconform_oracle::{Case, Slots, Trial};

/// Fewer results than this may all be zero by chance, as RELU of one negative value is.
const FEW_RESULTS: usize = 16;

/// What stands in for each kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kernel {
    DoesNothing,
    WritesZeros,
}

fn run(program: &Program, slots: &mut [Vec<u8>], kernel: Kernel) {
    let mut memory =
        program.buffers.iter().map(|buffer| vec![0; buffer.image().len()]).collect_vec();
    for step in &program.steps {
        match step {
            Step::Upload(up) => {
                memory[up.buffer.0][up.range.clone()].copy_from_slice(&slots[up.slot])
            }
            Step::ReadBack(down) => {
                slots[down.slot].copy_from_slice(&memory[down.buffer.0][down.range.clone()])
            }
            Step::Call(call) if kernel == Kernel::WritesZeros => {
                let (dst, view) = (program[call.dst].buffer.0, program[call.dst].view);
                let [blocks, rows, planes, cubes] = view.blocks();
                for (i3, i2, i1, block) in
                    itertools::iproduct!(0..cubes, 0..planes, 0..rows, 0..blocks)
                {
                    let at = GUARD + view.byte_at([block * view.dtype.block_len(), i1, i2, i3]);
                    memory[dst][at..][..view.dtype.block_bytes()].fill(0);
                }
            }
            Step::Call(_) => {}
        }
    }
}

fn passes(case: &Case, program: &Program, kernel: Kernel, slots: &mut Slots) -> bool {
    let trial = Trial::new(case, program, slots);
    run(program, trial.slots, kernel);
    trial.judge(&Precision::STRICT).is_ok()
}

/// Checks the standard cases that `sample` accepts, of those with no tensor above `most` elements.
fn assert_none_passes(most: usize, mut sample: impl FnMut(&Planned) -> bool) {
    let library =
        Library::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../../cases").as_ref()).unwrap();
    let (mut slots, mut checked, mut passed) = (Slots::default(), 0, Vec::new());
    for planned in library.cases(Suite::Standard, 0, |_| true).map(Result::unwrap) {
        let Planned { case, entry } = &planned;
        let is_small = case.inputs.iter().all(|input| input.ne.iter().product::<usize>() <= most);
        if entry.zero_result || !is_small || case.uses().next().is_none() || !sample(&planned) {
            continue;
        }
        let program = case.lower().unwrap();
        let results = program.calls().filter(|call| call.observed);
        let results: usize = results.map(|call| program[call.dst].view.elements()).sum();
        let kernels = [Kernel::DoesNothing, Kernel::WritesZeros];
        for kernel in kernels.into_iter().take(if results < FEW_RESULTS { 1 } else { 2 }) {
            if passes(case, &program, kernel, &mut slots) {
                passed.push(format!("{kernel:?}\t{}\t{case}", entry.name));
            }
        }
        checked += 1;
    }
    assert!(checked > 1000 && passed.is_empty(), "of {checked} cases:\n{}", passed.join("\n"));
}

#[test]
fn no_fill_or_entry_passes_on_an_idle_backend() {
    let (mut fills, mut entries) = (HashSet::new(), HashSet::new());
    assert_none_passes(20_000, |Planned { case, entry }| {
        let dtype = case.inputs.first().map(|input| input.dtype);
        fills.insert((case.label.clone(), case.fill, dtype))
            | entries.insert((case.label.clone(), entry.name.clone()))
    });
}

#[test]
#[ignore = "takes minutes"]
fn no_case_passes_on_an_idle_backend() {
    assert_none_passes(usize::MAX, |_| true);
}
