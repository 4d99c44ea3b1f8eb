//! Faulty kernels under `--kernels` are caught and shrunk, and their correct twins pass.

use opconform_oracle::Case;
use opconform_results::{Finding, Run};

use crate::common::{Output, Sandbox};

const TABLE: &str = include_str!("faulty/table.yaml");

fn run(table: &str, op: &str) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write("table.yaml", table);
    sandbox.write("faulty.spv", include_bytes!("faulty/faulty.spv"));
    sandbox.run(&format!("-b emu:bmg --kernels . -o {op} -j 1 --output jsonl"))
}

/// The findings of the kernel for `op`, whose twin passes.
fn findings(op: &str) -> Vec<Finding> {
    run(&TABLE.replace("constants: 1", "constants: 0"), op).exits(0);
    let Run { findings, .. } = run(TABLE, op).exits(1).results();
    findings
}

/// The finding whose cause starts with `cause`, and whose first input has been shrunk to at most
/// so many `elements`.
#[track_caller]
fn shrunk<'a>(findings: &'a [Finding], cause: &str, elements: usize) -> &'a Finding {
    let found = findings.iter().find(|finding| finding.cause.starts_with(cause));
    let finding = found.unwrap_or_else(|| panic!("no `{cause}` in {findings:#?}"));
    let minimal: Case = finding.minimal.parse().unwrap();
    assert!(minimal.inputs[0].ne.iter().product::<usize>() <= elements, "{minimal}");
    finding
}

#[test]
fn an_ignored_stride() {
    let findings = findings("CONT");
    assert!(shrunk(&findings, "wrong values", 4).cause.contains("strided"), "{findings:#?}");
}

#[test]
fn a_dropped_tail() {
    shrunk(&findings("SCALE"), "elements not written", 1);
}

#[test]
fn integers_through_a_float() {
    assert!(shrunk(&findings("GET_ROWS"), "wrong values", 1).minimal.contains("a=i32"));
}

#[test]
fn a_write_past_the_end() {
    let findings = findings("ADD");
    assert!(shrunk(&findings, "out-of-bounds write", 1).reason.contains("faulty.cl:42"));
}

#[test]
fn a_table_that_does_not_match_its_kernel_runs_nothing() {
    let output = run(&TABLE.replace(", scale, bias", ", scale"), "ADD").exits(2);
    assert!(output.stdout.is_empty());
    output.says("table.yaml:16").says("`scale` takes 5 arguments");
}

#[test]
fn the_manual_shows_what_the_example_prints() {
    let sandbox = Sandbox::new();
    sandbox.write("table.yaml", include_str!("../../../examples/rms-norm/table.yaml"));
    sandbox.write("rms_norm.spv", include_bytes!("../../../examples/rms-norm/rms_norm.spv"));
    let output = sandbox.run("-b emu:bmg --kernels . -o RMS_NORM --output jsonl").exits(1);
    let Run { findings, .. } = output.results();
    let manual = include_str!("../../../docs/kernels.md");
    for shown in ["data race: read", "rms_norm.cl:20", "work-item [16, 0, 0]"] {
        assert!(shrunk(&findings, "data race", 32).reason.contains(shown), "{findings:#?}");
        assert!(manual.contains(shown));
    }
}

#[test]
fn a_run_is_not_resumed_with_other_kernels() {
    let sandbox = Sandbox::new();
    let run = "-b emu:bmg --kernels . -o CONT --suite quick --results r.jsonl --resume";
    sandbox.write("faulty.spv", include_bytes!("faulty/faulty.spv"));
    sandbox.write("table.yaml", TABLE.replace("constants: 1", "constants: 0"));
    sandbox.run(run).exits(0);
    sandbox.run(run).exits(0);
    sandbox.write("table.yaml", TABLE);
    sandbox.run(run).exits(2).says("another run: kernels");
}
