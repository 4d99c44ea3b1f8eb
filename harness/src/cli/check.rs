//! `check`: validates the user's files without running anything.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use opconform_library::{Count, Library};

use super::printed;
use crate::{
    backend,
    console::{self, Table, counted, plain},
    error::{Error, Exit},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Case files, folders of them, or folders for --kernels
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let mut out = console::stdout();
        let checked = self.paths.iter().try_for_each(|path| match holds_kernels(path) {
            true => check_kernels(&mut out, path),
            false => check_cases(&mut out, path),
        });
        let flushed = out.flush().map_err(Error::from);
        printed(checked.and(flushed))
    }
}

/// Whether `path` is a supports-op table, or its folder.
fn holds_kernels(path: &Path) -> bool {
    let table = opconform_level_zero::Table::FILE;
    path.ends_with(table) || path.join(table).is_file()
}

fn check_kernels(out: &mut impl Write, folder: &Path) -> Result<(), Error> {
    let table = backend::read_table(folder)?;
    Ok(writeln!(out, "{}: kernels for {}", folder.display(), table.ops().format(", "))?)
}

fn check_cases(out: &mut impl Write, path: &Path) -> Result<(), Error> {
    let counts = Library::load(path)?.check()?;
    let mut table = Table::new(3, ["op", "entry", "suite", "cases", "only in full", "invalid"]);
    for Count { op, entry, suite, cases, deferred, invalid, .. } in &counts {
        let names = [op.clone(), plain(entry), suite.to_string()];
        table.row(names.into_iter().chain([cases, deferred, invalid].map(usize::to_string)));
    }
    table.write(out, "")?;
    for Count { op, entry, first_refusal, .. } in &counts {
        if let Some(refusal) = first_refusal {
            writeln!(
                out,
                "{op} {} leaves out invalid combinations, such as: {refusal}",
                plain(entry)
            )?;
        }
    }
    let cases = counted(counts.iter().map(|count| count.cases).sum(), "case");
    Ok(writeln!(out, "{}: {cases}", path.display())?)
}
