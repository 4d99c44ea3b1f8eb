//! `perf` and `grad` on the emulator, which never times and has no backward pass.

use opconform_results::{Mode, Status};

use crate::common::{Sandbox, statuses};

const SMALL: &str = "ADD a=f32[64] b=f32[64] fill=normal seed=0";

#[test]
fn the_emulator_gives_counts_that_depend_on_no_other_case() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("perf -b emu:bmg -o '{SMALL}' --results old"))
        .exits(0)
        .prints("API calls");
    sandbox
        .run(&format!("perf -b emu:bmg -o '{SMALL},ADD a=f32[3] b=f32[3]' --results new"))
        .exits(0);
    let (old, new) = (sandbox.results("old"), sandbox.results("new"));
    assert_eq!((old.header.mode, &old.cases[0].timing), (Mode::Perf, &None));
    let counters = &old.cases[0].counters;
    assert_eq!((counters["launches"], counters["module_creations"]), (1, 0));
    assert_eq!(counters["bytes_written"], 256);
    assert!(new.cases.contains(&old.cases[0]));
    sandbox.run("diff old new").exits(0).prints("| instructions |").prints("Emulated");

    let calls = |count| format!("\"api_calls\":{count}");
    let text = std::fs::read_to_string(sandbox.path("old")).unwrap();
    sandbox.write("more", text.replace(&calls(counters["api_calls"]), &calls(1000)));
    sandbox.run("diff old more").exits(1).prints("**more API calls**");
}

#[test]
fn a_case_too_large_for_the_emulator_is_a_skip() {
    let large = "MUL_MAT a=f16[4096,4096] b=f32[4096,512]";
    let run = Sandbox::new().run(&format!("perf -b emu:bmg -o '{large}' --output jsonl")).exits(3);
    assert!(statuses(&run.results()).values().eq([&Status::Skip]));
}

#[test]
fn the_perf_cases_are_valid_and_in_no_test_suite() {
    let sandbox = Sandbox::new();
    sandbox.run("list --mode perf --suite full").exits(0).prints("MUL_MAT a=q4_K[14336,4096]");
    let filter = r"-o SWIGLU -p 'f32\[14336,128\] b'";
    sandbox.run(&format!("list --mode perf {filter}")).exits(0);
    sandbox.run(&format!("list --suite full {filter}")).exits(3);
}

#[test]
fn every_gradient_is_a_skip() {
    let output = Sandbox::new().run("grad -b emu:bmg --suite quick --output jsonl").exits(3);
    let run = output.says("left out").results();
    assert!(run.cases.iter().any(|case| case.op == "ATTENTION"));
    assert!(run.cases.iter().all(|case| case.reason().ends_with("has no backward pass")));
}
