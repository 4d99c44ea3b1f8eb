//! `perf`: checks each case, and then times those that passed.
//!
//! A machine's speed changes from second to second, and with where a process's memory happens to
//! lie. So each case is visited once in each of several rounds, and each round has a new worker.

pub mod samples;
mod yardstick;

use std::collections::BTreeMap;

use opconform_backend::Evidence;
use opconform_oracle::{Case, Work};
use opconform_results::{Round, Status, Timing, quantile};

use self::samples::Samples;
use crate::{
    console,
    error::Error,
    job::Entry,
    task::{Action, Report},
    workers::Workers,
};

/// The highest cost of a case that the emulator counts: about a second of its time.
const MOST_EMULATED: u64 = 50_000_000;
const TOO_LARGE: &str = "too large to count in the emulator; the shapes of --suite quick are not";

/// A case that has passed, and its visits so far.
struct Candidate {
    entry: Entry,
    report: Report,
    visits: Vec<Samples>,
}

/// Checks `entries` with `workers`, and times them in `rounds` rounds with workers from `open`.
pub fn measure(
    workers: &mut Workers,
    open: impl Fn() -> Result<Workers, Error>,
    rounds: u16,
    entries: impl Iterator<Item = Entry>,
    mut receive: impl FnMut(Report) -> Result<(), Error>,
) -> Result<(), Error> {
    let is_emulated = workers.greeting().device.evidence == Evidence::Emulated;
    let (entries, too_large): (Vec<_>, Vec<_>) =
        entries.partition(|entry| !is_emulated || entry.cost <= MOST_EMULATED);
    for entry in too_large {
        receive(Report::bare(&entry.id, Status::Skip, TOO_LARGE.into()))?;
    }
    let mut candidates = BTreeMap::new();
    workers.run(&Action::Check, entries.into_iter(), |entry, report| {
        if report.result.status != Status::Pass {
            return receive(report);
        }
        candidates.insert(entry.id.clone(), Candidate { entry, report, visits: Vec::new() });
        Ok(())
    })?;

    // Counts are the same every time.
    let rounds = if is_emulated { 1 } else { rounds };
    let bar = console::progress("timing", usize::from(rounds) * candidates.len());
    for _ in 0..rounds {
        let entries: Vec<_> = candidates.values().map(|it| it.entry.clone()).collect();
        if entries.is_empty() {
            break;
        }
        open()?.run(&Action::Time, entries.into_iter(), |entry, report| {
            bar.inc(1);
            match (candidates.get_mut(&entry.id), report.samples) {
                (Some(candidate), Some(samples)) => {
                    candidate.report.result.counters = report.result.counters;
                    candidate.visits.push(samples);
                    Ok(())
                }
                _ => {
                    candidates.remove(&entry.id);
                    receive(report.result.into())
                }
            }
        })?;
    }
    candidates.into_values().try_for_each(|Candidate { entry, mut report, visits }| {
        report.result.timing = work(&entry.id).and_then(|work| timing(work, &visits));
        receive(report)
    })
}

/// The work of one pass of the case `id`.
fn work(id: &str) -> Option<Work> {
    let case: Case = id.parse().ok()?;
    let program = case.lower().ok()?;
    Work::of_calls(&case, &program).take(case.uses().count()).reduce(|a, b| a + b)
}

fn timing(work: Work, visits: &[Samples]) -> Option<Timing> {
    let at = |share| quantile(visits.iter().flat_map(|visit| visit.device.iter().copied()), share);
    let time_us = at(0.5).filter(|&median| median > 0.0)?;
    let round = |visit: &Samples| {
        let time_us = quantile(visit.device.iter().copied(), 0.0)?;
        Some(Round { time_us, yardstick: visit.yardstick })
    };
    Some(Timing {
        time_us,
        spread: (at(0.75)? - at(0.25)?) / time_us,
        runs: visits.iter().map(|visit| (visit.runs * visit.device.len()) as u64).sum(),
        flops: 2.0 * work.products as f64 / (time_us * 1e-6),
        bytes: work.bytes,
        host_us: quantile(visits.iter().flat_map(|visit| visit.host.iter().copied()), 0.5),
        rounds: visits.iter().filter_map(round).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_come_from_the_median_and_rounds_from_the_fastest_sample() {
        let visit =
            |device: &[f64]| Samples { device: device.into(), runs: 4, ..Samples::default() };
        let visits = [visit(&[11.0, 8.0, 900.0]), visit(&[10.0, 9.0])];
        let timing = timing(Work { products: 5000, bytes: 7 }, &visits).unwrap();
        assert_eq!((timing.time_us, timing.spread, timing.runs), (10.0, 0.2, 20));
        assert_eq!((timing.flops.round(), timing.host_us), (1e9, None));
        assert!(timing.rounds.iter().map(|round| round.time_us).eq([8.0, 9.0]));
    }
}
