//! The options that choose a backend, and opening it.

use std::{
    ffi::OsString,
    fmt::Display,
    path::{Path, PathBuf},
};

use opconform_backend::{Backend, Device, Profile};
use opconform_level_zero::{OpSignature, OpenError, Table};
use opconform_oracle::Op;
use opconform_results::{Header, Mode};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    precision::Override,
    runner::{Greeting, Refusal},
};

/// The backends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    /// Level Zero kernels, on an Intel GPU or the emulator
    L0,
    /// Your own build of ggml
    Ggml,
}

/// Which backend to test.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Backend")]
pub struct BackendArgs {
    /// The backend [default: l0, or ggml with --ggml]
    #[arg(long, value_enum, ignore_case = true)]
    backend: Option<Kind>,

    /// The folder with your libggml* libraries
    #[arg(long, value_name = "DIR")]
    ggml: Option<PathBuf>,

    /// l0: gpu, gpu:N, emu:lnl, emu:bmg, emu:pvc, emu:a770, intel-cpu. ggml: its own names, such
    /// as SYCL0 or CPU
    #[arg(short = 'b', long, value_name = "NAME")]
    device: Option<String>,

    /// Your own SPIR-V kernels and supports-op table, for l0
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,

    /// Replace an entry of the backend's precision profile, such as accumulator=f16
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',')]
    precision: Vec<Override>,
}

impl BackendArgs {
    /// The backend that the options name or imply.
    fn kind(&self) -> Kind {
        self.backend.unwrap_or(if self.ggml.is_some() { Kind::Ggml } else { Kind::L0 })
    }

    /// The folder of the ggml build, or `None` for Level Zero. Refuses options that conflict.
    pub fn ggml_dir(&self) -> Result<Option<&PathBuf>, Refusal> {
        let conflict = match (self.kind(), &self.ggml, &self.kernels) {
            (Kind::L0, Some(_), _) => "--ggml cannot be used with --backend l0",
            (Kind::Ggml, None, _) => "--backend ggml needs --ggml DIR, the folder with libggml*",
            (Kind::Ggml, _, Some(_)) => "--kernels is for --backend l0; ggml has its own kernels",
            _ => return Ok(self.ggml.as_ref()),
        };
        Err(refusal(true, conflict))
    }

    /// Opens the backend, and says whether its device stands in for a GPU that the machine lacks.
    /// A backend that computes on the host may use `threads`.
    pub fn open(&self, threads: usize) -> Result<(Box<dyn Backend>, bool), Refusal> {
        if let Some(dir) = self.ggml_dir()? {
            return Ok((Box::new(self.open_ggml(dir, threads)?), false));
        }
        self.kernels.as_deref().map(read_table).transpose()?;
        let backend = opconform_level_zero::open(self.device.as_deref(), self.kernels.as_deref())
            .map_err(|error| match error {
            OpenError::UnknownDevice(name) => {
                refusal(true, format_args!("{name}; a device of ggml needs --ggml DIR"))
            }
            error => refusal(error.is_usage(), error),
        })?;
        let fallback = backend.is_fallback();
        Ok((Box::new(backend), fallback))
    }

    /// Opens the chosen device of the ggml build in `dir`.
    pub fn open_ggml(&self, dir: &Path, threads: usize) -> Result<opconform_ggml::Ggml, Refusal> {
        opconform_ggml::open(dir, self.device.as_deref(), threads)
            .map_err(|error| refusal(error.is_usage(), error))
    }

    /// The profile of `backend`, with the user's overrides.
    pub fn profile(&self, backend: &dyn Backend) -> Profile {
        let mut profile = backend.profile().clone();
        self.precision.iter().for_each(|entry| entry.apply(&mut profile));
        profile
    }

    /// The part of a run's header that describes the backend.
    pub fn header(&self, mode: Mode, greeting: &Greeting) -> Result<Header, Refusal> {
        Ok(Header {
            profile: Some(greeting.profile.clone()),
            kernels: self.kernels.as_deref().map(read_table).transpose()?.as_ref().map(digest),
            ..Header::new(mode, &self.kind().to_string(), &greeting.device)
        })
    }

    /// Every device of the backend, or why one is unavailable.
    pub fn devices(&self) -> Result<Vec<Result<Device, String>>, Refusal> {
        Ok(match self.ggml_dir()? {
            Some(dir) => opconform_ggml::devices(dir)
                .map_err(|error| refusal(error.is_usage(), error))?
                .into_iter()
                .map(Ok)
                .collect(),
            None => opconform_level_zero::devices()
                .into_iter()
                .map(|device| device.map_err(|error| error.to_string()))
                .collect(),
        })
    }

    /// These options with the device spelt out, so that they mean the same on another machine.
    pub fn on(&self, device: &Device) -> Self {
        Self { device: Some(device.name.clone()), ..self.clone() }
    }

    /// These options as arguments.
    pub fn arguments(&self) -> Vec<OsString> {
        let options = [
            ("--ggml", self.ggml.clone().map(Into::into)),
            ("--kernels", self.kernels.clone().map(Into::into)),
            ("-b", self.device.clone().map(Into::into)),
        ];
        let overrides =
            self.precision.iter().map(|entry| ("--precision", Some(entry.to_string().into())));
        let given = options.into_iter().chain(overrides);
        given.filter_map(|(flag, value)| Some([flag.into(), value?])).flatten().collect()
    }
}

/// The supports-op table in `folder`, checked against the ops' definitions.
pub fn read_table(folder: &Path) -> Result<Table, Refusal> {
    let signature =
        |op: &Op| OpSignature { name: op.name, sources: op.operands.len(), params: op.defaults() };
    let signatures: Vec<_> = Op::all().map(signature).collect();
    let checked =
        Table::read(folder).and_then(|table| table.check_ops(&signatures).map(|()| table));
    checked.map_err(|error| refusal(true, error))
}

/// Tells kernels apart, wherever their folder lies, for `--resume` and `merge`.
fn digest(table: &Table) -> String {
    format!("{:016x}", table.contents().fold(0, |so_far, part| xxh3_64_with_seed(part, so_far)))
}

fn refusal(is_usage: bool, cause: impl Display) -> Refusal {
    Refusal { is_usage, message: cause.to_string() }
}
