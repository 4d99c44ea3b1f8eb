//! What a command does when it runs.

use std::{ops::Range, time::Duration};

use level_zero_sys::{ZE_RESULT_ERROR_UNKNOWN, inspect::Stop};

use crate::{
    command::{Action, Command},
    context::Context,
    error::{Check, Error, Result},
    history::{Accesses, common},
    kernel::{Compiled, Dispatch},
    memory::GARBAGE,
    queue::Pending,
    span::{Span, is_virtual},
};

/// The most that one command may write into the engine. Pages cost nothing until they are written,
/// so this, not the size of an allocation, bounds the emulator's memory.
const LARGEST_TRANSFER: u64 = 256 << 20;

/// Hashes of the host memory that a copy reads and writes, to tell later whether that has changed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fingerprints {
    source: Option<u64>,
    target: Option<u64>,
}

impl Fingerprints {
    pub fn of(command: &Command) -> Self {
        match command.action {
            Action::Copy { to, from } if to.len() <= LARGEST_TRANSFER => {
                Self { source: from.fingerprint(), target: to.fingerprint() }
            }
            _ => Self::default(),
        }
    }
}

impl Context {
    /// Runs a command, and says what it touched.
    pub fn execute(&mut self, pending: &Pending) -> Result<Accesses> {
        let mut accesses = Accesses::default();
        match &pending.command.action {
            &Action::Copy { to, from } => {
                if self.host_kept_away(pending) {
                    self.copy(to, from)?;
                }
                accesses.reads.push(from.range());
                accesses.writes.push(to.range());
            }
            Action::Fill { to, pattern } => {
                self.fill(*to, pattern)?;
                accesses.writes.push(to.range());
            }
            Action::Launch(dispatch) => accesses = self.launch(dispatch)?,
            Action::ResetEvent(event) => drop(self.signals.remove(event)),
            Action::Barrier | Action::Marker => {}
        }
        // What the device itself writes is no change by the host.
        match pending.command.action {
            Action::Launch(_) if self.device.cpu.is_some() => self.refresh_fingerprints(|_| true),
            _ => self.refresh_fingerprints(|range| {
                !is_virtual(range.start) && common(&accesses.writes, &[range]).is_some()
            }),
        }
        Ok(accesses)
    }

    /// Accepts the present contents of the host memory of pending copies, where `changed` says so.
    pub fn refresh_fingerprints(&mut self, changed: impl Fn(Range<u64>) -> bool) {
        for pending in self.queues.values_mut().flat_map(|queue| &mut queue.pending) {
            if let Action::Copy { to, from } = pending.command.action
                && (changed(to.range()) || changed(from.range()))
            {
                pending.fingerprints = Fingerprints::of(&pending.command);
            }
        }
    }

    /// Checks that the host has left a copy's memory alone since it submitted the copy. If not, the
    /// memory may belong to something else by now, and must not be written.
    fn host_kept_away(&mut self, pending: &Pending) -> bool {
        let (then, now) = (pending.fingerprints, Fingerprints::of(&pending.command));
        if then != now {
            let end = if then.source == now.source { "destination" } else { "source" };
            let copy = pending.command.describe(&self.memory);
            let detail =
                format!("the host wrote or freed the {end} of {copy} before waiting for it");
            self.note([Check::HostMemoryChanged.finding(detail)]);
        }
        then.target == now.target
    }

    fn copy(&mut self, to: Span, from: Span) -> Result<()> {
        self.admit(to)?;
        let engine = &mut self.memory.engine;
        let len = to.len();
        let upload = |source: &[u8]| match to.write(|target| target.copy_from_slice(source)) {
            Some(()) => Ok(()),
            None => engine.write(to.address(), source),
        };
        if let Some(result) = from.read(upload) {
            return Ok(result?);
        }
        let download = |target: &mut [u8]| {
            target.copy_from_slice(engine.read(from.address(), len)?);
            for gap in engine.uninitialised(from.address(), len)? {
                target[gap.start as usize..gap.end as usize].fill(GARBAGE);
            }
            Ok(())
        };
        Ok(to.write(download).unwrap_or_else(|| engine.copy(to.address(), from.address(), len))?)
    }

    fn fill(&mut self, to: Span, pattern: &[u8]) -> Result<()> {
        self.admit(to)?;
        let repeat = |bytes: &mut [u8]| {
            bytes.chunks_mut(pattern.len()).for_each(|it| it.copy_from_slice(&pattern[..it.len()]));
        };
        if to.write(repeat).is_none() {
            repeat(self.memory.engine.overwrite(to.address(), to.len())?);
        }
        Ok(())
    }

    /// Counts a transfer, unless it is too large for the engine.
    fn admit(&mut self, to: Span) -> Result<()> {
        if is_virtual(to.address()) && to.len() > LARGEST_TRANSFER {
            let limit = LARGEST_TRANSFER >> 20;
            let reason = format!("too large for the emulator: a transfer is over {limit} MiB");
            return Err(self.stop(Stop::TooLarge(reason)));
        }
        self.count("bytes_transferred", to.len());
        Ok(())
    }

    fn launch(&mut self, dispatch: &Dispatch) -> Result<Accesses> {
        let (accesses, time) = match &dispatch.code.compiled {
            Compiled::Engine(kernel) => self.emulate(kernel, dispatch)?,
            Compiled::Cpu(kernel) => {
                let time = kernel.launch(dispatch);
                (Accesses::default(), time.map_err(|it| Error::Fault(Check::KernelRejected, it))?)
            }
        };
        let hertz = u128::from(self.device.profile.timer_hertz);
        let ticks = (time.as_nanos() * hertz).div_ceil(Duration::from_secs(1).as_nanos());
        self.ticks = self.ticks.wrapping_add(ticks as u64);
        Ok(accesses)
    }

    /// Records why the driver gives up, and gives the error for the call.
    pub fn stop(&mut self, stop: Stop) -> Error {
        self.report.stop = Some(stop);
        ZE_RESULT_ERROR_UNKNOWN.into()
    }
}
