//! Each faulty kernel is caught with the right diagnosis, and its correct twin raises nothing.

use opconform_spirv::{Argument, LaunchError, Module, SourceLine};

use crate::support::{ITEMS, run};

const SOURCE: &str = include_str!("../kernels/faults.cl");
pub const MODULE: &[u8] = include_bytes!("../kernels/faults.spv");

/// Each kernel, with the global id of the work-item at fault and the diagnosis.
#[rustfmt::skip]
const FAULTS: &[(&str, u32, &str)] = &[
    ("write_past_end", 63, "out-of-bounds write of 4 bytes at offset 256 of argument 0 `out` (256 bytes of global memory)"),
    ("read_before_start", 0, "out-of-bounds read of 4 bytes at offset -4 of argument 1 `in` (256 bytes of global memory)"),
    ("stray_into_neighbour", 0, "out-of-bounds write of 4 bytes at offset -140737488355328 of argument 0 `out` (256 bytes of global memory)"),
    ("vector_over_the_edge", 61, "out-of-bounds read of 16 bytes at offset 244 of argument 1 `in` (256 bytes of global memory)"),
    ("local_past_end", 31, "out-of-bounds write of 4 bytes at offset 128 of `tile` (128 bytes of local memory)"),
    ("private_past_end", 0, "out-of-bounds write of 4 bytes at offset 16 of `sums` (16 bytes of private memory)"),
    ("constant_past_end", 4, "out-of-bounds read of 4 bytes at offset 16 of `squares` (16 bytes of constant memory)"),
    ("null_pointer", 0, "write through the invalid pointer 0x0, which is null, freed or made up"),
    ("write_to_constant", 0, "write to read-only memory at offset 0 of `squares` (16 bytes of constant memory)"),
    ("misaligned_global", 0, "misaligned read at offset 4 of argument 1 `in` (256 bytes of global memory): it needs a multiple of 16"),
    ("misaligned_local", 0, "misaligned write at offset 1 of `words` (256 bytes of local memory): it needs a multiple of 4"),
    ("misaligned_private", 0, "misaligned read at offset 2 of `words` (8 bytes of private memory): it needs a multiple of 4"),
    ("misaligned_block_write", 0, "misaligned write at offset 4 of argument 0 `out` (256 bytes of global memory): it needs a multiple of 16"),
    ("accumulate_into_unwritten", 0, "uninitialised value from offset 0 of argument 0 `out` (256 bytes of global memory) is stored to global memory"),
    ("unset_accumulator", 0, "uninitialised value from offset 0 of `sum` (4 bytes of private memory) is stored to global memory"),
    ("unset_array_element", 3, "uninitialised value from offset 12 of `steps` (16 bytes of private memory) is used as an address or index"),
    ("stale_local_memory", 32, "uninitialised value from offset 124 of `tile` (128 bytes of local memory) decides a branch"),
    ("unwritten_padding", 16, "uninitialised value from offset 80 of `tile` (128 bytes of local memory) is stored to global memory"),
    ("unset_counter", 0, "uninitialised value from offset 0 of `count` (4 bytes of local memory) is used in an atomic operation"),
    ("missing_barrier", 0, "data race: read at offset 4 of `tile` (128 bytes of local memory) is not ordered with a write by work-item [1, 0, 0] of group [0, 0, 0]"),
    ("missing_barrier_before_reuse", 0, "data race: write at offset 0 of `tile` (128 bytes of local memory) is not ordered with a read by work-item [31, 0, 0] of group [0, 0, 0]"),
    ("wrong_fence", 0, "data race: read at offset 4 of argument 1 `in` (256 bytes of global memory) is not ordered with a write by work-item [1, 0, 0] of group [0, 0, 0]"),
    ("barrier_across_groups", 32, "data race: write at offset 128 of argument 1 `in` (256 bytes of global memory) is not ordered with a read by work-item [0, 0, 0] of group [0, 0, 0]"),
    ("sub_group_barrier_too_weak", 0, "data race: read at offset 64 of `tile` (128 bytes of local memory) is not ordered with a write by work-item [16, 0, 0] of group [0, 0, 0]"),
    ("fence_scope_too_narrow", 0, "data race: read at offset 64 of argument 1 `in` (256 bytes of global memory) is not ordered with a write by work-item [16, 0, 0] of group [0, 0, 0]"),
    ("overlapping_groups", 32, "data race: write at offset 64 of argument 0 `out` (256 bytes of global memory) is not ordered with a write by work-item [16, 0, 0] of group [0, 0, 0]"),
    ("shift_in_place", 16, "data race: write at offset 64 of argument 1 `in` (256 bytes of global memory) is not ordered with a read by work-item [0, 0, 0] of group [0, 0, 0]"),
    ("two_writers", 32, "data race: write at offset 0 of argument 0 `out` (256 bytes of global memory) is not ordered with a write by work-item [31, 0, 0] of group [0, 0, 0]"),
    ("overlapping_bytes", 0, "data race: write at offset 7 of argument 0 `out` (256 bytes of global memory) is not ordered with a write by work-item [1, 0, 0] of group [0, 0, 0]"),
    ("plain_increment", 0, "data race: write at offset 0 of argument 1 `in` (256 bytes of global memory) is not ordered with a read by work-item [31, 0, 0] of group [0, 0, 0]"),
    ("reset_races_with_atomics", 1, "data race: write (atomic) at offset 0 of `count` (4 bytes of local memory) is not ordered with a write by work-item [0, 0, 0] of group [0, 0, 0]"),
    ("relaxed_hand_over", 32, "data race: read at offset 4 of argument 0 `out` (256 bytes of global memory) is not ordered with a write by work-item [0, 0, 0] of group [0, 0, 0]"),
    ("barrier_after_return", 32, "divergent work-group barrier: work-item [28, 0, 0] of group [1, 0, 0] does not reach it"),
    ("barrier_in_uneven_loop", 0, "divergent work-group barrier: work-item [1, 0, 0] of group [0, 0, 0] does not reach it"),
    ("partial_sub_group_reduction", 16, "divergent sub-group reduction: work-item [17, 0, 0] of group [0, 0, 0] does not reach it"),
    ("partial_work_group_reduction", 0, "divergent work-group reduction: work-item [16, 0, 0] of group [0, 0, 0] does not reach it"),
    ("broadcast_from_nobody", 0, "sub-group broadcast with the invalid index 16: there is no such work-item"),
    ("broadcast_index_varies", 1, "sub-group broadcast with the invalid index 1: it differs between work-items"),
    ("shuffle_from_absent_lane", 7, "sub-group shuffle with the invalid index 8: that work-item is absent, and the result is used"),
    ("division_by_zero", 0, "the result of an integer division by zero is stored to global memory"),
    ("atomic_on_private", 0, "atomic operation at offset 0 of `mine` (4 bytes of private memory)"),
    ("endless_loop", 0, "time-out, probably an endless loop: the work-group ran for more than 100000 steps"),
    ("unreachable", 63, "reached code that the compiler took to be unreachable"),
];

