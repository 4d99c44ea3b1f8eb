//! Launching a kernel on the SPIR-V engine.

use std::{ops::Range, time::Duration};

use level_zero_sys::inspect::{Finding, Stop};
use opconform_spirv::{Argument, Fault, Kernel, Launch, LaunchError, Limits, Report};

use crate::{
    context::Context,
    error::{Check, Error, Result},
    history::Accesses,
    kernel::Dispatch,
    memory::Memory,
    profile::MAX_GROUP_SIZE,
    span::is_virtual,
};

/// A copy in the engine of an allocation that is mapped into the process, for one launch.
#[derive(Clone, Copy)]
struct Mirror {
    real: u64,
    copy: u64,
}

impl Context {
    /// Runs a kernel, and gives what it touched and a nominal time. Its faults are findings.
    pub fn emulate(
        &mut self,
        kernel: &Kernel,
        dispatch: &Dispatch,
    ) -> Result<(Accesses, Duration)> {
        let mut mirrors = Vec::new();
        let mut arguments = dispatch.arguments.clone();
        for argument in &mut arguments {
            match argument {
                Argument::Pointer(address) if *address != 0 && !is_virtual(*address) => {
                    *address = mirror(&mut self.memory, &mut mirrors, *address)?;
                }
                _ => {}
            }
        }
        let launch = Launch {
            group_size: dispatch.group_size,
            group_count: dispatch.group_count,
            sub_group_size: dispatch.code.sub_group_size,
            arguments: &arguments,
            limits: Limits {
                group_size: MAX_GROUP_SIZE,
                local_memory: self.device.local_memory(),
                ..Limits::default()
            },
        };
        let outcome = kernel.launch(&mut self.memory.engine, &launch);
        mirrors.iter().try_for_each(|it| self.memory.move_from_engine(it.real, it.copy))?;
        let report = outcome.or_else(|error| self.explain(error).map(|()| Report::default()))?;

        let counters = report.counters;
        self.count("instructions", counters.instructions);
        self.count("bytes_read", counters.bytes_read);
        self.count("bytes_written", counters.bytes_written);
        Ok((accesses(report, &mirrors), Duration::from_nanos(counters.steps)))
    }

    /// Records why a launch ended early. After a kernel's fault the queue goes on, as on a GPU.
    fn explain(&mut self, error: LaunchError) -> Result<()> {
        match error {
            LaunchError::Finding(finding) if matches!(finding.fault, Fault::Timeout { .. }) => {
                Err(self.stop(Stop::Endless(finding.to_string())))
            }
            LaunchError::Finding(finding) => {
                self.note([Finding { kind: kind(&finding.fault), detail: finding.to_string() }]);
                Ok(())
            }
            LaunchError::OverBudget { .. } => {
                let reason = "too large for the emulator: a kernel is over the budget of steps";
                Err(self.stop(Stop::TooLarge(reason.to_owned())))
            }
            LaunchError::Memory(_) => {
                let reason = "too large for the emulator: its race check needs too much memory";
                Err(self.stop(Stop::TooLarge(reason.to_owned())))
            }
            error => Err(Error::Fault(Check::KernelRejected, error.to_string())),
        }
    }
}

/// The engine's address for a pointer into mapped memory.
fn mirror(memory: &mut Memory, mirrors: &mut Vec<Mirror>, address: u64) -> Result<u64> {
    let real = memory.find_allocated(address)?.address;
    let copy = match mirrors.iter().find(|mirror| mirror.real == real) {
        Some(mirror) => mirror.copy,
        None => memory.copy_to_engine(real).inspect(|&copy| mirrors.push(Mirror { real, copy }))?,
    };
    Ok(copy + (address - real))
}

fn accesses(mut report: Report, mirrors: &[Mirror]) -> Accesses {
    for footprint in &mut report.footprints {
        if let Some(mirror) = mirrors.iter().find(|mirror| mirror.copy == footprint.allocation) {
            footprint.allocation = mirror.real;
        }
    }
    report.footprints.sort_by_key(|footprint| footprint.allocation);
    let mut accesses = Accesses::default();
    for footprint in report.footprints {
        let base = footprint.allocation;
        let absolute = |range: Range<u64>| base + range.start..base + range.end;
        accesses.reads.extend(footprint.read.into_iter().map(absolute));
        accesses.writes.extend(footprint.written.into_iter().map(absolute));
    }
    accesses
}

/// The name under which faults of one kind are grouped.
fn kind(fault: &Fault) -> String {
    match fault {
        Fault::OutOfBounds { access, place, .. } => {
            format!("out-of-bounds {access} in {} memory", place.space)
        }
        Fault::Misaligned { access, .. } => format!("misaligned {access}"),
        Fault::InvalidPointer { .. } => "invalid pointer".to_owned(),
        Fault::ReadOnly { .. } => "write to read-only memory".to_owned(),
        Fault::Uninitialised { .. } => "uninitialised value".to_owned(),
        Fault::Race { place, .. } => format!("data race in {} memory", place.space),
        Fault::Divergence { scope, operation, .. } => format!("divergent {scope} {operation}"),
        Fault::BadIndex { operation, .. } => format!("invalid index in a {operation}"),
        Fault::DivisionByZero { .. } => "division by zero".to_owned(),
        Fault::PrivateAtomic { .. } => "atomic on private memory".to_owned(),
        Fault::Unreachable => "unreachable code reached".to_owned(),
        Fault::Timeout { .. } => "endless loop".to_owned(),
    }
}
