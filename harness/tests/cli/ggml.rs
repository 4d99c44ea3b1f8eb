//! Real builds of ggml: the stock library finds their known faults, and `--emit-c` shows one.

use std::{env, path::Path, process::Command};

use opconform_results::Status::{self, Crash, Fail};

use crate::common::Sandbox;

const PADDED_ROWS: &str = r":pad\(\d+\)";
const PADDED_PLANES: &str = r":pad\(0,\d+\)";
const SWAPPED: &str = r":order\(0,2,1,3\)";
const TRANSPOSED: &str = r":order\(1,0,2,3\)";
const INNER_STRIDE: &str = r":step\(2\)";
const OFFSET: &str = r":offset\(1\)";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("set {name}"))
}

/// The options for `device` of the build that the variable `folder` names.
fn device(folder: &str, device: &str) -> String {
    format!("--ggml {} -b {device}", shlex::try_quote(&variable(folder)).unwrap())
}

/// Checks that some stock case of `op` whose id matches `pattern` ends with `status`.
fn finds(device: &str, op: &str, pattern: &str, status: Status) {
    let command = format!("{device} -o {op} -p '{pattern}' --shrink 0 --output jsonl");
    let run = Sandbox::new().run(&command).exits(1).results();
    assert!(run.cases.iter().any(|case| case.status == status), "{command}: no {status:?}");
}

/// As [`finds`], for each op with an f32 operand `a` in some layout, and all else plain.
fn finds_in_layouts(device: &str, faults: &[(&str, &str, Status)]) {
    for &(op, layout, status) in faults {
        finds(device, op, &format!(r"^\w+ a=f32\[\d\d,[\d,]+\]{layout} [^:]*$"), status);
    }
}

#[test]
#[ignore = "needs ggml 0.25.3"]
fn the_faults_of_the_cpu_backend_are_found() {
    let faults = [
        ("LEAKY_RELU", PADDED_PLANES, Fail),
        ("LEAKY_RELU", SWAPPED, Fail),
        ("ARGSORT", PADDED_PLANES, Fail),
        ("ARGSORT", SWAPPED, Fail),
        ("MEAN", TRANSPOSED, Fail),
        ("MEAN", INNER_STRIDE, Fail),
        ("GET_ROWS", TRANSPOSED, Fail),
        ("GET_ROWS", INNER_STRIDE, Fail),
        ("SCALE", PADDED_ROWS, Crash),
    ];
    finds_in_layouts(&device("OPCONFORM_GGML", "CPU"), &faults);
}

#[test]
#[ignore = "needs ggml 0.12 with Vulkan"]
fn the_faults_of_the_vulkan_backend_are_found() {
    let device = device("OPCONFORM_GGML_VULKAN", "Vulkan0") + " --suite quick";
    let faults = [
        ("MUL_MAT", PADDED_PLANES, Fail),
        ("SWIGLU", PADDED_ROWS, Fail),
        ("RMS_NORM", TRANSPOSED, Fail),
        ("SOFT_MAX", OFFSET, Crash),
        ("NORM", OFFSET, Crash),
        ("SILU", OFFSET, Crash),
    ];
    finds_in_layouts(&device, &faults);
    finds(&device, "MUL_MAT", &format!(r"^[^:]* b=f32\S*{PADDED_PLANES}"), Fail);
}

#[test]
#[ignore = "needs the SYCL backend of ggml 0.25.3, which takes too long to build for CI"]
fn the_faults_of_the_sycl_backend_are_found() {
    let device = device("OPCONFORM_GGML_SYCL", "SYCL0") + " --suite quick";
    let faults = [
        ("SCALE", PADDED_ROWS, Fail),
        ("SQR", PADDED_ROWS, Fail),
        ("LEAKY_RELU", PADDED_ROWS, Fail),
        ("ARGSORT", PADDED_ROWS, Crash),
    ];
    finds_in_layouts(&device, &faults);
    finds(&device, "REPEAT", "a=i32[^:]*$", Fail);
}

