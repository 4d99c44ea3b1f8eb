//! Our output in the programs that users read it with, and the real output of `test-backend-ops`.
//!
//! `.ci/steps/60-result-readers.sh` installs those programs and runs these tests.

use std::{
    collections::HashSet,
    env,
    fs::{self, File},
    io::BufWriter,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use opconform_results::{CaseResult, Outcome, Run, Status, output::Format};

use crate::{
    common::{Output, Sandbox},
    results::FAULTY,
};

/// Text that would do something in each of the formats. `readers.py` has the same.
const MARKUP: &str =
    "=1+1 </script><img src=x onerror=alert(1)><!-- ]]> &amp; '); DROP TABLE x;-- \" | `a` [b](c)";

fn outside(sandbox: &Sandbox, program: impl AsRef<Path>, arguments: &[&str]) -> Output {
    Output::of(Command::new(program.as_ref()).args(arguments).current_dir(sandbox.path("")))
}

/// Runs one check of `readers.py` in the sandbox.
fn check(sandbox: &Sandbox, name: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/readers.py");
    outside(sandbox, "python3", &[script, name]).exits(0).stdout
}

fn folder(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("set {variable}")).into()
}

fn save(sandbox: &Sandbox, name: &str, run: &Run) {
    let file = BufWriter::new(File::create(sandbox.path(name)).unwrap());
    run.write(&mut *Format::Jsonl.start(&run.header, file).unwrap()).unwrap();
}

fn faulty_run(sandbox: &Sandbox) -> Run {
    sandbox.run(&format!("{FAULTY} --output jsonl")).exits(1).results()
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_page_drills_down_searches_and_filters() {
    let sandbox = Sandbox::new();
    sandbox.run("-b emu:lnl -o CONT,SCALE,SQR,NORM --suite quick --results good").exits(0);
    save(&sandbox, "bad", &faulty_run(&sandbox));
    sandbox.run("report good bad --out .").exits(0);
    check(&sandbox, "page");
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_page_holds_half_a_million_results() {
    let sandbox = Sandbox::new();
    let mut run =
        sandbox.run("-b emu:bmg -o SCALE --suite quick --output jsonl").exits(0).results();
    let copies = run.cases.iter().cycle().zip(0..500_000u64).map(|(case, n)| CaseResult {
        id: format!("{} copy={n} salt={:x}", case.id, n.wrapping_mul(0x9e37_79b9_7f4a_7c15)),
        // A quarter of them share one op, as MUL_MAT's do.
        op: format!("OP_{}", if n % 4 == 0 { 0 } else { n % 131 }),
        ..case.clone()
    });
    run.cases = copies.collect();
    save(&sandbox, "large", &run);
    let start = Instant::now();
    sandbox.run("report large --out .").exits(0);
    println!("built in {:.1?}; {}", start.elapsed(), check(&sandbox, "large_page"));
}

#[test]
#[ignore = "needs Chromium, Playwright, junitparser and markdown-it-py"]
fn markup_stays_text_in_every_format() {
    let sandbox = Sandbox::new();
    let mut run = faulty_run(&sandbox);
    let text = || MARKUP.to_owned();
    let mut case = CaseResult::new(text(), text(), Status::Fail, text());
    (case.types, case.layouts) = (vec![text()], vec![text()]);
    run.cases = vec![case, CaseResult::new("\x1b[2J\0\n", "ADD", Status::Skip, text())];
    (run.header.device, run.header.driver, run.header.plan) = (text(), text(), None);
    run.findings.truncate(1);
    (run.findings[0].cause, run.findings[0].replay) = (text(), text());
    save(&sandbox, "results", &run);

    sandbox.run("report results --out .").exits(0);
    sandbox.run("gate results --summary summary.md").exits(1);
    for format in ["junit", "csv", "sql"] {
        sandbox.write(format, sandbox.run(&format!("merge results --output {format}")).stdout);
    }
    check(&sandbox, "markup");
}

#[test]
#[ignore = "needs llama.cpp's source in $LLAMA_CPP"]
fn create_ops_docs_accepts_our_support_table() {
    let sandbox = Sandbox::new();
    let table = sandbox.run(&format!("support {FAULTY} --output csv")).exits(0).stdout;
    fs::create_dir_all(sandbox.path("docs/ops")).unwrap();
    sandbox.write("docs/ops/ours.csv", table);
    let script = folder("LLAMA_CPP").join("scripts/create_ops_docs.py");
    outside(&sandbox, "python3", &[script.to_str().unwrap()]).exits(0);
    let docs = fs::read_to_string(sandbox.path("docs/ops.md")).unwrap();
    for row in ["| Operation | Level Zero |", " CONT | 🟡 |", " SQR | ❌ |"] {
        assert!(docs.contains(row), "no `{row}` in:\n{docs}");
    }
}

#[test]
#[ignore = "needs llama.cpp's source in $LLAMA_CPP"]
fn every_row_of_the_published_support_tables_is_imported() {
    let tables: Vec<_> = fs::read_dir(folder("LLAMA_CPP").join("docs/ops")).unwrap().collect();
    assert!(tables.len() > 10);
    for table in tables {
        let (sandbox, text) = (Sandbox::new(), fs::read_to_string(table.unwrap().path()).unwrap());
        sandbox.write("table", &text);
        let run = sandbox.run("import table").exits(0).results();
        // Some cases have two rows, and a few of those disagree: the refusal stands.
        let cases = |answer: &str| -> HashSet<&str> {
            text.lines().filter_map(|row| Some(row.split_once(answer)?.0)).collect()
        };
        let (yes, no) = (cases(r#""support","1""#), cases(r#""support","0""#));
        let tally = run.tally();
        assert!(run.complete);
        assert_eq!(tally[Outcome::Claimed], yes.difference(&no).count());
        assert_eq!(tally[Outcome::Skip], no.len());
    }
}

#[test]
#[ignore = "needs test-backend-ops in $PEER_BIN"]
fn the_peers_log_and_csv_import_to_the_same_results() {
    let sandbox = Sandbox::new();
    for (mode, outcome) in [("test", Outcome::Pass), ("support", Outcome::Claimed)] {
        let [log, csv] = ["console", "csv"].map(|format| {
            let arguments = [mode, "-b", "CPU", "-o", "SQR,SQRT,DIAG,LOG", "--output", format];
            let peer = outside(&sandbox, folder("PEER_BIN").join("test-backend-ops"), &arguments);
            sandbox.write("output", peer.exits(0).stdout);
            sandbox.run("import output").exits(0).results()
        });
        assert!(log.complete && log.tally()[outcome] > 10, "{}", log.tally());
        assert_eq!(log.cases, csv.cases);
    }
}
