//! Signals to a run and to its workers.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    process::{Child, ChildStdout, Stdio},
    thread,
    time::Duration,
};

use itertools::Itertools;
use opconform_results::Outcome;
use rustix::process::{Pid, Signal, kill_process};
use similar_asserts::assert_eq;

use crate::common::{Sandbox, statuses};

/// Its output overfills a pipe, so it cannot end while the test is not reading.
const RUN: &str = "-b emu:bmg --cases cases.yaml -j 1 --output jsonl";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let entry = "{ name: many, dims: { n0: 1..800, n1: 1, n2: 1, n3: 1 } }";
    sandbox.write("cases.yaml", format!("version: 1\nop: NEG\ncases: [{entry}]\n"));
    sandbox
}

/// A run that has some results and is far from its end.
struct Underway {
    runner: Child,
    stdout: BufReader<ChildStdout>,
    worker: Pid,
}

impl Underway {
    fn start(sandbox: &Sandbox, options: &str) -> Self {
        let mut command = sandbox.command(&format!("{RUN} --results r.jsonl {options}"));
        let mut runner = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut stdout = BufReader::new(runner.stdout.take().unwrap());
        assert_eq!(stdout.by_ref().lines().take(20).count(), 20);
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", runner.id()));
        let worker = Pid::from_raw(children.unwrap().trim().parse().unwrap()).unwrap();
        Self { runner, stdout, worker }
    }

    /// Lets the run end, checks that its first worker ends too, and gives its exit code.
    fn end(mut self) -> Option<i32> {
        std::io::copy(&mut self.stdout, &mut std::io::sink()).unwrap();
        let code = self.runner.wait().unwrap().code();
        let stat = format!("/proc/{}/stat", self.worker.as_raw_nonzero());
        let is_alive = || fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "));
        for _ in (0..3000).take_while(|_| is_alive()) {
            thread::sleep(Duration::from_millis(10));
        }
        assert!(!is_alive(), "the worker outlived the runner");
        code
    }
}

#[test]
fn a_killed_or_interrupted_run_resumes_to_the_results_of_an_unbroken_one() {
    let sandbox = sandbox();
    let unbroken = sandbox.run(RUN).exits(0).results();
    for (signal, code) in [(Signal::KILL, None), (Signal::INT, Some(3))] {
        let run = Underway::start(&sandbox, "");
        kill_process(Pid::from_child(&run.runner), signal).unwrap();
        assert_eq!(run.end(), code);
        let partial = sandbox.results("r.jsonl");
        assert!(!partial.complete && (19..unbroken.cases.len()).contains(&partial.cases.len()));

        // A result is kept, not run again; and a line that was cut off is dropped.
        let text = fs::read_to_string(sandbox.path("r.jsonl")).unwrap();
        sandbox.write(
            "r.jsonl",
            text.replacen(r#""kernels":["#, r#""kernels":["kept","#, 1) + r#"{"id":"NE"#,
        );
        sandbox.run(&format!("{RUN} --results r.jsonl --resume")).exits(0);
        let resumed = sandbox.results("r.jsonl");
        assert!(resumed.complete);
        assert_eq!(resumed.cases[0].kernels[0], "kept");
        assert_eq!((&resumed.header, statuses(&resumed)), (&unbroken.header, statuses(&unbroken)));
    }
}

#[test]
fn another_run_is_not_resumed_and_its_file_is_left_alone() {
    let sandbox = Sandbox::new();
    let run = "-o NEG --suite quick --results r.jsonl --resume";
    sandbox.run(&format!("{run} -b emu:bmg")).exits(0);
    let before = sandbox.results("r.jsonl");
    sandbox.run(&format!("{run} -b emu:lnl")).exits(2).says("another run: device");
    sandbox.run(&format!("{run} -b emu:bmg --shard 1/2")).exits(2).says("the shard differs");
    assert_eq!(sandbox.results("r.jsonl"), before);
}

#[test]
fn a_worker_that_is_killed_or_frozen_costs_one_case() {
    let sandbox = sandbox();
    for (signal, outcome) in [(Signal::ABORT, Outcome::Flaky), (Signal::STOP, Outcome::Timeout)] {
        let run = Underway::start(&sandbox, "--timeout 3 --shrink 0");
        kill_process(run.worker, signal).unwrap();
        assert_eq!(run.end(), Some(1));
        let tally = sandbox.results("r.jsonl").tally();
        assert_eq!(tally.iter().collect_vec(), [(Outcome::Pass, 799), (outcome, 1)]);
    }
}
