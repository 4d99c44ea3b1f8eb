//! From the name that a user gives, or none, to a device.

use std::path::Path;

use level_zero_sys::{Api, ZE_RESULT_ERROR_UNINITIALIZED};
use opconform_backend::{Device, UnknownName};

use crate::{
    LevelZero, OpenError, Table,
    backend::describe,
    machine::{self, Expectation, NO_GPU},
    session::Session,
    ze::{Context, Gpu},
};

/// What stands in on a machine that has no Intel GPU.
const FALLBACK: &str = "emu:bmg";

/// Opens `device`, with the table in the folder `kernels` or else the bundled one.
///
/// With no name it takes the first Intel GPU. It takes the emulator only if the machine has none,
/// so that a broken driver is an error and never a green run.
pub fn open(device: Option<&str>, kernels: Option<&Path>) -> Result<LevelZero, OpenError> {
    let choice = device.map(Choice::parse).transpose()?;
    let table = kernels.map_or_else(Table::bundled, Table::read)?;
    if let Some(choice) = choice {
        return LevelZero::new(&choice.find()?, &choice.name(), table);
    }
    match first_gpu(installed_gpus(), machine::expectation)? {
        Some(gpu) => LevelZero::new(&gpu, &Choice::Gpu(0).name(), table),
        None => {
            let mut backend = LevelZero::new(&Choice::BuiltIn(FALLBACK).find()?, FALLBACK, table)?;
            backend.is_fallback = true;
            Ok(backend)
        }
    }
}

/// Every device that could be named, or why it is unavailable.
pub fn devices() -> Vec<Result<Device, OpenError>> {
    let gpus = installed_gpus().map_or(1, |gpus| gpus.len());
    let built_in = opconform_emulator::DEVICES.into_iter().map(Choice::BuiltIn);
    let device = |choice: Choice| {
        let name = choice.name();
        let unavailable = |error| OpenError::unavailable(&name, error);
        let context = Context::new(&choice.find()?).map_err(unavailable)?;
        describe(&context, &mut Session::new(&context).map_err(unavailable)?, &name)
    };
    (0..gpus).map(Choice::Gpu).chain(built_in).map(device).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Choice {
    /// An Intel GPU behind the system's loader, counting from 0.
    Gpu(usize),
    /// A device of the built-in driver.
    BuiltIn(&'static str),
}

impl Choice {
    fn parse(name: &str) -> Result<Self, UnknownName> {
        if let Some(Ok(index)) = name.to_lowercase().strip_prefix("gpu:").map(str::parse) {
            return Ok(Self::Gpu(index));
        }
        let built_in = opconform_emulator::DEVICES.map(|name| (name, Self::BuiltIn(name)));
        let gpus = [("gpu", Self::Gpu(0)), ("gpu:0", Self::Gpu(0))];
        UnknownName::find("device", name, gpus.into_iter().chain(built_in))
    }

    fn name(self) -> String {
        match self {
            Self::Gpu(index) => format!("gpu:{index}"),
            Self::BuiltIn(name) => name.to_owned(),
        }
    }

    fn find(self) -> Result<Gpu, OpenError> {
        let (gpus, index) = match self {
            Self::Gpu(index) => {
                (installed_gpus().map_err(|cause| explain(&cause, machine::expectation())), index)
            }
            Self::BuiltIn(name) => {
                let api = opconform_emulator::open(name).map_err(|error| error.to_string());
                (api.and_then(gpus_behind), 0)
            }
        };
        let gpus = gpus.map_err(|cause| OpenError::unavailable(&self.name(), cause))?;
        gpus.get(index).cloned().ok_or_else(|| {
            let last = Self::Gpu(gpus.len() - 1).name();
            OpenError::unavailable(&self.name(), format!("the last Intel GPU is {last}"))
        })
    }
}

/// At least one GPU, or why there is none.
fn installed_gpus() -> Result<Vec<Gpu>, String> {
    gpus_behind(Api::from_loader().map_err(|error| error.to_string())?)
}

fn gpus_behind(api: Api) -> Result<Vec<Gpu>, String> {
    match Gpu::all(api) {
        Ok(gpus) if gpus.is_empty() => Err(NO_GPU.to_owned()),
        Ok(gpus) => Ok(gpus),
        Err(error) if error.code == ZE_RESULT_ERROR_UNINITIALIZED => {
            Err(format!("the Level Zero loader has no driver that knows a GPU here ({error})"))
        }
        Err(error) => Err(error.to_string()),
    }
}

/// The GPU to use by default, or `None` if the machine has none.
fn first_gpu<T>(
    gpus: Result<Vec<T>, String>,
    expectation: impl FnOnce() -> Option<Expectation>,
) -> Result<Option<T>, OpenError> {
    match gpus.map_err(|cause| (cause, expectation())) {
        Ok(gpus) => Ok(gpus.into_iter().next()),
        Err((_, None)) => Ok(None),
        Err((cause, expected)) => {
            let advice = format!("to use the emulator instead, pass --device {FALLBACK}");
            Err(OpenError::unavailable("gpu", format!("{}; {advice}", explain(&cause, expected))))
        }
    }
}

/// Adds to Level Zero's `cause` what the operating system knows.
fn explain(cause: &str, expectation: Option<Expectation>) -> String {
    match expectation {
        None => format!("this machine has no Intel GPU: {cause}"),
        Some(Expectation { sign, fault: None }) => format!("{sign}, but {cause}"),
        Some(Expectation { sign, fault: Some(fault) }) => {
            format!("{sign}, but {fault}, and {cause}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_machine_with_no_gpu_gets_the_emulator() {
        let broken = || Err::<Vec<u8>, _>("the loader is missing".to_owned());
        let card = || Some(Expectation { sign: "there is a card".to_owned(), fault: None });
        assert_eq!(first_gpu(Ok(vec![7, 8]), card), Ok(Some(7)));
        assert_eq!(first_gpu(broken(), || None), Ok(None));
        let error = first_gpu(broken(), card).unwrap_err();
        assert!(!error.is_usage());
        assert!(error.to_string().contains("there is a card, but the loader is missing"));
    }

    #[test]
    fn device_names() {
        assert_eq!(Choice::parse("gpu"), Ok(Choice::Gpu(0)));
        assert_eq!(Choice::parse("GPU:2"), Ok(Choice::Gpu(2)));
        assert_eq!(Choice::parse("Emu:PVC"), Ok(Choice::BuiltIn("emu:pvc")));
        assert!(Choice::parse("gpu:-1").is_err());
        assert!(Choice::parse("emu:bgm").unwrap_err().to_string().contains("mean `emu:bmg`"));
    }
}
