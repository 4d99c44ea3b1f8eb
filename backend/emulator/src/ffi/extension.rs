//! The driver's side of the inspection extension.

use std::ffi::c_void;

use level_zero_sys::{
    inspect::{Entry, Executor, Extension, Finding, Receiver, Report, Stop, Text},
    ze_context_handle_t,
};

use super::registry;
use crate::{memory::Buffer, object::Id};

pub extern "C" fn get() -> &'static Extension {
    &Extension { executor, declare, name_next_wait, take_report }
}

extern "C" fn executor(handle: ze_context_handle_t) -> Executor {
    registry::with_owner(Id(handle.addr()), |context| context.device.profile.executor)
        .unwrap_or(Executor::Emulator)
}

extern "C" fn declare(handle: ze_context_handle_t, start: *const c_void, len: usize, label: Text) {
    let (address, label) = (start.addr() as u64, label.as_str().to_owned());
    // A failure is in the report.
    let _ = registry::enter("declaring a buffer", handle, |context| {
        context.declare(Buffer { address, len: len as u64, label })
    });
}

extern "C" fn name_next_wait(handle: ze_context_handle_t, site: Text) {
    registry::with_owner(Id(handle.addr()), |context| {
        context.next_site = Some(context.history.site(site.as_str()));
    });
}

unsafe extern "C" fn take_report(handle: ze_context_handle_t, receive: Receiver, to: *mut c_void) {
    let id = Id(handle.addr());
    let taken = registry::with_owner(id, |context| (context.take_report(), context.destroyed));
    let Some((report, destroyed)) = taken else { return };
    if destroyed {
        registry::remove(id);
    }
    // SAFETY: the host passes a receiver together with the pointer that it expects.
    entries(&report).for_each(|entry| unsafe { receive(to, entry) });
}

fn entries(report: &Report) -> impl Iterator<Item = Entry<'_>> {
    let Report { findings, counters, waits, stop } = report;
    let findings = findings
        .iter()
        .map(|Finding { kind, detail }| Entry::Finding(kind[..].into(), detail[..].into()));
    let counters = counters.iter().map(|(name, &value)| Entry::Counter(name[..].into(), value));
    let waits = waits.iter().map(|(site, &needed)| Entry::Wait(site[..].into(), needed));
    let stop = stop.iter().map(|stop| match stop {
        Stop::TooLarge(reason) => Entry::TooLarge(reason[..].into()),
        Stop::Endless(detail) => Entry::Endless(detail[..].into()),
    });
    findings.chain(counters).chain(waits).chain(stop)
}
