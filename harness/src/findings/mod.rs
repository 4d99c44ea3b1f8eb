//! Groups failures by cause, each with the smallest case that shows it.
//!
//! Failures of one op with one symptom are traced together. The plainest is shrunk, and the
//! features that its minimal case cannot do without are the cause. Another failure joins it only
//! if it has those features and stops failing without them; if it goes on failing, it has a second
//! cause, and is traced in its turn.

mod probe;
mod trace;

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use opconform_library::{Feature, Realism};
use opconform_results::{CaseResult, Finding};

use crate::{error::Error, workers::Workers};

/// Failures that share a cause.
#[derive(Clone, Debug)]
pub struct Group {
    /// The features that the failures need. `None` if they were not traced.
    cause: Option<Vec<Feature>>,
    /// How many failures it explains.
    cases: usize,
    /// The result of the smallest case.
    pub minimal: CaseResult,
}

impl Group {
    /// How likely a real model is to meet it: as likely as its least likely feature.
    fn realism(&self) -> Option<Realism> {
        self.cause.iter().flatten().map(Feature::realism).max()
    }

    /// The group as it is stored and shown.
    pub fn finding(&self, workers: &Workers) -> Finding {
        let minimal = &self.minimal;
        let symptom = minimal.symptom.as_deref().unwrap_or("failure");
        let cause = match self.cause.as_deref() {
            None => format!("{symptom}, cause not traced"),
            Some([]) => format!("{symptom}, even in a plain case"),
            Some(features) => format!("{symptom}, with {}", features.iter().format(" and ")),
        };
        Finding {
            op: minimal.op.clone(),
            cause,
            cases: self.cases,
            minimal: minimal.id.clone(),
            reason: minimal.reason().into(),
            mismatch: minimal.mismatch.clone(),
            replay: workers.replay_command(&minimal.id),
        }
    }
}

/// The failures of a run, by op and symptom.
#[derive(Default)]
pub struct Failures(BTreeMap<(String, Option<String>), Vec<CaseResult>>);

impl Failures {
    /// Keeps `result` if it is a failure.
    pub fn add(&mut self, result: &CaseResult) {
        if result.outcome().is_failure() {
            let key = (result.op.clone(), result.symptom.clone());
            self.0.entry(key).or_default().push(result.clone());
        }
    }

    /// The number of sets that [`Self::group`] reports progress on.
    pub fn sets(&self) -> usize {
        self.0.len()
    }

    /// The groups, those that real models meet first. Shrinking one case takes at most `budget`
    /// runs. If the workers stop, the rest stay untraced, and the error is returned too.
    pub fn group(
        self,
        workers: &mut Workers,
        budget: usize,
        mut progress: impl FnMut(),
    ) -> (Vec<Group>, Option<Error>) {
        let (mut groups, mut stop) = (Vec::new(), None);
        for failures in self.0.into_values() {
            let budget = if stop.is_some() { 0 } else { budget };
            let mut prober = probe::Prober::new(workers, failures[0].symptom.clone(), budget);
            groups.extend(trace::trace(failures, &mut prober));
            stop = stop.or(prober.into_error());
            progress();
        }
        groups.sort_by_key(|group| (group.realism(), Reverse(group.cases)));
        (groups, stop)
    }
}
