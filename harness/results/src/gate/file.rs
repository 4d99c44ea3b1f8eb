//! The text of a baseline: one keyword and one value on each line.

use std::{collections::BTreeMap, fmt, io, path::Path};

use itertools::Itertools;

use super::{
    baseline::{Baseline, Digest, Group, Known, Section, fold},
    origin::{Fact, Origin},
};
use crate::{FileError, Outcome, lines::Lines, run::MOST_CASES};

const MAGIC: &str = "opconform-baseline";
const VERSION: &str = "1";
const PREAMBLE: &str = "\
# Written by `opconform --bless`. Failures are listed whole, other cases by a digest of their id.
# To say why a failure is accepted, add a line `note TEXT` under it. Blessing keeps notes, and
# drops comments.";

/// A line of digests ends after one in this many, chosen by its value and not by its position, so
/// that a new case changes one line.
const DIGESTS_PER_LINE: u64 = 24;

/// `text` as it is if it would read back the same, and otherwise as a JSON string.
fn quote(text: &str) -> String {
    let is_plain =
        !text.starts_with('"') && text.trim() == text && !text.contains(char::is_control);
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

fn unquote(text: &str) -> String {
    serde_json::from_str(text).unwrap_or_else(|_| text.to_owned())
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{PREAMBLE}\n{MAGIC} {VERSION}")?;
        for (fact, value) in &self.origin.0 {
            writeln!(f, "{fact} {}", quote(value))?;
        }
        for (op, section) in &self.sections {
            write!(f, "\nop {}\n{section}", quote(op))?;
        }
        writeln!(f, "\nend")
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for known in self.failures.values() {
            writeln!(f, "{} {}", known.outcome, quote(&known.id))?;
            known.symptom.iter().try_for_each(|text| writeln!(f, "  symptom {}", quote(text)))?;
            known.notes.iter().try_for_each(|text| writeln!(f, "  note {}", quote(text)))?;
        }
        let mut groups: BTreeMap<&Group, Vec<Digest>> = BTreeMap::new();
        for (&digest, group) in &self.others {
            groups.entry(group).or_default().push(digest);
        }
        for (Group { outcome, label }, digests) in groups {
            writeln!(f, "{}", format!("{outcome} {} {}", digests.len(), quote(label)).trim_end())?;
            for line in digests.split_inclusive(|digest| digest.0 % DIGESTS_PER_LINE == 0) {
                writeln!(f, "  = {}", line.iter().format(" "))?;
            }
        }
        Ok(())
    }
}

impl Baseline {
    /// Reads a baseline file.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::from_lines(Lines::open(path)?)
    }

    /// Reads a baseline from `input`. Errors name `path`.
    pub fn from_reader(input: impl io::Read, path: &Path) -> Result<Self, FileError> {
        Self::from_lines(Lines::new(input, path))
    }

    fn from_lines(mut lines: Lines<'_>) -> Result<Self, FileError> {
        let Some(first) = lines.next_content()? else {
            return Err(FileError::new(lines.path(), "the file is empty"));
        };
        check_version(&first.text).map_err(|cause| lines.error(cause))?;
        let mut parser = Parser::default();
        while let Some(line) = lines.next_content()? {
            parser.line(&line.text).map_err(|cause| lines.error(cause))?;
        }
        if !parser.ended {
            return Err(lines.error("the baseline is cut off: it lacks its last line, `end`"));
        }
        Ok(Self { origin: parser.origin, sections: parser.sections })
    }
}

/// The first word of `text`, and the rest.
fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn check_version(line: &str) -> Result<(), String> {
    let (magic, version) = split(line);
    if !magic.eq_ignore_ascii_case(MAGIC) {
        Err(format!("this is not a baseline, which starts with `{MAGIC}`; `--bless` writes one"))
    } else if version != VERSION {
        Err(format!("the baseline has version {version:.20}, and this build reads {VERSION}"))
    } else {
        Ok(())
    }
}

/// The entry that indented lines add to.
#[derive(Default)]
enum Open {
    #[default]
    Nothing,
    Failure(Known),
    Group {
        group: Group,
        stated: usize,
        listed: usize,
    },
}

