//! `--baseline`, `--bless` and `--summary`, and the `gate` command that applies them to a file.

use std::{
    env,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use itertools::Itertools;
use opconform_results::{
    FileError, Header, Run, atomic,
    gate::{Baseline, Decision, Judgement, Purpose, Refusal},
    summary::{Console, PullRequest},
};

use super::test;
use crate::{
    console,
    error::{Error, Exit},
};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// A result file
    file: PathBuf,

    #[command(flatten)]
    gate: GateArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        self.gate.check_apart_from(Some(&self.file))?;
        let run = Run::read(&self.file)?;
        self.gate.open(&run.header)?.conclude(&run, &[], &mut console::stdout())
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Gate")]
pub struct GateArgs {
    /// Fail only on regressions against this baseline
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Write this run's results into the baseline, keeping its notes and its other cases
    #[arg(long, requires = "baseline")]
    bless: bool,

    /// Write a short Markdown summary there, for a pull request
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

/// A gate that is known to apply to the run.
pub struct Gate<'a> {
    args: &'a GateArgs,
    baseline: Option<(&'a Path, Baseline)>,
}

impl GateArgs {
    /// Refuses to let `results` or the summary overwrite the baseline, or each other.
    pub fn check_apart_from(&self, results: Option<&Path>) -> Result<(), Error> {
        let files = [
            ("the result file", results),
            ("--baseline", self.baseline.as_deref()),
            ("--summary", self.summary.as_deref()),
        ];
        let given = files.into_iter().filter_map(|(role, path)| Some((role, path?)));
        match given.tuple_combinations().find(|((_, a), (_, b))| resolved(a) == resolved(b)) {
            Some(((first, path), (second, _))) => {
                let cause = format!("it is both {first} and {second}, which need a file each");
                Err(FileError::new(path, cause).into())
            }
            None => Ok(()),
        }
    }

    /// Reads the baseline, so that anything wrong with it is found before a case runs.
    pub fn open(&self, header: &Header) -> Result<Gate<'_>, Error> {
        let mut written = self.baseline.iter().filter(|_| self.bless).chain(&self.summary);
        written.try_for_each(|path| atomic::check_writable(path))?;
        let path = self.baseline.as_deref();
        let baseline = path.map(|path| self.read(path, header)).transpose()?;
        Ok(Gate { args: self, baseline: path.zip(baseline) })
    }

    fn read(&self, path: &Path, header: &Header) -> Result<Baseline, Error> {
        // An empty file is what `mktemp` and `touch` leave.
        let is_new = match path.metadata() {
            Ok(metadata) => metadata.is_file() && metadata.len() == 0,
            Err(error) => error.kind() == ErrorKind::NotFound,
        };
        let (baseline, purpose) = match (self.bless, is_new) {
            (true, true) => (Baseline::new(header), Purpose::Bless),
            (true, false) => (Baseline::read(path)?, Purpose::Bless),
            (false, true) => {
                return Err(FileError::new(path, "there is no baseline; --bless writes one").into());
            }
            (false, false) => (Baseline::read(path)?, Purpose::Judge),
        };
        baseline.admit(header, purpose).map_err(|refusal| refused(path, refusal))?;
        Ok(baseline)
    }
}

impl Gate<'_> {
    /// Whether any option was given that needs the whole run in memory.
    pub fn needs_results(&self) -> bool {
        self.baseline.is_some() || self.args.summary.is_some()
    }

    /// Judges or blesses `run`, which set out to run `selected`.
    pub fn conclude(
        &self,
        run: &Run,
        selected: &[String],
        out: &mut dyn Write,
    ) -> Result<Exit, Error> {
        let Some((path, baseline)) = &self.baseline else {
            self.summarise(run, None)?;
            if !run.complete {
                return Err(Error::Incomplete("the run is incomplete".into()));
            }
            return test::exit(&run.header, &run.tally());
        };
        let judgement = baseline.judge(run, selected).map_err(|refusal| refused(path, refusal))?;
        if self.args.bless {
            self.summarise(run, None)?;
            return self.bless(path, run, &judgement, out);
        }
        self.summarise(run, Some(&judgement))?;
        write!(out, "{}", Console { judgement: &judgement, bless_command: &bless_command() })?;
        Ok(match judgement.decision {
            Decision::Pass => Exit::Success,
            Decision::Regressed => Exit::Failures,
            Decision::Incomplete | Decision::NothingRan => Exit::Incomplete,
        })
    }

    fn bless(
        &self,
        path: &Path,
        run: &Run,
        judgement: &Judgement,
        out: &mut dyn Write,
    ) -> Result<Exit, Error> {
        // Skips alone are worth recording only as the loss of what the baseline had passing.
        if judgement.decision == Decision::NothingRan && judgement.changes.is_empty() {
            return Err(Error::Incomplete("nothing ran, so the baseline is left as it was".into()));
        }
        // Other shards may have been blessed into the file since this run began.
        let _lock = atomic::lock(path);
        let blessed = self.args.read(path, &run.header)?.bless(run);
        let text = blessed.map_err(|refusal| refused(path, refusal))?.to_string();
        atomic::replace(path, &text).map_err(|error| Error::Incomplete(error.to_string()))?;
        for (kind, changes) in &judgement.changes {
            writeln!(out, "accepted, {kind}: {}", changes.len())?;
        }
        writeln!(out, "Blessed {}: {}.", path.display(), run.tally())?;
        Ok(Exit::Success)
    }

    fn summarise(&self, run: &Run, judgement: Option<&Judgement>) -> Result<(), Error> {
        let Some(path) = &self.args.summary else { return Ok(()) };
        let text = PullRequest { run, judgement }.to_string();
        atomic::replace(path, &text).map_err(|error| Error::Incomplete(error.to_string()))
    }
}

/// One spelling for every path to a file, even if the file does not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let in_its_folder = || {
        let whole = std::path::absolute(path).ok()?;
        Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?))
    };
    path.canonicalize().ok().or_else(in_its_folder).unwrap_or_else(|| path.into())
}

fn refused(path: &Path, refusal: Refusal) -> Error {
    match refusal {
        Refusal::Mismatch { .. } => FileError::new(path, refusal).into(),
        Refusal::Incomplete => Error::Incomplete(refusal.to_string()),
    }
}

/// This process's command line, with `--bless`.
fn bless_command() -> String {
    let words: Vec<String> = env::args_os().map(|word| word.to_string_lossy().into()).collect();
    let words = words.iter().map(String::as_str).chain(["--bless"]);
    shlex::try_join(words).unwrap_or_else(|_| "add --bless".into())
}
