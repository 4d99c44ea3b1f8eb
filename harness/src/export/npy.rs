//! `replay --dump`: a case's tensors as NumPy files.
//!
//! Values are decoded to f64, and shapes are reversed, so that `array[i3, i2, i1, i0]` is ggml's
//! element `[i0, i1, i2, i3]`.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
};

use opconform_backend::{Origin, Profile, Program, Shape, Step, TensorId};
use opconform_oracle::{Case, Slots, Trial};

use crate::error::Error;

/// Writes the inputs, and the expected values with their bounds. They need no backend, so a case
/// that crashes has them too.
pub fn dump_inputs(folder: &Path, case: &Case, profile: &Profile) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(|error| Error::writing(folder, &error))?;
    let (program, mut slots) = (case.lower().map_err(Error::usage)?, Slots::default());
    let trial = Trial::new(case, &program, &mut slots);

    let mut files = Files::new(folder, &program);
    for step in &program.steps {
        let Step::Upload(upload) = step else { continue };
        let input = program.tensors.iter().position(|tensor| {
            tensor.buffer == upload.buffer
                && matches!(tensor.origin, Origin::Plain | Origin::Window)
        });
        if let Some(input) = input.map(TensorId)
            && upload.range == program[upload.buffer].image()
        {
            files.write(input, "input", trial.values(input, upload.slot))?;
        }
    }
    for expectation in trial.expectations(&profile.precision) {
        let elements = || expectation.elements.iter();
        files.write(expectation.tensor, "expected", elements().map(|element| element.value))?;
        files.write(expectation.tensor, "bound", elements().map(|element| element.error))?;
    }
    Ok(())
}

/// Writes the results that a run of `case` left in `ran`.
pub fn dump_results(
    folder: &Path,
    case: &Case,
    profile: &Profile,
    ran: &Slots,
) -> Result<(), Error> {
    let (program, mut slots) = (case.lower().map_err(Error::usage)?, Slots::default());
    let trial = Trial::new(case, &program, &mut slots);
    trial.slots.iter_mut().zip(&ran.0).for_each(|(slot, ran)| slot.clone_from(ran));

    let mut files = Files::new(folder, &program);
    trial.expectations(&profile.precision).iter().try_for_each(|expectation| {
        files.write(
            expectation.tensor,
            "actual",
            trial.values(expectation.tensor, expectation.slot),
        )
    })
}

/// Names files `TENSOR.KIND.npy`, and `TENSOR.KIND.2.npy` and so on for later passes.
struct Files<'a> {
    folder: &'a Path,
    program: &'a Program,
    written: HashMap<String, usize>,
}

impl<'a> Files<'a> {
    fn new(folder: &'a Path, program: &'a Program) -> Self {
        Self { folder, program, written: HashMap::new() }
    }

    fn write(
        &mut self,
        tensor: TensorId,
        kind: &str,
        values: impl IntoIterator<Item = f64>,
    ) -> Result<(), Error> {
        let tensor = &self.program[tensor];
        let stem = format!("{}.{kind}", tensor.name);
        let path = self.folder.join(
            match *self.written.entry(stem.clone()).and_modify(|n| *n += 1).or_insert(1) {
                1 => format!("{stem}.npy"),
                pass => format!("{stem}.{pass}.npy"),
            },
        );
        let written = File::create(&path)
            .and_then(|file| write(BufWriter::new(file), tensor.view.ne, values));
        written.map_err(|error| Error::writing(&path, &error))
    }
}

/// Version 1.0 of the format: ten fixed bytes and a padded dictionary make a header of 128.
fn write(mut out: impl Write, ne: Shape, values: impl IntoIterator<Item = f64>) -> io::Result<()> {
    let [ne0, ne1, ne2, ne3] = ne;
    let header =
        format!("{{'descr':'<f8','fortran_order':False,'shape':({ne3},{ne2},{ne1},{ne0})}}");
    out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writeln!(out, "{header:<117}")?;
    values.into_iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
    out.flush()
}
