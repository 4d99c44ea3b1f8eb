//! One device of a ggml build, as a [`Backend`].

use std::path::Path;

use opconform_backend::{
    Backend, Device, Execution, HostMemory, Profile, Program, RunError, Unsupported, Usage,
};

use crate::{
    OpenError,
    discover::Build,
    emit::{Expectation, Reproducer},
    evidence,
    execute::{Backward, Instance, Session, no_pinned_memory},
    ffi,
    plan::Plan,
    profile,
    schedule::Schedule,
};

/// The devices of the build in `folder`.
pub fn devices(folder: &Path) -> Result<Vec<Device>, OpenError> {
    let survey = Build::load(folder)?.survey();
    match survey.unavailable("every device", |_| survey.devices.is_empty()) {
        Some(error) => Err(error),
        None => Ok(survey.devices.iter().map(describe).collect()),
    }
}

/// Opens a device of the build in `folder`: the one named, or else its first GPU, or else the CPU
/// of a build that has no GPU backend. A backend that computes on the host gets `threads` threads,
/// but at least two if it uses OpenMP.
///
/// A process can load only one build, since all give their libraries the same names.
pub fn open(folder: &Path, device: Option<&str>, threads: usize) -> Result<Ggml, OpenError> {
    let build = Build::load(folder)?;
    let device = device.map_or_else(|| build.default_device(), |name| build.named(name))?;
    let description = describe(&device);
    let features = device.features();
    // One thread would leave untested how kernels divide their work. Only OpenMP makes a second
    // one cheap: ggml's own pool starts its threads anew for each graph, and spins.
    let threads =
        if features.iter().any(|name| name == "OPENMP") { threads.max(2) } else { threads };
    Ok(Ggml {
        profile: profile::of(&device.family, description.evidence, &features),
        session: Session::new(device, threads)?,
        description,
        threads,
    })
}

fn describe(device: &ffi::Device) -> Device {
    Device {
        name: device.name.clone(),
        description: device.description.clone(),
        driver: device.api.description.clone(),
        family: device.family.clone(),
        pci_id: None,
        memory: device.memory(),
        evidence: evidence::of(&device.family, &device.description, device.is_gpu),
    }
}

/// An open device of a ggml build.
pub struct Ggml {
    session: Session,
    description: Device,
    profile: Profile,
    threads: usize,
}

impl Ggml {
    /// A stand-alone C program that makes the same calls as [`Backend::run`], with the uploads in
    /// `slots`, and that exits with 1 unless its read-backs meet `expectations`.
    pub fn emit_c(
        &self,
        title: &str,
        program: &Program,
        slots: &[Vec<u8>],
        expectations: &[Expectation],
    ) -> Result<String, Unsupported> {
        if program.gradient.is_some() {
            return Err(Unsupported("a case with `wrt` cannot be written as C".to_owned()));
        }
        let plan = Plan::new(&self.session.device.api, program)?;
        let repacking = self.choose_repacking(&plan)?;
        let instance = Instance::new(&self.session, &plan, repacking)?;
        let schedule = Schedule::new(&plan, &instance)?;
        let reproducer = Reproducer {
            title,
            device: &self.description,
            threads: self.threads,
            repacking,
            plan: &plan,
            schedule: &schedule,
            slots,
            expectations: expectations.iter().filter(|it| schedule.fills(it.slot())).collect(),
        };
        Ok(reproducer.to_string())
    }

    /// The first repacking buffer type with which the device claims the plan, if it needs one.
    fn choose_repacking(&self, plan: &Plan) -> Result<Option<usize>, Unsupported> {
        if plan.program.buffers.iter().all(|buffer| buffer.usage != Usage::Repacked) {
            return Ok(None);
        }
        for index in 0..self.session.repacking.len() {
            // The answer depends on where the weights lie, so they have to be placed first.
            let mut instance = Instance::new(&self.session, plan, Some(index))?;
            let schedule = Schedule::new(plan, &instance)?;
            if instance.place(&schedule).is_ok() && instance.check_support().is_ok() {
                return Ok(Some(index));
            }
        }
        Err(Unsupported("no buffer type of the device repacks these weights".to_owned()))
    }
}

impl Backend for Ggml {
    fn device(&self) -> &Device {
        &self.description
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn supports(&mut self, program: &Program) -> Result<(), Unsupported> {
        if program.transfers().any(|transfer| transfer.memory == HostMemory::Pinned) {
            self.session.device.pinned_type().ok_or_else(no_pinned_memory)?;
        }
        let plan = Plan::new(&self.session.device.api, program)?;
        match (self.choose_repacking(&plan)?, program.gradient) {
            (Some(_), None) => Ok(()),
            (Some(_), Some(_)) => Err(Unsupported("repacked weights have no backward pass".into())),
            (None, gradient) => {
                let instance = Instance::new(&self.session, &plan, None)?;
                instance.check_support()?;
                gradient.map_or(Ok(()), |wanted| Backward::new(&instance, wanted)?.check_support())
            }
        }
    }

    fn run(&mut self, program: &Program, slots: &mut [Vec<u8>]) -> Result<Execution, RunError> {
        let plan = Plan::new(&self.session.device.api, program)?;
        let mut instance = Instance::new(&self.session, &plan, self.choose_repacking(&plan)?)?;
        let schedule = Schedule::new(&plan, &instance)?;
        instance.place(&schedule)?;
        if let Some(wanted) = program.gradient {
            Backward::new(&instance, wanted)?.perform(&schedule.steps, slots)?;
            return Ok(Execution::default());
        }
        let times = instance.perform(&schedule.steps, slots)?;
        Ok(Execution { times, ..Execution::default() })
    }
}
