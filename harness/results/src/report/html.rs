//! The report as one HTML page, which loads nothing.
//!
//! The page holds data and a script that draws it, and the script only ever makes text nodes of
//! that data. The matrix comes as plain JSON. Each op's cases are compressed apart and unpacked when
//! they are first wanted, so the page opens as fast for half a million cases as for ten.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{self, Write},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::ZlibEncoder};
use itertools::Itertools;
use opconform_backend::{Evidence, Profile};
use opconform_oracle::Mismatch;
use serde::Serialize;

use super::{
    Report,
    cell::{Cell, Standing, kernel_figures, percent},
    facts,
};
use crate::{CaseResult, Finding};

const HEAD: &str = include_str!("page/head.html");
const STYLE: &str = include_str!("page/style.css");
const BODY: &str = include_str!("page/body.html");
const SCRIPT: [&str; 5] = [
    include_str!("page/data.js"),
    include_str!("page/widgets.js"),
    include_str!("page/matrix.js"),
    include_str!("page/panel.js"),
    include_str!("page/main.js"),
];

/// Which cases the page lists by id. All of them are counted either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Every case.
    Full,
    /// Only the failures, for a page that is small enough to commit.
    Brief,
}

#[derive(Serialize)]
struct Page<'a> {
    brief: bool,
    devices: Vec<Device<'a>>,
    ops: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Device<'a> {
    label: &'a str,
    evidence: Evidence,
    caveat: &'static str,
    complete: bool,
    facts: Vec<(&'static str, String)>,
    profile: Option<&'a Profile>,
    findings: &'a [Finding],
    kernels: BTreeMap<&'a str, BTreeMap<&'a str, BTreeSet<u64>>>,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    cells: Vec<Summary>,
}

#[derive(Serialize)]
struct Summary {
    standing: Standing,
    counts: BTreeMap<String, usize>,
    closest: Option<u32>,
    closeness: [usize; 5],
}

/// The compressed part of a row.
#[derive(Serialize)]
struct Cases<'a> {
    ids: Vec<&'a str>,
    /// For each device.
    groups: Vec<Vec<Group<'a>>>,
}

/// Cases that differ only in their ids and errors.
#[derive(Serialize)]
struct Group<'a> {
    outcome: String,
    types: String,
    layouts: Vec<&'a str>,
    reason: &'a str,
    count: usize,
    /// Of each listed case: its position in [`Cases::ids`], its error as a percentage of its bound,
    /// and its wrong elements.
    cases: Vec<(usize, Option<u32>, Option<&'a Mismatch>)>,
}

impl<'a> Cases<'a> {
    fn new(cells: &[Cell<'a>], detail: Detail) -> Self {
        let is_listed = |case: &CaseResult| detail == Detail::Full || case.outcome().is_failure();
        let listed = cells.iter().map(|cell| cell.cases.iter().filter(|case| is_listed(case)));
        let ids =
            listed.map(|cases| cases.map(|case| case.id.as_str())).kmerge().dedup().collect_vec();
        let positions: HashMap<&str, usize> = ids.iter().copied().zip(0..).collect();
        let groups = cells.iter().map(|cell| {
            let mut groups = BTreeMap::new();
            for &case in &cell.cases {
                let key = (case.outcome(), case.type_label(), layouts(case), case.reason());
                let group = groups.entry(key).or_insert_with(|| Group::like(case));
                group.count += 1;
                if is_listed(case) {
                    let (position, error) =
                        (positions[case.id.as_str()], case.error_ratio.map(percent));
                    group.cases.push((position, error, case.mismatch.as_deref()));
                }
            }
            groups.into_values().collect()
        });
        Self { groups: groups.collect(), ids }
    }

    fn packed(&self) -> io::Result<String> {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&serde_json::to_vec(self)?)?;
        Ok(BASE64_STANDARD.encode(encoder.finish()?))
    }
}

impl<'a> Group<'a> {
    fn like(case: &'a CaseResult) -> Self {
        Self {
            outcome: case.outcome().to_string(),
            types: case.type_label(),
            layouts: layouts(case),
            reason: case.reason(),
            count: 0,
            cases: Vec::new(),
        }
    }
}

/// The layouts under which a case is counted. It is contiguous only if every operand is.
fn layouts(case: &CaseResult) -> Vec<&str> {
    let mut names = case.layouts.iter().map(String::as_str).sorted().dedup().collect_vec();
    if names.len() > 1 {
        names.retain(|&name| name != "contiguous");
    }
    names
}

impl Summary {
    fn of(cell: &Cell<'_>) -> Self {
        Self {
            standing: cell.standing(),
            counts: cell.tally.by_name(),
            closest: cell.closest(),
            closeness: cell.closeness(),
        }
    }
}

impl Report<'_> {
    /// The report as an HTML page.
    pub fn html(&self, detail: Detail) -> io::Result<String> {
        // In JSON a `<` can only be within a string, where this escape means the same.
        let data = serde_json::to_string(&self.page(detail))?.replace('<', "\\u003c");
        let mut html = format!("{HEAD}<style>\n{STYLE}</style>\n{BODY}");
        html += &format!("<script type=\"application/json\" id=\"report\">{data}</script>\n");
        for cells in self.rows.values() {
            let cases = Cases::new(cells, detail).packed()?;
            html += &format!("<script type=\"text/plain\" class=\"cases\">{cases}</script>\n");
        }
        Ok(html + &format!("<script>\n\"use strict\";\n{}</script>\n</html>\n", SCRIPT.join("\n")))
    }

    fn page(&self, detail: Detail) -> Page<'_> {
        let devices = self.runs.iter().zip(&self.labels).map(|(run, label)| Device {
            label,
            evidence: run.header.evidence,
            caveat: run.header.caveat(),
            complete: run.complete,
            facts: facts(run),
            profile: run.header.profile.as_ref(),
            findings: &run.findings,
            kernels: kernel_figures(&run.cases),
        });
        let ops = (self.rows.iter())
            .map(|(name, cells)| Row { name, cells: cells.iter().map(Summary::of).collect() });
        Page { brief: detail == Detail::Brief, devices: devices.collect(), ops: ops.collect() }
    }
}
