//! Conformance reports: any number of runs as Markdown, and as one self-contained HTML page.
//!
//! Both are functions of the set of results alone, whatever their order, so that a committed report
//! can be checked for freshness.

mod cell;
mod html;
mod markdown;

use std::{collections::BTreeMap, path::PathBuf};

use itertools::Itertools;

use self::cell::Cell;
pub use self::html::Detail;
use crate::{MergeError, Run, merge, merge::shard_difference};

/// The runs of `files`, with the shards of each merged into one. A shard given alone stays one.
pub fn gather(files: Vec<(PathBuf, Run)>) -> Result<Vec<Run>, MergeError> {
    let mut groups: Vec<Vec<(PathBuf, Run)>> = Vec::new();
    for (path, run) in files {
        let is_sibling = |other: &Run| {
            run.header.shard.and(other.header.shard).is_some()
                && shard_difference(&other.header, &run.header).is_none()
        };
        match groups.iter_mut().find(|group| is_sibling(&group[0].1)) {
            Some(group) => group.push((path, run)),
            None => groups.push(vec![(path, run)]),
        }
    }
    let whole = |group: Vec<_>| match <[_; 1]>::try_from(group) {
        Ok([(_, run)]) => Ok(run),
        Err(shards) => merge(shards),
    };
    groups.into_iter().map(whole).collect()
}

/// Runs side by side, one in each column.
pub struct Report<'a> {
    runs: &'a [Run],
    /// The heading of each column.
    labels: Vec<String>,
    /// For each op, one cell for each run.
    rows: BTreeMap<&'a str, Vec<Cell<'a>>>,
}

impl<'a> Report<'a> {
    /// Arranges `runs` by op.
    pub fn new(runs: &'a [Run]) -> Self {
        let mut rows: BTreeMap<&str, Vec<Cell<'_>>> = BTreeMap::new();
        for (column, run) in runs.iter().enumerate() {
            for (op, cases) in run.cases_by_op() {
                let empty_row = || runs.iter().map(|_| Cell::default()).collect();
                rows.entry(op).or_insert_with(empty_row)[column] = Cell::new(cases);
            }
        }
        Self { runs, labels: labels(runs), rows }
    }

    /// The cells of one run that have cases, with their ops.
    fn column(&self, column: usize) -> impl Iterator<Item = (&'a str, &Cell<'a>)> {
        let cells = self.rows.iter().map(move |(&op, cells)| (op, &cells[column]));
        cells.filter(|(_, cell)| !cell.cases.is_empty())
    }
}

/// The devices' names, numbered where they repeat.
fn labels(runs: &[Run]) -> Vec<String> {
    let names = runs.iter().map(|run| run.header.device.as_str()).collect_vec();
    let label = |(column, name): (usize, &&str)| {
        let count = |names: &[&str]| names.iter().filter(|other| *other == name).count();
        match count(&names) {
            1 => (*name).to_owned(),
            _ => format!("{name} ({})", count(&names[..=column])),
        }
    };
    names.iter().enumerate().map(label).collect()
}

/// What is shown of each device, by name.
fn facts(run: &Run) -> Vec<(&'static str, String)> {
    let header = &run.header;
    let cut = if run.complete { "" } else { "; the run is INCOMPLETE" };
    let facts = [
        ("Name", Some(header.description.clone())),
        ("PCI id", header.pci_id.map(|id| format!("{id:#06x}"))),
        ("Backend", Some(header.family.clone())),
        ("Driver", Some(header.driver.clone())),
        ("Evidence", Some(header.evidence.to_string())),
        ("Selection", Some(header.scope())),
        ("Precision profile", header.profile.as_ref().map(|profile| profile.name.clone())),
        ("Tool", Some(header.tool.clone())),
        ("Results", Some(format!("{}{cut}", run.tally()))),
    ];
    let known = |(name, value): (_, Option<String>)| Some((name, value.filter(|v| !v.is_empty())?));
    facts.into_iter().filter_map(known).collect()
}
