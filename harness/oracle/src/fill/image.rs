//! The bytes of each upload: poison everywhere, then each input's elements.

use opconform_backend::{BufferId, Call, GUARD, Origin, Program, TensorId, View};
use opconform_formats::{
    encode, random_blocks,
    rng::{Rng as _, SeedableRng},
};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{FillRequest, Recipe, Row, draw::Rng};
use crate::{Case, Op, Operands, case::Input, parallel, strided};

/// Elements that are made at a time, from a random stream of their own: whole blocks of every type.
const PIECE: usize = 2048;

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
        for (number, (view, recipe)) in self.recipes(input, tensor, pass).into_iter().enumerate() {
            // The data depends on an input's name and shape but not on its layout, so it stays the
            // same while a failing case's layouts are simplified.
            let key = format!("{} {:?} {pass} {number}", input.name, input.ne);
            let seed = xxh3_64_with_seed(key.as_bytes(), self.case.seed);
            Pieces { view, recipe, seed, pass }.write(payload);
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
            Recipe::Rows(_) | Recipe::Elements(_) if view.dtype.is_quantized() => {
                (view, request.usual())
            }
            recipe => (view, recipe),
        })
    }
}

fn spread(pattern: [u8; 2], bytes: &mut [u8]) {
    parallel::each_part(bytes, |part| {
        let (pairs, rest) = part.as_chunks_mut();
        pairs.fill(pattern);
        rest.fill(pattern[0]);
    });
}

/// A tensor's data in pieces, which do not depend on each other or on the thread that makes them.
struct Pieces {
    view: View,
    recipe: Recipe,
    seed: u64,
    pass: usize,
}

impl Pieces {
    /// The elements in each piece but the last.
    fn len(&self) -> usize {
        let row = self.view.ne[0];
        if matches!(self.recipe, Recipe::Rows(_)) { row * (PIECE / row).max(1) } else { PIECE }
    }

    fn write(&self, payload: &mut [u8]) {
        let (view, len) = (&self.view, self.len());
        if view.is_contiguous() {
            let pieces = payload[view.offset..view.end()].par_chunks_mut(view.dtype.bytes(len));
            return parallel::for_each(pieces.enumerate(), len, |(at, bytes)| self.make(at, bytes));
        }
        let mut packed = Vec::new();
        for number in 0..view.elements().div_ceil(len) {
            let (index, len) = strided::run(view.ne, len, number);
            packed.resize(view.dtype.bytes(len), 0);
            self.make(number, &mut packed);
            strided::write(view, payload, index, &packed);
        }
    }

    fn make(&self, number: usize, bytes: &mut [u8]) {
        let View { dtype, ne, .. } = self.view;
        let seed = xxh3_64_with_seed(&(number as u64).to_le_bytes(), self.seed);
        let rng = &mut Rng::seed_from_u64(seed);
        let mut encoded = |write: &mut dyn FnMut(&mut [f64])| {
            let mut values = vec![0.0; bytes.len() / dtype.block_bytes()];
            write(&mut values);
            encode(dtype, &values, bytes);
        };
        match &self.recipe {
            Recipe::Elements(write) => encoded(&mut |values| write(rng, values)),
            Recipe::Rows(write) => encoded(&mut |values| {
                for (row, values) in (number * self.len() / ne[0]..).zip(values.chunks_mut(ne[0])) {
                    let number = self.pass * self.view.rows() + row;
                    write(rng, Row { index: strided::row_index(ne, row), number }, values);
                }
            }),
            Recipe::Blocks(style) => random_blocks(dtype, *style, rng, bytes),
            Recipe::Bits => rng.fill_bytes(bytes),
        }
    }
}
