//! Shrinking and features, against faults that are predicates on a case.

use itertools::Itertools;
use opconform_library::{Library, Realism, Suite, cause, features, layout_names, shrink, without};
use opconform_oracle::Case;

/// Checks what `id` shrinks to, less its fill and seed, and that it takes few runs.
#[track_caller]
fn assert_shrinks(id: &str, fault: impl Fn(&Case) -> bool, expected: &str) {
    let (case, mut runs) = (id.parse().unwrap(), 0);
    assert!(fault(&case));
    let minimal = shrink(&case, usize::MAX, |case| {
        runs += 1;
        case.lower().is_ok() && fault(case)
    });
    assert_eq!(minimal.to_string(), format!("{expected} fill=exact seed=0"));
    assert!(runs <= 80, "{runs} runs");
}

fn is_packed(case: &Case, tensor: usize) -> bool {
    case.lower().unwrap().tensors[tensor].view.is_contiguous()
}

#[test]
fn an_ignored_stride_keeps_one_layout() {
    let id = "MUL_MAT a=q4_K[512,33,3,2]:order(0,2,1,3):weights b=f16[512,9,6,2]:offset(1) prec=f32 fill=tiny";
    assert_shrinks(id, |case| !is_packed(case, 0), "MUL_MAT a=f32[1,2]:pad(1) b=f32[1]");
}

#[test]
fn a_limit_is_found_exactly() {
    let id = "ADD a=f16[6,70001,4] b=f16[3,70001,2] dst=a repeats=3";
    assert_shrinks(id, |case| case.inputs[1].ne[1] > 65535, "ADD a=f32[1,65536] b=f32[1,65536]");
}

#[test]
fn a_quantised_row_shrinks_by_blocks() {
    let fault = |case: &Case| case.inputs[0].dtype.is_quantized() && case.inputs[0].ne[0] > 300;
    assert_shrinks("MUL_MAT a=q6_K[4096,7] b=f32[4096,5]", fault, "MUL_MAT a=q8_0[320] b=f32[320]");
}

#[test]
fn equal_sizes_that_are_not_tied_part() {
    let fault = |case: &Case| case.inputs[0].ne[1] >= 17;
    assert_shrinks("MUL_MAT a=f32[64,64] b=f32[64,64]", fault, "MUL_MAT a=f32[1,17] b=f32[1]");
}

#[test]
fn parameters_and_optional_operands_follow() {
    let id = "ROPE a=f16[128,8,7] pos=i32[7] factors=f32[64] n_dims=128 mode=neox freq_scale=0.5";
    let fault = |case: &Case| {
        case.uses().all(|used| used.params.choice("mode") == "neox") && case.inputs[0].ne[2] > 2
    };
    assert_shrinks(id, fault, "ROPE a=f32[2,1,3] pos=i32[3] mode=neox");
}

#[test]
fn a_graph_loses_the_steps_that_do_not_matter() {
    let id = "G x=f32[64,5] w=f32[64] n=RMS_NORM(x) m=MUL(n,w) y=ADD(m,x) z=NEG(y) memory=reuse passes=2";
    let fault = |case: &Case| {
        let ops: Vec<_> = case.uses().map(|used| used.op.name).collect();
        ops.windows(2).any(|pair| pair == ["MUL", "ADD"])
    };
    assert_shrinks(id, fault, "G x=f32[1] w=f32[1] n=f32[1] m=MUL(n,w) y=ADD(m,x)");
}

#[test]
fn the_budget_is_kept() {
    let (case, mut runs) = ("NEG a=f16[4097,33]:step(2)".parse().unwrap(), 0);
    let unshrunk = shrink(&case, 5, |_| {
        runs += 1;
        false
    });
    assert_eq!((unshrunk, runs), (case, 5));
}

#[test]
fn every_op_shrinks() {
    let largest = |case: &Case| {
        case.inputs.iter().map(|input| input.ne.iter().product()).max().unwrap_or(0_usize)
    };
    let cases =
        Library::stock().cases(Suite::Quick, 1, |_| true).map(|planned| planned.unwrap().case);
    let stuck = cases.unique_by(|case| case.label.clone()).filter_map(|case| {
        let minimal = shrink(&case, 400, |_| true);
        (largest(&minimal) > (largest(&case) / 2).max(256)).then(|| minimal.to_string())
    });
    assert_eq!(stuck.collect_vec(), [""; 0]);
}

#[test]
fn features_can_be_taken_away_one_by_one() {
    let id = "GET_ROWS a=q4_0[32,300,2]:pad(0,1):weights ids=i32[5,2]:offset(1) fill=extreme";
    let case: Case = id.parse().unwrap();
    let found = cause(&case);
    let expected = [
        "`a` in q4_0",
        "`a` strided between rows",
        "`ids` at a misaligned offset",
        "`a` as weights",
        "dim 1 above 256",
        "fill=extreme",
    ];
    assert_eq!(found.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
    assert_eq!([1, 2].map(|at| found[at].realism()), [Realism::Common, Realism::Synthetic]);
    assert_eq!(layout_names(&case), ["padded-planes", "offset-one"]);
    assert_eq!(features(&case).len(), found.len() + 4);
    for feature in &features(&case) {
        assert!(!features(&without(&case, feature).unwrap()).contains(feature), "{feature}");
    }
}
