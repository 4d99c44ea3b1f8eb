//! Whether a case got slower between two `perf` runs, and the table that shows it.
//!
//! Interference only ever adds time, so a run is represented by its fastest round. That can be
//! trusted as far as other rounds come near it, and as far as the machine kept its speed and had
//! cores to spare.

use std::{collections::HashMap, fmt};

use itertools::Itertools;

use crate::{CaseResult, Run, Timing, quantile, text};

/// With fewer rounds than this, a run says nothing about its own noise.
const FEWEST_ROUNDS: usize = 3;
const API_CALLS: &str = "api_calls";
/// The counters that the table shows, with their headings.
const COUNTERS: [(&str, &str); 4] = [
    ("instructions", "instructions"),
    ("bytes_read", "bytes read"),
    ("bytes_written", "bytes written"),
    (API_CALLS, "API calls"),
];

/// The time of one case in both runs.
#[derive(Clone, Copy, Debug)]
struct Change {
    old_us: f64,
    new_us: f64,
    /// The relative change that chance could explain, if that is known.
    noise: Option<f64>,
}

impl Change {
    fn between(old: &Timing, new: &Timing) -> Option<Self> {
        let both = |of: fn(&Timing) -> Option<f64>| of(old).zip(of(new));
        let (old_us, new_us) = both(fastest).unwrap_or((old.time_us, new.time_us));
        let drift = both(yardstick).map_or(0.0, |(old, new)| old.max(new) / old.min(new) - 1.0);
        let host = drift + contention(old) + contention(new);
        let noise = both(disagreement).map(|(old, new)| old + new + host);
        (old_us > 0.0 && new_us > 0.0).then_some(Self { old_us, new_us, noise })
    }
}

fn fastest(timing: &Timing) -> Option<f64> {
    quantile(timing.rounds.iter().map(|round| round.time_us), 0.0)
}

fn yardstick(timing: &Timing) -> Option<f64> {
    quantile(timing.rounds.iter().filter_map(|round| Some(round.yardstick?.time_us)), 0.0)
}

/// What other work on the host usually adds to even the best sample of a round.
fn contention(timing: &Timing) -> f64 {
    let shares = timing.rounds.iter().filter_map(|round| Some(round.yardstick?.contention));
    quantile(shares, 0.5).unwrap_or(0.0)
}

/// How far the lower quartile of the rounds lies above the fastest.
fn disagreement(timing: &Timing) -> Option<f64> {
    let quartile = quantile(timing.rounds.iter().map(|round| round.time_us), 0.25)?;
    (timing.rounds.len() >= FEWEST_ROUNDS).then_some(quartile / fastest(timing)? - 1.0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Verdict {
    #[strum(to_string = "**slower**")]
    Slower,
    #[strum(to_string = "**more API calls**")]
    MoreCalls,
    #[strum(to_string = "faster")]
    Faster,
    #[strum(to_string = "too noisy to tell")]
    Noisy,
    #[strum(to_string = "")]
    Same,
}

impl Verdict {
    fn on_time(Change { old_us, new_us, noise }: Change, tolerance: f64) -> Self {
        let size = old_us.max(new_us) / old_us.min(new_us) - 1.0;
        match noise {
            _ if size <= tolerance => Self::Same,
            Some(noise) if size > noise && new_us > old_us => Self::Slower,
            Some(noise) if size > noise => Self::Faster,
            _ => Self::Noisy,
        }
    }
}

struct Row<'a> {
    old: &'a CaseResult,
    new: &'a CaseResult,
    change: Option<Change>,
    verdict: Verdict,
}

impl<'a> Row<'a> {
    /// Without a `tolerance`, the row gets no verdict.
    fn new(old: &'a CaseResult, new: &'a CaseResult, tolerance: Option<f64>) -> Option<Self> {
        let timings = old.timing.as_ref().zip(new.timing.as_ref());
        let change = timings.and_then(|(old, new)| Change::between(old, new));
        let mut row = Self { old, new, change, verdict: Verdict::Same };
        let calls = row.counts(API_CALLS);
        if let Some(tolerance) = tolerance {
            let on_time = change.map(|change| Verdict::on_time(change, tolerance));
            let on_calls = calls.filter(|(old, new)| new > old).map(|_| Verdict::MoreCalls);
            row.verdict = on_time.into_iter().chain(on_calls).fold(Verdict::Same, Verdict::min);
        }
        (change.is_some() || calls.is_some()).then_some(row)
    }

    fn counts(&self, counter: &str) -> Option<(u64, u64)> {
        Some((*self.old.counters.get(counter)?, *self.new.counters.get(counter)?))
    }

    fn time_cells(&self) -> [String; 4] {
        let Some(Change { old_us, new_us, noise }) = self.change else { return Default::default() };
        [
            format!("{old_us:.2}"),
            format!("{new_us:.2}"),
            percent(old_us, new_us),
            noise.map_or("unknown".into(), |noise| format!("{:.1}%", 100.0 * noise)),
        ]
    }

    fn count_cell(&self, counter: &str) -> String {
        match self.counts(counter) {
            None => String::new(),
            Some((old, new)) if old == new => new.to_string(),
            Some((old, new)) => format!("{old} to {new} ({})", percent(old as f64, new as f64)),
        }
    }
}

fn percent(old: f64, new: f64) -> String {
    format!("{:+.1}%", 100.0 * (new / old - 1.0))
}

/// The speeds of the cases that two runs both measured. It displays as Markdown.
pub struct Speeds<'a> {
    new: &'a Run,
    rows: Vec<Row<'a>>,
    /// `None` if the runs are not of the same device, so that neither is a regression of the other.
    tolerance: Option<f64>,
}

