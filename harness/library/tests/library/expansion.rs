//! What entries make.

use opconform_library::Suite;

use crate::{entry, ids, ids_in, load};

/// A file that owes nothing to the embedded library, so that its ids can be pinned.
fn own_file(entries: &str) -> String {
    format!(
        "version: 1\nop: ADD\nkinds: []\ndims: {{ n: 8, rows: 3, r: [1, 2] }}\nfill: [normal, tiny]\n\
         tensors:\n  a: {{ shape: [n, rows * r], type: [f32, f16] }}\n  b: {{ shape: [n, rows], type: a }}\n\
         cases:\n{entries}"
    )
}

fn own_ids(fields: &str) -> Vec<String> {
    ids(&own_file(&format!("  - {{ name: e, {fields} }}")))
}

const DRAWS: &str =
    "  - { name: drawn, dims: { n: 1..500 }, every_tensor: { layout: any }, draw: 3 }\n";

#[test]
fn an_entry_is_every_combination_and_the_rest_is_first() {
    let expected = [
        "ADD a=f32[4,3] b=f32[4,3] fill=normal seed=1",
        "ADD a=f32[5,3] b=f32[5,3] fill=normal seed=1",
        "ADD a=f16[4,3] b=f16[4,3] fill=normal seed=1",
        "ADD a=f16[5,3] b=f16[5,3] fill=normal seed=1",
    ];
    assert_eq!(own_ids("dims: { n: 4..5 }, tensors: { a: { type: listed } }"), expected);
}

#[test]
fn vary_brings_in_the_values_of_the_file() {
    assert_eq!(own_ids("vary: none").len(), 1);
    assert_eq!(own_ids("vary: each").len(), 4);
    assert_eq!(own_ids("vary: all").len(), 8);
    assert_eq!(own_ids("vary: all, fill: first").len(), 4);
    assert_eq!(own_ids("vary: 200").len(), 8);
}

#[test]
fn each_dim_and_each_tensor_change_one_at_a_time() {
    let expected = [
        "ADD a=f32[9,4] b=f32[9,2] fill=normal seed=1",
        "ADD a=f32[5,18] b=f32[5,9] fill=normal seed=1",
        "ADD a=f32[5,18] b=f32[5,2] fill=normal seed=1",
    ];
    assert_eq!(own_ids("each_dim: 9, first_dim: 5, every_dim: 2"), expected);
    let expected = [
        "ADD a=f32[8,3] b=f32[8,3] dst=:step(2) fill=normal seed=1",
        "ADD a=f32[8,3]:step(2) b=f32[8,3] fill=normal seed=1",
        "ADD a=f32[8,3] b=f32[8,3]:step(2) fill=normal seed=1",
    ];
    assert_eq!(own_ids("each_tensor: { layout: inner-stride }"), expected);
}

#[test]
fn each_pair_changes_two_dims_at_a_time() {
    let expected = [
        "ADD a=f32[7,9] b=f32[7,9] fill=normal seed=1",
        "ADD a=f32[7,27] b=f32[7,3] fill=normal seed=1",
        "ADD a=f32[8,63] b=f32[8,7] fill=normal seed=1",
    ];
    assert_eq!(own_ids("each_pair: [[7, 9]]"), expected);
    assert_eq!(own_ids("each_pair: [[7, 9]], among_first: 2"), expected[..1]);
}

#[test]
fn fit_within_halves_all_sizes_together() {
    let expected = ["ADD a=f32[129,4] b=f32[129,2] fill=normal seed=1"];
    assert_eq!(own_ids("first_dim: 1027, every_dim: 16, fit_within: 2000"), expected);
}

#[test]
fn limits_bind_the_sizes_that_are_for_any_dim() {
    let file = own_file("  - { name: e, each_dim: [1, 7, 99] }\n")
        + "fixed: [rows, r]\nlimits: { n: { min: 3, max: 16, step: 4 } }";
    let rows: Vec<_> =
        ids(&file).iter().map(|id| id[6..].split(',').next().unwrap().to_owned()).collect();
    assert_eq!(rows, ["f32[4", "f32[8", "f32[16"]);
}

