//! Hands jobs to workers, and replaces the workers that die or hang.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    io, mem,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    time::{Duration, Instant},
};

use serde::Serialize;

use super::{
    Ending, Fate, Greeting, Loss, Memory, Phase, Refusal, Report,
    process::{Letter, News, WorkerId},
    protocol::{Request, Ticket},
    worker::{Attempt, Worker},
};

/// How often hangs and interrupts are looked for.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// A longer gap between two looks means that the pool itself was not running.
const ABSENCE: Duration = Duration::from_secs(1);
/// How long a backend may take to close.
const CLOSING: Duration = Duration::from_secs(2);
/// The aborts that one worker may survive. Each may leak something.
const MOST_ABORTS: usize = 500;
/// The failures that wait for their second run, which costs new workers however few they are.
const MOST_DOUBTED: usize = 200;

/// One piece of work.
pub trait Job {
    /// What the worker receives.
    type Task: Serialize;

    /// The task.
    fn task(&self) -> Self::Task;

    /// The memory that it needs.
    fn memory(&self) -> Memory;

    /// Whether it is so short that others may queue behind it.
    fn is_brief(&self) -> bool;

    /// How long it may stay in one phase before it counts as hung.
    fn time_limit(&self) -> Duration;
}

/// How to make and use workers.
pub struct Settings {
    /// Makes the command that starts a worker: a program that calls [`super::serve`].
    pub command: Box<dyn Fn() -> Command>,
    /// The most jobs in progress at once.
    pub jobs: usize,
    /// Whether to pass what workers print to standard error.
    pub echo: bool,
    /// Once set, the pool stops with [`PoolError::Interrupted`].
    pub interrupt: Arc<AtomicBool>,
}

