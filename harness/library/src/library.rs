//! A set of case files, and the stream of their cases.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::{Either, Itertools};
use opconform_backend::yaml::{Error, Place, Source};
use opconform_oracle::Case;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    EntryInfo, Shelf, Suite,
    file::File,
    job::{Job, Kinds, jobs},
    stock,
};

/// Case files, with the kinds that they share.
#[derive(Clone)]
pub struct Library {
    /// Each file with its ops.
    files: Vec<(Source, Vec<String>)>,
    kinds: Source,
}

/// A valid case, with the entry that made it first.
#[derive(Clone, Debug)]
pub struct Planned {
    /// The case.
    pub case: Case,
    /// The entry.
    pub entry: Arc<EntryInfo>,
}

/// What one entry makes for one op, at seed 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    /// The op's file.
    pub file: String,
    /// The op.
    pub op: String,
    /// The name of the entry or the shared kind.
    pub entry: String,
    /// The entry's suite.
    pub suite: Suite,
    /// Its distinct cases. Other entries may make some of them too.
    pub cases: usize,
    /// How many of those are so large that only `full` has them.
    pub deferred: usize,
    /// The combinations whose values do not go together.
    pub invalid: usize,
    /// Why the first of those is invalid.
    pub first_refusal: Option<String>,
}

impl Library {
    /// The test suites that are embedded in the binary.
    pub fn stock() -> Self {
        Self::embedded(Shelf::Test)
    }

    /// Files that are embedded in the binary. None is parsed until it is needed.
    pub fn embedded(shelf: Shelf) -> Self {
        Self { files: stock::files(shelf), kinds: stock::kinds() }
    }

    /// A case file, or all those in a folder and below. A `kinds.yaml` at the top of the folder
    /// replaces the embedded one. Every file is validated.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let failure =
            |cause: String| Error { file: path.display().to_string(), position: None, cause };
        let paths = match path.is_dir() {
            true => case_files(path).map_err(|error| failure(error.to_string()))?,
            false => vec![path.into()],
        };
        if paths.is_empty() {
            return Err(failure("the folder has no .yaml case files".into()));
        }
        let kinds = Some(path.join(stock::KINDS)).filter(|kinds| kinds.is_file());
        let kinds = kinds.map_or_else(|| Ok(stock::kinds()), |kinds| Source::read(&kinds))?;
        Self::validated(paths.iter().map(|path| Source::read(path)).try_collect()?, kinds)
    }

    /// One case file that is already in memory.
    pub fn from_source(source: Source) -> Result<Self, Error> {
        Self::validated(vec![source], stock::kinds())
    }

    fn validated(sources: Vec<Source>, kinds: Source) -> Result<Self, Error> {
        let shared = Arc::new(Kinds::parse(kinds.clone())?);
        let with_ops = |source: Source| {
            let file = Arc::new(File::parse(source.clone())?);
            file.ops.iter().try_for_each(|op| valid_jobs(&file, op, &shared).map(drop))?;
            Ok((source, file.ops.clone()))
        };
        Ok(Self { files: sources.into_iter().map(with_ops).collect::<Result<_, Error>>()?, kinds })
    }

    /// The ops and graphs that it has cases for, in alphabetical order.
    pub fn ops(&self) -> Vec<&str> {
        self.files.iter().flat_map(|(_, ops)| ops).map(String::as_str).sorted().dedup().collect()
    }

    /// The cases of `suite` for the ops that `select` accepts, each once. They are made as they are
    /// taken, and the files of other ops are never parsed.
    pub fn cases<F: Fn(&str) -> bool>(
        &self,
        suite: Suite,
        seed: u64,
        select: F,
    ) -> impl Iterator<Item = Result<Planned, Error>> + Send + use<F> {
        let chosen = self.files.iter().filter_map(|(source, ops)| {
            let ops: Vec<_> = ops.iter().filter(|op| select(op)).cloned().collect();
            (!ops.is_empty()).then(|| (source.clone(), ops))
        });
        let chosen: Vec<_> = chosen.collect();
        let kinds = Kinds::parse(self.kinds.clone()).map(Arc::new);
        let jobs = chosen.into_iter().map(move |(source, ops)| {
            let (file, kinds) = (Arc::new(File::parse(source)?), kinds.clone()?);
            ops.iter().map(|op| jobs(&file, op, &kinds)).flatten_ok().collect::<Result<Vec<_>, _>>()
        });
        let jobs = jobs.flatten_ok().filter_ok(move |job| job.entry().suite <= suite);
        let mut seen = HashSet::new();
        jobs.flat_map(move |job| match job.and_then(|job| planned(job, suite, seed)) {
            Ok(cases) => Either::Left(cases),
            Err(error) => Either::Right(std::iter::once(Err(error))),
        })
        .filter_ok(move |planned| seen.insert(fingerprint(&planned.case)))
    }

    /// Validates every file, and counts what each entry makes.
    pub fn check(&self) -> Result<Vec<Count>, Error> {
        let kinds = Arc::new(Kinds::parse(self.kinds.clone())?);
        let mut counts = Vec::new();
        for (source, ops) in &self.files {
            let file = Arc::new(File::parse(source.clone())?);
            if file.ops != *ops {
                let cause = "an embedded file must give `op` plainly, at the start of a line";
                return Err(source.error_at(&Place::root().key("op"), cause));
            }
            for op in ops {
                for job in valid_jobs(&file, op, &kinds)? {
                    counts.push(count(job, op)?);
                }
            }
        }
        Ok(counts)
    }
}

