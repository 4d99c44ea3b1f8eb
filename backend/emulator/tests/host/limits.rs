//! Each profile's limits, the specification's error codes, and the emulator's own budgets.

use std::ptr::{null, null_mut};

use level_zero_sys::{inspect::Stop, *};

use crate::host::*;

const GPUS: [&str; 4] = ["emu:a770", "emu:pvc", "emu:bmg", "emu:lnl"];
const GIB: usize = 1 << 30;

fn relaxed() -> ze_relaxed_allocation_limits_exp_desc_t {
    desc!(ze_relaxed_allocation_limits_exp_desc_t,
        ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE)
}

#[test]
fn modules_are_checked_against_the_device() {
    let accepted = |spirv| GPUS.map(|name| Host::new(name).module(spirv, c"").is_ok());
    assert_eq!(accepted(include_bytes!("fp64.spv")), [false, true, true, true]);
    assert_eq!(accepted(include_bytes!("simd8.spv")), [true, false, false, false]);

    let host = Host::new("emu:bmg");
    let log = host.module(include_bytes!("simd8.spv"), c"").unwrap_err();
    assert_eq!(log, "kernel `clear` needs sub-groups of 8, which emu:bmg lacks");
    assert!(host.module(b"not SPIR-V at all...", c"").unwrap_err().contains("invalid SPIR-V"));
}

