//! A job's view of the worker's backend.
//!
//! A worker has one backend and one or more lanes, each doing a job. Filling and judging overlap;
//! the backend takes one call at a time, and the pool is told whose it is.

use std::{
    mem,
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, Sender},
};

use opconform_backend::{Backend, Device, Execution, Profile, Program, RunError, Unsupported};

use super::{
    protocol::{Event, Greeting, Phase, Ticket},
    serve::{emit, give_up, panic_message},
};

/// Work for the thread that owns the backend.
pub type Errand = Box<dyn FnOnce(&mut dyn Backend) + Send>;

/// How a lane reaches the backend.
pub enum Access<'a> {
    /// It is the only lane, and runs on the backend's thread.
    Direct(&'a mut (dyn Backend + 'static)),
    /// It queues errands for that thread.
    Shared(Sender<Errand>),
}

/// The backend, as one job after another uses it.
pub struct Lane<'a> {
    greeting: &'a Greeting,
    access: Access<'a>,
    ticket: Ticket,
}

impl<'a> Lane<'a> {
    pub fn new(greeting: &'a Greeting, access: Access<'a>) -> Self {
        Self { greeting, access, ticket: Ticket(0) }
    }

    /// Names the job that makes the next calls.
    pub fn begin(&mut self, ticket: Ticket) {
        self.ticket = ticket;
    }

    fn call<V: Send + 'static>(
        &mut self,
        phase: Phase,
        program: &Program,
        call: impl FnOnce(&mut dyn Backend, &Program) -> V + Send + 'static,
    ) -> V {
        let ticket = self.ticket;
        let announced = move |backend: &mut dyn Backend, program: &Program| {
            emit(&Event::<()>::Entered(ticket, phase));
            let value = panic::catch_unwind(AssertUnwindSafe(|| call(backend, program)))
                .unwrap_or_else(|payload| give_up(ticket, panic_message(payload.as_ref())));
            emit(&Event::<()>::Left);
            value
        };
        match &mut self.access {
            Access::Direct(backend) => announced(*backend, program),
            Access::Shared(errands) => {
                let (reply, answer) = mpsc::sync_channel(1);
                let program = program.clone();
                let _ = errands.send(Box::new(move |backend| {
                    let _ = reply.send(announced(backend, &program));
                }));
                answer.recv().unwrap_or_else(|_| give_up(ticket, "the backend is gone".into()))
            }
        }
    }
}

impl Backend for Lane<'_> {
    fn device(&self) -> &Device {
        &self.greeting.device
    }

    fn profile(&self) -> &Profile {
        &self.greeting.profile
    }

    fn supports(&mut self, program: &Program) -> Result<(), Unsupported> {
        self.call(Phase::Claiming, program, |backend, program| backend.supports(program))
    }

    fn run(&mut self, program: &Program, slots: &mut [Vec<u8>]) -> Result<Execution, RunError> {
        let ticket = self.ticket;
        let mut lent: Vec<_> = slots.iter_mut().map(mem::take).collect();
        let (outcome, mut lent) = self.call(Phase::Running, program, move |backend, program| {
            match backend.run(program, &mut lent) {
                // No other lane may see the device in this state.
                Err(RunError::DeviceLost(cause)) => give_up(ticket, cause),
                // The pool has to know before another lane uses the backend.
                Err(RunError::Aborted(message)) => {
                    emit(&Event::<()>::Aborted(ticket, message.clone()));
                    (Err(RunError::Aborted(message)), lent)
                }
                outcome => (outcome, lent),
            }
        });
        slots.swap_with_slice(&mut lent);
        outcome
    }
}
