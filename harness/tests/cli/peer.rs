//! Moving from `test-backend-ops`: its logs are imported, run again and compared.

use std::{env, fs};

use opconform_results::Status;

use crate::common::{Sandbox, statuses};

const EMPTY: &str = "NEG(type=f32,ne_a=[0,1,1,1],v=0)";
/// The only causes for which a string may have no equal here. The manual lists them.
const EXCUSES: &[&str] = &[
    "every dim must be at least 1",
    "CONV_2D: the window is larger than the padded image",
    "GET_ROWS_BACK: `grad` must be a float",
    "unknown op of a case string `ADD1`",
];
pub const LOG: &str = "\
Backend 1/1: SYCL0
  NEG(type=f32,ne_a=[5,2,1,1],v=0): OK
  ABS(type=f32,ne_a=[5,2,1,1],v=1): FAIL
  NEG(type=f32,ne_a=[0,1,1,1],v=0): not supported [SYCL0]
  1/2 tests passed
";

#[test]
fn an_imported_log_is_run_again_and_compared_case_by_case() {
    let sandbox = Sandbox::new();
    sandbox.write("peer.log", LOG);
    sandbox.write("old.jsonl", sandbox.run("import peer.log").exits(0).stdout);

    sandbox.run("list --rerun old.jsonl").exits(0).says(&format!("{EMPTY} cannot be translated"));
    sandbox.run("-b emu:bmg --rerun old.jsonl --results new.jsonl").exits(0).prints("2 pass");
    assert_eq!(statuses(&sandbox.results("new.jsonl"))[EMPTY], Status::Skip);
    sandbox
        .run("diff old.jsonl new.jsonl")
        .exits(0)
        .prints("fail -> pass: 1")
        .prints("1 changed, 0 of them for the worse; 2 unchanged");
}

#[test]
#[ignore = "needs the tables in llama.cpp's docs/ops"]
fn the_strings_in_llama_cpps_tables_translate() {
    let folder = env::var_os("OPCONFORM_PEER_TABLES").expect("set OPCONFORM_PEER_TABLES");
    let tables: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(tables.len() > 10, "{tables:?}");
    for table in tables {
        let sandbox = Sandbox::new();
        fs::copy(&table, sandbox.path("table.csv")).unwrap();
        sandbox.write("old.jsonl", sandbox.run("import table.csv").exits(0).stdout);
        let listed = sandbox.run("list --rerun old.jsonl").exits(0);
        let is_excused = |note: &&str| EXCUSES.iter().any(|excuse| note.contains(excuse));
        let refused: Vec<_> = listed.stderr.lines().filter(|note| !is_excused(note)).collect();
        assert!(refused.is_empty(), "{}: {refused:#?}", table.display());
    }
}
