//! The formats against ggml's own decoders and quantisers, loaded from `$OPCONFORM_GGML`.

#![expect(unsafe_code, reason = "calls ggml's row functions")]

use std::{env, path::PathBuf};

use libloading::{Library, library_filename};
use opconform_backend::DType::{self, *};
use opconform_formats::{
    BlockStyle, Rng, is_requantizable,
    rng::{Rng as _, SeedableRng},
};

use crate::{assert_decodes_to, blocks, decoded, quantization::bounds_of, quantized};

/// ggml has no quantiser for these that an op could call.
const CODEBOOKS: [DType; 7] = [IQ1_S, IQ1_M, IQ2_XXS, IQ2_XS, IQ2_S, IQ3_XXS, IQ3_S];

struct Ggml {
    base: Library,
    cpu: Library,
}

impl Ggml {
    fn open() -> Self {
        let folder = PathBuf::from(env::var_os("OPCONFORM_GGML").expect("OPCONFORM_GGML is set"));
        // SAFETY: ggml's libraries have no initialisers with preconditions, and `ggml_cpu_init` has
        // this signature.
        unsafe {
            let [base, cpu] = ["ggml-base", "ggml-cpu"]
                .map(|name| Library::new(folder.join(library_filename(name))).unwrap());
            cpu.get::<unsafe extern "C" fn()>("ggml_cpu_init").unwrap()();
            Self { base, cpu }
        }
    }

    fn dequantize(&self, dtype: DType, bytes: &[u8]) -> Vec<f32> {
        let len = bytes.len() / dtype.block_bytes() * dtype.block_len();
        let mut values = vec![0.0; len];
        convert(&self.base, &format!("dequantize_row_{dtype}"), bytes, &mut values, len);
        values
    }

    /// The blocks from the reference quantiser and from the CPU backend's.
    fn quantize(&self, dtype: DType, values: &[f64]) -> [Vec<u8>; 2] {
        let values: Vec<_> = values.iter().map(|&x| x as f32).collect();
        [(&self.base, "_ref"), (&self.cpu, "")].map(|(library, suffix)| {
            let mut bytes = vec![0; dtype.bytes(values.len())];
            let name = format!("quantize_row_{dtype}{suffix}");
            convert(library, &name, &values, &mut bytes, values.len());
            bytes
        })
    }
}

fn convert<A, B>(library: &Library, name: &str, from: &[A], to: &mut [B], len: usize) {
    // SAFETY: every row function takes a source, a destination and a count, and both callers size
    // freshly allocated, and so aligned, slices for `len` elements.
    unsafe {
        let row = library.get::<unsafe extern "C" fn(*const A, *mut B, i64)>(name).unwrap();
        row(from.as_ptr(), to.as_mut_ptr(), len as i64);
    }
}

#[test]
#[ignore = "needs ggml"]
fn arbitrary_bytes_decode_as_in_ggml() {
    let ggml = Ggml::open();
    // ggml never decodes q8_1.
    for dtype in quantized().filter(|&dtype| dtype != Q8_1) {
        let mut noise = vec![0; dtype.bytes(1 << 20)];
        Rng::seed_from_u64(2).fill_bytes(&mut noise);
        for bytes in [noise, blocks(dtype, BlockStyle::Extreme, 1 << 16)] {
            assert_decodes_to(dtype, &bytes, &ggml.dequantize(dtype, &bytes));
        }
    }
}

#[test]
#[ignore = "needs ggml"]
fn requantizable_blocks_survive_ggml() {
    let ggml = Ggml::open();
    for dtype in quantized().filter(|&dtype| is_requantizable(dtype)) {
        let bytes = blocks(dtype, BlockStyle::Requantizable, 1 << 16);
        let values = decoded(dtype, &bytes);
        for again in ggml.quantize(dtype, &values) {
            assert!(decoded(dtype, &again) == values, "{dtype}");
            // The others have a second code for zero, or a choice of the scale's sign.
            if !matches!(dtype, MXFP4 | NVFP4 | Q8_K) {
                assert!(again == bytes, "{dtype} has other bytes");
            }
        }
    }
}

/// Rows of 256 values in many distributions, at sizes from f32's subnormals to near f16's limit.
fn awkward_values(rows: usize) -> Vec<f64> {
    let shapes: [fn(f64, f64) -> f64; 12] = [
        |u, _| u,
        |u, v| (-2.0 * u.abs().ln()).sqrt() * (v * std::f64::consts::PI).cos() / 4.0,
        |u, _| u.powi(9),
        |u, v| if v > 0.9 { u } else { 0.0 },
        |u, v| if v > 0.95 { u } else { u / 50.0 },
        |u, _| u.abs(),
        |u, _| -u.abs(),
        |u, _| 1.0 + u / 100.0,
        |u, v| if v > 0.9 { 0.0 } else { u / 10.0 - 0.9 },
        |u, _| (u * 16.0).round() / 16.0,
        |u, _| u.round(),
        |u, v| u.signum() + v / 20.0,
    ];
    let sizes = [1.0, 3.7, 0.02, 1e-3, 3e-5, 1e-7, 1e-20, 1e-40, 0.0, 900.0, 3e4];
    let mut rng = Rng::seed_from_u64(3);
    let mut uniform = move || (f64::from(rng.next_u32()) + 0.5) / f64::from(1u32 << 31) - 1.0;
    let mut values = Vec::new();
    for row in 0..rows {
        let (shape, size) = (shapes[row % shapes.len()], sizes[row % sizes.len()]);
        for _ in 0..8 {
            // In some rows the parts of a block differ in size too.
            let size = if row % 5 == 0 { size * uniform().powi(3) } else { size };
            values.extend((0..32).map(|_| f64::from((shape(uniform(), uniform()) * size) as f32)));
        }
    }
    values
}

#[test]
#[ignore = "needs ggml"]
fn ggml_quantizes_within_the_bounds() {
    let ggml = Ggml::open();
    let values = awkward_values(12 * 11 * 5 * 8);
    for dtype in quantized().filter(|dtype| !CODEBOOKS.contains(dtype)) {
        let bounds = bounds_of(dtype, &values);
        assert!(bounds.iter().all(|bound| bound.is_finite()), "{dtype}");
        for bytes in ggml.quantize(dtype, &values) {
            for (i, got) in decoded(dtype, &bytes).into_iter().enumerate() {
                let (x, bound) = (values[i], bounds[i]);
                assert!((got - x).abs() <= bound, "{dtype}[{i}]: {got:e} for {x:e} ± {bound:e}");
            }
        }
    }
}