/// Emits, compiles and runs the program for `id`, and gives its exit code and output.
fn reproduce(id: &str) -> (Option<i32>, String) {
    let (sandbox, libraries) = (Sandbox::new(), variable("OPCONFORM_GGML"));
    let command = format!("replay '{id}' --emit-c {}", device("OPCONFORM_GGML", "CPU"));
    sandbox.write("repro.c", sandbox.run(&command).stdout);
    let header = variable("OPCONFORM_GGML_HEADER");
    let compiled = Command::new("cc")
        .args(["-std=c11", "-Wall", "-Werror", "-Wno-deprecated-declarations", "repro.c", "-I"])
        .arg(Path::new(&header).parent().unwrap())
        .args(["-L", &libraries, "-lggml", "-lggml-base", "-o", "repro"])
        .current_dir(sandbox.path(""))
        .env("LD_LIBRARY_PATH", &libraries)
        .status();
    assert!(compiled.unwrap().success(), "{id}");
    let run = Command::new(sandbox.path("repro")).env("LD_LIBRARY_PATH", &libraries).output();
    let run = run.unwrap();
    (run.status.code(), String::from_utf8(run.stdout).unwrap())
}

#[test]
#[ignore = "needs ggml 0.25.3, its ggml.h and a C compiler"]
fn the_emitted_program_shows_a_fault_by_itself() {
    let (code, output) = reproduce("LEAKY_RELU a=f32[32,5,3]:pad(0,1)");
    assert_eq!(code, Some(1), "{output}");
    assert!(output.contains("320 of 480 values are wrong"), "{output}");
}

#[test]
#[ignore = "needs ggml 0.25.3, its ggml.h and a C compiler"]
fn the_emitted_program_passes_where_ggml_is_right() {
    for id in [
        "LEAKY_RELU a=f32[32,5,3]",
        "ADD a=f16[7,3]:pad(2) b=f16[7] fill=normal dst=a",
        "MUL_MAT a=q4_0[64,16]:repacked b=f32[64,5] prec=f32 passes=2",
        "ROPE a=f32[16,2,3] pos=i32[12] n_dims=16 mode=mrope sections=[3,2,2,1] n_ctx_orig=64",
        "CHAIN x=f32[8,6] s=SQR(x) r=RESHAPE(s,ne=[4,12]) y=SOFT_MAX(r) z=ARGSORT(x) fill=normal",
    ] {
        assert_eq!(reproduce(id), (Some(0), "OK\n".to_owned()), "{id}");
    }
}

#[test]
#[ignore = "needs ggml 0.25.3"]
fn gradients_on_the_cpu_pass_skip_and_fail_for_their_reasons() {
    let (sandbox, cpu) = (Sandbox::new(), device("OPCONFORM_GGML", "CPU"));
    let grad = |ops: &str| sandbox.run(&format!("grad {cpu} --suite quick -o '{ops}'"));
    grad("MUL_MAT,ROPE,POOL_2D,FEED_FORWARD,VIEW_SQR").exits(0);
    grad("NORM a=f32[8]").exits(3);
    grad("SOFT_MAX a=f32[8,3] sinks=f32[1]").exits(1).prints("sinks=f32[1] wrt=sinks");
    grad("POOL_2D_PERMUTE,SILU_PERMUTE").exits(1).prints("of `gradient of x` wrong");
    sandbox.run(&format!("replay {cpu} 'MUL a=f32[8,3] b=f32[8] wrt=b'")).exits(0);
}

#[test]
#[ignore = "needs ggml 0.25.3"]
fn a_case_that_is_timed_on_the_cpu_has_a_time_from_each_round() {
    let cpu = device("OPCONFORM_GGML", "CPU");
    let command =
        format!("perf {cpu} --rounds 2 -o 'MUL_MAT a=q4_0[64,8] b=f32[64]' --output jsonl");
    let run = Sandbox::new().run(&command).exits(0).results();
    let timing = run.cases[0].timing.as_ref().unwrap();
    assert_eq!((timing.rounds.len(), timing.bytes), (2, 16 * 18 + 256 + 32));
}
