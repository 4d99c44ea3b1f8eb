//! `devices`: what `--device` can name.

use std::io::Write;

use itertools::Itertools;

use super::printed;
use crate::{
    backend::BackendArgs,
    console::{self, Table, plain},
    error::{Error, Exit},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    backend: BackendArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Error> {
        let (devices, absent): (Vec<_>, Vec<_>) =
            self.backend.devices()?.into_iter().partition_result();
        let mut table = Table::new(5, ["name", "evidence", "memory", "description", "driver"]);
        for device in devices {
            let gib = |bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30));
            let (evidence, memory) =
                (device.evidence.to_string(), device.memory.map_or("-".into(), gib));
            table.row(
                [&device.name, &evidence, &memory, &device.description, &device.driver]
                    .map(|text| plain(text)),
            );
        }
        let mut out = console::stdout();
        let written = table.write(&mut out, "").and_then(|()| out.flush());
        absent.into_iter().for_each(console::note);
        printed(written.map_err(Error::from))
    }
}