#[test]
fn rows_are_whole_blocks() {
    let fields = "dims: { k: [33, 3 blocks], m: 1, n: 1, b2: 1, b3: 1 }, tensors: { a: { type: [f32, q4_0, q4_K] } }";
    let ids = ids(&entry("MUL_MAT", fields));
    let weights: Vec<_> = ids.iter().map(|id| id.split(' ').nth(1).unwrap()).collect();
    let expected =
        ["a=f32[33]", "a=f32[96]", "a=q4_0[64]", "a=q4_0[96]", "a=q4_K[256]", "a=q4_K[768]"];
    assert_eq!(weights, expected);
}

#[test]
fn grow_to_just_passes_its_goal() {
    let ids = own_ids("grow_to: 2^31");
    assert_eq!(ids.len(), 3);
    for id in ids {
        let case: opconform_oracle::Case = id.parse().unwrap();
        let elements: usize = case.inputs[0].ne.iter().product();
        assert!((1..100).contains(&(elements - (1 << 31))), "{id}");
    }
}

#[test]
fn a_graph_takes_dims_variables_and_absent_operands() {
    let file = "version: 1\nop: demo\nkinds: []\ndims: { n: 6 }\nparams: { s: 0.5 }\n\
        tensors: { x: { shape: [n] }, m: { shape: [n / 2, 2], present: false } }\n\
        steps:\n  - r=RESHAPE(x,ne=[$(n/2),2])\n  - y=SOFT_MAX(r,m,scale=$s)\n\
        cases: [{ name: e, memory: reuse, seeds: 2 }]";
    let expected = "DEMO x=f32[6] r=RESHAPE(x,ne=[3,2]) y=SOFT_MAX(r,scale=0.5) memory=reuse fill=normal seed=3";
    assert_eq!(ids(file), [expected]);
}

#[test]
fn an_id_is_taken_as_it_is() {
    let id = "ADD a=f32[3]:offset(1) b=f32[1] fill=ties seed=77";
    assert_eq!(ids(&entry("ADD", &format!("id: '{id}'"))), [id]);
}

#[test]
fn draws_are_pinned() {
    let expected = [
        "ADD a=f32[380,3]:step(2) b=f32[380,3]:zero(2) fill=normal seed=1",
        "ADD a=f32[363,3]:zero(3) b=f32[363,3]:order(0,1,3,2) fill=normal seed=1",
        "ADD a=f16[260,3]:offset(1) b=f16[260,3]:step(2) fill=normal seed=1",
    ];
    assert_eq!(ids(&own_file(DRAWS)), expected);
}

#[test]
fn draws_follow_the_seed_and_not_other_entries() {
    let alone = ids(&own_file(DRAWS));
    let other = "  - { name: other, dims: { n: 600..900 }, draw: 5 }\n";
    assert_eq!(ids(&own_file(&format!("{other}{DRAWS}")))[5..], alone);
    let reseeded = ids_in(&load(&own_file(DRAWS)).unwrap(), Suite::Standard, 2);
    assert!(reseeded.iter().all(|id| !alone.contains(&id.replace("seed=2", "seed=1"))));
}

#[test]
fn suites_nest_and_large_cases_wait_for_full() {
    let entries = "  - { name: q, suite: quick }\n  - { name: again }\n\
        \x20 - { name: s, dims: { n: [9, 1000] }, defer_above: 2^10 }\n  - { name: f, suite: full, fill: tiny }";
    let library = load(&own_file(entries)).unwrap();
    let counts =
        [Suite::Quick, Suite::Standard, Suite::Full].map(|suite| ids_in(&library, suite, 1).len());
    assert_eq!(counts, [1, 2, 4]);
}

#[test]
fn check_counts_invalid_combinations() {
    let file =
        own_file("  - { name: e, dims: { r: [1, 2] }, tensors: { dst: { layout: over b } } }");
    let [count] = load(&file).unwrap().check().unwrap().try_into().unwrap();
    assert_eq!((count.cases, count.invalid), (1, 1));
    assert!(count.first_refusal.unwrap().starts_with("ADD: "));
}
