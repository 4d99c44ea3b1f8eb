//! What a run selects, and that its results do not depend on how it is run.

use std::collections::BTreeMap;

use itertools::Itertools;
use opconform_backend::{Evidence, Format};
use opconform_results::{Outcome, Status};
use similar_asserts::assert_eq;

use crate::common::{Sandbox, statuses};

/// Passes, failures and skips.
const MIXED: &str = "-b emu:bmg --kernels kernels -o cont,SCALE --suite quick --output jsonl";

#[test]
fn results_and_findings_are_the_same_at_any_number_of_jobs() {
    let run = |options| Sandbox::new().run(&format!("{MIXED} {options}")).exits(1).results();
    let serial = run("-j 1");
    let tally = serial.tally();
    assert!(
        [Outcome::Pass, Outcome::Fail, Outcome::Skip].iter().all(|&outcome| tally[outcome] > 0)
    );
    for options in ["-j 2", "-j 4 --lanes 2"] {
        let parallel = run(options);
        assert_eq!(statuses(&parallel), statuses(&serial));
        assert_eq!((&parallel.header, &parallel.findings), (&serial.header, &serial.findings));
    }
}

#[test]
fn list_shards_and_rerun_all_give_the_cases_of_the_run() {
    let sandbox = Sandbox::new();
    let whole = statuses(&sandbox.run(&format!("{MIXED} --results whole.jsonl")).results());
    let listed = sandbox.run("list -o cont,SCALE --suite quick").exits(0).stdout;
    assert_eq!(
        listed.lines().sorted().collect_vec(),
        whole.keys().map(String::as_str).collect_vec()
    );

    let shard =
        |index| statuses(&sandbox.run(&format!("{MIXED} --shrink 0 --shard {index}/3")).results());
    let shards = (1..=3).map(shard).collect_vec();
    assert_eq!(shards.iter().map(BTreeMap::len).sum::<usize>(), whole.len());
    assert_eq!(shards.into_iter().flatten().collect::<BTreeMap<_, _>>(), whole);

    let again =
        sandbox.run("-b emu:bmg --kernels kernels --rerun whole.jsonl --shrink 0 --output jsonl");
    assert_eq!(statuses(&again.results()), whole);
}

#[test]
fn a_random_seed_is_printed_and_gives_the_same_cases_again() {
    let sandbox = Sandbox::new();
    let random = sandbox.run("list -o NEG --suite quick --seed random").exits(0);
    let seed = random.stderr.split(['(', ')']).nth(1).unwrap();
    assert_eq!(sandbox.run(&format!("list -o NEG --suite quick {seed}")).stdout, random.stdout);
    assert_ne!(sandbox.run("list -o NEG --suite quick").stdout, random.stdout);
}

#[test]
fn an_endless_kernel_costs_one_case() {
    let cases = [6, 7, 8].map(|len| format!("NEG a=f32[{len}] fill=exact seed=0"));
    let options = "-b emu:bmg --kernels kernels -j 1 --timeout 3 --shrink 0 --output jsonl";
    let run = Sandbox::new().run(&format!("{options} -o '{}'", cases.join(","))).exits(1).results();
    let expected = cases.into_iter().zip([Status::Pass, Status::Timeout, Status::Pass]);
    assert_eq!(statuses(&run), expected.collect::<BTreeMap<_, _>>());
}

#[test]
fn support_runs_no_kernel_and_may_follow_the_options() {
    let run = Sandbox::new().run(&format!("{MIXED} support")).exits(0).results();
    let outcomes = run.tally().iter().map(|(outcome, _)| outcome).collect_vec();
    assert_eq!(outcomes, [Outcome::Claimed, Outcome::Skip]);
}

#[test]
fn coverage_marks_what_is_claimed_and_never_exercised() {
    let case = "CONT a=f32[256,2,2,2] fill=exact seed=0";
    let shown =
        Sandbox::new().run(&format!("-b emu:bmg --kernels kernels --show-coverage -o '{case}'"));
    let rows = shown
        .exits(0)
        .stdout
        .lines()
        .skip_while(|line| !line.starts_with("CONT"))
        .map(|line| line.replace(' ', ""))
        .collect_vec();
    // Only f32 is claimed, and in every layout but the three with a zero stride.
    assert_eq!(rows[1..3], ["f321???????????...", ""]);
}

#[test]
fn results_record_the_precision_and_the_calls() {
    let run = Sandbox::new()
        .run("-b emu:lnl -o NEG --suite quick --precision Accumulator=F16 --output jsonl");
    let run = run.exits(0).says("accumulator=f16").results();
    assert_eq!(run.header.profile.unwrap().precision.accumulator, Format::F16);
    let passed = run.cases.iter().find(|case| case.status == Status::Pass).unwrap();
    assert_eq!(passed.counters["launches"], 1);
}

#[test]
fn the_stand_in_for_a_gpu_is_announced_first_and_last() {
    let output = Sandbox::new().run("-o NEG --suite quick --output jsonl").exits(0);
    let is_emulated = output.results().header.evidence == Evidence::Emulated;
    for line in [output.stderr.lines().next(), output.stderr.lines().last()] {
        assert_eq!(line.unwrap().contains("no Intel GPU, so emu:bmg stands in"), is_emulated);
    }
}
