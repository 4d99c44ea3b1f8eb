//! Command queues, and submission to them. Submitting runs nothing.

use std::{collections::VecDeque, sync::Arc};

use level_zero_sys::*;

use crate::{
    command::{Action, Command},
    context::Context,
    error::{Check, Error, Result, at_most, require, rule},
    execute::Fingerprints,
    object::Id,
    order::Order,
    properties::QueueGroup,
};

pub struct Queue {
    group: QueueGroup,
    synchronous: bool,
    pub pending: VecDeque<Pending>,
    /// What is complete before any further command starts.
    pub floor: Order,
    /// What is complete once all commands that have run are.
    pub issued: Order,
}

/// A command that is submitted and has not run.
pub struct Pending {
    /// Rises in the order of submission.
    pub ticket: Id,
    pub command: Arc<Command>,
    /// What the host knew to be complete when it submitted the command.
    pub host: Arc<Order>,
    /// The queue's floor at this command, once a later command has overtaken it.
    pub floor: Option<Order>,
    pub fingerprints: Fingerprints,
}

impl Context {
    pub fn create_queue(&mut self, desc: &ze_command_queue_desc_t) -> Result<Id> {
        at_most(desc.flags, 0x1)?;
        at_most(desc.mode.0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS.0)?;
        at_most(desc.priority.0, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH.0)?;
        require(desc.index < QueueGroup::QUEUES, ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
        let queue = Queue {
            group: QueueGroup::from_ordinal(desc.ordinal)?,
            synchronous: desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
            pending: VecDeque::new(),
            floor: Order::default(),
            issued: Order::default(),
        };
        Ok(self.queues.insert(self.last_id.advance(), queue))
    }

    pub fn destroy_queue(&mut self, queue: Id) -> Result<()> {
        self.fences.require_none(|fence| fence.queue == queue)?;
        if !self.queues.get(queue)?.pending.is_empty() {
            self.abandon_if_pending(|_| true);
        }
        self.queues.remove(queue).map(drop)
    }

    /// Every pending command, with its queue.
    pub fn pending(&self) -> impl Iterator<Item = (Id, &Pending)> {
        self.queues.iter().flat_map(|(id, queue)| queue.pending.iter().map(move |it| (id, it)))
    }

    pub fn submit(&mut self, queue: Id, lists: &[Id], fence: Option<Id>) -> Result<()> {
        require(!lists.is_empty(), ZE_RESULT_ERROR_INVALID_SIZE)?;
        let &Queue { group, synchronous, .. } = self.queues.get(queue)?;
        let mut commands = Vec::new();
        for &list in lists {
            commands.extend_from_slice(self.executable(list, group)?);
        }
        if let Some(fence) = fence {
            let own = self.fences.get(fence)?.queue == queue;
            require(own, ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT)?;
            let (action, signal) = (Action::Barrier, Some(fence));
            let command = Command { action, waits: vec![], signal, site: None, uses: vec![fence] };
            commands.push(Arc::new(command));
        }
        lists.iter().for_each(|&list| self.history.release(list));

        let host = Arc::new(self.history.host.clone());
        let pending = commands.into_iter().map(|command| Pending {
            ticket: self.last_id.advance(),
            host: Arc::clone(&host),
            floor: None,
            fingerprints: Fingerprints::of(&command),
            command,
        });
        self.queues.get_mut(queue)?.pending.extend(pending);
        self.polled.clear();
        if synchronous { self.wait_for_queue(queue, u64::MAX) } else { Ok(()) }
    }

    /// The commands of a list, if it can go to a queue of `group` now.
    fn executable(&self, id: Id, group: QueueGroup) -> Result<&[Arc<Command>]> {
        let list = self.lists.get(id)?;
        require(list.group == group, ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE)?;
        rule(list.closed, "the command list is not closed")?;
        if self.pending().any(|(_, pending)| pending.command.uses.contains(&id)) {
            let detail = "the host has not waited for the list's last execution";
            return Err(Error::Fault(Check::StillInUse, detail.into()));
        }
        match list.commands.iter().find(|it| !it.uses.iter().all(|&object| self.is_live(object))) {
            Some(command) => {
                let command = command.describe(&self.memory);
                let detail = format!("{command} needs memory, a kernel or an event that is gone");
                Err(Error::Fault(Check::UseAfterDestroy, detail))
            }
            None => Ok(&list.commands),
        }
    }
}
