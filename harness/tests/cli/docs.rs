//! The examples in the README and the manual work.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use crate::{common::Sandbox, peer};

/// A block with one of these needs a program or a file that is not here. Only its options are
/// checked.
const OUTSIDE: &[&str] = &["--ggml", "--model", "--test-file"];
/// What stands in for a GPU and its whole suite, and for a CI matrix.
const STAND_INS: &[(&str, &str)] = &[
    ("-b gpu", "-b emu:bmg --cases one.yaml"),
    ("$I/4", "1/1"),
    ("shard-$I", "shard-1"),
    ("cargo run --", "opconform"),
];
const ONE_CASE: &str = "version: 1\nop: NEG\ncases: [{ name: one, id: 'NEG a=f32[3]' }]\n";
const TABLE: &str = "\
backend_name,op_name,op_params,test_mode,supported,error_message,backend_reg_name
SYCL0,NEG,\"type=f32,ne_a=[5,2,1,1],v=0\",support,1,yes,SYCL
";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Each page with its text.
fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let manual = fs::read_dir(root().join("docs")).unwrap().map(|file| file.unwrap().path());
    let pages = manual.filter(|path| path.extension().is_some_and(|it| it == "md")).sorted();
    pages.chain([root().join("README.md")]).map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        (path, text)
    })
}

/// The fenced blocks that are in one of `languages`.
fn blocks<'a>(page: &'a str, languages: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(|(language, _)| languages.contains(language)).map(|(_, text)| text)
}

/// A folder with the files that the examples name.
fn furnished() -> Sandbox {
    let sandbox = Sandbox::new();
    symlink(root().join("examples"), sandbox.path("examples")).unwrap();
    symlink(root().join("examples/rms-norm/rms_norm.spv"), sandbox.path("rms_norm.spv")).unwrap();
    fs::create_dir_all(sandbox.path("docs/ops")).unwrap();
    sandbox.write("docs/ops/SYCL.csv", TABLE);
    sandbox.write("test-backend-ops.log", peer::LOG);
    sandbox.write("one.yaml", ONE_CASE);
    sandbox.run("-b emu:a770 --cases one.yaml --results a770.jsonl").exits(0);
    sandbox
}

#[test]
fn yaml_examples_are_valid() {
    let (sandbox, mut checked) = (furnished(), 0);
    for (_, page) in pages() {
        for yaml in blocks(&page, &["yaml"]) {
            let is_table = yaml.contains("\nentries:");
            sandbox.write(if is_table { "table.yaml" } else { "cases.yaml" }, yaml);
            sandbox.run(if is_table { "check ." } else { "check cases.yaml" }).exits(0);
            checked += 1;
        }
    }
    assert!(checked >= 4, "{checked}");
}

#[test]
fn commands_exit_and_print_as_shown() {
    let mut ran = 0;
    for (path, page) in pages() {
        let sandbox = furnished();
        for block in blocks(&page, &["sh", "console"]) {
            let block =
                STAND_INS.iter().fold(block.replace("\\\n", " "), |block, (shown, here)| {
                    block.replace(shown, here)
                });
            // A block with a prompt is one command and its output.
            let (commands, shown) = match block.strip_prefix("$ ") {
                Some(session) => session.split_once('\n').unwrap(),
                None => (block.as_str(), ""),
            };
            let commands = commands.lines().filter(|line| line.starts_with("opconform "));
            let commands = commands.filter_map(|line| line.split("  #").next()).collect_vec();
            let is_outside = OUTSIDE.iter().any(|option| commands.concat().contains(option));
            for command in commands {
                println!("{}: {command}", path.display());
                if is_outside {
                    sandbox.shell(&format!("{command} --help")).exits(0);
                } else {
                    run(&sandbox, command, shown);
                    ran += 1;
                }
            }
        }
    }
    assert!(ran >= 10, "{ran}");
}

/// `...` in `shown` stands for any text.
fn run(sandbox: &Sandbox, command: &str, shown: &str) {
    let has_planted_bug = command.contains("examples/rms-norm");
    let mut output = sandbox.shell(command).exits(has_planted_bug.into());
    for piece in shown.lines().flat_map(|line| line.split("...")) {
        output = output.prints(piece.trim());
    }
}

#[test]
fn links_lead_to_files() {
    for (path, page) in pages() {
        let prose = page.split("\n```").step_by(2).flat_map(|text| text.split('`').step_by(2));
        let links = prose.flat_map(|text| text.split("](").skip(1));
        let files = links.filter_map(|link| link.split([')', '#']).next());
        for file in files.filter(|file| !file.is_empty() && !file.contains("://")) {
            assert!(path.with_file_name(file).exists(), "{}: {file}", path.display());
        }
    }
}