#[derive(Default)]
struct Parser {
    origin: Origin,
    sections: BTreeMap<String, Section>,
    op: Option<String>,
    open: Open,
    cases: usize,
    ended: bool,
}

impl Parser {
    fn line(&mut self, line: &str) -> Result<(), String> {
        let (word, value) = split(line);
        let keyword = word.trim_end_matches(':').to_ascii_lowercase();
        match keyword.as_str() {
            _ if self.ended => Err("this follows the last line, `end`".into()),
            "=" => value.split_whitespace().try_for_each(|digest| self.digest(digest.parse()?)),
            "note" => self.failure(word).map(|known| known.notes.push(unquote(value))),
            "symptom" => match self.failure(word)?.symptom.replace(unquote(value)) {
                Some(_) => Err("this failure already has a symptom".into()),
                None => Ok(()),
            },
            _ => self.close().and_then(|()| self.entry(&keyword, value)),
        }
    }

    fn entry(&mut self, keyword: &str, value: &str) -> Result<(), String> {
        if let Ok(fact) = keyword.parse::<Fact>() {
            if self.origin.0.insert(fact, unquote(value)).is_some() {
                return Err(format!("`{fact}` is given twice"));
            }
        } else if let Ok(outcome) = keyword.parse() {
            self.open = self.start(outcome, value)?;
        } else if keyword == "op" {
            self.op = Some(fold(&unquote(value)));
        } else if keyword == "end" {
            self.ended = true;
        } else if keyword.starts_with("<<<<<<<") {
            return Err("this is an unresolved merge conflict; take either side, then bless".into());
        } else {
            return Err(format!("unknown keyword `{keyword:.40}`"));
        }
        Ok(())
    }

    fn start(&mut self, outcome: Outcome, value: &str) -> Result<Open, String> {
        let section = self.section()?;
        if outcome.is_failure() {
            let id = unquote(value);
            if section.failures.contains_key(&fold(&id)) {
                return Err("this case is listed twice".into());
            }
            return Ok(Open::Failure(Known { id, outcome, symptom: None, notes: Vec::new() }));
        }
        let (count, label) = split(value);
        let stated = count.parse().map_err(|_| format!("`{outcome}` needs a number of cases"))?;
        Ok(Open::Group {
            group: Group { outcome, label: unquote(label).into() },
            stated,
            listed: 0,
        })
    }

    fn digest(&mut self, digest: Digest) -> Result<(), String> {
        let Open::Group { group, listed, .. } = &mut self.open else {
            return Err("digests belong under `pass`, `claimed` or `skip`".into());
        };
        *listed += 1;
        let group = group.clone();
        self.count_case()?;
        match self.section()?.others.insert(digest, group) {
            Some(_) => Err(format!("the case `{digest}` is listed twice")),
            None => Ok(()),
        }
    }

    fn close(&mut self) -> Result<(), String> {
        match std::mem::take(&mut self.open) {
            Open::Failure(known) => {
                self.count_case()?;
                self.section()?.failures.insert(fold(&known.id), known);
            }
            Open::Group { stated, listed, .. } if stated != listed => {
                return Err(format!("the group above states {stated} cases, but lists {listed}"));
            }
            Open::Group { .. } | Open::Nothing => {}
        }
        Ok(())
    }

    fn count_case(&mut self) -> Result<(), String> {
        self.cases += 1;
        if self.cases > MOST_CASES {
            return Err(format!("a baseline may hold at most {MOST_CASES} cases"));
        }
        Ok(())
    }

    fn section(&mut self) -> Result<&mut Section, String> {
        let op = self.op.clone().ok_or("cases belong under an `op` line")?;
        Ok(self.sections.entry(op).or_default())
    }

    fn failure(&mut self, keyword: &str) -> Result<&mut Known, String> {
        match &mut self.open {
            Open::Failure(known) => Ok(known),
            _ => Err(format!("`{keyword}` belongs under a failure")),
        }
    }
}
