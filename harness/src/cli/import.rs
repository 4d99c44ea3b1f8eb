//! `import`: the output of `test-backend-ops` as results.

use std::{fs::File, io, path::PathBuf};

use opconform_results::{FileError, Imported, import, output::Format};

use super::merge;
use crate::{
    console,
    error::{Error, Exit},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A console log or a CSV of test-backend-ops; `-` is standard input
    file: PathBuf,

    /// The device to take, if the file has several
    #[arg(short = 'b', long, value_name = "NAME")]
    device: Option<String>,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let (path, device) = (&self.file, self.device.as_deref());
        let Imported { run, warnings } = if path.as_os_str() == "-" {
            import(io::stdin(), "standard input".as_ref(), device)?
        } else {
            import(File::open(path).map_err(|error| FileError::new(path, error))?, path, device)?
        };
        warnings.iter().for_each(|warning| console::note(console::plain(warning)));
        merge::print(&run, Format::Jsonl)
    }
}
