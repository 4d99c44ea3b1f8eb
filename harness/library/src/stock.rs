//! The case files that are embedded in the binary.

use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};
use itertools::Itertools;
use opconform_backend::yaml::{Error, Place, Source};
use serde::Deserialize;

use crate::{
    file::{File, op_names},
    format::Values,
};

/// The name of the file with the entries that every op shares.
pub(crate) const KINDS: &str = "kinds.yaml";

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../cases");

pub(crate) fn is_case_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml"].iter().any(|yaml| extension.eq_ignore_ascii_case(yaml))
        && !path.ends_with(KINDS)
}

fn source(file: &'static include_dir::File) -> Source {
    let name = format!("cases/{}", file.path().display());
    Source::new(name, String::from_utf8_lossy(file.contents()))
}

pub(crate) fn kinds() -> Source {
    source(CASES.get_file(KINDS).expect("the shared kinds are embedded"))
}

/// The parts of the embedded library. Each is for one mode, and none holds another's cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    /// The test suites.
    Test,
    /// Models' shapes, to be timed.
    Perf,
    /// Small cases, to be differentiated.
    Grad,
}

impl Shelf {
    fn of(path: &Path) -> Self {
        let folders = [("perf", Self::Perf), ("grad", Self::Grad)];
        let found = folders.into_iter().find(|(folder, _)| path.starts_with(folder));
        found.map_or(Self::Test, |(_, shelf)| shelf)
    }
}

/// Every case file of `shelf`, in the order of their names, with its ops.
pub(crate) fn files(shelf: Shelf) -> Vec<(Source, Vec<String>)> {
    fn walk(dir: &'static Dir) -> Vec<&'static include_dir::File<'static>> {
        let within = |entry: &'static DirEntry| match entry {
            DirEntry::Dir(dir) => walk(dir),
            DirEntry::File(file) => vec![file],
        };
        dir.entries().iter().flat_map(within).collect()
    }
    let files = walk(&CASES)
        .into_iter()
        .filter(|file| is_case_file(file.path()) && Shelf::of(file.path()) == shelf);
    let sources = files.map(source).sorted_by(|a, b| a.name().cmp(b.name()));
    let with_ops = |source| {
        let ops = ops_of(&source);
        (source, ops)
    };
    sources.map(with_ops).collect()
}

/// Reads only the `op` field, so that a run of one op does not parse the files of all the others.
/// A file in which that fails has no ops, and [`crate::Library::check`] reports it.
fn ops_of(source: &Source) -> Vec<String> {
    #[derive(Deserialize)]
    struct Head {
        op: Values,
    }
    let mut lines = source.text().lines().skip_while(|line| !line.starts_with("op:"));
    let first = lines.next();
    let field = first
        .into_iter()
        .chain(lines.take_while(|line| line.starts_with([' ', '-', ']'])))
        .join("\n");
    let head = Source::new("", field).parse::<Head>().ok();
    head.and_then(|head| op_names(&head.op, &Place::root()).ok()).unwrap_or_default()
}

/// The file that declares the inputs of `op`: one for the op alone if there is one, or else a graph.
pub(crate) fn declaration(op: &str) -> Result<Option<File>, Error> {
    let mentions =
        files(Shelf::Test).into_iter().filter(|(_, ops)| ops.iter().any(|known| known == op));
    let files: Vec<_> = mentions.map(|(source, _)| File::parse(source)).try_collect()?;
    Ok(files.into_iter().filter(File::declares_inputs).min_by_key(File::is_graph))
}
