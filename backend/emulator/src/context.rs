//! A context: the owner of every object, and of the report on them.

use std::collections::BTreeMap;

use level_zero_sys::{
    inspect::{Finding, Report},
    ze_result_t,
};

use crate::{
    error::{Check, Error},
    history::History,
    kernel::Kernel,
    list::List,
    memory::Memory,
    module::Module,
    object::{Id, Table},
    order::Site,
    profile::Device,
    queue::Queue,
    signal::{Event, EventPool, Fence, Signal},
};

/// A report holds no more findings than this. One fault tends to repeat.
const MOST_FINDINGS: usize = 32;

pub struct Context {
    pub device: Device,
    /// The id of the newest object.
    pub last_id: Id,
    pub memory: Memory,
    pub queues: Table<Queue>,
    pub lists: Table<List>,
    pub fences: Table<Fence>,
    pub pools: Table<EventPool>,
    pub events: Table<Event>,
    pub modules: Table<Module>,
    pub build_logs: Table<String>,
    pub kernels: Table<Kernel>,
    /// The events and fences that are signalled.
    pub signals: BTreeMap<Id, Signal>,
    /// The queues, events and fences that the host has polled since it last submitted work.
    pub polled: Vec<Id>,
    pub history: History,
    /// The device's timer.
    pub ticks: u64,
    pub report: Report,
    /// The function that the host is calling.
    pub call: &'static str,
    /// The name that the host has given to its next barrier or wait.
    pub next_site: Option<Site>,
    pub destroyed: bool,
}

impl Context {
    pub fn new(id: Id, device: Device) -> Self {
        Self {
            device,
            last_id: id,
            memory: Memory::default(),
            queues: Table::new("command queue", id),
            lists: Table::new("command list", id),
            fences: Table::new("fence", id),
            pools: Table::new("event pool", id),
            events: Table::new("event", id),
            modules: Table::new("module", id),
            build_logs: Table::new("build log", id),
            kernels: Table::new("kernel", id),
            signals: BTreeMap::new(),
            polled: Vec::new(),
            history: History::default(),
            // The timer wraps around during the first kernel, so that every host meets that.
            ticks: u64::MAX,
            report: Report::default(),
            call: "",
            next_site: None,
            destroyed: false,
        }
    }

    pub fn note(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if self.report.findings.len() < MOST_FINDINGS {
                self.report.findings.push(finding);
            } else {
                self.count("findings_left_out", 1);
            }
        }
    }

    pub fn count(&mut self, counter: &str, amount: u64) {
        match self.report.counters.get_mut(counter) {
            Some(total) => *total += amount,
            None => drop(self.report.counters.insert(counter.to_owned(), amount)),
        }
    }

    /// Records the fault behind an error of the current call, and gives the code to return.
    pub fn fail(&mut self, error: &Error) -> ze_result_t {
        if let Error::Fault(check, detail) = error {
            self.note([check.finding(format!("{}: {detail}", self.call))]);
        }
        error.code()
    }

    /// The site of the current call, which is a barrier or a wait.
    pub fn take_site(&mut self) -> Site {
        self.next_site.take().unwrap_or_else(|| self.history.site(self.call))
    }

    /// Whether an object that a command can use still exists.
    pub fn is_live(&self, id: Id) -> bool {
        self.lists.contains(id)
            || self.kernels.contains(id)
            || self.events.contains(id)
            || self.memory.contains(id)
    }

    /// Lets the host destroy or reuse an object. If a pending command needs it, that is a finding,
    /// and all pending work is dropped, since running it could corrupt the process.
    pub fn release(&mut self, object: Id) {
        self.history.release(object);
        self.abandon_if_pending(|uses| uses.contains(&object));
    }

    pub fn abandon_if_pending(&mut self, affected: impl Fn(&[Id]) -> bool) {
        let user = self.pending().map(|(_, it)| &it.command).find(|it| affected(&it.uses));
        if let Some(command) = user.map(|command| command.describe(&self.memory)) {
            let detail = format!("{}: the host has not waited for {command}", self.call);
            self.note([Check::StillInUse.finding(detail)]);
            self.abandon();
        }
    }

    /// Frees everything but the report, which gains the leaks.
    pub fn destroy(&mut self) {
        self.abandon_if_pending(|_| true);
        self.collect_waits();
        let mut old = std::mem::replace(self, Self::new(self.last_id.context(), self.device));
        self.report = std::mem::take(&mut old.report);
        self.destroyed = true;
        let leaks = [
            old.queues.leak(),
            old.lists.leak(),
            old.fences.leak(),
            old.pools.leak(),
            old.events.leak(),
            old.modules.leak(),
            old.build_logs.leak(),
            old.kernels.leak(),
        ];
        self.note(leaks.into_iter().flatten().chain(old.memory.leaks()));
    }

    pub fn take_report(&mut self) -> Report {
        self.collect_waits();
        std::mem::take(&mut self.report)
    }

    fn collect_waits(&mut self) {
        self.forget_history_if_idle();
        // What a kernel touches on the CPU is unknown, and so is whether a barrier was needed.
        if self.device.cpu.is_none() {
            let waits = self.history.take_waits();
            self.report.waits.extend(waits.map(|(site, needed)| (site.to_owned(), needed)));
        }
    }
}