/// Why a pool cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum PoolError {
    /// The backend cannot be opened.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A worker died or hung before it was ready.
    #[error("the backend did not open: {0}")]
    Stillborn(Loss),
    /// The system would not start a worker, or a task could not be sent.
    #[error("cannot use a worker process: {0}")]
    Io(#[from] io::Error),
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// Worker processes, started when there is work for them and kept between calls.
pub struct Pool<J, R> {
    settings: Settings,
    greeting: Greeting,
    budget: Memory,
    workers: Vec<Worker<J>>,
    inbox: (Sender<Letter<R>>, Receiver<Letter<R>>),
    /// Numbers both workers and tickets.
    serial: u64,
    /// Taken from the caller and not yet given to a worker.
    waiting: VecDeque<Attempt<J>>,
    /// Failures in workers that had survived an abort. They run again in batches.
    doubted: Vec<Attempt<J>>,
    ended: VecDeque<(J, Ending<R>)>,
    /// Deaths, with their messages, that recurred in a new worker. Another like them needs no proof.
    proven: HashSet<Loss>,
    unexplained: Vec<Loss>,
    last_look: Instant,
}

impl<J: Job, R: Report> Pool<J, R> {
    /// Starts the first worker, and does `meanwhile` while its backend opens.
    pub fn open<V, E: From<PoolError>>(
        settings: Settings,
        meanwhile: impl FnOnce() -> Result<V, E>,
    ) -> Result<(Self, V), E> {
        let inbox = mpsc::channel();
        let mut worker = Worker::spawn(&settings, WorkerId(0), &inbox.0)?;
        let value = meanwhile()?;
        let greeting = worker.greeting(&inbox.1, &settings.interrupt)?;
        let pool = Self {
            budget: Memory::budget(&greeting.device),
            settings,
            greeting,
            workers: vec![worker],
            inbox,
            serial: 0,
            waiting: VecDeque::new(),
            doubted: Vec::new(),
            ended: VecDeque::new(),
            proven: HashSet::new(),
            unexplained: Vec::new(),
            last_look: Instant::now(),
        };
        Ok((pool, value))
    }

    /// What the first worker said of its backend.
    pub fn greeting(&self) -> &Greeting {
        &self.greeting
    }

    /// Losses of workers that were doing several jobs, none of which was in the backend.
    pub fn unexplained_losses(&self) -> &[Loss] {
        &self.unexplained
    }

    /// The next job to end, taking new ones from `jobs` as workers have room. `None` once all have.
    pub fn next(
        &mut self,
        jobs: &mut impl Iterator<Item = J>,
    ) -> Result<Option<(J, Ending<R>)>, PoolError> {
        loop {
            if let Some(ended) = self.ended.pop_front() {
                return Ok(Some(ended));
            }
            if self.settings.interrupt.load(Ordering::Relaxed) {
                return Err(PoolError::Interrupted);
            }
            self.dispatch(jobs)?;
            if self.workers.iter().all(|worker| worker.held.is_empty()) {
                if self.doubted.is_empty() {
                    return Ok(self.ended.pop_front());
                }
                self.workers.retain(|worker| worker.aborts == 0);
                self.waiting.extend(self.doubted.drain(..));
                continue;
            }
            let mut letter = self.inbox.1.recv_timeout(TICK).ok();
            while let Some((id, news)) = letter {
                self.receive(id, news)?;
                letter = self.inbox.1.try_recv().ok();
            }
            self.end_hangs()?;
        }
    }

    fn need(&self, job: &J) -> Memory {
        job.memory().on(&self.greeting.device)
    }

    fn most_workers(&self) -> usize {
        self.settings.jobs.div_ceil(self.greeting.lanes)
    }

    fn dispatch(&mut self, jobs: &mut impl Iterator<Item = J>) -> Result<(), PoolError> {
        while let Some(attempt) = self.waiting.pop_front().or_else(|| self.admit(jobs)) {
            // The budget is half of what is free, and a job that runs by itself may take it all.
            if self.need(&attempt.job).host / 2 > self.budget.host {
                self.ended.push_back((attempt.job, Ending::TooLarge));
                continue;
            }
            let Some(index) = self.place_for(&attempt)? else {
                self.waiting.push_front(attempt);
                break;
            };
            self.serial += 1;
            self.workers[index].give(Ticket(self.serial), attempt)?;
        }
        Ok(())
    }

    /// A new job, unless doubts are to be settled first: it might abort in the worker that does so.
    fn admit(&self, jobs: &mut impl Iterator<Item = J>) -> Option<Attempt<J>> {
        let mut held = self.workers.iter().flat_map(|worker| &worker.held);
        if self.doubted.len() >= MOST_DOUBTED || held.any(|(_, attempt)| attempt.is_doubted()) {
            return None;
        }
        jobs.next().map(|job| Attempt { job, charge: None, alone: false })
    }

    /// The worker that should take `attempt` now, if any. It may be a new one.
    fn place_for(&mut self, attempt: &Attempt<J>) -> Result<Option<usize>, PoolError> {
        let held = || self.workers.iter().flat_map(|worker| &worker.held);
        let in_use: Memory = held().map(|(_, attempt)| self.need(&attempt.job)).sum();
        let budget = self.budget.shared_by(self.settings.jobs);
        if held().next().is_some() && !(in_use + self.need(&attempt.job)).fits(budget) {
            return Ok(None);
        }
        if !self.need(&attempt.job).fits(self.budget) {
            // It needs the memory that the workers, all idle, keep from earlier jobs.
            self.workers.retain(|worker| !worker.used);
        }
        let lanes = self.greeting.lanes;
        let roomiest = (0..self.workers.len())
            .filter(|&index| self.workers[index].accepts(attempt, lanes))
            .min_by_key(|&index| self.workers[index].held.len());
        if roomiest.is_some_and(|index| self.workers[index].held.len() < lanes) {
            return Ok(roomiest);
        }
        if attempt.alone && self.workers.len() == self.most_workers() {
            let idle = self.workers.iter().position(|worker| worker.held.is_empty());
            idle.into_iter().for_each(|index| self.retire(index));
        }
        if self.workers.len() == self.most_workers() {
            return Ok(roomiest);
        }
        self.serial += 1;
        self.workers.push(Worker::spawn(&self.settings, WorkerId(self.serial), &self.inbox.0)?);
        Ok(Some(self.workers.len() - 1))
    }

    fn receive(&mut self, id: WorkerId, news: News<R>) -> Result<(), PoolError> {
        let Some(index) = self.workers.iter().position(|worker| worker.id == id) else {
            return Ok(());
        };
        match news {
            News::Ready(_) => self.workers[index].ready = true,
            News::Refused(refusal) => return Err(Refusal { is_usage: false, ..refusal }.into()),
            News::Done(ticket, report) => self.finish(index, ticket, report),
            News::Retire => self.retire(index),
            News::Aborted(ticket, message) => self.note_abort(index, ticket, message),
            // Only a worker that was told to quit closes its backend.
            News::Leftover(_) => {}
            News::Fatal(ticket, cause) => {
                let mut activity = self.workers[index].process.activity();
                let holder = activity.holder.filter(|(holder, _)| *holder == ticket);
                activity.holder = holder.or(Some((ticket, Phase::Harness)));
                activity.message = Some(cause);
                drop(activity);
                self.lose(index, Fate::GaveUp)?;
            }
            News::Closed => {
                let status = self.workers[index].process.stop();
                self.lose(index, Fate::Died(status))?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, index: usize, ticket: Ticket, report: R) {
        let Some(Attempt { job, charge, .. }) = self.workers[index].take(ticket) else { return };
        self.workers[index].used = true;
        let doubt = report.failure().filter(|_| self.workers[index].aborts > 0);
        // Backends and allocators keep what they took, so only an exit returns a large job's memory.
        if !self.need(&job).fits(self.budget.divided(self.settings.jobs, self.most_workers())) {
            self.retire(index);
        }
        match (charge, doubt) {
            (Some(loss), _) => self.ended.push_back((job, Ending::Recovered(loss, report))),
            (None, None) => self.ended.push_back((job, Ending::Done(report))),
            (None, message) => {
                let charge = Some(Loss { fate: Fate::Doubted, phase: Phase::Running, message });
                self.doubted.push(Attempt { job, charge, alone: false });
            }
        }
    }

    /// An abort counts against its job as a death does, but the worker goes on.
    fn note_abort(&mut self, index: usize, ticket: Ticket, message: String) {
        let worker = &mut self.workers[index];
        (worker.used, worker.aborts) = (true, worker.aborts + 1);
        let Some(attempt) = worker.take(ticket) else { return };
        if worker.aborts >= MOST_ABORTS {
            self.retire(index);
        }
        let message = Some(message);
        self.accuse(attempt, Loss { fate: Fate::Aborted, phase: Phase::Running, message });
    }

    /// Ends a worker, and queues its jobs again.
    fn retire(&mut self, index: usize) {
        for (_, attempt) in self.workers.swap_remove(index).held.into_iter().rev() {
            self.waiting.push_front(attempt);
        }
    }

    fn end_hangs(&mut self) -> Result<(), PoolError> {
        let lanes = self.greeting.lanes;
        // After Ctrl-Z or a sleep of the machine, the workers' news may still be on its way.
        let was_away = mem::replace(&mut self.last_look, Instant::now()).elapsed() > ABSENCE;
        for index in (0..self.workers.len()).rev() {
            if was_away {
                self.workers[index].process.activity().since = self.last_look;
            }
            if let Some(limit) = self.workers[index].overrun(lanes) {
                self.lose(index, Fate::Hung(limit))?;
            }
        }
        Ok(())
    }

    /// Finds the job that cost a worker. The worker's other jobs run again.
    fn lose(&mut self, index: usize, fate: Fate) -> Result<(), PoolError> {
        let worker = &mut self.workers[index];
        let (loss, holder) = worker.loss(fate);
        if !worker.ready {
            return Err(PoolError::Stillborn(loss));
        }
        let begun = worker.held.len().min(self.greeting.lanes);
        let only_job = worker.held.front().filter(|_| begun == 1).map(|(ticket, _)| *ticket);
        let suspect = holder.or(only_job).and_then(|ticket| worker.take(ticket));
        if suspect.is_none() {
            worker.held.iter_mut().take(begun).for_each(|(_, attempt)| attempt.alone = true);
            self.unexplained.push(loss.clone());
        }
        self.retire(index);
        if let Some(attempt) = suspect {
            self.accuse(attempt, loss);
        }
        Ok(())
    }

    /// A death may come from a race, or from damage that an earlier job did, so it has to recur in
    /// a new worker. A hang is believed at once, since each costs a whole time limit.
    fn accuse(&mut self, attempt: Attempt<J>, loss: Loss) {
        if attempt.charge.as_ref() == Some(&loss) && loss.message.is_some() {
            self.proven.insert(loss.clone());
        }
        let hung = matches!(loss.fate, Fate::Hung(_));
        if hung || attempt.charge.is_some() || self.proven.contains(&loss) {
            self.ended.push_back((attempt.job, Ending::Lost(loss)));
        } else {
            self.waiting.push_front(Attempt { charge: Some(loss), alone: true, ..attempt });
        }
    }
}

impl<J, R> Pool<J, R> {
    /// Lets idle workers close their backends, and gives the faults that this shows, such as leaks.
    pub fn close(&mut self) -> BTreeSet<String> {
        let mut faults = BTreeSet::new();
        self.workers.retain(|worker| worker.ready && worker.held.is_empty());
        for worker in &mut self.workers {
            let _ = worker.process.send::<()>(&Request::Quit);
        }
        let deadline = Instant::now() + CLOSING;
        while !self.workers.is_empty() {
            match self.inbox.1.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok((id, News::Closed)) => self.workers.retain(|worker| worker.id != id),
                Ok((_, News::Leftover(fault))) => drop(faults.insert(fault)),
                Ok(_) => {}
                Err(_) => self.workers.clear(),
            }
        }
        faults
    }
}

impl<J, R> Drop for Pool<J, R> {
    /// An orderly end also lets a driver's own leak checks mean something.
    fn drop(&mut self) {
        self.close();
    }
}
