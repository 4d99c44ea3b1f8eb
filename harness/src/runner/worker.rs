//! The pool's account of one worker: the jobs that it holds, and whether it is stuck.

use std::{
    collections::VecDeque,
    io,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{Receiver, Sender},
    },
    time::{Duration, Instant},
};

use super::{
    Fate, Greeting, Job, Loss, Phase, PoolError, Report, Settings,
    pool::TICK,
    process::{Letter, News, Process, WorkerId},
    protocol::{Request, Ticket},
};

/// How long a backend may take to open.
const OPENING: Duration = Duration::from_secs(300);
/// Jobs that may wait in a worker, so that it never idles for the next one.
const PREFETCH: usize = 8;

/// A job, with what is held against it.
pub struct Attempt<J> {
    pub job: J,
    /// The loss that it is suspected of.
    pub charge: Option<Loss>,
    /// Whether it must have a new worker to itself.
    pub alone: bool,
}

impl<J> Attempt<J> {
    pub fn is_doubted(&self) -> bool {
        self.charge.as_ref().is_some_and(|loss| loss.fate == Fate::Doubted)
    }
}

pub struct Worker<J> {
    pub id: WorkerId,
    pub process: Process,
    /// Whether its backend is open.
    pub ready: bool,
    /// Whether it has finished a job, which may have left damage behind.
    pub used: bool,
    /// The aborts that its backend has survived.
    pub aborts: usize,
    /// In the order sent, so those at the front have begun, one in each lane.
    pub held: VecDeque<(Ticket, Attempt<J>)>,
}

impl<J: Job> Worker<J> {
    pub fn spawn<R: Report>(
        settings: &Settings,
        id: WorkerId,
        inbox: &Sender<Letter<R>>,
    ) -> Result<Self, PoolError> {
        let process = Process::spawn((settings.command)(), id, inbox.clone(), settings.echo)?;
        Ok(Self { id, process, ready: false, used: false, aborts: 0, held: VecDeque::new() })
    }

    /// Waits for the backend to open. No other worker may be writing to `inbox`.
    pub fn greeting<R>(
        &mut self,
        inbox: &Receiver<Letter<R>>,
        interrupt: &AtomicBool,
    ) -> Result<Greeting, PoolError> {
        while !interrupt.load(Ordering::Relaxed) {
            let fate = match inbox.recv_timeout(TICK) {
                Ok((_, News::Ready(greeting))) => {
                    self.ready = true;
                    return Ok(*greeting);
                }
                Ok((_, News::Refused(refusal))) => return Err(refusal.into()),
                Ok(_) => Some(Fate::Died(self.process.stop())),
                Err(_) => self.overrun(0).map(Fate::Hung),
            };
            if let Some(fate) = fate {
                return Err(PoolError::Stillborn(self.loss(fate).0));
            }
        }
        Err(PoolError::Interrupted)
    }

    /// Whether it has room for `attempt`, in a lane or queued behind brief jobs.
    pub fn accepts(&self, attempt: &Attempt<J>, lanes: usize) -> bool {
        let held = || self.held.iter().map(|(_, attempt)| attempt);
        if attempt.alone {
            return !self.used && self.held.is_empty();
        }
        let may_queue = || attempt.job.is_brief() && held().all(|held| held.job.is_brief());
        !held().any(|held| held.alone)
            && (self.held.len() < lanes || self.held.len() < lanes + PREFETCH && may_queue())
    }

    pub fn give(&mut self, ticket: Ticket, attempt: Attempt<J>) -> io::Result<()> {
        if self.ready && self.held.is_empty() {
            self.process.activity().since = Instant::now();
        }
        self.process.send(&Request::Do(ticket, &attempt.job.task()))?;
        self.held.push_back((ticket, attempt));
        Ok(())
    }

    pub fn take(&mut self, ticket: Ticket) -> Option<Attempt<J>> {
        let position = self.held.iter().position(|(held, _)| *held == ticket)?;
        self.held.remove(position).map(|(_, attempt)| attempt)
    }

    /// The time limit that it has passed, if any. Waiting for the backend counts against no job.
    pub fn overrun(&self, lanes: usize) -> Option<Duration> {
        let activity = self.process.activity();
        let limit = |(_, attempt): &(Ticket, Attempt<J>)| attempt.job.time_limit();
        let limit = match activity.holder {
            _ if !self.ready => Some(OPENING),
            Some((holder, _)) => self.held.iter().find(|(held, _)| *held == holder).map(limit),
            None => self.held.iter().take(lanes).map(limit).max(),
        };
        limit.filter(|limit| activity.since.elapsed() > *limit)
    }

    /// Describes its loss, and names the job that was in the backend.
    pub fn loss(&self, fate: Fate) -> (Loss, Option<Ticket>) {
        let activity = self.process.activity();
        let (holder, phase) = activity.holder.unzip();
        let phase = phase.unwrap_or(Phase::Harness);
        (Loss { fate, phase, message: activity.message.clone() }, holder)
    }
}
