//! Runs the binary, and reads what it wrote.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};

use opconform_results::{Reader, Run, Status};
use tempfile::TempDir;

/// An empty folder to run in. `kernels` in a command stands for the faulty kernels beside this file.
pub struct Sandbox(TempDir);

/// What a finished command left.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    /// The binary with these arguments, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let faulty = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/kernels");
        let mut command = Command::new(env!("CARGO_BIN_EXE_opconform"));
        for word in shlex::split(arguments).unwrap() {
            if word == "kernels" {
                command.arg(&faulty)
            } else {
                command.arg(word)
            };
        }
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Runs a shell command in which `opconform` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Output {
        let script = format!("opconform() {{ \"$0\" \"$@\"; }}\n{script}");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_opconform")]);
        Output::of(shell.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE"))
    }

    /// The result file `name`.
    pub fn results(&self, name: &str) -> Run {
        Run::read(&self.path(name)).unwrap()
    }
}

impl Output {
    /// Runs any program to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    /// Checks that standard output holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}", self.stdout);
        self
    }

    /// Standard output, as `--output jsonl` wrote it.
    pub fn results(&self) -> Run {
        Run::from_reader(Reader::new(self.stdout.as_bytes(), Path::new("stdout")).unwrap()).unwrap()
    }
}

/// The status of each id.
pub fn statuses(run: &Run) -> BTreeMap<String, Status> {
    run.cases.iter().map(|case| (case.id.clone(), case.status)).collect()
}
