//! `diff`: what changed between two result files.

use std::{io::Write, path::PathBuf};

use itertools::Itertools;
use opconform_backend::Evidence;
use opconform_peer::case_from_string;
use opconform_results::{Diff, Mode, Run, Speeds};

use super::printed;
use crate::error::{Error, Exit};

/// Cases listed for each kind of change, without `--all`.
const LISTED: usize = 10;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The earlier run, or the first device
    old: PathBuf,

    /// The later run, or the second device
    new: PathBuf,

    /// List every case that changed
    #[arg(long)]
    all: bool,

    /// For two perf runs: the slowdown that is accepted even if it exceeds the noise
    #[arg(long, value_name = "PERCENT", default_value_t = 10)]
    tolerance: u16,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let (mut old, mut new) = (Run::read(&self.old)?, Run::read(&self.new)?);
        match [&old, &new].map(|run| run.header.evidence == Evidence::Imported) {
            [true, false] => translate(&mut old),
            [false, true] => translate(&mut new),
            _ => {}
        }
        let diff = Diff::new(&old, &new, if self.all { usize::MAX } else { LISTED });
        let (mut text, mut regressions) = (diff.to_string(), diff.regressions());
        if [&old, &new].iter().all(|run| run.header.mode == Mode::Perf) {
            let speeds = Speeds::new(&old, &new, f64::from(self.tolerance) / 100.0);
            text = format!("{text}\n{speeds}");
            regressions += speeds.regressions();
        }
        printed(std::io::stdout().write_all(text.as_bytes()).map_err(Error::from))?;
        Ok(match regressions {
            1.. => Exit::Failures,
            0 if new.complete => Exit::Success,
            0 => Exit::Incomplete,
        })
    }
}

/// Gives imported cases the ids under which `--rerun` runs them. Of several strings for one case,
/// a failure is kept before a pass, and a pass before a skip.
fn translate(run: &mut Run) {
    for result in &mut run.cases {
        if let Ok(case) = case_from_string(&result.id) {
            (result.id, result.op) = (case.to_string(), case.label);
        }
    }
    run.cases.sort_by_key(|result| (!result.outcome().is_failure(), result.outcome()));
    run.cases = run.cases.drain(..).unique_by(|result| result.id.clone()).collect();
}
