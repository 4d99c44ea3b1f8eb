//! `merge`, `diff`, `import` and `report`.

use std::fs;

use opconform_results::Run;
use similar_asserts::assert_eq;

use crate::common::{Sandbox, statuses};

/// A run with passes, skips, failures and findings.
pub const FAULTY: &str = "-b emu:bmg --kernels kernels -o CONT,SCALE,SQR --suite quick";

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path(name)).unwrap()
}

#[test]
fn four_merged_shards_equal_one_run() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{FAULTY} --results whole --baseline whole.txt --bless")).exits(0);
    for shard in 1..=4 {
        sandbox.run(&format!("{FAULTY} --shard {shard}/4 --results {shard}"));
    }
    let merged = sandbox.run("merge 3 1 4 2").exits(0);
    let (whole, parts) = (sandbox.results("whole"), merged.results());
    let explained = |run: &Run| run.findings.iter().map(|finding| finding.cases).sum::<usize>();
    assert!(parts.complete && explained(&whole) > 0);
    assert_eq!((&parts.header, statuses(&parts)), (&whole.header, statuses(&whole)));
    assert_eq!(explained(&parts), explained(&whole));

    sandbox.write("merged", merged.stdout);
    sandbox.run("diff whole merged").exits(0).prints("No difference");
    sandbox.run("gate merged --baseline merged.txt --bless").exits(0);
    assert_eq!(read(&sandbox, "merged.txt"), read(&sandbox, "whole.txt"));
    sandbox.run("report 1 2 3 4 --out shards").exits(0);
    sandbox.run("report merged --out one").exits(0);
    assert_eq!(read(&sandbox, "shards/report.md"), read(&sandbox, "one/report.md"));

    sandbox.run("merge 1 2 4").exits(3).says("shard 3/4 is missing");
    sandbox.run("merge 1 2 3 4 2").exits(2).says("shard 2/4 is repeated");
    sandbox.run("report 1 2 4 --out shards").exits(3).says("shard 3/4 is missing");
    let last = read(&sandbox, "4");
    sandbox.write("4", &last[..last.len() - 5]);
    sandbox.run("merge 1 2 3 4").exits(3).says("4: the run is incomplete");
}

#[test]
fn diff_shows_what_changed_between_runs_and_between_devices() {
    let sandbox = Sandbox::new();
    sandbox.run("-b emu:a770 -o CONT,SCALE,SQR --suite quick --results good").exits(0);
    sandbox.run(&format!("{FAULTY} --results bad")).exits(1);
    let worse = sandbox.run("diff good bad").exits(1).prints("device: was emu:a770, now emu:bmg");
    worse.prints("pass -> fail").prints("pass -> skip").prints("--all lists them");
    let better = sandbox.run("diff bad good --all").exits(0).prints("fail -> pass");
    assert!(!better.stdout.contains("--all lists them"));
    sandbox.run("diff good absent").exits(2).says("absent");
}

#[test]
fn a_report_shows_the_device_and_its_findings_whatever_the_order_of_the_cases() {
    let sandbox = Sandbox::new();
    for jobs in [1, 2] {
        sandbox.run(&format!("{FAULTY} -j {jobs} --results {jobs}.jsonl")).exits(1);
        sandbox.run(&format!("report {jobs}.jsonl --out {jobs}")).exits(0);
    }
    assert!(read(&sandbox, "1/report.html") == read(&sandbox, "2/report.html"));
    let markdown = read(&sandbox, "1/report.md");
    assert_eq!(markdown, read(&sandbox, "2/report.md"));
    for part in [
        "Emulated, not measured on hardware.",
        "| CONT | ❌ ",
        "| SQR | ➖ |",
        "PCI id: 0xe20b",
        "suite quick, seed 0",
        "Precision profile: ",
        "`opconform replay 'CONT ",
        "with dim 0 across",
    ] {
        assert!(markdown.contains(part), "no `{part}` in:\n{markdown}");
    }
}

#[test]
fn an_imported_claim_is_not_reported_as_a_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "Backend 1/1: CUDA0\n  ABS(type=f16,v=0): SUPPORTED\n  ABS(type=f3");
    let imported = sandbox.run("import log").exits(0).says("incomplete").prints(r#""imported""#);
    assert!(!imported.stdout.contains("pass"));
    sandbox.write("results", imported.stdout);
    sandbox.run("report results --out .").exits(0);
    assert!(read(&sandbox, "report.md").contains("| ABS | 🔹 1 of 1 |"));
    sandbox.run("report log --out .").exits(2).says("log:1").says("opconform import");
}
