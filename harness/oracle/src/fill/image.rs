//! The bytes of each upload: poison everywhere, then each input's elements.

use opconform_backend::{BufferId, Call, GUARD, Origin, Program, TensorId, View};
use opconform_formats::{
    encode, random_blocks,
    rng::{Rng as _, SeedableRng},
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{FillRequest, Recipe, Row, draw::Rng};
use crate::{Case, Op, Operands, case::Input, strided};

/// Makes the images of a case's buffers.
pub(crate) struct Images<'a> {
    pub case: &'a Case,
    pub program: &'a Program,
}

impl Images<'_> {
    /// Writes the image of `buffer` for its upload number `pass`.
    pub fn write(&self, buffer: BufferId, pass: usize, image: &mut [u8]) {
        // Inputs come first, each with one buffer and one tensor.
        let input = self.case.inputs.get(buffer.0);
        let size = self.program[buffer].size;
        let poison = self.poison(buffer, pass);
        let tensor = TensorId(buffer.0);
        if input.is_some() && self.program[tensor].origin == Origin::Plain {
            spread(poison, &mut image[..GUARD]);
            spread(poison, &mut image[GUARD + size..]);
        } else {
            spread(poison, image);
        }
        let Some(input) = input else { return };
        let payload = &mut image[GUARD..GUARD + size];
        let mut rng = self.rng(input, pass);
        for (view, recipe) in self.recipes(input, tensor, pass) {
            write_tensor(&view, &recipe, &mut rng, pass, payload);
        }
    }

    /// Two bytes that, repeated, are either NaN or a huge number in f32, f16 and bf16. A maximum
    /// ignores NaN and a product with zero hides a number, so cases use both. Buffers differ, so
    /// that poison copied from one to another shows.
    fn poison(&self, buffer: BufferId, pass: usize) -> [u8; 2] {
        let elements =
            self.program.tensors.iter().map(|tensor| tensor.view.elements()).sum::<usize>();
        let choice = xxh3_64_with_seed(&((elements + pass) as u64).to_le_bytes(), self.case.seed);
        [0xc1 + (buffer.0 % 62) as u8, if choice.is_multiple_of(2) { 0x7f } else { 0x7b }]
    }

    /// The data depends on an input's name and shape but not on its layout, so it stays the same
    /// while a failing case's layouts are simplified.
    fn rng(&self, input: &Input, pass: usize) -> Rng {
        let key = format!("{} {:?} {pass}", input.name, input.ne);
        Rng::seed_from_u64(xxh3_64_with_seed(key.as_bytes(), self.case.seed))
    }

    /// What to write, in order. The first op that reads the input chooses its data. If ops read it
    /// only through aliases, each alias is filled for its first reader.
    fn recipes(&self, input: &Input, tensor: TensorId, pass: usize) -> Vec<(View, Recipe)> {
        let program = self.program;
        let view = program[tensor].view;
        if let Some([low, high]) = input.values {
            return vec![match input.dtype.is_integer() {
                true => (view, Recipe::integers(low as i64, high as i64, 1.0)),
                false => (view, Recipe::uniform(low, high)),
            }];
        }
        if let Some(direct) = self.readers_choice(tensor, pass) {
            return vec![direct];
        }
        let aliases =
            (0..program.tensors.len()).map(TensorId).filter(|&id| self.root(id) == tensor);
        let usual = (view, Recipe::usual(self.case.fill, view.dtype));
        [usual].into_iter().chain(aliases.filter_map(|id| self.readers_choice(id, pass))).collect()
    }

    fn root(&self, tensor: TensorId) -> TensorId {
        match self.program[tensor].origin {
            Origin::Reshape(of) | Origin::Permute(of, _) | Origin::View(of) => self.root(of),
            Origin::Plain | Origin::Window | Origin::Result => tensor,
        }
    }

    fn readers_choice(&self, tensor: TensorId, pass: usize) -> Option<(View, Recipe)> {
        let program = self.program;
        let operand = |call: &Call| call.srcs.iter().position(|&src| src == Some(tensor));
        let mut readers = program.calls().zip(self.case.uses());
        let (call, op, operand): (_, &Op, _) =
            readers.find_map(|(call, used)| Some((call, used.op, operand(call)?)))?;
        let view = program[tensor].view;
        let request = FillRequest {
            fill: self.case.fill,
            operand,
            view,
            srcs: Operands(call.srcs.iter().map(|src| src.map(|src| program[src].view)).collect()),
            dst: program[call.dst].view,
            params: &call.params,
            pass,
            seed: self.case.seed,
        };
        Some(match (op.fill)(&request) {
            Recipe::Values(_) if view.dtype.is_quantized() => (view, request.usual()),
            recipe => (view, recipe),
        })
    }
}

fn spread(pattern: [u8; 2], bytes: &mut [u8]) {
    let (pairs, rest) = bytes.as_chunks_mut();
    pairs.fill(pattern);
    rest.fill(pattern[0]);
}

fn write_tensor(view: &View, recipe: &Recipe, rng: &mut Rng, pass: usize, payload: &mut [u8]) {
    let mut values = vec![0.0; if matches!(recipe, Recipe::Values(_)) { view.ne[0] } else { 0 }];
    let mut packed = Vec::new();
    for (number, index) in strided::rows(view.ne).enumerate() {
        strided::write(view, payload, index, &mut packed, |bytes| match recipe {
            Recipe::Values(write) => {
                write(rng, Row { index, number: pass * view.rows() + number }, &mut values);
                encode(view.dtype, &values, bytes);
            }
            Recipe::Blocks(style) => random_blocks(view.dtype, *style, rng, bytes),
            Recipe::Bits => rng.fill_bytes(bytes),
        });
    }
}