/// The case files in and below `folder`, in the order of their paths. Hidden ones are left out, and
/// links to folders are not followed.
fn case_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        match entry.file_type()?.is_dir() {
            true => found.extend(case_files(&entry.path())?),
            false => found.extend(Some(entry.path()).filter(|path| stock::is_case_file(path))),
        }
    }
    found.sort();
    Ok(found)
}

fn valid_jobs(file: &Arc<File>, op: &str, kinds: &Arc<Kinds>) -> Result<Vec<Job>, Error> {
    let jobs = jobs(file, op, kinds)?;
    let Some(first) = jobs.first() else {
        let cause = format!("the file makes no case of {op}; it needs `cases` or `tensors`");
        return Err(file.source.error_at(&Place::root().key("op"), cause));
    };
    if file.declares_inputs() {
        first.require_valid_baselines()?;
    }
    jobs.iter().try_for_each(Job::require_a_case)?;
    Ok(jobs)
}

fn fingerprint(case: &Case) -> u64 {
    xxh3_64(case.to_string().as_bytes())
}

fn planned(
    job: Job,
    suite: Suite,
    seed: u64,
) -> Result<impl Iterator<Item = Result<Planned, Error>>, Error> {
    let entry = Arc::new(job.info());
    Ok(job.run(seed)?.filter_map_ok(move |outcome| {
        let (case, smallest) = outcome.ok()?;
        (smallest <= suite).then(|| Planned { case, entry: entry.clone() })
    }))
}

fn count(job: Job, op: &str) -> Result<Count, Error> {
    let (EntryInfo { name: entry, file, .. }, suite) = (job.info(), job.entry().suite);
    let (op, first_refusal) = (op.into(), None);
    let mut count =
        Count { file, op, entry, suite, cases: 0, deferred: 0, invalid: 0, first_refusal };
    let mut seen = HashSet::new();
    for outcome in job.run(0)? {
        match outcome? {
            Ok((case, smallest)) if seen.insert(fingerprint(&case)) => {
                count.cases += 1;
                count.deferred += usize::from(smallest > suite);
            }
            Ok(_) => {}
            Err(refusal) => {
                count.invalid += 1;
                count.first_refusal.get_or_insert(refusal.0);
            }
        }
    }
    Ok(count)
}
