//! What one buffer should hold, as the steps go by.

use std::borrow::Cow;

use opconform_backend::{DType, GUARD, Program, Transfer, Usage, View};

use crate::{
    Failure, Symptom,
    reference::{Approx, Operand},
    strided,
};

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
    pub fn write(&mut self, view: View, results: Option<&[Approx]>) {
        self.written.push(view);
        let Some(results) = results else { return };
        let earlier = self.computed.take().filter(|(dtype, _)| *dtype == view.dtype);
        let mut places = earlier.map(|(_, places)| places).unwrap_or_else(|| {
            let room = self.payload().len() / view.dtype.block_bytes() * view.dtype.block_len();
            Operand::stored(View::contiguous(view.dtype, [room, 1, 1, 1]), self.payload())
                .row([0; 4])
        });
        for (index, row) in strided::rows(view.ne).zip(results.chunks_exact(view.ne[0])) {
            for (column, &result) in row.iter().enumerate() {
                places[Operand::place(&view, strided::at_column(index, column))] = result;
            }
        }
        self.computed = Some((view.dtype, places));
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
            (old != new)
                .then(|| from + old.iter().zip(new).take_while(|(old, new)| old == new).count())
        };
        match self.written.as_slice() {
            [] => differs(start, start + bytes.len()),
            [view, rest @ ..] if view.is_contiguous() && rest.iter().all(|other| other == view) => {
                differs(0, GUARD + view.offset).or_else(|| differs(GUARD + view.end(), bytes.len()))
            }
            views => {
                let (mut expected, mut scratch) = (self.image.to_vec(), Vec::new());
                for (view, index) in
                    views.iter().flat_map(|view| strided::rows(view.ne).map(move |row| (view, row)))
                {
                    let row = strided::read(view, &bytes[GUARD..], index, view.ne[0]);
                    strided::write(view, &mut expected[GUARD..], index, &mut scratch, |to| {
                        to.copy_from_slice(&row)
                    });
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
