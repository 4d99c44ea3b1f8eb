//! The quick suite on the emulator, as one test for each op: `cargo test --test library MUL_MAT`.

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use opconform_level_zero::Table;
use opconform_library::Library;

const NOTHING_RAN: i32 = 3;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let table = Table::bundled()?;
    let library = Library::stock();
    let trials = library.ops().into_iter().map(|name| {
        let (op, has_kernel) = (name.to_owned(), table.ops().any(|op| op == name));
        Trial::ignorable_test(name, move || run(&op, has_kernel))
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}

fn run(op: &str, has_kernel: bool) -> Result<Completion, Failed> {
    let output = Command::new(env!("CARGO_BIN_EXE_opconform"))
        .args(["-b", "emu:bmg", "--suite", "quick", "-j", "1", "--threads", "1", "-o", op])
        .output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    match output.status.code() {
        Some(0) => Ok(Completion::Completed),
        Some(NOTHING_RAN) if !has_kernel && stderr.contains("every case was skipped") => {
            Ok(Completion::ignored_with("no bundled kernel"))
        }
        _ => Err(format!("{stdout}{stderr}").into()),
    }
}
