//! The backend: one host path, whatever driver is behind the function table.

use std::{collections::BTreeMap, sync::Arc};

use level_zero_sys::{
    Api, CallError,
    inspect::{self, Executor, Stop},
};
use opconform_backend::{
    Backend, Device, Evidence, Execution, Finding, Precision, Profile, Program, RunError,
    Unsupported,
};

use crate::{
    OpenError, Table,
    error::{Failure, is_device_loss},
    machine, probe,
    session::Session,
    table::{Launch, Refusal},
    ze::{Context, Gpu, Properties},
};

/// A Level Zero device, with a table of kernels.
pub struct LevelZero {
    session: Session,
    context: Arc<Context>,
    table: Table,
    device: Device,
    profile: Profile,
    /// Why the device can no longer be used.
    lost: Option<RunError>,
    pub(crate) is_fallback: bool,
}

impl LevelZero {
    /// The first Intel GPU behind `api`, which results will call `name`.
    pub fn with_api(api: Api, name: &str, table: Table) -> Result<Self, OpenError> {
        let gpus = Gpu::all(api).map_err(|error| OpenError::unavailable(name, error))?;
        let gpu = gpus.first().ok_or_else(|| OpenError::unavailable(name, machine::NO_GPU))?;
        Self::new(gpu, name, table)
    }

    pub(crate) fn new(gpu: &Gpu, name: &str, table: Table) -> Result<Self, OpenError> {
        let unavailable = |error: CallError| OpenError::unavailable(name, error);
        let context = Context::new(gpu).map_err(unavailable)?;
        let mut session = Session::new(&context).map_err(unavailable)?;
        let device = describe(&context, &mut session, name)?;
        // Setting up is no part of the first case.
        context.calls.take_counts();
        let profile = profile(&context.properties);
        Ok(Self { session, context, table, device, profile, lost: None, is_fallback: false })
    }

    /// Whether this is the emulator, standing in because no device was named and the machine has
    /// no Intel GPU.
    pub fn is_fallback(&self) -> bool {
        self.is_fallback
    }

    /// The error for a `failure` in `program`, which is remembered if the device is lost.
    fn give_up(&mut self, failure: Failure, program: &Program) -> RunError {
        let error = failure.for_case(program.device_bytes());
        if let RunError::DeviceLost(_) = error {
            self.lost = Some(error.clone());
        }
        error
    }
}

impl Backend for LevelZero {
    fn device(&self) -> &Device {
        &self.device
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn supports(&mut self, program: &Program) -> Result<(), Unsupported> {
        match plan(&self.table, &self.context.properties, program) {
            Err(Refusal::Rule(rule)) => Err(Unsupported(rule)),
            Ok(_) | Err(Refusal::FalseClaim(_)) => Ok(()),
        }
    }

    fn run(&mut self, program: &Program, slots: &mut [Vec<u8>]) -> Result<Execution, RunError> {
        if let Some(error) = &self.lost {
            return Err(error.clone());
        }
        let launches =
            plan(&self.table, &self.context.properties, program).map_err(
                |refusal| match refusal {
                    Refusal::Rule(rule) => Unsupported(rule).into(),
                    Refusal::FalseClaim(cause) => RunError::Failed(cause),
                },
            )?;
        let result = self.session.run(program, &launches, slots);
        let mut counters = self.context.calls.take_counts();
        counters.extend(self.session.take_figures());
        let report = self.context.inspector.map(|it| it.take_report()).unwrap_or_default();
        let times = match (report.stop, result) {
            (Some(Stop::TooLarge(rule)), _) if report.findings.is_empty() => {
                return Err(Unsupported(rule).into());
            }
            (Some(Stop::Endless(detail)), _) => return Err(RunError::Timeout(detail)),
            (_, Ok(times)) => times,
            // The driver's findings say more than its result code.
            (_, Err(Failure::Call(call) | Failure::Wait(call)))
                if !report.findings.is_empty() && !is_device_loss(call) =>
            {
                Vec::new()
            }
            (_, Err(failure)) => return Err(self.give_up(failure, program)),
        };
        counters.extend(report.counters);
        Ok(Execution {
            findings: findings(report.findings),
            kernels: kernel_names(&launches),
            counters,
            waits: report.waits,
            times,
        })
    }

    fn close(self: Box<Self>) -> Vec<Finding> {
        let inspector = self.context.inspector;
        drop(self);
        inspector.map(|it| findings(it.take_report().findings)).unwrap_or_default()
    }
}

/// A launch for each call.
fn plan<'a>(
    table: &'a Table,
    device: &Properties,
    program: &Program,
) -> Result<Vec<Launch<'a>>, Refusal> {
    if program.gradient.is_some() {
        return Err(Refusal::Rule("the Level Zero backend has no backward pass".to_owned()));
    }
    let launches = program.calls().map(|call| table.dispatch(program, call, &device.limits));
    let launches = launches.collect::<Result<_, _>>()?;
    let largest = program.buffers.iter().map(|buffer| buffer.image().len()).max().unwrap_or(0);
    let rule = if program.device_bytes() as u64 > device.memory {
        "the case needs more memory than the device has"
    } else if largest as u64 > device.largest_allocation && !device.has_relaxed_limits {
        "a buffer is larger than the driver can allocate"
    } else {
        return Ok(launches);
    };
    Err(Refusal::Rule(rule.to_owned()))
}

/// Each once, in the order of first use.
fn kernel_names(launches: &[Launch<'_>]) -> Vec<String> {
    itertools::Itertools::unique(launches.iter().map(Launch::name)).collect()
}

fn findings(found: Vec<inspect::Finding>) -> Vec<Finding> {
    found.into_iter().map(|inspect::Finding { kind, detail }| Finding { kind, detail }).collect()
}

/// The device of `context`. What its results prove comes from the driver, never from its name.
pub(crate) fn describe(
    context: &Context,
    session: &mut Session,
    name: &str,
) -> Result<Device, OpenError> {
    let unavailable = |error| OpenError::unavailable(name, error);
    let (evidence, driver) = match context.inspector.map(|it| it.executor()) {
        Some(Executor::Emulator) => (Evidence::Emulated, "opconform's emulator"),
        Some(Executor::Cpu) => (Evidence::Cpu, "opconform's driver on OpenCL"),
        None if probe::executes(session).map_err(unavailable)? => {
            (Evidence::Hardware, "Level Zero driver")
        }
        None => (Evidence::Compiled, "Level Zero driver"),
    };
    let properties = &context.properties;
    Ok(Device {
        name: name.to_owned(),
        description: properties.name.clone(),
        driver: format!("{driver} {}", properties.driver_version),
        family: "Level Zero".to_owned(),
        pci_id: Some(properties.pci_id).filter(|&id| id != 0),
        memory: Some(properties.memory),
        evidence,
    })
}

fn profile(device: &Properties) -> Profile {
    let flush_to_zero = !device.keeps_subnormals;
    let mut reasons = BTreeMap::new();
    if flush_to_zero {
        let reason = "the device does not report ZE_DEVICE_FP_FLAG_DENORM for f32";
        reasons.insert("flush_to_zero".to_owned(), reason.to_owned());
    }
    let precision = Precision { flush_to_zero, ..Precision::STRICT };
    Profile { name: "level-zero".to_owned(), precision, reasons }
}