impl<'a> Speeds<'a> {
    /// Compares the runs. A change of up to `tolerance`, a share of the time, never counts.
    pub fn new(old: &'a Run, new: &'a Run, tolerance: f64) -> Self {
        let setup = |Run { header, .. }: &'a Run| {
            (&header.device, &header.description, header.evidence, header.threads)
        };
        let tolerance = (setup(old) == setup(new)).then_some(tolerance);
        let measured = |run: &'a Run| run.cases.iter().filter(|case| !case.outcome().is_failure());
        let before: HashMap<_, _> =
            measured(old).map(|case| (case.id.to_ascii_uppercase(), case)).collect();
        let row = |case: &'a CaseResult| {
            Row::new(before.get(&case.id.to_ascii_uppercase())?, case, tolerance)
        };
        let rows = measured(new).filter_map(row).sorted_by_key(|row| (row.verdict, &row.new.id));
        Self { new, rows: rows.collect(), tolerance }
    }

    /// The number of cases that are slower, or make more API calls.
    pub fn regressions(&self) -> usize {
        self.count(Verdict::Slower) + self.count(Verdict::MoreCalls)
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.rows.iter().filter(|row| row.verdict == verdict).count()
    }

    fn table(&self) -> String {
        let is_timed = self.rows.iter().any(|row| row.change.is_some());
        let is_counted = |name: &str| self.rows.iter().any(|row| row.counts(name).is_some());
        let counters = COUNTERS.into_iter().filter(|(name, _)| is_counted(name)).collect_vec();
        let mut heads = vec!["case"];
        heads.extend(["before, us", "after, us", "change", "noise"].iter().filter(|_| is_timed));
        heads.extend(counters.iter().map(|(_, head)| head).chain(&["verdict"]));
        let cells = |row: &Row<'_>| {
            let mut cells = vec![text::code(&row.new.id)];
            cells.extend(row.time_cells().into_iter().filter(|_| is_timed));
            cells.extend(counters.iter().map(|(name, _)| row.count_cell(name)));
            cells.push(row.verdict.to_string());
            cells
        };
        text::table(&heads, self.rows.iter().map(cells))
    }
}

impl fmt::Display for Speeds<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return writeln!(f, "No case was measured in both runs.");
        }
        writeln!(f, "{}", self.table())?;
        match self.tolerance {
            None => write!(f, "The devices or thread counts differ, so speed is not judged.")?,
            Some(tolerance) => write!(
                f,
                "Of {}, {} slower and {} faster by more than both {:.0}% and the noise, {} too \
                 noisy to tell, {} with more API calls.",
                text::count(self.rows.len(), "case"),
                self.count(Verdict::Slower),
                self.count(Verdict::Faster),
                100.0 * tolerance,
                self.count(Verdict::Noisy),
                self.count(Verdict::MoreCalls),
            )?,
        }
        writeln!(f, " {}", self.new.header.caveat())
    }
}
