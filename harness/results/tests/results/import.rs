//! Importing each form of `test-backend-ops` output.

use std::path::Path;

use opconform_results::{FileError, Imported, Mode, Outcome, import};

use crate::fixtures::saved_forms;

/// The error follows the name, and a driver can interrupt a line.
pub const OLD_LOG: &str = "\
Testing 2 devices

Backend 1/2: Vulkan0
  Device description: Some GPU
  ADD(type=f32,ne=[1,1,8,1]): \x1b[1;32mOK\x1b[0m
  DIV(type=f16,ne=[1,1,8,1]): [DIV] NMSE = 0.000000123 > 0.000000100 \x1b[1;31mFAIL\x1b[0m
  CPY(type_src=f32,type_dst=q4_0): not supported [Vulkan0] 
  MUL(type=f32,ne=[2,1,1,1]): ggml_vulkan: Compiling shaders
......Done!
\x1b[1;32mOK\x1b[0m
  2/3 tests passed
  Backend Vulkan0: \x1b[1;31mFAIL\x1b[0m
Backend 2/2: CPU
  Skipping CPU backend
1/2 backends passed
\x1b[1;31mFAIL\x1b[0m
";

/// The error comes before the name.
const NEW_LOG: &str = "\
Backend 1/1: SYCL0
  ADD(type=f32,ne=[1,1,8,1]): \x1b[1;32mOK\x1b[0m
[ROPE] ERR = 0.5 > 0.000000100   ROPE(type=f32,n_dims=2): \x1b[1;31mFAIL\x1b[0m
  1/2 tests passed

Failing tests:
  ROPE(type=f32,n_dims=2)
  Backend SYCL0: \x1b[1;31mFAIL\x1b[0m
";

pub const CSV: &str = r#"ggml_sycl_init: found 1 device, "GPU"
"backend_name","op_name","op_params","test_mode","supported","error_message","backend_reg_name"
"SYCL0","ADD","type=f32,ne=[1,1,8,1]","test","1","",""
[ROPE] ERR = 0.5 > 0.1 "SYCL0","ROPE","type=f32,n_dims=2","test","1","test failed",""
"SYCL0, CPU","CPY","type_src=f32","test","0","not supported",""
"CPU","CPY","type_src=f16","test","0","not supported",""
"#;

fn read(bytes: impl AsRef<[u8]>) -> Result<Imported, FileError> {
    import(bytes.as_ref(), Path::new("log"), None)
}

/// One line for each case, then whether the run is complete.
fn digest(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let run = read(bytes).expect("it is a log").run;
    let lines =
        run.cases.iter().map(|case| format!("{} {} {}", case.op, case.outcome(), case.reason()));
    let end = if run.complete { "complete" } else { "incomplete" };
    lines.map(|line| line.trim_end().to_owned()).chain([end.to_owned()]).collect()
}

#[test]
fn both_console_forms_are_read() {
    let div = "DIV fail [DIV] NMSE = 0.000000123 > 0.000000100";
    let cpy = "CPY skip not supported [Vulkan0]";
    assert_eq!(digest(OLD_LOG), ["ADD pass", div, cpy, "MUL pass", "complete"]);
    let rope = "ROPE fail [ROPE] ERR = 0.5 > 0.000000100";
    assert_eq!(digest(NEW_LOG), ["ADD pass", rope, "complete"]);

    let run = read(OLD_LOG).unwrap().run;
    assert_eq!((&*run.header.device, &*run.header.description), ("Vulkan0", "Some GPU"));
    assert_eq!(run.cases[2].id, "CPY(type_src=f32,type_dst=q4_0)");
    assert_eq!(run.cases[2].types, ["f32", "q4_0"]);
}

#[test]
fn wrapped_pasted_and_resaved_logs_read_the_same() {
    for text in [OLD_LOG, NEW_LOG, CSV] {
        let wrap =
            |prefix| text.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
        let wrapped = [wrap("29: "), wrap("build\ttest\t2026-01-02T03:04:05.678Z 29: ")];
        let pasted = [text.replace('\x1b', ""), text.replace('\x1b', "^["), text.repeat(2)];
        let edited = wrapped.into_iter().chain(pasted).map(String::into_bytes);
        for form in edited.chain(saved_forms(text)) {
            assert_eq!(digest(&form), digest(text), "{}", String::from_utf8_lossy(&form));
        }
    }
}

#[test]
fn a_log_that_stops_is_incomplete_and_blames_only_a_case_that_it_names() {
    let start = "Backend 1/1: CUDA0\n  ADD(type=f32): OK\n";
    let assert = "a.cu:7: GGML_ASSERT(n > 0) failed";
    let backtrace = format!("{assert}\n#0 0x7f in wait4 (pid=1) at wait4.c:30\nAborted\n");
    let timeout = "1/1 Test #29: test-backend-ops ...***Timeout 900.01 sec";
    for (end, last) in [
        (format!("  MUL(type=f32): {backtrace}"), Some(format!("MUL crash {assert}"))),
        (format!("  MUL(type=f32): \n{timeout}\n"), Some(format!("MUL timeout {timeout}"))),
        ("  MUL(type=f32): ".into(), None),
        ("  MUL(type=f".into(), None),
        (backtrace.clone(), None),
        ("  1/2 tests passed\n".into(), None),
    ] {
        let expected = ["ADD pass".into()].into_iter().chain(last).chain(["incomplete".into()]);
        assert_eq!(digest(format!("{start}{end}")), expected.collect::<Vec<String>>());
    }
}

#[test]
fn a_test_csv_is_read_through_the_noise() {
    let skip = "CPY skip not supported";
    assert_eq!(
        digest(CSV),
        ["ADD pass", "ROPE fail [ROPE] ERR = 0.5 > 0.1", skip, skip, "complete"]
    );
    assert_eq!(digest(&CSV[..CSV.len() - 9]).last().unwrap(), "incomplete");
    assert_eq!(digest(format!("{CSV}Segmentation fault\n")).last().unwrap(), "incomplete");
    assert_eq!(read(CSV.replace(r#""1","","""#, r#""1""#)).err().unwrap().line, Some(3));
}

#[test]
fn a_claim_or_a_timing_is_never_a_pass() {
    let heading = "backend_name;op_name;op_params;test_mode;supported;error_message\n";
    for (text, mode) in [
        (format!("{heading}CPU;ABS;type=f16,v=0;support;1;yes\n"), Mode::Support),
        (format!("{heading}CPU;ABS;type=f16,v=0;perf;1;\n"), Mode::Perf),
        ("  ABS(type=f16,v=0): \x1b[1;32mSUPPORTED\x1b[0m\n".into(), Mode::Support),
        ("  ABS(type=f16,v=0):   8190 runs -   1.25 us/run - 3 kB/run\n".into(), Mode::Perf),
    ] {
        let run = read(text).unwrap().run;
        assert_eq!((run.header.mode, run.cases[0].outcome()), (mode, Outcome::Claimed));
    }
    assert_eq!(digest("  ABS(v=0): NOT SUPPORTED\n")[0], "ABS skip not supported");
}

#[test]
fn of_a_repeated_case_the_failure_stands() {
    let log = "  ADD(v=0): OK\n  ADD(v=0): FAIL\n  ADD(v=0): OK\n";
    assert_eq!(digest(log), ["ADD fail test failed", "incomplete"]);
    assert!(read(log).unwrap().warnings[0].contains("2 results repeated"));
}

#[test]
fn several_devices_need_a_choice() {
    let both = format!("{OLD_LOG}{NEW_LOG}");
    assert!(read(&both).err().unwrap().cause.contains("SYCL0, Vulkan0; choose one"));
    let chosen = import(both.as_bytes(), Path::new("log"), Some("sycl0")).unwrap();
    assert_eq!(chosen.run, read(NEW_LOG).unwrap().run);
    assert!(read("hello\n").err().unwrap().cause.contains("no result"));
}
