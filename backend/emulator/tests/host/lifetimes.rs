//! Objects that go too early or never, calls that the specification forbids, and their twins.

use std::ptr::null_mut;

use level_zero_sys::*;

use crate::host::*;

const IN_USE: &str = "object still in use";
const DESTROYED: &str = "use after destroy";
const BAD_POINTER: &str = "bad pointer in a command";
const INVALID: &str = "invalid call";

#[track_caller]
fn succeeds_if(correct: bool, code: ze_result_t) {
    assert_eq!(code == ZE_RESULT_SUCCESS, correct, "{code}");
}

#[test]
fn staging_memory_is_freed_under_a_copy() {
    twins(IN_USE, "zeMemFree: the host has not waited for the copy", |host, correct| {
        let staging = host.pinned();
        let stream = host.stream().copy(host.buffer("a"), staging).submit();
        stream.when(correct, Stream::wait);
        ok!(host, zeMemFree(host.context, staging));
        stream.wait();
    });
}

#[test]
fn a_pooled_buffer_is_reused_under_a_kernel() {
    twins(IN_USE, "kernel `increment`", |host, correct| {
        let a = host.buffer("a");
        host.stream().increment(host.buffer("b"), a).submit().when(correct, Stream::wait);
        host.inspector.declare(a, BYTES, "next");
    });
}

#[test]
fn a_kernel_is_destroyed_before_it_runs() {
    twins(IN_USE, "zeKernelDestroy", |host, correct| {
        let kernel = host.kernel(c"increment", &[host.buffer("a"), host.buffer("b")]);
        host.stream().launch(kernel).submit().when(correct, Stream::wait);
        ok!(host, zeKernelDestroy(kernel));
    });
}

#[test]
fn a_fence_is_reused_without_a_reset() {
    twins(IN_USE, "zeCommandListReset", |host, correct| {
        let (a, stream) = (host.buffer("a"), host.stream());
        let fence = stream.fence();
        for value in 0..2 {
            succeeds_if(true, stream.fill(a, value).try_submit(fence));
            ok!(host, zeFenceHostSynchronize(fence, u64::MAX));
            stream.reset();
            if correct {
                ok!(host, zeFenceReset(fence));
            }
        }
    });
}

#[test]
fn a_running_list_is_submitted_again() {
    twins(IN_USE, "the list's last execution", |host, correct| {
        let stream = host.stream().fill(host.buffer("a"), 1).submit().when(correct, Stream::wait);
        succeeds_if(correct, stream.try_submit(null_mut()));
    });
}

#[test]
fn a_pool_goes_before_its_event() {
    twins(IN_USE, "event that was created from it", |host, correct| {
        let pool = host.pool();
        let event = host.event_in(pool, 0);
        if correct {
            ok!(host, zeEventDestroy(event));
        }
        succeeds_if(correct, raw!(host, zeEventPoolDestroy(pool)));
    });
}

#[test]
fn a_module_goes_before_its_kernel() {
    twins(IN_USE, "kernel that was created from it", |host, correct| {
        let module = host.module(KERNELS, c"").unwrap();
        let kernel = host.kernel_in(module, c"increment", &[]);
        if correct {
            ok!(host, zeKernelDestroy(kernel));
        }
        succeeds_if(correct, raw!(host, zeModuleDestroy(module)));
    });
}

#[test]
fn a_kernel_keeps_a_freed_argument() {
    twins(DESTROYED, "the memory has been freed", |host, correct| {
        let (a, b, other) = (host.buffer("a"), host.buffer("b"), host.buffer("other"));
        let kernel = host.kernel(c"increment", &[a, b]);
        ok!(host, zeMemFree(host.context, if correct { other } else { b }));
        succeeds_if(correct, host.stream().try_launch(kernel));
    });
}

#[test]
fn a_recorded_list_outlives_its_memory() {
    twins(DESTROYED, "that is gone", |host, correct| {
        let (a, other) = (host.buffer("a"), host.buffer("other"));
        let stream = host.stream().fill(a, 1).run();
        ok!(host, zeMemFree(host.context, if correct { other } else { a }));
        succeeds_if(correct, stream.try_submit(null_mut()));
    });
}

#[test]
fn host_memory_is_freed_twice() {
    twins(DESTROYED, "zeMemFree: the memory has been freed", |host, correct| {
        let (first, second) = (host.pinned(), host.pinned());
        ok!(host, zeMemFree(host.context, first));
        succeeds_if(
            correct,
            raw!(host, zeMemFree(host.context, if correct { second } else { first })),
        );
    });
}

#[test]
fn a_destroyed_event_is_signalled() {
    twins(DESTROYED, "the event has been destroyed", |host, correct| {
        let (event, other) = (host.event(), host.event());
        ok!(host, zeEventDestroy(if correct { other } else { event }));
        succeeds_if(correct, raw!(host, zeEventHostSignal(event)));
    });
}

#[test]
fn an_allocation_leaks() {
    twins("leak", "never freed: `a`", |host, correct| {
        let a = host.buffer("a");
        if correct {
            ok!(host, zeMemFree(host.context, a));
        }
        ok!(host, zeContextDestroy(host.context));
    });
}

#[test]
fn a_module_leaks() {
    twins("leak", "1 x module", |host, correct| {
        let module = host.module(KERNELS, c"").unwrap();
        if correct {
            ok!(host, zeModuleDestroy(module));
        }
        ok!(host, zeContextDestroy(host.context));
    });
}

#[test]
fn a_copy_runs_past_the_end() {
    twins(BAD_POINTER, "1 bytes past the end of `a`", |host, correct| {
        let to = host.buffer("a").wrapping_byte_add(if correct { 0 } else { 1 });
        succeeds_if(correct, host.stream().try_copy(to, host.pinned(), BYTES));
    });
}

#[test]
fn a_kernel_is_given_the_heap() {
    twins(BAD_POINTER, "does not come from zeMemAlloc", |host, correct| {
        let mut heap = [0; LEN];
        let src = if correct { host.pinned() } else { heap.as_mut_ptr().cast() };
        let kernel = host.kernel(c"increment", &[host.buffer("a"), src]);
        succeeds_if(correct, host.stream().try_launch(kernel));
    });
}

#[test]
fn an_argument_is_never_set() {
    twins(INVALID, "`increment` lacks argument 1", |host, correct| {
        let arguments = [host.buffer("a"), host.buffer("b")];
        let kernel = host.kernel(c"increment", &arguments[..if correct { 2 } else { 1 }]);
        succeeds_if(correct, host.stream().try_launch(kernel));
    });
}

#[test]
fn an_open_list_is_submitted() {
    twins(INVALID, "not closed", |host, correct| {
        let Stream { queue, mut list, .. } = host.stream();
        if correct {
            ok!(host, zeCommandListClose(list));
        }
        let code = raw!(host, zeCommandQueueExecuteCommandLists(queue, 1, &mut list, null_mut()));
        succeeds_if(correct, code);
    });
}

#[test]
fn a_closed_list_is_appended_to() {
    twins(INVALID, "is closed", |host, correct| {
        let stream = host.stream().run().when(correct, Stream::reset);
        succeeds_if(correct, stream.try_fill(host.buffer("a"), &[0], BYTES));
    });
}

#[test]
fn a_kernel_comes_from_another_context() {
    twins(INVALID, "belongs to another context", |host, correct| {
        let owner = if correct { host } else { Host::new("emu:a770") };
        let kernel = owner.kernel(c"increment", &[owner.buffer("a"), owner.buffer("b")]);
        succeeds_if(correct, host.stream().try_launch(kernel));
    });
}
