//! A command as a list records it.

use crate::{kernel::Dispatch, memory::Memory, object::Id, order::Site, span::Span};

pub enum Action {
    Copy {
        to: Span,
        from: Span,
    },
    Fill {
        to: Span,
        pattern: Vec<u8>,
    },
    Launch(Dispatch),
    /// Waits for the command's events or, if it has none, for all before it in the queue.
    Barrier,
    ResetEvent(Id),
    /// Nothing but the command's waits or its signal.
    Marker,
}

pub struct Command {
    pub action: Action,
    /// The events that it waits for.
    pub waits: Vec<Id>,
    /// The event or fence that it signals.
    pub signal: Option<Id>,
    /// Where it comes from, if it is a barrier or has waits.
    pub site: Option<Site>,
    /// Every object that has to outlive it.
    pub uses: Vec<Id>,
}

impl Command {
    /// Whether it waits for everything before it in its queue.
    pub fn is_full_barrier(&self) -> bool {
        matches!(self.action, Action::Barrier) && self.waits.is_empty()
    }

    /// Whether nothing after it in its queue can start before it. Commands start in order, so one
    /// that waits for an event holds up the rest.
    pub fn is_gate(&self) -> bool {
        matches!(self.action, Action::Barrier | Action::ResetEvent(_)) || !self.waits.is_empty()
    }

    /// The command, in words.
    pub fn describe(&self, memory: &Memory) -> String {
        match &self.action {
            Action::Copy { to, from } => {
                let [to, from] = [to, from].map(|span| memory.name(span.address()));
                format!("the copy from {from} to {to}")
            }
            Action::Fill { to, .. } => format!("the fill of {}", memory.name(to.address())),
            Action::Launch(dispatch) => format!("kernel `{}`", dispatch.code.entry_point.name),
            Action::Barrier => "a barrier".to_owned(),
            Action::ResetEvent(_) | Action::Marker => "an event command".to_owned(),
        }
    }
}
