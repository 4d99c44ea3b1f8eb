//! Runs variants of failing cases, to see which still fail in the same way.

use std::collections::HashMap;

use opconform_oracle::Case;
use opconform_results::{CaseResult, Status};

use super::trace::{Answer, Probe};
use crate::{error::Error, job::Entry, task::Action, workers::Workers};

/// Probes with workers. After an error it runs nothing more, and knows nothing.
pub struct Prober<'a> {
    workers: &'a mut Workers,
    symptom: Option<String>,
    budget: usize,
    /// Shrinking different failures leads through the same small cases.
    known: HashMap<String, CaseResult>,
    error: Option<Error>,
}

impl<'a> Prober<'a> {
    pub fn new(workers: &'a mut Workers, symptom: Option<String>, budget: usize) -> Self {
        Self { workers, symptom, budget, known: HashMap::new(), error: None }
    }

    pub fn into_error(self) -> Option<Error> {
        self.error
    }
}

impl Probe for Prober<'_> {
    fn budget(&self) -> usize {
        if self.error.is_some() { 0 } else { self.budget }
    }

    fn run(&mut self, cases: &[&Case]) -> Vec<Answer> {
        let entries: Vec<_> = cases.iter().map(|case| Entry::new(case).ok()).collect();
        let new = entries.iter().flatten().filter(|entry| !self.known.contains_key(&entry.id));
        let new: HashMap<_, _> = new.map(|entry| (&entry.id, entry.clone())).collect();
        if self.error.is_none() {
            let ran = self.workers.run(&Action::Probe, new.into_values(), |entry, report| {
                self.known.insert(entry.id, report.result);
                Ok(())
            });
            self.error = ran.err();
        }
        let answer = |entry: &Option<Entry>| match entry
            .as_ref()
            .and_then(|entry| self.known.get(&entry.id))
        {
            Some(result) if result.status == Status::Pass => Answer::Passes,
            Some(result) if result.status != Status::Skip && result.symptom == self.symptom => {
                Answer::Fails(Box::new(result.clone()))
            }
            _ => Answer::Unknown,
        };
        entries.iter().map(answer).collect()
    }
}
