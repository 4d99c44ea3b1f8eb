//! Joining the shards of a run into the run that they were cut from.

use std::{collections::BTreeMap, path::PathBuf};

use itertools::Itertools;

use crate::{FileError, Finding, Header, Plan, Run, Shard, gate::Origin};

/// Why files do not make one whole run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    /// A file does not belong with the others.
    #[error(transparent)]
    Foreign(FileError),
    /// A shard stopped early.
    #[error("{}: the run is incomplete; finish it with `--resume`", .0.display())]
    Incomplete(PathBuf),
    /// No file holds this shard.
    #[error("shard {0} is missing")]
    Missing(Shard),
    /// The results are not those of the selected cases.
    #[error(
        "the shards hold {found} results, which are not the {planned} cases that were selected"
    )]
    NotThePlan {
        /// The number of results.
        found: usize,
        /// The number of selected cases.
        planned: usize,
    },
}

const WHOLE: Shard = Shard { index: 1, count: 1 };

/// The run that `shards` make together, with its cases sorted. Each comes with its file's name.
pub fn merge(shards: Vec<(PathBuf, Run)>) -> Result<Run, MergeError> {
    let ordered = in_order(shards)?;
    let mut runs = ordered.into_iter();
    let mut whole = runs.next().ok_or(MergeError::Missing(WHOLE))?;
    for run in runs {
        whole.cases.extend(run.cases);
        whole.findings.extend(run.findings);
    }
    whole.header.shard = None;
    whole.cases.sort_by(|a, b| (&a.op, &a.id).cmp(&(&b.op, &b.id)));
    whole.findings = merge_findings(whole.findings);

    let found = Plan::of(whole.cases.iter().map(|case| &case.id).dedup());
    let planned = whole.header.plan.as_ref().unwrap_or(&found);
    if found != *planned || found.cases != whole.cases.len() {
        return Err(MergeError::NotThePlan { found: whole.cases.len(), planned: planned.cases });
    }
    Ok(whole)
}

/// The runs by shard, if they are every shard of one run, once each.
fn in_order(shards: Vec<(PathBuf, Run)>) -> Result<Vec<Run>, MergeError> {
    let mut by_index: BTreeMap<usize, (PathBuf, Run)> = BTreeMap::new();
    let mut count = 1;
    for (path, run) in shards {
        let shard = run.header.shard.unwrap_or(WHOLE);
        let foreign = |cause| MergeError::Foreign(FileError::new(&path, cause));
        if let Some((other_path, other)) = by_index.values().next() {
            let other_count = || format!("it is one of {} shards, not of {count}", shard.count);
            let difference = shard_difference(&other.header, &run.header);
            if let Some(difference) = difference.or((shard.count != count).then(other_count)) {
                let other = other_path.display();
                return Err(foreign(format!("this is not the run of {other}: {difference}")));
            }
        }
        if let Some((twin, _)) = by_index.get(&shard.index) {
            return Err(foreign(format!("shard {shard} is repeated: {} has it", twin.display())));
        }
        if !run.complete {
            return Err(MergeError::Incomplete(path));
        }
        count = shard.count;
        by_index.insert(shard.index, (path, run));
    }
    match (1..=count).find(|index| !by_index.contains_key(index)) {
        Some(index) => Err(MergeError::Missing(Shard { index, count })),
        None => Ok(by_index.into_values().map(|(_, run)| run).collect()),
    }
}

/// What keeps two shards from being parts of one run. They may come from different machines, or
/// from different GPUs of one model, and the plan says more of their cases than any path does.
pub(crate) fn shard_difference(ours: &Header, theirs: &Header) -> Option<String> {
    let mut theirs = theirs.clone();
    if Origin::of(ours).is_same_device(&Origin::of(&theirs)) {
        theirs.device.clone_from(&ours.device);
        theirs.description.clone_from(&ours.description);
    }
    if ours.plan.is_some() && ours.plan == theirs.plan {
        theirs.selection.clone_from(&ours.selection);
    }
    ours.difference(&theirs)
}

/// One finding for each cause, in the order of first appearance, with the shortest case.
fn merge_findings(findings: Vec<Finding>) -> Vec<Finding> {
    let mut merged: BTreeMap<(String, String), (usize, Finding)> = BTreeMap::new();
    for (position, finding) in findings.into_iter().enumerate() {
        let key = (finding.op.clone(), finding.cause.clone());
        let (_, kept) = merged
            .entry(key)
            .or_insert_with(|| (position, Finding { cases: 0, ..finding.clone() }));
        let cases = kept.cases.saturating_add(finding.cases);
        if finding.minimal.len() < kept.minimal.len() {
            *kept = finding;
        }
        kept.cases = cases;
    }
    let ordered = merged.into_values().sorted_by_key(|&(position, _)| position);
    ordered.map(|(_, finding)| finding).collect()
}
