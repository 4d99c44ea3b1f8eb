//! `--baseline`, `--bless` and `gate`.

use std::fs;

use similar_asserts::assert_eq;

use crate::common::{Output, Sandbox};

/// The faulty kernels ignore strides in CONT, have no kernel for SQR and hang in a NEG of 7.
const CASES: &str = "
version: 1
op: [CONT, SQR, NEG]
cases:
  - name: layouts
    tensors: { a: { type: f32, shape: [[8, 3, 2, 1]], layout: [contiguous, padded-rows] } }
    fill: exact
";
const RUN: &str = "-b emu:bmg --cases cases.yaml --shrink 0 --baseline base.txt";
const FAULTY_CONT: &str = "--kernels kernels -o CONT";

/// A folder with a baseline in which every case passes, and the results that it was made from.
struct Blessed(Sandbox);

impl Blessed {
    fn new() -> Self {
        let blessed = Self(Sandbox::new());
        blessed.0.write("cases.yaml", CASES);
        blessed.run("--bless --results run.jsonl").exits(0).prints("Blessed base.txt: 6 pass");
        blessed
    }

    fn run(&self, options: &str) -> Output {
        self.0.run(&format!("{RUN} {options}"))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path(name)).unwrap()
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "no `{from}` in {name}");
        self.0.write(name, self.read(name).replacen(from, to, 1));
    }

    fn gate(&self, options: &str) -> Output {
        self.0.run(&format!("gate run.jsonl --baseline base.txt {options}"))
    }
}

#[test]
fn an_unchanged_run_passes_and_blesses_to_the_same_file() {
    let folder = Blessed::new();
    let before = folder.read("base.txt");
    folder.run("").exits(0).prints("The gate passes");
    folder.run("--bless -j 1").exits(0);
    assert_eq!(folder.read("base.txt"), before);
}

#[test]
fn faulty_kernels_turn_the_gate_red_and_each_case_is_named() {
    let folder = Blessed::new();
    let failed = folder.run(&format!("{FAULTY_CONT} --summary summary.md")).exits(1);
    failed.prints("REGRESSION, new failure: 1\n  CONT a=f32[8,3,2]:pad");
    assert!(folder.read("summary.md").contains("The gate fails: 1 regression."));
    assert!(folder.read("summary.md").contains("Emulated, not measured on hardware."));

    folder.run("--kernels kernels -o SQR").exits(1).prints("now skipped: 2\n  SQR a=f32[8,3,2]");

    folder.edit("cases.yaml", "8, 3, 2, 1", "7, 1, 1, 1");
    folder.run("--bless").exits(0);
    folder.run("--kernels kernels -o NEG").exits(1).prints("new failure").prints("timeout: ");
}

