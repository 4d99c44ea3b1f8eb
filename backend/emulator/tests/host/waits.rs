//! The report of barriers and waits that ordered nothing.

use crate::host::*;

/// Whether each of `sites` ordered anything.
#[track_caller]
fn needed<const N: usize>(host: Host, sites: [&str; N]) -> [bool; N] {
    let report = host.report();
    assert_eq!(report.findings, []);
    sites.map(|site| report.waits[site])
}

fn setup() -> (Host, [Pointer; 3]) {
    let host = Host::new("emu:bmg");
    (host, ["a", "b", "c"].map(|label| host.buffer(label)))
}

#[test]
fn a_barrier_between_independent_commands() {
    let (host, [a, b, c]) = setup();
    let stream = host.stream().fill(a, 1).at("idle").barrier().fill(b, 2);
    stream.at("needed").barrier().increment(c, b).at("last").barrier().run();
    assert_eq!(needed(host, ["idle", "needed", "last"]), [false, true, false]);
}

#[test]
fn either_of_two_barriers_could_go() {
    let (host, [a, b, _]) = setup();
    host.stream().fill(a, 1).at("first").barrier().at("second").barrier().copy(b, a).run();
    assert_eq!(needed(host, ["first", "second"]), [false, false]);
}

#[test]
fn a_site_is_removed_as_a_whole() {
    let (host, [a, b, _]) = setup();
    host.stream().fill(a, 1).at("loop").barrier().at("loop").barrier().copy(b, a).run();
    assert_eq!(needed(host, ["loop"]), [true]);
}

#[test]
fn an_event_that_a_barrier_makes_redundant() {
    for with_barrier in [false, true] {
        let (host, [a, b, _]) = setup();
        let done = host.event();
        let stream = host.stream().signalling(done).fill(a, 1).when(with_barrier, Stream::barrier);
        stream.at("event").after(done).copy(b, a).run();
        assert_eq!(needed(host, ["event"]), [!with_barrier]);
    }
}

#[test]
fn a_host_wait_between_kernels_is_needed_only_if_they_depend() {
    for dependent in [false, true] {
        let (host, [a, b, c]) = setup();
        let stream = host.stream().increment(b, a).submit().at("between").wait().next_list();
        let stream = stream.increment(c, if dependent { b } else { a }).barrier();
        stream.copy(host.pinned(), c).submit().at("read-back").wait().at("again").wait();
        assert_eq!(needed(host, ["between", "read-back", "again"]), [dependent, true, false]);
    }
}

#[test]
fn a_host_wait_that_lets_memory_be_freed() {
    let (host, [a, ..]) = setup();
    host.stream().fill(a, 1).submit().at("before free").wait();
    ok!(host, zeMemFree(host.context, a));
    assert_eq!(needed(host, ["before free"]), [true]);
}

#[test]
fn a_report_holds_only_the_sites_since_the_last() {
    let (host, [a, b, _]) = setup();
    let stream = host.stream().fill(a, 1).at("once").barrier().copy(b, a).run();
    assert_eq!(needed(host, ["once"]), [true]);
    stream.reset().fill(a, 1).barrier().run();
    let sites: Vec<_> = host.report().waits.into_keys().collect();
    assert_eq!(sites, ["zeCommandListAppendBarrier", "zeCommandQueueSynchronize"]);
}
