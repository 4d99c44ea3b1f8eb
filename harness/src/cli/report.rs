//! `report`: result files as Markdown and as an HTML page.

use std::path::PathBuf;

use opconform_results::{
    atomic,
    report::{Detail, Report, gather},
};

use super::{list, merge, printed};
use crate::error::{Error, Exit};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Result files, one for each column; the shards of a run are merged
    #[arg(required = true)]
    files: Vec<PathBuf>,

    /// The folder for report.md and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// List only the failing cases by id, for a page that is small enough to commit
    #[arg(long)]
    brief: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let runs = gather(merge::read_all(self.files)?)?;
        let report = Report::new(&runs);
        let (markdown, html) = (self.out.join("report.md"), self.out.join("report.html"));
        let page = report.html(if self.brief { Detail::Brief } else { Detail::Full });
        atomic::replace(&html, &page.map_err(|error| Error::writing(&html, &error))?)?;
        atomic::replace(&markdown, &report.to_string())?;
        printed(list::lines([markdown.display(), html.display()].into_iter().map(Ok)))
    }
}
