//! Input past each limit in docs/limits.md is refused with its cause, in little memory and time.

use std::fs::File;

use itertools::Itertools;

use crate::common::Sandbox;

/// 1 GB of address space and 2 s of CPU time, which does not depend on the machine's load.
const CAPS: &str = "ulimit -v 1000000 -t 2";

#[track_caller]
fn refuses(sandbox: &Sandbox, arguments: &str, cause: &str) {
    sandbox.shell(&format!("{CAPS}; opconform {arguments}")).exits(2).says(cause);
}

#[test]
fn endless_files() {
    for (arguments, cause) in [
        ("list --cases", "limit of 2 MiB"),
        ("list --rerun", "longer than 4 MiB"),
        ("list --test-file", "longer than 4 MiB"),
        ("list --model", "not a regular file"),
        ("import", "longer than 4 MiB"),
        ("merge", "longer than 4 MiB"),
        ("-b emu:bmg -o 'NEG a=f32[1]' --baseline", "longer than 4 MiB"),
    ] {
        refuses(&Sandbox::new(), &format!("{arguments} /dev/zero"), cause);
    }
}

#[test]
fn case_files() {
    let doubling = (1..40).map(|n| format!("\n  - &a{n} [*a{0}, *a{0}]", n - 1)).join("");
    let dims = "dims: { n0: 1..9000, n1: 1..9000, n2: 1..9000 }";
    for (cases, cause) in [
        ("[".repeat(500_000), "nested deeper"),
        (format!("\n{}x", "- ".repeat(500_000)), "nested deeper"),
        (format!("\n  - &a0 x{doubling}"), "expand"),
        (format!("[&a {}{}]", "x".repeat(1 << 20), ", *a".repeat(100_000)), "500000 values"),
        ((0..2001).map(|n| format!("\n  - name: e{n}")).join(""), "at most 2000 entries"),
        ("[{ name: a, dims: { n0: 1..4000000000 } }]".into(), "at most 10000 numbers"),
        ("[{ name: a, dims: { n0: 9 ^ 9 ^ 9 } }]".into(), "overflows"),
        (format!("[{{ name: a, {dims} }}]"), "may make 1000000 cases"),
        (format!("[{{ name: a, {dims}, draw: 4000000000 }}]"), "may make 1000000 cases"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("mine.yaml", format!("version: 1\nop: SCALE\ncases: {cases}\n"));
        refuses(&sandbox, "list --cases mine.yaml", cause);
    }
}

#[test]
fn ids() {
    let steps = (0..2000).map(|n| format!("t{n}=NEG(a)")).join(" ");
    for (id, cause) in [
        ("NEG a=f32[65536,65536,65536,65536]".into(), "at most 2^36 elements"),
        (format!("NEG a=f32[4,4]:pad({})", u64::MAX), "at most 64 GiB"),
        ("PAD a=f32[4] right=[2147483647,2147483647,2147483647,1]".into(), "at most 2^36 elements"),
        ("NEG a=f32[4] repeats=4000000000".into(), "1 to 100000"),
        ("NEG a=f32[4] passes=4000000000".into(), "`passes` must be"),
        (format!("CHAIN a=f32[4] {steps}"), "1024"),
        (format!("NEG a=f32[{}4]", "0".repeat(1 << 16)), "at most 64 KiB"),
    ] {
        refuses(&Sandbox::new(), &format!("replay -b emu:bmg '{id}'"), cause);
    }
}

#[test]
fn counts_in_a_model() {
    for (tensors, keys, cause) in [(1 << 62, 0, "tensors"), (0, 1, "bytes in a name")] {
        let counts = [tensors, keys, 1 << 62].map(u64::to_le_bytes);
        let sandbox = Sandbox::new();
        sandbox.write("model.gguf", [b"GGUF\x03\0\0\0", counts.as_flattened()].concat());
        refuses(&sandbox, "list --model model.gguf", &format!("{cause}, where the limit is"));
    }
}

#[test]
fn kernel_folders() {
    let table = include_str!("../../../examples/rms-norm/table.yaml");
    let module = include_bytes!("../../../examples/rms-norm/rms_norm.spv");
    let sandbox = Sandbox::new();
    sandbox.write("rms_norm.spv", module);
    sandbox.write("table.yaml", table.replace("src0.rows", &["1"; 1000].join("+")));
    refuses(&sandbox, "check .", "256");

    // The first instruction after the header claims more words than there are.
    sandbox.write("table.yaml", table);
    sandbox.write("rms_norm.spv", [&module[..22], &[0xff; 2], &module[24..]].concat());
    refuses(&sandbox, "check .", "rms_norm.spv");

    File::create(sandbox.path("rms_norm.spv")).unwrap().set_len(1 << 32).unwrap();
    refuses(&sandbox, "check .", "over 64 MiB");
}
