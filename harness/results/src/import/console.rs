//! The console output of `test-backend-ops`.
//!
//! Older versions print a case's name, run it and print the error and the verdict, so a driver's
//! messages or a crash can come between the two. Newer ones print the error, the name and the
//! verdict once the case has run, so their logs do not name a case that crashed.

use std::sync::LazyLock;

use regex::Regex;

use super::{Log, PeerCase, complaint, death, pattern};
use crate::{Mode, Outcome, Timing, text};

static CASE: LazyLock<Regex> =
    pattern!(r"(?:^|\s)([A-Za-z]\w*)\((\w+=.*?)\):(?:\s|$)|  ([A-Z]\w*)\(\):");
static BACKEND: LazyLock<Regex> = pattern!(r"^\s*Backend \d+/\d+(?:: (.*\S)| \((.*)\))");
static DESCRIPTION: LazyLock<Regex> = pattern!(r"^\s*Device description: (.*\S)");
static TOTAL: LazyLock<Regex> = pattern!(r"(\d+)/(\d+) tests passed");
static CLOSING: LazyLock<Regex> = pattern!(r"^\s*Backend .*: (?:OK|FAIL)\s*$");
static VERDICT: LazyLock<Regex> = pattern!(
    r"(?x) (?<pass>\bOK\s*$) | (?<fail>\bFAIL\s*$) | (?<unclaimed>NOT\ SUPPORTED) | (?<claimed>\bSUPPORTED\s*$)
      | (?<skip>not\ supported(?:\s*\[.*|\s*$) | skipping\ large\ tensors.*)
      | (?<runs>\d+)\ runs\ -\s+(?<time>[\d.]+)\ us/run"
);

/// The device of an excerpt that names none.
const UNNAMED: &str = "unknown";

#[derive(Default)]
pub(super) struct Parser {
    device: Option<String>,
    /// A case whose name has been printed, and its verdict not yet.
    open: Option<PeerCase>,
    complaints: Vec<String>,
    /// The first sign since the last verdict that the process died.
    death: Option<(Outcome, String)>,
    /// Failures since the device's first line, to check against its total.
    failures: usize,
    lacks_failures: bool,
}

impl Parser {
    pub fn line(&mut self, line: &str, log: &mut Log) {
        if let Some(found) = BACKEND.captures(line) {
            self.abandon(log);
            let name = found.get(1).or(found.get(2)).map(|name| name.as_str().to_owned());
            *self = Self { device: name, ..Self::default() };
        } else if let Some(found) = DESCRIPTION.captures(line) {
            log.device(self.device()).run.header.description = found[1].to_owned();
        } else if let Some(found) = TOTAL.captures(line) {
            self.abandon(log);
            self.check_total(found[1].parse().unwrap_or(0), found[2].parse().unwrap_or(0), log);
            log.device(self.device()).run.complete = !self.lacks_failures;
        } else if CLOSING.is_match(line) {
            self.abandon(log);
            log.device(self.device()).run.complete = !self.lacks_failures;
        } else {
            self.cases(line, log);
        }
    }

    pub fn finish(mut self, log: &mut Log) {
        match (&self.open, &self.death) {
            (Some(case), None) => {
                log.warnings.push(format!("the log ends in {}, before its verdict", case.id()));
            }
            _ => self.abandon(log),
        }
    }

    fn device(&self) -> &str {
        self.device.as_deref().unwrap_or(UNNAMED)
    }

    /// Reads the names of cases in `line`, and the text around them.
    fn cases(&mut self, line: &str, log: &mut Log) {
        let mut rest = 0;
        for found in CASE.captures_iter(line) {
            let name = found.get_match();
            self.text(&line[rest..name.start()], log);
            if self.open.is_some() {
                self.abandon(log);
            }
            let part = |group| found.get(group).map(|part| part.as_str());
            let op = part(1).or(part(3)).unwrap_or_default();
            self.open = Some(PeerCase::new(op, part(2).unwrap_or_default()));
            log.device(self.device()).run.complete = false;
            rest = name.end();
        }
        self.text(&line[rest..], log);
    }

    /// Reads text that may hold an error, a verdict or the process's last words.
    fn text(&mut self, text: &str, log: &mut Log) {
        let verdict = VERDICT.captures(text);
        let before =
            &text[..verdict.as_ref().map_or(text.len(), |found| found.get_match().start())];
        self.complaints.extend(complaint(before).map(str::to_owned));
        self.death = self.death.take().or_else(|| death(text));
        let Some(verdict) = verdict else { return };
        let Some(case) = self.open.take() else { return };

        let has = |name| verdict.name(name).is_some();
        let (mode, outcome, message) = match verdict.name("skip") {
            Some(rule) => (None, Outcome::Skip, rule.as_str().trim().to_owned()),
            None if has("pass") => (None, Outcome::Pass, String::new()),
            None if has("fail") => (None, Outcome::Fail, self.complaints.join(" ")),
            None if has("unclaimed") => {
                (Some(Mode::Support), Outcome::Skip, "not supported".into())
            }
            None if has("claimed") => (Some(Mode::Support), Outcome::Claimed, String::new()),
            None => (Some(Mode::Perf), Outcome::Claimed, String::new()),
        };
        let mut result = case.result(outcome, &message);
        result.timing = verdict.name("runs").zip(verdict.name("time")).and_then(|(runs, time)| {
            let (runs, time_us) = (runs.as_str().parse().ok()?, time.as_str().parse().ok()?);
            Some(Timing { runs, time_us, ..Timing::default() })
        });
        if let Some(mode) = mode {
            log.device(self.device()).run.header.mode = mode;
        }
        self.failures += usize::from(outcome.is_failure());
        log.add(self.device(), result);
        self.complaints.clear();
        self.death = None;
    }

    /// Ends the open case, which will get no verdict, or notes a death that no case accounts for.
    fn abandon(&mut self, log: &mut Log) {
        let complaints = std::mem::take(&mut self.complaints).join(" ");
        match (self.open.take(), self.death.take()) {
            (Some(case), death) => {
                let silent = format!("no verdict was printed {complaints}").trim_end().to_owned();
                let (outcome, message) = death.unwrap_or((Outcome::Fail, silent));
                self.failures += 1;
                log.add(self.device(), case.result(outcome, &message));
            }
            (None, Some((_, message))) if !log.device(self.device()).run.complete => {
                log.warnings.push(format!("the log does not name the case that died: {message}"));
            }
            (None, _) => {}
        }
    }

    fn check_total(&mut self, passed: usize, total: usize, log: &mut Log) {
        let failed = total.saturating_sub(passed);
        self.lacks_failures = failed > self.failures;
        if self.lacks_failures {
            let (failed, shown) = (text::count(failed, "failure"), self.failures);
            log.warnings.push(format!("the log counts {failed}, but shows {shown}"));
        }
    }
}