fn run_with_bug(module: &Module, name: &str, bug: i32) -> Result<Vec<i32>, LaunchError> {
    let input: Vec<i32> = (0..ITEMS as i32).collect();
    run(module, name, ITEMS, &input, &[Argument::Value(bug.to_le_bytes().into())])
}

/// The line that is marked in a kernel's source.
fn marked_line(name: &str) -> SourceLine {
    let header = format!("KERNEL({name})");
    let mut lines = SOURCE.lines().zip(1..).skip_while(|(text, _)| !text.starts_with(&header));
    let (_, line) = lines.find(|(text, _)| text.ends_with("// fault")).expect("a marked line");
    SourceLine { file: "faults.cl".into(), line }
}

#[test]
fn every_fault_is_named_with_its_work_item_and_line() {
    let module = Module::parse(MODULE).unwrap();
    assert_eq!(module.entry_points().len(), FAULTS.len());
    let mut wrong = Vec::new();
    for &(name, id, diagnosis) in FAULTS {
        match run_with_bug(&module, name, 1) {
            Err(LaunchError::Finding(found))
                if found.fault.to_string() == diagnosis
                    && found.kernel == name
                    && (found.work_item.group, found.work_item.local)
                        == ([id / 32, 0, 0], [id % 32, 0, 0])
                    && found.line == Some(marked_line(name)) => {}
            other => wrong
                .push(format!("{name}: {:?}", other.map(drop).map_err(|error| error.to_string()))),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub fn check_twins(module: &Module) {
    for (name, ..) in FAULTS {
        run_with_bug(module, name, 0).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn the_correct_twins_raise_nothing() {
    check_twins(&Module::parse(MODULE).unwrap());
}