#[test]
fn a_new_crash_time_out_or_flake_is_red() {
    for status in ["crash", "timeout", "flaky"] {
        let folder = Blessed::new();
        folder.edit("run.jsonl", r#""status":"pass""#, &format!(r#""status":"{status}""#));
        folder.gate("").exits(1).prints("REGRESSION, new failure: 1").prints(status);
    }
}

#[test]
fn a_known_failure_is_green_until_it_changes_and_keeps_its_note() {
    let folder = Blessed::new();
    folder.run(&format!("{FAULTY_CONT} --bless")).exits(0);
    folder.edit("base.txt", "  symptom wrong values\n", "  symptom wrong values\nnote ours\n");
    folder.run(FAULTY_CONT).exits(0).prints("known failure: 1").prints("note: ours");

    folder.edit("base.txt", "wrong values", "changed input");
    folder.run(FAULTY_CONT).exits(1).prints("REGRESSION, fails differently: 1");
    folder.run(&format!("{FAULTY_CONT} --bless")).exits(0);
    assert!(folder.read("base.txt").contains("  symptom wrong values\n  note ours\n"));

    let fixed = folder.run("").exits(0).prints("fixed: 1");
    let command =
        fixed.stdout.lines().find_map(|line| line.strip_prefix("To accept these results: "));
    let words = shlex::split(command.unwrap()).unwrap();
    folder.0.run(&shlex::try_join(words[1..].iter().map(String::as_str)).unwrap()).exits(0);
    assert_eq!(folder.read("base.txt"), Blessed::new().read("base.txt"));
}

#[test]
fn a_case_that_left_the_library_is_red() {
    let folder = Blessed::new();
    folder.edit("cases.yaml", "CONT, SQR", "CONT");
    folder.run("").exits(1).prints("REGRESSION, no result: 1\n  2 cases of SQR f32");
}

#[test]
fn filters_and_shards_judge_and_bless_only_their_own_cases() {
    let folder = Blessed::new();
    let whole = folder.read("base.txt");
    for part in ["-o SQR", "-p pad", "--shard 1/2"] {
        folder.run(part).exits(0);
        folder.run(&format!("{part} --bless")).exits(0);
        assert_eq!(folder.read("base.txt"), whole);
    }
    fs::remove_file(folder.0.path("base.txt")).unwrap();
    std::thread::scope(|scope| {
        for shard in ["--bless --shard 1/2", "--bless --shard 2/2"] {
            scope.spawn(|| folder.run(shard).exits(0));
        }
    });
    assert_eq!(folder.read("base.txt"), whole);
}

#[test]
fn a_baseline_of_another_run_is_refused_and_left_alone() {
    for (from, to, cause) in [
        ("device emu:bmg", "device emu:pvc", "device is `emu:pvc`, but this run's is `emu:bmg`"),
        ("evidence emulated", "evidence hardware", "evidence is `hardware`"),
        ("seed 0", "seed 7", "seed is `7`"),
        ("\nend\n", "\n", "cut off"),
    ] {
        let folder = Blessed::new();
        folder.edit("base.txt", from, to);
        let before = folder.read("base.txt");
        for options in ["", "--bless"] {
            assert_eq!(folder.run(options).exits(2).says("base.txt").says(cause).stdout, "");
        }
        assert_eq!(folder.read("base.txt"), before);
    }
    Sandbox::new().run("-b emu:bmg -o SQR --baseline none.txt").exits(2).says("--bless writes one");
}

#[test]
fn a_new_driver_is_shown_and_not_refused() {
    let folder = Blessed::new();
    folder.edit("base.txt", "\ndriver ", "\ndriver an older ");
    folder.run("").exits(0).prints("Changed since the baseline: driver: was an older ");
}

#[test]
fn an_incomplete_run_neither_passes_nor_is_blessed() {
    let folder = Blessed::new();
    let (before, results) = (folder.read("base.txt"), folder.read("run.jsonl"));
    folder.0.write("run.jsonl", &results[..results.len() - 5]);
    folder.gate("").exits(3).prints("The gate fails: the run is incomplete.");
    folder.gate("--bless").exits(3).says("incomplete");
    folder.run("-p nothing-matches --bless").exits(3);
    assert_eq!(folder.read("base.txt"), before);
}

#[test]
fn a_baseline_that_cannot_be_written_is_refused_before_the_run() {
    let folder = Blessed::new();
    let refused = folder.0.run("-b emu:bmg -o SQR --bless --baseline base.txt/inside").exits(2);
    assert_eq!(refused.says("cannot write").stdout, "");
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_baseline_as_it_was() {
    let folder = Blessed::new();
    let before = folder.read("base.txt");
    folder.edit("run.jsonl", r#""status":"pass""#, r#""status":"fail""#);
    // With no room for any file, a write fails as it does on a full disk.
    let script =
        r#"trap '' XFSZ; ulimit -f 0; exec "$0" gate run.jsonl --baseline base.txt --bless"#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_opconform")]).current_dir(folder.0.path(""));
    Output::of(&mut shell).exits(3).says("left as it was");
    assert_eq!(folder.read("base.txt"), before);
    assert_eq!(fs::read_dir(folder.0.path("")).unwrap().count(), 3, "a temporary file is left");
}

#[test]
fn the_results_may_not_overwrite_the_baseline() {
    let sandbox = Sandbox::new();
    let test = "-b emu:bmg -o 'ADD a=f32[3] b=f32[3]' --baseline base";
    sandbox.run(&format!("{test} --bless --results base")).exits(2).says("need a file each");
    sandbox.run(&format!("{test} --bless")).exits(0);
    sandbox.run(&format!("{test} --results ./base")).exits(2).says("need a file each");
    sandbox.run(test).exits(0);
}
