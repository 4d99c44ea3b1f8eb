//! Commands that touch the same memory with nothing to order them, and their correct twins.

use level_zero_sys::*;

use crate::host::*;

const MISSING: &str = "missing barrier, event or wait";
const NO_SCOPE: &str = "event without a memory scope";
const CHANGED: &str = "host memory changed during a copy";

fn heap(values: &mut [i32; LEN]) -> Pointer {
    values.as_mut_ptr().cast()
}

#[test]
fn a_kernel_reads_an_upload() {
    let detail = "kernel `increment` reads offset 0 of `a`, which the copy from host memory to `a` \
                  writes, and nothing orders the two";
    twins(MISSING, detail, |host, correct| {
        let (a, b, mut values) = (host.buffer("a"), host.buffer("b"), [4; LEN]);
        let stream = host.stream().copy(a, heap(&mut values));
        stream.when(correct, Stream::barrier).increment(b, a).run();
        assert_eq!(host.read(b), [5; LEN]);
    });
}

#[test]
fn a_read_back_reads_a_result() {
    twins(MISSING, "reads offset 0 of `b`, which kernel `increment` writes", |host, correct| {
        let (a, b) = (host.buffer("a"), host.buffer("b"));
        host.stream().increment(b, a).when(correct, Stream::barrier).copy(host.pinned(), b).run();
    });
}

#[test]
fn a_fill_overwrites_an_input() {
    twins(MISSING, "writes offset 0 of `a`, which kernel `increment` reads", |host, correct| {
        let (a, b) = (host.buffer("a"), host.buffer("b"));
        host.stream().increment(b, a).when(correct, Stream::barrier).fill(a, 7).run();
    });
}

#[test]
fn two_writes_overlap_by_one_byte() {
    twins(MISSING, "writes offset 31 of `a`, which the fill of `a` writes", |host, correct| {
        let (a, stream) = (host.buffer("a"), host.stream());
        let second = a.wrapping_byte_add(if correct { 32 } else { 31 });
        assert_eq!(stream.try_fill(a, &[1], 32), ZE_RESULT_SUCCESS);
        assert_eq!(stream.try_fill(second, &[2], 32), ZE_RESULT_SUCCESS);
        stream.run();
    });
}

#[test]
fn interleaved_kernels_conflict_only_on_the_same_bytes() {
    twins(MISSING, "kernel `increment_even`", |host, correct| {
        let a = host.buffer("a");
        let kernels =
            [c"increment_even", if correct { c"increment_odd" } else { c"increment_even" }]
                .map(|name| host.kernel(name, &[a]));
        for kernel in kernels {
            ok!(host, zeKernelSetGroupSize(kernel, LEN as u32 / 2, 1, 1));
        }
        host.stream().launch(kernels[0]).launch(kernels[1]).run();
    });
}

#[test]
fn two_lists_on_one_queue() {
    twins(MISSING, "the fill of `a`", |host, correct| {
        let (a, b) = (host.buffer("a"), host.buffer("b"));
        let first = host.stream().fill(a, 1).submit();
        first.next_list().when(correct, Stream::barrier).copy(b, a).run();
    });
}

#[test]
fn two_queues_need_an_event() {
    twins(MISSING, "offset 0 of `a`", |host, correct| {
        let (a, b, done) = (host.buffer("a"), host.buffer("b"), host.event());
        let first = host.stream().signalling(done).fill(a, 3).submit();
        host.stream().barrier().when(correct, |it| it.after(done)).copy(b, a).run();
        first.wait();
        // The fill runs as late as it may, so without the event the copy sees the old value.
        assert_eq!(host.read(b), [if correct { 3 } else { 0 }; LEN]);
    });
}

#[test]
fn the_host_waits_too_late() {
    twins(MISSING, "offset 0 of `a`", |host, correct| {
        let (a, b) = (host.buffer("a"), host.buffer("b"));
        let first = host.stream().fill(a, 3).submit().when(correct, Stream::wait);
        let second = host.stream().copy(b, a).submit();
        first.wait();
        second.wait();
    });
}

#[test]
fn a_barrier_with_a_wait_list_covers_only_that_list() {
    twins(MISSING, "the fill of `b`", |host, correct| {
        let (a, b, events) =
            (host.buffer("a"), host.buffer("b"), &mut [host.event(), host.event()]);
        let stream =
            host.stream().signalling(events[0]).fill(a, 1).signalling(events[1]).fill(b, 2);
        stream.barrier_on(&mut events[..if correct { 2 } else { 1 }]).copy(a, b).run();
    });
}

#[test]
fn an_event_is_reused_without_a_reset() {
    twins(MISSING, "the fill of `a`", |host, correct| {
        let (a, b, done) = (host.buffer("a"), host.buffer("b"), host.event());
        let stream = host.stream().signalling(done).fill(a, 1).after(done).copy(b, a).run();
        if correct {
            ok!(host, zeEventHostReset(done));
        }
        stream.run();
    });
}

#[test]
fn a_list_resets_its_own_event() {
    twins(MISSING, "the fill of `a`", |host, correct| {
        let (a, b, done) = (host.buffer("a"), host.buffer("b"), host.event());
        let stream = host.stream().signalling(done).fill(a, 1).after(done).copy(b, a).barrier();
        if correct {
            ok!(host, zeCommandListAppendEventReset(stream.list, done));
        }
        stream.run().run();
    });
}

