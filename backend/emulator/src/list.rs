//! Command lists, and the checks on a command as it is appended.

use std::sync::Arc;

use level_zero_sys::*;

use crate::{
    command::{Action, Command},
    context::Context,
    error::{Result, at_most, require, rule},
    object::Id,
    properties::QueueGroup,
    span::Span,
};

pub struct List {
    pub group: QueueGroup,
    pub closed: bool,
    pub commands: Vec<Arc<Command>>,
}

/// The events of one command.
#[derive(Default)]
pub struct Events {
    pub signal: Option<Id>,
    pub waits: Vec<Id>,
}

impl Context {
    pub fn create_list(&mut self, desc: &ze_command_list_desc_t) -> Result<Id> {
        at_most(desc.flags, 0x7)?;
        let group = QueueGroup::from_ordinal(desc.commandQueueGroupOrdinal)?;
        let list = List { group, closed: false, commands: Vec::new() };
        Ok(self.lists.insert(self.last_id.advance(), list))
    }

    pub fn destroy_list(&mut self, list: Id) -> Result<()> {
        self.release(list);
        self.lists.remove(list).map(drop)
    }

    pub fn close_list(&mut self, list: Id) -> Result<()> {
        self.lists.get_mut(list).map(|list| list.closed = true)
    }

    pub fn reset_list(&mut self, list: Id) -> Result<()> {
        self.release(list);
        let list = self.lists.get_mut(list)?;
        list.commands.clear();
        list.closed = false;
        Ok(())
    }

    pub fn append_copy(&mut self, list: Id, to: Span, from: Span, events: Events) -> Result<()> {
        let uses = [self.memory.find_span(to)?, self.memory.find_span(from)?];
        require(!to.overlaps(from), ZE_RESULT_ERROR_OVERLAPPING_REGIONS)?;
        self.append(list, Action::Copy { to, from }, uses.into_iter().flatten().collect(), events)
    }

    pub fn append_fill(
        &mut self,
        list: Id,
        to: Span,
        pattern: &[u8],
        events: Events,
    ) -> Result<()> {
        let longest = self.lists.get(list)?.group.longest_fill_pattern();
        rule(
            pattern.len().is_power_of_two() && pattern.len() <= longest,
            "the pattern's size is no power of two, or is over maxMemoryFillPatternSize",
        )?;
        let allocation = self.memory.find_allocated(to.address())?.id;
        self.memory.find_span(to)?;
        self.append(list, Action::Fill { to, pattern: pattern.to_vec() }, vec![allocation], events)
    }

    pub fn append_launch(
        &mut self,
        list: Id,
        kernel: Id,
        groups: [u32; 3],
        events: Events,
    ) -> Result<()> {
        let group = self.lists.get(list)?.group;
        rule(group == QueueGroup::Compute, "the command list is for a copy-only queue")?;
        let (dispatch, uses) = self.dispatch(kernel, groups)?;
        self.append(list, Action::Launch(dispatch), uses, events)
    }

    pub fn append_event_reset(&mut self, list: Id, event: Id) -> Result<()> {
        self.events.get(event)?;
        self.append(list, Action::ResetEvent(event), vec![event], Events::default())
    }

    /// Appends an action that needs the objects in `uses`.
    pub fn append(
        &mut self,
        list: Id,
        action: Action,
        mut uses: Vec<Id>,
        Events { signal, waits }: Events,
    ) -> Result<()> {
        rule(!self.lists.get(list)?.closed, "the command list is closed")?;
        uses.push(list);
        for &event in waits.iter().chain(&signal) {
            self.events.get(event)?;
            uses.push(event);
        }
        let orders = matches!(action, Action::Barrier) || !waits.is_empty();
        let site = orders.then(|| self.take_site());
        let command = Command { action, waits, signal, site, uses };
        self.lists.get_mut(list)?.commands.push(Arc::new(command));
        Ok(())
    }
}
