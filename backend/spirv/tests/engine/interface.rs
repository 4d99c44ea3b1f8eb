//! Reflection, arguments, geometry, limits and reports.

use opconform_spirv::{
    Argument, Counters, Fault, Kernel, Launch, LaunchError, Limits, Memory, MemoryError, Module,
    ModuleError, ParameterKind, SpecConstant,
};

use crate::support::{download, launch, upload};

pub const MODULE: &[u8] = include_bytes!("../kernels/interface.spv");

fn module() -> Module {
    Module::parse(MODULE).expect("a valid module")
}

fn kernel(name: &str) -> Kernel {
    module().compile(name, &[]).expect("a supported kernel")
}

#[test]
fn reflection_gives_the_signature() {
    use ParameterKind::{Composite, Float, Int, Local, Pointer};
    let module = module();
    let entry = module.entry_point("arguments").unwrap();
    let parameters: Vec<_> = entry.parameters.iter().map(|p| (p.kind, p.size)).collect();
    assert_eq!(
        parameters,
        [
            (Pointer, 8),
            (Pointer, 8),
            (Local, 8),
            (Int, 2),
            (Float, 4),
            (Composite, 16),
            (Composite, 32)
        ]
    );
    assert_eq!(entry.parameters[1].name.as_deref(), Some("table"));
    assert_eq!((entry.group_size, entry.sub_group_size), (Some([4, 2, 1]), Some(8)));
    assert_eq!(module.spec_constants(), [SpecConstant { id: 3, size: 4 }]);
}

