//! Which cases to run, and in what order.

mod gradients;
mod listed;
mod ops;
mod plan;
mod spool;

use std::{
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
};

use itertools::{Either, Itertools};
use opconform_library::{Library, Model, Shelf, Suite};
use opconform_oracle::{Case, Fill, Op};
use opconform_results::{Mode, Selection, Shard};
use regex::{Regex, RegexBuilder};
use xxhash_rust::xxh3::xxh3_64;

use listed::Listed;
pub use listed::parse_case;
use ops::OpFilter;
pub use plan::Plan;

use crate::{error::Error, job::Entry};

/// Which cases to take.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// Op names, regexes on them, or whole cases, with commas between
    #[arg(short = 'o', long = "op", value_name = "A,B")]
    ops: Vec<String>,

    /// Keep only the cases whose id matches
    #[arg(short, long, value_name = "REGEX", value_parser = id_filter)]
    params: Option<Regex>,

    /// quick, standard or full; only full has the multi-GiB cases
    #[arg(long, default_value = "standard")]
    pub suite: Suite,

    /// Your own YAML cases, a file or a folder, in place of the library
    #[arg(long, value_name = "PATH")]
    cases: Vec<PathBuf>,

    /// Test the weight shapes and types of a GGUF model, in place of the library; only its header
    /// is read
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cases", "rerun"])]
    model: Option<PathBuf>,

    /// Take the cases from a result file, in place of the library
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cases", "suite", "seed"])]
    rerun: Option<PathBuf>,

    /// Take the cases from a file of llama.cpp's test-export-graph-ops, in place of the library
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cases", "model", "rerun", "suite", "seed"])]
    test_file: Option<PathBuf>,

    /// The seed of the library's draws and data
    #[arg(long, value_name = "N|random", default_value = "0", value_parser = seed)]
    pub seed: Seed,

    /// Take one of N stable slices of about equal cost, with I from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

/// A seed, and how it was chosen.
#[derive(Clone, Copy, Debug)]
pub struct Seed {
    /// The seed.
    pub value: u64,
    is_random: bool,
}

fn seed(text: &str) -> Result<Seed, &'static str> {
    if text.eq_ignore_ascii_case("random") {
        // 32 bits are easy to copy, and survive tools that read JSON numbers as doubles.
        return Ok(Seed { value: RandomState::new().hash_one(()) >> 32, is_random: true });
    }
    let value = text.parse().map_err(|_| "give a whole number, or `random`")?;
    Ok(Seed { value, is_random: false })
}

fn id_filter(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).build()
}

/// Where cases come from.
enum Source {
    Libraries(Vec<Library>),
    Listed(Vec<Listed>),
}

/// A selection with its files read and its names resolved.
pub struct Selected<'a> {
    args: &'a SelectionArgs,
    mode: Mode,
    source: Source,
    filter: OpFilter,
}

impl SelectionArgs {
    /// Reads the files and resolves the names. Each `mode` has its own part of the library.
    pub fn resolve(&self, mode: Mode) -> Result<Selected<'_>, Error> {
        let shelf = match mode {
            Mode::Test | Mode::Support => Shelf::Test,
            Mode::Perf => Shelf::Perf,
            Mode::Grad => Shelf::Grad,
        };
        let source = match (&self.rerun, &self.test_file, &self.model) {
            (Some(path), ..) => Source::Listed(listed::in_results(path)?),
            (_, Some(path), _) => Source::Listed(listed::in_test_file(path)?),
            (.., Some(path)) => Source::Listed(self.model_cases(path, mode)?),
            _ if self.cases.is_empty() => Source::Libraries(vec![Library::embedded(shelf)]),
            _ => {
                Source::Libraries(self.cases.iter().map(|path| Library::load(path)).try_collect()?)
            }
        };
        let filter = OpFilter::new(&self.ops, &source.names())?;
        if self.seed.is_random {
            if self.shard.is_some() {
                return Err(Error::usage("shards must share a seed; give --seed a number"));
            }
            crate::console::note(format_args!("the seed is {0} (--seed {0})", self.seed.value));
        }
        Ok(Selected { args: self, mode, source, filter })
    }

    fn model_cases(&self, path: &Path, mode: Mode) -> Result<Vec<Listed>, Error> {
        let made = Model::read(path).map_err(Error::usage)?.cases(self.suite, self.seed.value);
        if !made.untested.is_empty() {
            let names = made.untested.iter().format(", ");
            crate::console::note(format_args!("these weights have no case: {names}"));
        }
        // Each shape also comes with exact data, which is mostly zeros and not worth timing.
        let wanted = |case: &Case| mode != Mode::Perf || case.fill == Fill::Normal;
        Ok(made.cases.into_iter().filter(wanted).map(Listed::from).collect())
    }
}

impl Source {
    /// The ops and graphs that have cases here, and every other op.
    fn names(&self) -> Vec<&str> {
        let here: Vec<&str> = match self {
            Self::Libraries(libraries) => libraries.iter().flat_map(Library::ops).collect(),
            Self::Listed(cases) => cases.iter().map(|case| case.op.as_str()).collect(),
        };
        here.into_iter().chain(Op::all().map(|op| op.name)).sorted_unstable().dedup().collect()
    }
}

impl Selected<'_> {
    /// The names that `--op` takes, less those that it excludes.
    pub fn ops(&self) -> impl Iterator<Item = &str> {
        self.source.names().into_iter().filter(|name| self.filter.takes(name))
    }

    /// The selected cases of all shards, each once, in the order of their source.
    pub fn entries(&self) -> impl Iterator<Item = Result<Entry, Error>> {
        let (args, filter) = (self.args, &self.filter);
        let stored: Box<dyn Iterator<Item = Result<Case, Error>>> = match &self.source {
            Source::Listed(_) => Box::new(self.listed().filter_map(Listed::case).map(Ok)),
            Source::Libraries(libraries) => Box::new(
                libraries
                    .iter()
                    .flat_map(|library| {
                        library.cases(args.suite, args.seed.value, |op| filter.takes(op))
                    })
                    .map(|planned| Ok(planned?.case)),
            ),
        };
        let mut seen = std::collections::HashSet::new();
        let cases = filter.cases().iter().cloned().map(Ok).chain(stored);
        let cases = match self.mode {
            Mode::Grad => Either::Left(gradients::of(cases)),
            _ => Either::Right(cases),
        };
        cases
            .map(|case| Entry::new(&case?).map_err(Error::usage))
            .chain(self.listed().filter_map(Listed::untranslated).map(Ok))
            .filter_ok(|entry| args.params.as_ref().is_none_or(|regex| regex.is_match(&entry.id)))
            .filter_ok(move |entry| seen.insert(xxh3_64(entry.id.as_bytes())))
    }

    /// The selected ones among the cases that a file gave one by one.
    fn listed(&self) -> impl Iterator<Item = &Listed> {
        let cases = if let Source::Listed(cases) = &self.source { cases.as_slice() } else { &[] };
        cases.iter().filter(|case| self.filter.takes(&case.op))
    }

    /// The cases of this shard, in the order in which to run them.
    pub fn plan(&self) -> Result<Plan, Error> {
        Plan::new(self.entries(), self.args.shard)
    }

    /// The selection, for the header of a result file.
    pub fn describe(&self) -> Selection {
        let text = |path: &PathBuf| path.display().to_string();
        Selection {
            ops: self.filter.describe(),
            params: self.args.params.as_ref().map(Regex::to_string),
            cases: self.args.cases.iter().chain(&self.args.model).map(text).collect(),
            rerun: self.args.rerun.as_ref().or(self.args.test_file.as_ref()).map(text),
        }
    }
}
