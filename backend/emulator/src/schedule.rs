//! When commands run: only once the host waits for them, and only those that the wait needs.

use level_zero_sys::*;

use crate::{
    command::Action,
    context::Context,
    error::{Check, Error, Result},
    history::Record,
    object::Id,
    order::{Order, Path},
    queue::{Pending, Queue},
    signal::Signal,
};

/// An idle context forgets its history once that is this long, since each command is compared
/// with all before it.
const LONG_HISTORY: usize = 256;

impl Context {
    pub fn wait_for_queue(&mut self, queue: Id, timeout: u64) -> Result<()> {
        let busy = !self.queues.get(queue)?.pending.is_empty();
        self.wait(queue, busy, timeout, |context| {
            while let Some(next) = context.queues.get(queue)?.pending.front() {
                context.complete(queue, next.ticket, &mut Vec::new())?;
            }
            let mut end = context.queues.get(queue)?.issued.clone();
            end.flush();
            Ok((end, Path::DIRECT))
        })
    }

    /// Waits for an event or a fence. `step` is what passing it adds to a path.
    pub fn wait_for_signal(&mut self, id: Id, step: Path, timeout: u64) -> Result<()> {
        self.wait(id, !self.signals.contains_key(&id), timeout, |context| {
            context.bring_about(id, &mut Vec::new())?;
            Ok((context.signals.get(&id).map(|it| it.order.clone()).unwrap_or_default(), step))
        })
    }

    /// A wait of the host for `target`. `reach` runs what that needs, and gives the point reached.
    fn wait(
        &mut self,
        target: Id,
        busy: bool,
        timeout: u64,
        reach: impl FnOnce(&mut Self) -> Result<(Order, Path)>,
    ) -> Result<()> {
        let site = self.take_site();
        // A first poll always finds work unfinished. A later one must not, or polling never ends.
        if busy && timeout == 0 && !self.polled.contains(&target) {
            self.polled.push(target);
            return Err(ZE_RESULT_NOT_READY.into());
        }
        let (end, step) = match reach(self) {
            Ok(reached) => reached,
            Err(Error::Fault(Check::Deadlock, _)) if timeout != u64::MAX => {
                return Err(ZE_RESULT_NOT_READY.into());
            }
            Err(error) => {
                self.abandon();
                return Err(error);
            }
        };
        let step = step.then(self.history.pass(site));
        self.history.wait(&end, step, &self.memory);
        if self.history.len() >= LONG_HISTORY {
            self.forget_history_if_idle();
        }
        Ok(())
    }

    /// Runs what it takes to signal an event or fence. `awaited` holds those that wait on it.
    fn bring_about(&mut self, id: Id, awaited: &mut Vec<Id>) -> Result<()> {
        if self.signals.contains_key(&id) {
            return Ok(());
        }
        let deadlock = |detail: &str| Error::Fault(Check::Deadlock, detail.to_owned());
        if awaited.contains(&id) {
            return Err(deadlock("an event is signalled only by a command that waits for it"));
        }
        let (queue, ticket) = self
            .pending()
            .find(|(_, pending)| pending.command.signal == Some(id))
            .map(|(queue, pending)| (queue, pending.ticket))
            .ok_or_else(|| deadlock("no submitted command signals an awaited event or fence"))?;
        awaited.push(id);
        self.complete(queue, ticket, awaited)?;
        awaited.pop();
        Ok(())
    }

    /// Runs one pending command, after those that must come before it.
    fn complete(&mut self, queue: Id, ticket: Id, awaited: &mut Vec<Id>) -> Result<()> {
        loop {
            let pending = &self.queues.get(queue)?.pending;
            let Ok(position) = pending.binary_search_by_key(&ticket, |it| it.ticket) else {
                return Ok(());
            };
            let command = &pending[position].command;
            let mut earlier = pending.range(..position);
            if let Some(first) =
                earlier.find(|it| command.is_full_barrier() || it.command.is_gate())
            {
                self.complete(queue, first.ticket, awaited)?;
            } else if let Some(&event) =
                command.waits.iter().find(|event| !self.signals.contains_key(event))
            {
                self.bring_about(event, awaited)?;
            } else {
                return self.run(queue, position);
            }
        }
    }

    fn run(&mut self, queue: Id, position: usize) -> Result<()> {
        let Queue { pending, floor, .. } = self.queues.get_mut(queue)?;
        for overtaken in pending.range_mut(..position) {
            overtaken.floor.get_or_insert_with(|| floor.clone());
        }
        let Some(pending) = pending.remove(position) else { return Ok(()) };
        let mut order = self.start(queue, &pending)?;

        let started = self.ticks;
        let accesses = self.execute(&pending).inspect_err(|_| self.skip(&pending))?;
        let (index, signal) = (self.history.len(), pending.command.signal);
        let record = Record { command: pending.command, accesses };
        let hazard = self.history.add(record, &order, &self.memory);
        self.note(hazard);

        order.follow_command(index);
        self.queues.get_mut(queue)?.issued.follow(&order, Path::DIRECT);
        if let Some(id) = signal {
            // To signal what is already signalled has no effect: its waiters did not wait.
            self.signals.entry(id).or_insert(Signal { order, ticks: [started, self.ticks] });
        }
        Ok(())
    }

    /// What is complete when a command starts. A gate makes that the floor of its queue.
    fn start(&mut self, queue: Id, pending: &Pending) -> Result<Order> {
        let command = &pending.command;
        let step = command.site.map_or(Path::DIRECT, |site| self.history.pass(site));
        let queue = self.queues.get_mut(queue)?;
        let mut order = pending.floor.as_ref().unwrap_or(&queue.floor).clone();
        order.follow(&pending.host, Path::DIRECT);
        if command.is_full_barrier() {
            order.follow(&queue.issued, step);
        }
        for event in &command.waits {
            if let Some(signal) = self.signals.get(event) {
                order.follow(&signal.order, step.then(self.events.get(*event)?.step_on_device()));
            }
        }
        if matches!(command.action, Action::Barrier) {
            order.flush();
        }
        if command.is_gate() {
            queue.floor.clone_from(&order);
        }
        Ok(order)
    }

    /// Drops all pending work.
    pub fn abandon(&mut self) {
        let queues = self.queues.values_mut();
        let dropped: Vec<_> = queues.flat_map(|queue| queue.pending.drain(..)).collect();
        dropped.iter().for_each(|pending| self.skip(pending));
        self.forget_history_if_idle();
    }

    /// Gives the signal of a command that will not run, so that one fault does not become two.
    fn skip(&mut self, pending: &Pending) {
        if let Some(id) = pending.command.signal {
            self.signals.insert(id, Signal { order: Order::default(), ticks: [self.ticks; 2] });
        }
    }

    pub fn forget_history_if_idle(&mut self) {
        if self.pending().next().is_some() {
            return;
        }
        let unseen = self.history.clear(&self.memory);
        self.note(unseen);
        self.signals.values_mut().for_each(|signal| signal.order.clear());
        for queue in self.queues.values_mut() {
            queue.floor.clear();
            queue.issued.clear();
        }
    }
}