#[test]
fn an_event_orders_no_memory_without_a_scope() {
    twins(NO_SCOPE, "does not make writes visible", |host, correct| {
        let done = host.event_in(host.pool(), if correct { ZE_EVENT_SCOPE_FLAG_DEVICE } else { 0 });
        let (a, b) = (host.buffer("a"), host.buffer("b"));
        host.stream().signalling(done).fill(a, 1).after(done).copy(b, a).run();
    });
}

#[test]
fn a_read_back_needs_host_scope() {
    twins(NO_SCOPE, "no host scope", |host, correct| {
        let scope = if correct { ZE_EVENT_SCOPE_FLAG_HOST } else { ZE_EVENT_SCOPE_FLAG_DEVICE };
        let done = host.event_in(host.pool(), scope);
        host.stream().signalling(done).copy(host.pinned(), host.buffer("a")).submit();
        ok!(host, zeEventHostSynchronize(done, u64::MAX));
    });
}

#[test]
fn the_host_overwrites_a_pending_upload() {
    twins(CHANGED, "the source of the copy from host memory to `a`", |host, correct| {
        let (a, mut values) = (host.buffer("a"), [1; LEN]);
        let source = heap(&mut values);
        let stream = host.stream().copy(a, source).submit().when(correct, Stream::wait);
        // SAFETY: this is the last element of `values`.
        unsafe { source.cast::<i32>().add(LEN - 1).write(2) };
        stream.wait();
    });
}

#[test]
fn the_host_reuses_the_target_of_a_pending_read_back() {
    twins(CHANGED, "the destination of the copy from `a`", |host, correct| {
        let mut values = [1; LEN];
        let target = heap(&mut values);
        let stream = host.stream().copy(target, host.buffer("a")).submit();
        stream.when(correct, Stream::wait);
        // SAFETY: this is the first element of `values`.
        unsafe { target.cast::<i32>().write(2) };
        stream.wait();
        assert_eq!(values[0], 2, "the driver must not write to memory that has a new owner");
    });
}

#[test]
fn the_host_may_prepare_an_upload_until_it_signals() {
    twins(CHANGED, "the source", |host, correct| {
        let (go, source) = (host.event(), host.pinned());
        let stream = host.stream().after(go).copy(host.buffer("a"), source).submit();
        // SAFETY: the allocation is this long.
        let prepare = || unsafe { source.write_bytes(1, BYTES) };
        let signal = || ok!(host, zeEventHostSignal(go));
        let steps: [&dyn Fn(); 2] = if correct { [&prepare, &signal] } else { [&signal, &prepare] };
        steps.iter().for_each(|step| step());
        stream.wait();
    });
}

#[test]
fn the_device_may_write_a_later_upload_source() {
    twins(MISSING, "a host allocation of 64 bytes", |host, correct| {
        let (a, b, staging) = (host.buffer("a"), host.buffer("b"), host.pinned());
        host.stream().increment(staging, a).when(correct, Stream::barrier).copy(b, staging).run();
        assert_eq!(host.read(b), [1; LEN]);
    });
}

#[test]
fn a_wait_for_an_event_that_nothing_signals() {
    twins("deadlock", "no submitted command signals", |host, correct| {
        let go = host.event();
        let stream = host.stream().after(go).fill(host.buffer("a"), 1).submit();
        assert_eq!(stream.try_wait(1000), ZE_RESULT_NOT_READY);
        if correct {
            ok!(host, zeEventHostSignal(go));
        }
        assert_eq!(stream.try_wait(u64::MAX) == ZE_RESULT_SUCCESS, correct);
    });
}

#[test]
fn two_queues_wait_for_each_other() {
    twins("deadlock", "a command that waits for it", |host, correct| {
        let (x, y) = (host.event(), host.event());
        host.stream().after(x).signalling(y).barrier().submit();
        let stream = host.stream().when(correct, |it| it.signalling(x).barrier()).after(y);
        let stream = stream.when(!correct, |it| it.signalling(x).barrier()).submit();
        assert_eq!(stream.try_wait(u64::MAX) == ZE_RESULT_SUCCESS, correct);
    });
}

#[test]
fn commands_run_as_late_as_they_may() {
    let host = Host::new("emu:bmg");
    let (a, done, mut first, mut second) = (host.buffer("a"), host.event(), [9; LEN], [9; LEN]);
    let targets = [heap(&mut first), heap(&mut second)];
    // SAFETY: both point to live arrays, which the driver writes only within calls.
    let arrived = || targets.map(|target| unsafe { target.cast::<i32>().read() } == 0);
    let stream = host.stream().copy(targets[0], a).signalling(done).copy(targets[1], a).submit();

    assert_eq!(raw!(host, zeEventQueryStatus(done)), ZE_RESULT_NOT_READY);
    assert_eq!(arrived(), [false, false]);
    ok!(host, zeEventQueryStatus(done));
    assert_eq!(arrived(), [false, true]);
    stream.wait();
    assert_eq!(arrived(), [true, true]);
    assert_eq!(host.report().findings, []);
}
