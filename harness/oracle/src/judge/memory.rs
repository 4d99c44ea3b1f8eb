//! What one buffer should hold, as the steps go by.

use std::borrow::Cow;

use opconform_backend::{DType, GUARD, Program, Transfer, Usage, View};

use crate::{
    Failure, Symptom, parallel,
    reference::{Approx, Operand},
    strided,
};

/// Elements of a strided result that are moved at a time: whole blocks of every type.
const RUN: usize = 4096;

#[derive(Default)]
pub(super) struct Memory<'a> {
    /// The image as of the last upload or read-back.
    image: Cow<'a, [u8]>,
    /// The results that have been written since.
    written: Vec<View>,
    /// Every element that the payload has room for, if an op is to read one of those results.
    computed: Option<(DType, Vec<Approx>)>,
}

impl<'a> Memory<'a> {
    fn holding(image: &'a [u8]) -> Self {
        Self { image: Cow::Borrowed(image), ..Self::default() }
    }

    pub fn payload(&self) -> &[u8] {
        &self.image[GUARD..self.image.len() - GUARD]
    }

    pub fn operand(&self, view: View) -> Operand<'_> {
        match &self.computed {
            Some((_, places)) => Operand::computed(view, places),
            None => Operand::stored(view, self.payload()),
        }
    }

    pub fn upload(&mut self, transfer: &Transfer, bytes: &'a [u8]) {
        if transfer.range.start == 0 {
            *self = Self::holding(bytes);
        } else {
            self.image.to_mut()[transfer.range.clone()].copy_from_slice(bytes);
        }
    }

    /// Records a result, with its elements in index order if an op is to read them.
    pub fn write(&mut self, view: View, results: Option<Vec<Approx>>) {
        self.written.push(view);
        let Some(results) = results else { return };
        let earlier = self.computed.take().filter(|(dtype, _)| *dtype == view.dtype);
        let room = self.payload().len() / view.dtype.block_bytes() * view.dtype.block_len();
        if view.is_contiguous() && results.len() == room {
            self.computed = Some((view.dtype, results));
            return;
        }
        let mut places = earlier.map(|(_, places)| places).unwrap_or_else(|| {
            Operand::stored(View::contiguous(view.dtype, [room, 1, 1, 1]), self.payload())
                .row([0; 4])
        });
        let all = Operand::places(view, [0; 4], results.len());
        all.enumerate().for_each(|(at, place)| places[place] = results[at]);
        self.computed = Some((view.dtype, places));
    }

    /// Frees the results' elements, which no op will read before the next transfer.
    pub fn forget_results(&mut self) {
        self.computed = None;
    }

    /// Checks that nothing but results has changed. From here on the bytes read are the truth.
    pub fn read_back(
        &mut self,
        program: &Program,
        transfer: &Transfer,
        bytes: &'a [u8],
    ) -> Result<(), Failure> {
        if bytes.is_empty() && program[transfer.buffer].usage == Usage::Repacked {
            return Ok(());
        }
        if bytes.len() != transfer.range.len() {
            return Err(Failure::new(Symptom::BackendError, "a buffer could not be read back"));
        }
        let changed = self.first_change(transfer.range.start, bytes);
        let failure = changed.map(|at| self.describe(program, transfer, at));
        if transfer.range.start == 0 {
            *self = Self::holding(bytes);
        }
        failure.map_or(Ok(()), Err)
    }

    /// The first position in the image at which `bytes`, which start at `start`, differ from it,
    /// leaving out the results.
    fn first_change(&self, start: usize, bytes: &[u8]) -> Option<usize> {
        let differs = |from: usize, to: usize| {
            let (old, new) = (&self.image[from..to], &bytes[from - start..to - start]);
            (!parallel::equal(old, new))
                .then(|| from + old.iter().zip(new).take_while(|(old, new)| old == new).count())
        };
        match self.written.as_slice() {
            [] => differs(start, start + bytes.len()),
            [view, rest @ ..] if view.is_contiguous() && rest.iter().all(|other| other == view) => {
                differs(0, GUARD + view.offset).or_else(|| differs(GUARD + view.end(), bytes.len()))
            }
            views => {
                let mut expected = self.image.to_vec();
                for view in views {
                    for number in 0..view.elements().div_ceil(RUN) {
                        let (index, len) = strided::run(view.ne, RUN, number);
                        let run = strided::read(view, &bytes[GUARD..], index, len);
                        strided::write(view, &mut expected[GUARD..], index, &run);
                    }
                }
                Memory::holding(&expected).first_change(0, bytes)
            }
        }
    }

    fn describe(&self, program: &Program, transfer: &Transfer, at: usize) -> Failure {
        let size = self.payload().len();
        let mut tensors = program.tensors.iter().filter(|tensor| tensor.buffer == transfer.buffer);
        let name = tensors.next().map_or("a buffer", |tensor| &tensor.name);
        let (symptom, message) = match at.checked_sub(GUARD) {
            None => (
                Symptom::StrayWrite,
                format!("a byte changed {} before the start of `{name}`", GUARD - at),
            ),
            Some(at) if at >= size => (
                Symptom::StrayWrite,
                format!("a byte changed {} past the end of `{name}`", at - size + 1),
            ),
            Some(at) if self.written.is_empty() => (
                Symptom::ChangedInput,
                format!("byte {at} of `{name}` does not read back as it was"),
            ),
            Some(at) => (
                Symptom::StrayWrite,
                format!("byte {at} of the buffer of `{name}` changed, in a gap of the destination"),
            ),
        };
        Failure::new(symptom, message)
    }
}
