//! Short accounts of a run and of the gate's judgement, for a terminal and for a pull request.

use std::fmt::{self, Write};

use itertools::Itertools;

use crate::{
    Header, Outcome, Run, Tally,
    gate::{Judgement, Kind},
    text::{self, code, markdown},
};

/// Rows in each list of a pull request's summary. GitHub limits a comment to 65,536 characters.
const MARKDOWN_ROWS: usize = 10;
/// Characters of a message that are shown in such a row.
const MARKDOWN_MESSAGE: usize = 200;
/// Cases of each kind that are printed on a terminal.
const CONSOLE_ROWS: usize = 20;

/// The judgement, for a terminal.
pub struct Console<'a> {
    /// What the gate found.
    pub judgement: &'a Judgement,
    /// The command that would accept it.
    pub bless_command: &'a str,
}

impl fmt::Display for Console<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let judgement = self.judgement;
        for notice in &judgement.notices {
            writeln!(f, "Changed since the baseline: {}", text::line(notice))?;
        }
        // The worst come last, where they stay on the screen.
        for (kind, changes) in judgement.changes.iter().rev() {
            let prefix = if kind.is_regression() { "REGRESSION, " } else { "" };
            writeln!(f, "{prefix}{kind}: {}", changes.len())?;
            let shown = &changes[..changes.len().min(CONSOLE_ROWS)];
            for alike in shown.chunk_by(|a, b| a.detail == b.detail) {
                alike
                    .iter()
                    .try_for_each(|change| writeln!(f, "  {}", text::line(&change.case)))?;
                writeln!(f, "      {}", text::line(&alike[0].detail))?;
            }
            if changes.len() > CONSOLE_ROWS {
                writeln!(f, "  and {} more", changes.len() - CONSOLE_ROWS)?;
            }
        }
        if judgement.unrecorded > 0 {
            writeln!(f, "new to the baseline, or newly run: {}", judgement.unrecorded)?;
        }
        if judgement.is_improved() || judgement.changes.keys().any(|kind| kind.is_regression()) {
            writeln!(f, "To accept these results: {}", text::line(self.bless_command))?;
        }
        writeln!(f, "{}", judgement.headline())
    }
}

/// A run in Markdown, short enough for a comment on a pull request.
pub struct PullRequest<'a> {
    /// The run.
    pub run: &'a Run,
    /// What the gate found, if there was a baseline.
    pub judgement: Option<&'a Judgement>,
}

impl fmt::Display for PullRequest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Header { device, description, driver, .. } = &self.run.header;
        writeln!(f, "### opconform on {}\n", code(device))?;
        writeln!(f, "**{}** {}.\n", self.headline(), self.run.tally())?;
        let about = [description, driver].into_iter().filter(|text| !text.is_empty());
        let about = about.map(|text| code(text)).chain([markdown(&self.run.header.scope())]);
        writeln!(f, "{} {}.", self.run.header.caveat(), about.format(", "))?;
        match self.judgement {
            Some(judgement) => write_judgement(f, judgement)?,
            None => self.write_failing_ops(f)?,
        }
        let findings = self.run.findings.iter().map(|finding| {
            vec![message(&finding.cause), finding.cases.to_string(), code(&finding.replay)]
        });
        write_list(f, "Findings", &["Cause", "Cases", "Smallest case"], findings.collect())
    }
}

impl PullRequest<'_> {
    fn headline(&self) -> String {
        let tally = self.run.tally();
        match self.judgement {
            Some(judgement) => judgement.headline(),
            None if !self.run.complete => "The run is incomplete.".into(),
            None if tally.failures() > 0 => {
                format!("{}.", text::count(tally.failures(), "failure"))
            }
            None if tally[Outcome::Pass] == 0 => "No case ran.".into(),
            None => "No failure.".into(),
        }
    }

    fn write_failing_ops(&self, f: &mut impl Write) -> fmt::Result {
        let by_op = self.run.cases_by_op().into_iter();
        let tallies = by_op.map(|(op, cases)| (op, cases.into_iter().collect::<Tally>()));
        let failing = tallies.filter(|(_, tally)| tally.failures() > 0);
        let rows = failing.map(|(op, tally)| vec![markdown(op), tally.to_string()]);
        write_list(f, "Failing ops", &["Op", "Results"], rows.collect())
    }
}

fn write_judgement(f: &mut impl Write, judgement: &Judgement) -> fmt::Result {
    for notice in &judgement.notices {
        writeln!(f, "\nChanged since the baseline: {}", markdown(notice))?;
    }
    for (&kind, changes) in &judgement.changes {
        if kind == Kind::Known {
            writeln!(f, "\n{}.", text::count(changes.len(), "known failure"))?;
            continue;
        }
        let title =
            format!("{}: {kind}", if kind.is_regression() { "Regression" } else { "Change" });
        let rows = changes.iter().map(|change| vec![code(&change.case), message(&change.detail)]);
        write_list(f, &title, &["Case", "Result"], rows.collect())?;
    }
    Ok(())
}

fn message(text: &str) -> String {
    let cut = if text.chars().count() > MARKDOWN_MESSAGE { "…" } else { "" };
    markdown(&format!("{text:.MARKDOWN_MESSAGE$}{cut}"))
}

fn write_list(
    f: &mut impl Write,
    title: &str,
    heads: &[&str],
    rows: Vec<Vec<String>>,
) -> fmt::Result {
    let count = rows.len();
    if count > 0 {
        let table = text::table(heads, rows.into_iter().take(MARKDOWN_ROWS));
        write!(f, "\n**{title}** ({count})\n\n{table}")?;
    }
    if count > MARKDOWN_ROWS {
        writeln!(f, "\nand {} more.", count - MARKDOWN_ROWS)?;
    }
    Ok(())
}
