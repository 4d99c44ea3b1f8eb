//! No miss: planted faults fail, even when the profile grants every freedom.

use itertools::iproduct;
use opconform_backend::{DType, Precision};
use opconform_oracle::{Symptom, Verdict};

use crate::simulated::{Arithmetic, Fault, Simulated};

/// Requires each case to pass without the fault, and with it to show `symptom`, at several seeds.
fn assert_caught<T: AsRef<str>>(
    fault: Fault,
    symptom: &Symptom,
    precision: Precision,
    cases: &[T],
) {
    let mut misses = Vec::new();
    for (case, seed) in iproduct!(cases, 0..3) {
        let id = format!("{} seed={seed}", case.as_ref());
        let verdict =
            |fault| Simulated::new(Arithmetic::plain(precision), fault).verdict(&id, &precision);
        assert!(matches!(verdict(None), Verdict::Pass { .. }), "{id} fails with no fault");
        match verdict(Some(fault)) {
            Verdict::Fail(failure) if failure.symptom == *symptom => {}
            other => misses.push(format!("{id}: {other:?}")),
        }
    }
    assert!(misses.is_empty(), "{fault:?} was missed:\n{}", misses.join("\n"));
}

fn assert_wrong<T: AsRef<str>>(fault: Fault, cases: &[T]) {
    assert_caught(fault, &Symptom::WrongValue, Precision::PERMISSIVE, cases);
}

/// A long product for each type of weight, where rounding hides most on random data.
fn exact_products() -> Vec<String> {
    let weights = DType::ALL.iter().filter(|dtype| !dtype.is_integer() && **dtype != DType::F64);
    weights.map(|dtype| format!("MUL_MAT a={dtype}[4096,16] b=f32[4096,2] fill=exact")).collect()
}

const ROW_OPS: [&str; 4] = [
    "SUM_ROWS a=f32[4099,8] fill=exact",
    "RMS_NORM a=f32[4099,8] fill=exact",
    "NORM a=f32[4099,8] fill=exact",
    "SOFT_MAX a=f32[4099,8] fill=exact",
];

#[test]
fn results_two_percent_too_large() {
    assert_wrong(Fault::Scaled(1.02), &exact_products());
    assert_wrong(Fault::Scaled(1.02), &ROW_OPS);
    assert_wrong(
        Fault::Scaled(1.02),
        &["GELU a=f32[64] fill=normal", "SILU a=f16[64] fill=normal"],
    );
}

#[test]
fn an_error_of_one_in_a_thousand_in_f32() {
    let cases = [
        "MUL_MAT a=f32[4096,16] b=f32[4096,2] fill=normal",
        "RMS_NORM a=f32[4099,2] fill=normal",
        "SOFT_MAX a=f32[4099,2] fill=normal",
        "GELU a=f32[64] fill=normal",
    ];
    assert_caught(Fault::Scaled(1.001), &Symptom::WrongValue, Precision::STRICT, &cases);
}

#[test]
fn the_last_term_dropped() {
    assert_wrong(Fault::DroppedLastTerm, &exact_products());
    assert_wrong(Fault::DroppedLastTerm, &ROW_OPS);
}

#[test]
fn one_result_zeroed() {
    assert_wrong(Fault::OneZeroed, &exact_products());
    assert_wrong(Fault::OneZeroed, &ROW_OPS);
}

#[test]
fn rounding_towards_zero() {
    let cases = [
        "CPY a=f32[64] dst=f16 fill=normal",
        "CPY a=f32[64] dst=bf16 fill=ties",
        "MUL a=f16[64] b=f16[64] fill=normal",
    ];
    assert_wrong(Fault::Truncating, &cases);
}

#[test]
fn garbage_beside_an_infinity() {
    assert_wrong(Fault::GarbageBesideInfinity, &["CPY a=f32[500] dst=f16 fill=extreme"]);
}

#[test]
fn relu_in_place_of_gelu() {
    let cases = ["GELU a=f32[64] fill=normal", "GELU a=f16[64] fill=exact"];
    assert_wrong(Fault::ReluForGelu, &cases);
}

#[test]
fn faults_that_only_special_data_shows() {
    assert_wrong(Fault::NoEpsilon, &["RMS_NORM a=f32[64] fill=tiny", "NORM a=f32[64] fill=tiny"]);
    assert_wrong(Fault::MaximumFromZero, &["SOFT_MAX a=f32[64] fill=negative"]);
}

#[test]
fn ignored_strides() {
    let cases = [
        "ADD a=f32[8,3]:pad(1) b=f32[8,3] fill=exact",
        "CPY a=f32[8,3]:order(1,0,2,3) dst=f16 fill=exact",
        "MUL_MAT a=q4_0[64,3]:pad(1) b=f32[64] fill=exact",
    ];
    assert_wrong(Fault::IgnoredStrides, &cases);
}

#[test]
fn faults_in_memory_have_their_own_symptoms() {
    let cases = ["GELU a=f32[9,2] fill=normal", "MUL_MAT a=q8_0[32,3] b=f32[32,2] fill=normal"];
    for (fault, symptom) in [
        (Fault::OneUnwritten, Symptom::Unwritten),
        (Fault::WritePastEnd, Symptom::StrayWrite),
        (Fault::ClobberedInput, Symptom::ChangedInput),
    ] {
        assert_caught(fault, &symptom, Precision::PERMISSIVE, &cases);
    }
}
