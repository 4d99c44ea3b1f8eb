//! `replay --emit-c`: a stand-alone program against `ggml.h` that runs a case and checks it.

use itertools::Itertools;
use opconform_backend::{DType, GUARD, Profile, Program, Step, Transfer, View};
use opconform_ggml::{Expectation as Check, Ggml};
use opconform_oracle::{Case, Expectation, Slots, Trial, strided::element_index};

use crate::{console, error::Error};

/// The data is spelt out in the source, and no compiler or reader wants more than this.
const MOST_BYTES: usize = 16 << 20;

/// The program's source.
pub fn source(case: &Case, ggml: &Ggml, profile: &Profile) -> Result<String, Error> {
    let (program, mut slots) = (case.lower().map_err(Error::usage)?, Slots::default());
    if program.transfers().map(|transfer| transfer.range.len()).sum::<usize>() > MOST_BYTES {
        return Err(Error::usage(
            "--emit-c takes cases of up to 16 MiB; use a finding's small case",
        ));
    }
    let trial = Trial::new(case, &program, &mut slots);
    let checks = checks(&program, trial.slots, &trial.expectations(&profile.precision));
    let source = ggml.emit_c(&case.to_string(), &program, trial.slots, &checks);
    source.map_err(|rule| Error::Incomplete(format!("ggml cannot express this case: {rule}")))
}

/// The bytes of a buffer's image, where they are known exactly.
type Image = Vec<Option<u8>>;

/// What each read-back must hold: results within their bounds, and all else as it was uploaded.
fn checks(program: &Program, slots: &[Vec<u8>], expectations: &[Expectation]) -> Vec<Check> {
    let blank = program.buffers.iter().map(|buffer| vec![None; buffer.image().len()]);
    let mut images: Vec<Image> = blank.collect();
    let mut checks = Vec::new();
    for step in &program.steps {
        match step {
            Step::Upload(Transfer { buffer, range, slot, .. }) => {
                let bytes = slots[*slot].iter().copied().map(Some);
                images[buffer.0].splice(range.clone(), bytes);
            }
            Step::Call(call) => {
                let dst = &program[call.dst];
                blocks(dst.view).for_each(|block| images[dst.buffer.0][block].fill(None));
            }
            Step::ReadBack(Transfer { buffer, range, slot, .. }) => {
                let image = &mut images[buffer.0];
                for expectation in expectations.iter().filter(|it| it.slot == *slot) {
                    checks.extend(result(program[expectation.tensor].view, expectation, image));
                }
                checks.extend(known_runs(*slot, &image[range.clone()]));
            }
        }
    }
    checks
}

/// Where each block of `view` lies in its buffer's image, in index order.
fn blocks(view: View) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..view.elements()).step_by(view.dtype.block_len()).map(move |position| {
        let start = GUARD + view.byte_at(element_index(view.ne, position));
        start..start + view.dtype.block_bytes()
    })
}

/// The check of a result that is real numbers. Exact integers become known bytes of `image`.
fn result(view: View, expectation: &Expectation, image: &mut Image) -> Option<Check> {
    let elements = expectation.elements.iter();
    if matches!(view.dtype, DType::F32 | DType::F16 | DType::BF16) {
        let (expected, bounds) = elements.map(|element| (element.value, element.error)).unzip();
        return Some(Check::Values { slot: expectation.slot, view, expected, bounds });
    }
    if !view.dtype.is_integer() {
        console::note(format_args!(
            "the program does not check the values of a {} result",
            view.dtype
        ));
        return None;
    }
    for (block, element) in blocks(view).zip(elements).filter(|(_, element)| element.error == 0.0) {
        let bytes = (element.value as i64).to_le_bytes();
        image[block].iter_mut().zip(bytes).for_each(|(known, byte)| *known = Some(byte));
    }
    None
}

fn known_runs(slot: usize, image: &[Option<u8>]) -> Vec<Check> {
    let mut offset = 0;
    let runs = image.chunk_by(|a, b| a.is_some() == b.is_some()).filter_map(|run| {
        offset += run.len();
        let bytes = run.iter().copied().collect::<Option<_>>()?;
        Some(Check::Bytes { slot, offset: offset - run.len(), bytes })
    });
    runs.collect_vec()
}
