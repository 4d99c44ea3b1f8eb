//! The reference against the vectors in `golden/vectors/ops`, which NumPy computed.

use std::{fs, path::Path};

use itertools::Itertools;
use opconform_backend::{GUARD, Precision, Shape};
use opconform_formats::encode;
use opconform_oracle::{Case, Op, Slots, Trial, reference::Approx, strided::element_index};

/// The vectors have ten digits.
const RELATIVE: f64 = 2e-9;
/// For results that cancel.
const ABSOLUTE: f64 = 1e-11;

/// A case, the text of each input's values by name, and the results.
struct Vector {
    case: Case,
    inputs: Vec<(String, String)>,
    results: Vec<(Shape, Vec<f64>)>,
}

fn numbers(text: &str) -> Vec<f64> {
    text.split(' ').map(|word| word.parse().unwrap()).collect()
}

impl Vector {
    fn all() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../golden/vectors/ops");
        let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let texts = files.map(|path| fs::read_to_string(path).unwrap().replace('\r', ""));
        texts.flat_map(|text| text.split("\n\n").map(Self::parse).collect::<Vec<_>>()).collect()
    }

    fn parse(text: &str) -> Self {
        let mut lines = text.lines();
        let id = lines.next().unwrap();
        let fields = lines.map(|line| line.trim().split_once(": ").unwrap());
        let (results, inputs): (Vec<_>, Vec<_>) = fields.partition(|(key, _)| key.starts_with('['));
        let shape = |text: &str| {
            let mut sizes = text.trim_matches(['[', ']']).split(',');
            std::array::from_fn(|_| sizes.next().unwrap().parse().unwrap())
        };
        Self {
            case: id.parse().unwrap_or_else(|error| panic!("{id}: {error}")),
            inputs: inputs.into_iter().map(|(name, text)| (name.into(), text.into())).collect(),
            results: results.into_iter().map(|(ne, text)| (shape(ne), numbers(text))).collect(),
        }
    }

    /// Puts the vector's inputs in place of the fill's. Each input is the upload of its number.
    fn upload(&self, slots: &mut [Vec<u8>]) {
        for (input, slot) in self.case.inputs.iter().zip(slots) {
            let (_, text) = self.inputs.iter().find(|(name, _)| *name == input.name).unwrap();
            let bytes = &mut slot[GUARD..][..input.dtype.bytes(input.ne.iter().product())];
            if input.dtype.is_quantized() {
                for (at, byte) in bytes.iter_mut().enumerate() {
                    *byte = u8::from_str_radix(&text[2 * at..][..2], 16).unwrap();
                }
            } else {
                encode(input.dtype, &numbers(text), bytes);
            }
        }
    }

    fn check(&self) -> Result<(), String> {
        let program = self.case.lower().map_err(|error| error.to_string())?;
        let mut slots = Slots::default();
        let trial = Trial::new(&self.case, &program, &mut slots);
        self.upload(trial.slots);
        let ours = trial.expectations(&Precision::STRICT);
        let shapes: Vec<_> = ours.iter().map(|result| program[result.tensor].view.ne).collect();
        if !shapes.iter().eq(self.results.iter().map(|(ne, _)| ne)) {
            return Err(format!("the results have other shapes: {shapes:?}"));
        }
        let mut pairs = ours.iter().zip(&self.results);
        pairs.try_for_each(|(ours, (ne, golden))| compare(*ne, &ours.elements, golden))
    }
}

fn compare(ne: Shape, ours: &[Approx], golden: &[f64]) -> Result<(), String> {
    for (at, (ours, &golden)) in ours.iter().zip_eq(golden).enumerate() {
        let near = (ours.value - golden).abs() <= RELATIVE * golden.abs() + ABSOLUTE;
        let agrees = if golden.is_finite() { near } else { ours.value == golden };
        // A bound this wide on such mild data would accept nearly anything.
        let is_vacuous = ours.error > 0.02 * (1.0 + golden.abs());
        if !agrees || is_vacuous {
            return Err(format!("{:?} is {ours:?}, not {golden}", element_index(ne, at)));
        }
    }
    Ok(())
}

#[test]
fn the_reference_agrees_with_every_vector() {
    let vectors = Vector::all();
    let failures: Vec<_> = vectors
        .iter()
        .filter_map(|vector| Some(format!("{}: {}", vector.case, vector.check().err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_op_operand_and_parameter_is_in_a_vector() {
    let vectors = Vector::all();
    let mut missing = Vec::new();
    for op in Op::all() {
        let all_uses = vectors.iter().flat_map(|vector| vector.case.uses());
        let uses: Vec<_> = all_uses.filter(|used| used.op == op).collect();
        if uses.is_empty() {
            missing.push(op.name.to_owned());
            continue;
        }
        let operands = op.operand_names().enumerate();
        let absent = operands.filter(|&(at, _)| uses.iter().all(|used| used.srcs[at].is_none()));
        let changed: Vec<_> = uses.iter().flat_map(|used| op.changed(&used.params)).collect();
        let params = op.params.iter().map(|param| param.name);
        let unset = params.filter(|name| changed.iter().all(|(changed, _)| changed != name));
        let names = absent.map(|(_, name)| name).chain(unset);
        missing.extend(names.map(|name| format!("`{name}` of {}", op.name)));
    }
    assert!(missing.is_empty(), "golden/README.md says how to add: {}", missing.join(", "));
}
