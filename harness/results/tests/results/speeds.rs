//! Comparing the speeds of two runs, on made-up times.

use opconform_results::{Mode, Round, Run, Speeds, Status, Timing, Yardstick, output::Format};

use crate::fixtures::{jsonl, read_run, run};

const QUIET: [f64; 5] = [100.0, 101.0, 102.0, 100.5, 160.0];

fn timed(rounds: impl IntoIterator<Item = f64>, yardstick: f64) -> Run {
    let mut run = run(&[("ADD a=f32[8]", Status::Pass)]);
    let yardstick = Some(Yardstick { time_us: yardstick, contention: 0.0 });
    let round = |time_us| Round { time_us, yardstick };
    let rounds = rounds.into_iter().map(round).collect();
    run.header.mode = Mode::Perf;
    run.cases[0].timing = Some(Timing { time_us: 1.0, rounds, ..Timing::default() });
    run
}

/// The last cell of the one row, and the number of regressions.
fn verdict(old: &Run, new: &Run) -> (String, usize) {
    let speeds = Speeds::new(old, new, 0.1);
    let text = speeds.to_string();
    let cell = text.lines().nth(2).and_then(|row| row.rsplit('|').nth(1));
    (cell.expect("there is a row").trim().into(), speeds.regressions())
}

fn scaled(factor: f64, yardstick: f64) -> Run {
    timed(QUIET.map(|time| time * factor), yardstick)
}

#[test]
fn a_change_counts_when_it_exceeds_the_tolerance_and_the_noise() {
    let old = scaled(1.0, 50.0);
    assert_eq!(verdict(&old, &scaled(1.2, 50.0)), ("**slower**".into(), 1));
    assert_eq!(verdict(&old, &scaled(0.8, 50.0)), ("faster".into(), 0));
    assert_eq!(verdict(&old, &scaled(1.08, 50.0)), (String::new(), 0));
}

#[test]
fn noise_of_each_kind_raises_no_alarm() {
    let old = scaled(1.0, 50.0);
    let interrupted = timed([300.0, 101.0, 250.0, 400.0, 280.0], 50.0);
    assert_eq!(verdict(&old, &interrupted), (String::new(), 0));
    let unsettled = timed([120.0, 170.0, 190.0, 200.0, 230.0], 50.0);
    let mut crowded = scaled(1.2, 50.0);
    let rounds = crowded.cases[0].timing.iter_mut().flat_map(|timing| &mut timing.rounds);
    rounds.flat_map(|round| &mut round.yardstick).for_each(|yardstick| yardstick.contention = 0.3);
    for new in [unsettled, crowded, scaled(1.2, 61.0), timed([130.0], 50.0)] {
        assert_eq!(verdict(&old, &new), ("too noisy to tell".into(), 0));
    }
}

#[test]
fn more_api_calls_are_a_regression_with_no_times_at_all() {
    let calling = |calls| {
        let mut run = run(&[("ADD a=f32[8]", Status::Pass)]);
        run.cases[0].counters.insert("api_calls".into(), calls);
        run
    };
    assert_eq!(verdict(&calling(20), &calling(21)), ("**more API calls**".into(), 1));
    assert_eq!(verdict(&calling(21), &calling(20)), (String::new(), 0));
}

#[test]
fn another_device_is_compared_but_not_judged() {
    let mut other = scaled(2.0, 50.0);
    other.header.description = "Another GPU".into();
    let old = scaled(1.0, 50.0);
    assert_eq!(verdict(&old, &other), (String::new(), 0));
    assert!(Speeds::new(&old, &other, 0.1).to_string().contains("| 100.00 | 200.00 | +100.0% |"));
}

#[test]
fn times_survive_a_result_file_and_reach_every_format() {
    let mut run = scaled(1.0, 50.0);
    run.cases[0].timing.iter_mut().for_each(|timing| timing.time_us = 12.5);
    assert_eq!(read_run(&jsonl(&run)).expect("it was just written"), run);
    for format in [Format::Junit, Format::Csv, Format::Sql] {
        let mut bytes = Vec::new();
        let written = format.start(&run.header, &mut bytes).and_then(|mut it| run.write(&mut *it));
        let text = String::from_utf8_lossy(&bytes);
        assert!(
            written.is_ok() && text.contains("time_us") && text.contains("12.500000"),
            "{text}"
        );
    }
}
