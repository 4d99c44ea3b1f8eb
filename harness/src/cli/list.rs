//! `list`: the ids of the selected cases.

use std::{fmt::Display, io::Write};

use itertools::Itertools;
use opconform_results::Mode;

use super::printed;
use crate::{
    backend::BackendArgs,
    console,
    error::{Error, Exit},
    job::Entry,
    select::SelectionArgs,
    workers::WorkerArgs,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,

    /// List the cases of this mode: test, perf or grad
    #[arg(long, default_value = "test")]
    mode: Mode,

    // The list is the same for every backend. These are taken so that `list` can replace `test`
    // in a command line.
    #[command(flatten)]
    _backend: BackendArgs,
    #[command(flatten)]
    _workers: WorkerArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let selected = self.selection.resolve(self.mode)?;
        let mut count = 0;
        let mut id = |entry: Entry| {
            if let Some(obstacle) = &entry.obstacle {
                console::note(console::plain(&format!("{} {obstacle}", entry.id)));
                return None;
            }
            count += 1;
            Some(entry.id)
        };
        let exit = printed(match self.selection.shard {
            None => lines(selected.entries().filter_map_ok(&mut id)),
            Some(_) => lines(selected.plan()?.entries()?.filter_map_ok(&mut id)),
        })?;
        if count == 0 {
            Err(Error::Incomplete("the selection has no cases".into()))
        } else {
            Ok(exit)
        }
    }
}

/// Prints each item on a line.
pub fn lines(items: impl Iterator<Item = Result<impl Display, Error>>) -> Result<(), Error> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for item in items {
        writeln!(out, "{}", item?)?;
    }
    Ok(out.flush()?)
}