#[test]
fn every_kind_of_argument_arrives_and_a_wrong_launch_is_refused() {
    let mut memory = Memory::default();
    let (out, table) =
        (upload(&mut memory, &[0i64; 8]), upload(&mut memory, &[0, 1, 2, 3, 4, 5, 6, 7]));
    let value = |bytes: &[u8]| Argument::Value(bytes.into());
    let arguments = [
        Argument::Pointer(out),
        Argument::Pointer(table),
        Argument::Local(32),
        value(&(-10i16).to_le_bytes()),
        value(&20.5f32.to_le_bytes()),
        value(bytemuck::bytes_of(&[0, 0, 0, 30])),
        value(bytemuck::bytes_of(&[40i64, 100, 200, 300])),
    ];
    let good = Launch {
        group_size: [4, 2, 1],
        group_count: [1; 3],
        sub_group_size: 8,
        ..launch(&arguments)
    };
    for (specialisation, constant) in [(&[][..], 1000), (&[(3, 5000)], 5000)] {
        module().compile("arguments", specialisation).unwrap().launch(&mut memory, &good).unwrap();
        let expected: Vec<i64> =
            (0..8).map(|i| 7 - i + 80 + 100 * (i % 3 + 1) + constant).collect();
        assert_eq!(download::<i64>(&memory, out, 8), expected);
    }

    let mut swapped = arguments.clone();
    swapped.swap(3, 4);
    let refusals = [
        (Launch { group_size: [8, 1, 1], ..good }, "requires work-groups of [4, 2, 1]"),
        (Launch { sub_group_size: 16, ..good }, "requires sub-groups of 8"),
        (Launch { limits: Limits { group_size: 4, ..good.limits }, ..good }, "1 to 4 work-items"),
        (
            Launch { limits: Limits { local_memory: 31, ..good.limits }, ..good },
            "needs 32 bytes of local memory",
        ),
        (Launch { limits: Limits { launch_steps: 3, ..good.limits }, ..good }, "budget of 3 steps"),
        (Launch { arguments: &arguments[..6], ..good }, "takes 7 arguments, not 6"),
        (
            Launch { arguments: &swapped, ..good },
            "argument 3 of `arguments` must be a value of 2 bytes",
        ),
    ];
    for (bad, cause) in refusals {
        let error = kernel("arguments").launch(&mut memory, &bad).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn work_groups_have_three_dimensions_and_a_partial_last_sub_group() {
    let (group_size, group_count, extent) = ([5, 3, 6], [2, 3, 2], [10, 9, 12]);
    for sub_group_size in [8, 16, 32] {
        let mut memory = Memory::default();
        let out = memory.allocate(16 * 1080).unwrap();
        let arguments = [Argument::Pointer(out)];
        kernel("positions")
            .launch(
                &mut memory,
                &Launch { group_size, group_count, sub_group_size, ..launch(&arguments) },
            )
            .unwrap();
        for (got, index) in download::<[u32; 4]>(&memory, out, 1080).into_iter().zip(0..) {
            let [x, y, z] = [index % extent[0], index / extent[0] % extent[1], index / 90];
            let first = (x % 5 + 5 * (y % 3) + 15 * (z % 6)) / sub_group_size * sub_group_size;
            let (size, second) = (sub_group_size.min(90 - first), first + 1);
            let neighbour = x / 5 * 5
                + second % 5
                + 100 * (y / 3 * 3 + second / 5 % 3)
                + 10000 * (z / 6 * 6 + second / 15);
            assert_eq!(got, [x + 100 * y + 10000 * z, size, size, neighbour]);
        }
    }
}

#[test]
fn the_report_has_the_bytes_touched() {
    let mut memory = Memory::default();
    let (out, input) = (memory.allocate(64).unwrap(), upload(&mut memory, &[7; 16]));
    let arguments = [Argument::Pointer(out + 4), Argument::Pointer(input)];
    let three = Launch { group_size: [1; 3], group_count: [3, 1, 1], ..launch(&arguments) };
    let report = kernel("every_other").launch(&mut memory, &three).unwrap();
    let [read, written] = &report.footprints[..] else { panic!("{report:?}") };
    assert_eq!(
        (read.allocation, read.read.first(), read.written.len()),
        (input, Some(&(12..24)), 0)
    );
    assert_eq!((written.allocation, written.read.len()), (out, 0));
    assert_eq!(written.written, [4..8, 12..16, 20..24]);
    assert!(matches!(
        report.counters,
        Counters { bytes_read: 12, bytes_written: 12, instructions: 1.., .. }
    ));
    assert_eq!(memory.uninitialised(out, 28).unwrap(), [0..4, 8..12, 16..20, 24..28]);
}

#[test]
fn writes_gigabytes_apart_cost_only_what_they_touch() {
    let mut memory = Memory::default();
    let out = memory.allocate((1 << 32) + 1).unwrap();
    let arguments = [Argument::Pointer(out)];
    let three = Launch { group_size: [3, 1, 1], group_count: [1; 3], ..launch(&arguments) };
    let report = kernel("far_apart").launch(&mut memory, &three).unwrap();
    assert_eq!(
        report.footprints[0].written,
        [0u64, 1 << 31, 1 << 32].map(|start| start..start + 1)
    );
    assert_eq!(memory.read(out + (1 << 32), 1).unwrap(), [2]);
}

#[test]
fn kernels_keep_to_the_declared_window_of_a_live_allocation() {
    let mut memory = Memory::default();
    let (out, input) = (memory.allocate(4096).unwrap(), upload(&mut memory, &[7; 67]));
    memory.declare(out + 64, 500, "dst").unwrap();
    let arguments = [Argument::Pointer(out + 64), Argument::Pointer(input)];
    let error = kernel("every_other").launch(&mut memory, &launch(&arguments)).unwrap_err();
    assert!(
        error.to_string().starts_with(
            "out-of-bounds write of 4 bytes at offset 504 of dst, argument 0 `out` (500 bytes"
        ),
        "{error}"
    );

    memory.free(input).unwrap();
    assert_eq!(memory.free(input), Err(MemoryError::NotAllocated(input)));
    let error = kernel("every_other").launch(&mut memory, &launch(&arguments)).unwrap_err();
    assert!(
        matches!(error, LaunchError::Finding(finding) if matches!(finding.fault, Fault::InvalidPointer { .. }))
    );
}

#[test]
fn a_copy_carries_what_is_uninitialised() {
    let mut memory = Memory::default();
    let (from, to) = (memory.allocate(8).unwrap(), upload(&mut memory, &[9u8; 10]));
    memory.write(from + 2, &[1, 2]).unwrap();
    memory.copy(to + 1, from, 8).unwrap();
    assert_eq!(memory.read(to + 3, 2).unwrap(), [1, 2]);
    assert_eq!(memory.uninitialised(to, 10).unwrap(), [1..3, 5..9]);
    assert_eq!(
        memory.copy(to + 3, from, 8),
        Err(MemoryError::OutOfRange { offset: 3, len: 8, size: 10 })
    );
    assert_eq!(memory.allocate(u64::MAX), Err(MemoryError::OutOfMemory(u64::MAX)));
}

#[test]
fn what_the_engine_lacks_is_named() {
    assert_eq!(
        module().compile("prints", &[]).unwrap_err(),
        ModuleError::Unsupported("the OpenCL built-in `printf`".into())
    );
    assert_eq!(
        module().compile("absent", &[]).unwrap_err(),
        ModuleError::NoSuchKernel("absent".into())
    );
}
