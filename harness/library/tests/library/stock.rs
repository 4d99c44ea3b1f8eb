//! The embedded library as a whole.

use opconform_backend::{DType, View};
use opconform_library::{Library, Suite};
use opconform_oracle::{Case, Layout, Op};

/// The standard cases that the shared kinds make for `op`: none is written for a particular fault.
fn generated(op: &str) -> Vec<Case> {
    let kinds = include_str!("../../../../cases/kinds.yaml");
    let cases = Library::stock().cases(Suite::Standard, 1, |name| name == op).map(Result::unwrap);
    let shared = cases.filter(|planned| kinds.contains(&format!("name: {}\n", planned.entry.name)));
    shared.map(|planned| planned.case).collect()
}

#[test]
fn every_file_is_valid_and_every_op_has_quick_cases() {
    let library = Library::stock();
    let counts = library.check().unwrap_or_else(|error| panic!("{error}"));
    for op in Op::all().map(|op| op.name).chain(library.ops()) {
        let mut quick = counts.iter().filter(|count| count.op == op && count.suite == Suite::Quick);
        assert!(quick.any(|count| count.cases > 0), "{op}");
    }
}

#[test]
fn ids_read_back_as_the_same_cases() {
    for planned in Library::stock().cases(Suite::Quick, 1, |_| true) {
        let case = planned.unwrap().case;
        assert_eq!(case.to_string().parse(), Ok(case));
    }
}

/// Faults of ggml 0.12 and 0.25 that `test-backend-ops` misses, by the layout that shows each.
#[test]
fn the_kinds_reach_real_faults() {
    let faults: [(&[&str], usize, &[&str]); 7] = [
        (&["SCALE", "SQR", "LEAKY_RELU", "ARGSORT", "SWIGLU"], 0, &[":pad(3)"]),
        (&["SWIGLU"], 1, &[":pad(3)"]),
        (&["LEAKY_RELU", "ARGSORT", "MUL_MAT"], 0, &[":pad(0,1)", ":order(0,2,1,3)"]),
        (&["MUL_MAT"], 1, &[":pad(0,1)"]),
        (&["MEAN", "GET_ROWS", "RMS_NORM"], 0, &[":order(1,0,2,3)", ":step(2)"]),
        (&["SOFT_MAX", "NORM", "SILU"], 0, &[":offset(1)"]),
        (&["REPEAT"], 0, &[""]),
    ];
    for (ops, operand, layouts) in faults {
        for op in ops {
            let dtype = if *op == "REPEAT" { DType::I32 } else { DType::F32 };
            let cases = generated(op);
            for layout in layouts {
                let layout: Layout = layout.parse().unwrap();
                let shows_it = |case: &Case| {
                    let strided =
                        case.inputs.iter().filter(|input| input.layout != Layout::CONTIGUOUS);
                    let input = case.inputs.get(operand).filter(|_| strided.count() <= 1);
                    input.is_some_and(|a| {
                        (a.dtype, a.layout) == (dtype, layout) && !a.ne[..3].contains(&1)
                    })
                };
                assert!(cases.iter().any(shows_it), "{op} {layout}");
            }
        }
    }
}

#[test]
fn each_dim_alone_passes_16_bits() {
    for op in ["ADD", "MUL_MAT", "SOFT_MAX", "ROPE", "CPY"] {
        let cases = generated(op);
        for dim in 0..4 {
            assert!(cases.iter().any(|case| case.inputs[0].ne[dim] > 65535), "{op}, dim {dim}");
        }
    }
}

#[test]
fn only_full_passes_32_bits() {
    let largest = |suite| {
        let cases = Library::stock().cases(suite, 1, |op| op == "ADD");
        let inputs = cases.flat_map(|planned| planned.unwrap().case.inputs);
        inputs.map(|input| View::contiguous(input.dtype, input.ne).elements()).max().unwrap()
    };
    assert!(largest(Suite::Standard) < 1 << 24 && largest(Suite::Full) > 1 << 31);
}