#[test]
fn group_sizes() {
    let host = Host::new("emu:bmg");
    let (free, fixed) = (host.kernel(c"increment", &[]), host.kernel(c"reverse", &[]));
    ok!(host, zeKernelSetGroupSize(free, 32, 32, 1));
    for (kernel, x, y) in [(free, 32, 33), (free, 0, 1), (free, 1 << 16, 1 << 16), (fixed, 8, 2)] {
        let code = raw!(host, zeKernelSetGroupSize(kernel, x, y, 1));
        assert_eq!(code, ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
    }
}

#[test]
fn local_memory() {
    let fits = |bytes| {
        GPUS.map(Host::new).map(|host| {
            let kernel = host.kernel(c"reverse", &[host.buffer("a")]);
            ok!(host, zeKernelSetArgumentValue(kernel, 1, bytes, null()));
            host.stream().try_launch(kernel) == ZE_RESULT_SUCCESS
        })
    };
    assert_eq!(fits(64 << 10), [true; 4]);
    assert_eq!(fits((64 << 10) + 1), [false, true, true, true]);
    assert_eq!(fits((128 << 10) + 1), [false; 4]);
}

#[test]
fn an_a770_needs_two_things_past_4_gib() {
    let (host, relaxed) = (Host::new("emu:a770"), relaxed());
    assert_eq!(host.allocate(4 * GIB, null()), Err(ZE_RESULT_ERROR_UNSUPPORTED_SIZE));
    let large = host.allocate(4 * GIB, (&raw const relaxed).cast()).unwrap();
    let launch = |flags| {
        let module = host.module(KERNELS, flags).unwrap();
        host.stream().try_launch(host.kernel_in(module, c"increment", &[large, large]))
    };
    assert_eq!(launch(c"-ze-opt-greater-than-4GB-buffer-required"), ZE_RESULT_SUCCESS);
    assert_eq!(launch(c""), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    assert!(host.report().findings[0].detail.contains("needs -ze-opt-greater-than-4GB"));
}

#[test]
fn device_memory_runs_out() {
    let host = Host::new("emu:bmg");
    let taken = [(); 12].map(|()| host.allocate(GIB, null()).unwrap());
    assert_eq!(host.allocate(1, null()), Err(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY));
    ok!(host, zeMemFree(host.context, taken[0]));
    assert!(host.allocate(1, null()).is_ok());
}

#[test]
fn a_kernel_timestamp_wraps_around() {
    let host = Host::new("emu:a770");
    let (done, mut stamps) = (host.event(), ze_kernel_timestamp_result_t::default());
    let stream = host.stream().signalling(done).increment(host.buffer("a"), host.buffer("b"));
    assert_eq!(raw!(host, zeEventQueryKernelTimestamp(done, &mut stamps)), ZE_RESULT_NOT_READY);
    stream.run();
    ok!(host, zeEventQueryKernelTimestamp(done, &mut stamps));
    assert_eq!(stamps.global.kernelStart, u32::MAX.into());
    assert!(stamps.global.kernelEnd < 1000);
}

#[test]
fn the_timer_resolution_depends_on_the_structure_type() {
    let host = Host::new("emu:a770");
    let types = [ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2];
    let resolutions = types.map(|stype| {
        let mut properties = ze_device_properties_t { stype, ..Default::default() };
        ok!(host, zeDeviceGetProperties(host.device, &mut properties));
        properties.timerResolution
    });
    assert_eq!(resolutions, [52, 19_200_000]);
}

#[test]
fn bad_arguments_get_the_codes_of_the_specification() {
    let host = Host::new("emu:bmg");
    let (stream, a) = (host.stream(), host.buffer("a"));
    let (mut list, kernel) = (stream.list, host.kernel(c"increment", &[]));
    let on_host = desc!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    let flags = desc!(ze_fence_desc_t, ZE_STRUCTURE_TYPE_FENCE_DESC, flags: 2);
    let name = desc!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: c"no".as_ptr());
    let module = host.module(KERNELS, c"").unwrap();
    let codes = [
        raw!(host, zeCommandListClose(null_mut())),
        raw!(host, zeMemFree(host.context, null_mut())),
        raw!(host, zeMemAllocHost(host.context, &on_host, 0, 0, &mut null_mut())),
        raw!(host, zeMemAllocHost(host.context, &on_host, 8, 24, &mut null_mut())),
        raw!(host, zeFenceCreate(stream.queue, &flags, &mut null_mut())),
        raw!(host, zeCommandListAppendBarrier(list, null_mut(), 1, null_mut())),
        raw!(host, zeCommandQueueExecuteCommandLists(stream.queue, 0, &mut list, null_mut())),
        stream.try_copy(a, a.wrapping_byte_add(4), 8),
        stream.try_submit(host.stream().fence()),
        raw!(host, zeKernelCreate(module, &name, &mut null_mut())),
        raw!(host, zeKernelSetArgumentValue(kernel, 2, 8, null())),
        raw!(host, zeKernelSetArgumentValue(kernel, 0, 4, null())),
    ];
    let expected = [
        ZE_RESULT_ERROR_INVALID_NULL_HANDLE,
        ZE_RESULT_ERROR_INVALID_NULL_POINTER,
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        ZE_RESULT_ERROR_INVALID_SIZE,
        ZE_RESULT_ERROR_INVALID_SIZE,
        ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
        ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
        ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
        ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
        ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
    ];
    assert_eq!(codes, expected);
}

#[test]
fn fresh_and_redeclared_memory_is_garbage() {
    let host = Host::new("emu:bmg");
    let (fresh, reused) = (host.allocate(BYTES, null()).unwrap(), host.buffer("old"));
    host.inspector.declare(reused, BYTES, "new");
    for source in [fresh, reused] {
        assert!(!host.read(source).contains(&0));
        host.stream().increment(host.buffer("b"), source).run();
        assert_eq!(host.report().findings[0].kind, "uninitialised value");
    }
}

#[test]
fn too_much_work_is_told_from_an_endless_loop() {
    let host = Host::new("emu:bmg");
    let (large, flag, stream) =
        (host.allocate(GIB, null()).unwrap(), host.buffer("a"), host.stream());
    assert_eq!(stream.try_fill(large, &[0], GIB), ZE_RESULT_SUCCESS);
    assert_eq!(stream.submit().try_wait(u64::MAX), ZE_RESULT_ERROR_UNKNOWN);
    assert!(matches!(host.report().stop, Some(Stop::TooLarge(_))));

    stream.reset().fill(flag, 1).barrier().launch(host.kernel(c"spin_while_set", &[flag]));
    assert_eq!(stream.submit().try_wait(u64::MAX), ZE_RESULT_ERROR_UNKNOWN);
    assert!(matches!(host.report().stop, Some(Stop::Endless(at)) if at.contains("spin_while_set")));

    stream.reset().fill(flag, 5).run();
    assert_eq!(host.read(flag), [5; LEN]);
    assert_eq!(host.report().findings, []);
}

#[test]
#[ignore = "needs Intel's OpenCL CPU runtime"]
fn the_cpu_runtime_agrees_with_the_engine() {
    for host in ["emu:bmg", "intel-cpu"].map(Host::new) {
        let (a, b) = (host.buffer("a"), host.buffer("b"));
        let mut values: [i32; LEN] = std::array::from_fn(|index| index as i32);
        let reverse = host.kernel(c"reverse", &[b]);
        ok!(host, zeKernelSetArgumentValue(reverse, 1, BYTES, null()));
        let stream = host.stream().copy(a, values.as_mut_ptr().cast()).barrier();
        stream.increment(b, a).barrier().launch(reverse).run();
        assert_eq!(host.read(b), std::array::from_fn(|index| 16 - index as i32));
        assert_eq!(host.report().findings, []);
    }
}

#[test]
fn a_kernel_works_on_shared_memory_through_a_synchronous_queue() {
    let host = Host::new("emu:lnl");
    let Host { context, device, .. } = host;
    let on_device = desc!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    let on_host = desc!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    let queue = desc!(ze_command_queue_desc_t, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        mode: ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    let (mut stream, mut shared) = (host.stream(), null_mut());
    ok!(host, zeCommandQueueCreate(context, device, &queue, &mut stream.queue));
    ok!(host, zeMemAllocShared(context, &on_device, &on_host, BYTES, 1 << 16, device, &mut shared));
    assert_eq!(shared.addr() % (1 << 16), 0);

    let values = shared.cast::<[i32; LEN]>();
    // SAFETY: the allocation is this long, and the device is idle.
    unsafe { values.write([6; LEN]) };
    stream.increment(shared, shared).submit();
    // SAFETY: as above, since a synchronous queue is idle after a submission.
    assert_eq!(unsafe { values.read() }, [7; LEN]);
    assert_eq!(host.report().findings, []);
}

#[test]
fn a_query_gives_no_more_than_there_is_room_for() {
    let host = Host::new("emu:bmg");
    let (module, mut count, mut names) = (host.module(KERNELS, c"").unwrap(), 0, [null(); 2]);
    ok!(host, zeModuleGetKernelNames(module, &mut count, null_mut()));
    assert_eq!(count, 5);
    ok!(host, zeModuleGetKernelNames(module, &mut 1, names.as_mut_ptr()));
    // SAFETY: the name is terminated, and lives as long as the module.
    assert_eq!(unsafe { std::ffi::CStr::from_ptr(names[0]) }, c"increment");
    assert!(names[1].is_null());
}
