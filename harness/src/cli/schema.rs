//! `schema`: the JSON Schemas of the YAML files that users write.

use std::io::{self, Write};

use opconform_level_zero::Table;

use super::printed;
use crate::error::{Error, Exit};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// A case file
    Cases,
    /// A supports-op table
    Table,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The kind of file
    #[arg(value_enum, default_value = "cases")]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let schema = match self.format {
            Format::Cases => opconform_library::schema(),
            Format::Table => Table::schema(),
        };
        printed(writeln!(io::stdout(), "{:#}", schema.as_value()).map_err(Error::from))
    }
}
