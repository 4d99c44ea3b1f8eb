//! Failures are grouped by cause, and each group is shrunk.

use itertools::Itertools;
use opconform_oracle::Case;
use opconform_results::Run;
use similar_asserts::assert_eq;

use crate::common::Sandbox;

const SPACE: &str = "
version: 1
op: [CONT]
cases:
  - name: layouts
    tensors: { a: { shape: [[32, 5, 3, 2], [17, 4, 2, 3], [64, 9, 2, 2]], layout: [any, permuted] } }
    fill: [exact, normal]
";

fn run(cases: &str, options: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("cases.yaml", cases);
    let run = sandbox
        .run(&format!("-b emu:bmg --kernels kernels --cases cases.yaml --output jsonl {options}"));
    let run = run.exits(1).results();
    assert_eq!(
        run.findings.iter().map(|finding| finding.cases).sum::<usize>(),
        run.tally().failures()
    );
    run
}

fn causes(run: &Run) -> Vec<&str> {
    run.findings.iter().map(|finding| finding.cause.as_str()).sorted().collect()
}

#[test]
fn one_ignored_stride_is_one_finding_with_a_small_case() {
    let run = run(SPACE, "");
    assert!(run.tally().failures() > 100);
    assert_eq!(causes(&run), ["wrong values, with `a` strided between rows"]);
    let minimal: Case = run.findings[0].minimal.parse().unwrap();
    assert!(minimal.inputs[0].ne.iter().product::<usize>() <= 4, "{minimal}");
}

#[test]
fn a_second_cause_is_found_though_every_case_with_it_has_the_first_too() {
    let cases = "
version: 1
op: SCALE
cases:
  - name: both
    tensors: { a: { layout: [padded-rows, padded-planes] } }
    params: { bias: [0, 1] }
";
    let expected = ["wrong values, with `a` strided between rows", "wrong values, with `bias` set"];
    assert_eq!(causes(&run(cases, "")), expected);
}

#[test]
fn failures_that_are_not_traced_are_still_shown() {
    assert_eq!(causes(&run(SPACE, "--shrink 0")), ["wrong values, cause not traced"]);
}

#[test]
fn the_console_explains_a_finding() {
    let output = Sandbox::new().run("-b emu:bmg --kernels kernels -o CONT --suite quick").exits(1);
    let parts = [
        "Skips",
        "Finding 1 CONT",
        "elements of `dst` wrong",
        "index",
        "expected",
        "bound",
        "opconform replay 'CONT ",
    ];
    parts.into_iter().fold(output, |output, part| output.prints(part));
}
