// Each kernel is correct when `bug` is 0, and has one fault, on the marked line, when it is 1.
// All run as 2 work-groups of 32, with 64 elements in `out` and `in`. `out` starts uninitialised.
#ifndef HAS_OPENCL_HEADER
#include <opencl-c.h> // For Intel's sub-group functions.
#endif

#define KERNEL(name)                                                                               \
    __attribute__((intel_reqd_sub_group_size(16))) kernel void name(global int *out,               \
                                                                    global int *in, int bug)
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define LANE ((int)get_sub_group_local_id())

constant int squares[4] = {0, 1, 4, 9};

KERNEL(write_past_end) {
    out[ID + bug] = 1; // fault
}

KERNEL(read_before_start) {
    out[ID] = in[ID - bug]; // fault
}

KERNEL(stray_into_neighbour) {
    out[ID + bug * (in - out)] = 1; // fault
}

KERNEL(vector_over_the_edge) {
    out[ID] = vload4(0, in + min(ID, 60 + bug)).x; // fault
}

KERNEL(local_past_end) {
    local int tile[32];
    tile[LOCAL_ID + bug] = 1; // fault
}

KERNEL(private_past_end) {
    int sums[4];
    for (int i = 0; i < 4 + bug; i++) sums[i] = i; // fault
    out[ID] = sums[ID % 4];
}

KERNEL(constant_past_end) {
    out[ID] = squares[ID % (4 + bug)]; // fault
}

KERNEL(null_pointer) {
    global int *target = bug ? 0 : out;
    target[ID] = 1; // fault
}

KERNEL(write_to_constant) {
    global int *target = bug ? (global int *)(ulong)squares : out + ID;
    *target = 1; // fault
}

KERNEL(misaligned_global) {
    out[ID] = ((global int4 *)(in + bug))->x + (*(global int4 *)(in + bug)).y; // fault
}

KERNEL(misaligned_local) {
    local int words[64];
    *(local int *)((local char *)words + 8 * LOCAL_ID + bug) = 1; // fault
}

KERNEL(misaligned_private) {
    int words[2] = {ID, ID};
    out[ID] = *(int *)((char *)words + 2 * bug); // fault
}

KERNEL(misaligned_block_write) {
    global uint *block = (global uint *)out + bug + (ID - LANE);
    if (ID < 48) intel_sub_group_block_write(block, 1); // fault
}

KERNEL(accumulate_into_unwritten) {
    if (!bug) out[ID] = 0;
    out[ID] += in[ID]; // fault
}

KERNEL(unset_accumulator) {
    int sum;
    if (!bug) sum = 0;
    for (int i = 0; i < 4; i++) sum += in[i];
    out[ID] = sum; // fault
}

KERNEL(unset_array_element) {
    int steps[4];
    for (int i = 0; i < 4 - bug; i++) steps[i] = i;
    out[ID] = in[steps[ID % 4]]; // fault
}

// What the first work-group left in local memory must not count for the second.
KERNEL(stale_local_memory) {
    local int tile[32];
    if (!bug || ID < 63) tile[LOCAL_ID] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (tile[31 - LOCAL_ID] > 5) out[ID] = 1; // fault
}

// Uninitialised values may be loaded, copied and selected away.
KERNEL(unwritten_padding) {
    local int tile[32];
    if (LOCAL_ID < 20) tile[LOCAL_ID] = ID;
    const int mine = tile[LOCAL_ID];
    out[ID] = sub_group_reduce_add(select(0, mine, LOCAL_ID < 20 + bug)); // fault
}

KERNEL(unset_counter) {
    local int count;
    if (!bug && LOCAL_ID == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count); // fault
}

KERNEL(missing_barrier) {
    local int tile[32];
    tile[LOCAL_ID] = ID;
    if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[LOCAL_ID ^ 1]; // fault
}

KERNEL(missing_barrier_before_reuse) {
    local int tile[32];
    int sum = 0;
    for (int i = 0; i < 2; i++) {
        tile[LOCAL_ID] = i; // fault
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[31 - LOCAL_ID];
        if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ID] = sum;
}

KERNEL(wrong_fence) {
    in[ID] = 7;
    if (bug) barrier(CLK_LOCAL_MEM_FENCE);
    else barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = in[ID ^ 1]; // fault
}

KERNEL(barrier_across_groups) {
    in[ID] = -ID; // fault
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = in[ID ^ (bug ? 32 : 16)];
}

KERNEL(sub_group_barrier_too_weak) {
    local int tile[32];
    tile[LOCAL_ID] = ID;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[LOCAL_ID ^ (bug ? 16 : 8)]; // fault
}

KERNEL(fence_scope_too_narrow) {
    in[ID] = 7;
    if (bug) work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
    else work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group);
    out[ID] = in[ID ^ 16]; // fault
}

// Whole sub-groups access adjacent words here, as they do in most kernels.
KERNEL(overlapping_groups) {
    out[ID - 16 * bug * get_group_id(0)] = ID; // fault
}

KERNEL(shift_in_place) {
    const int next = in[(ID + 16 * bug) % 64];
    in[ID] = next + 1; // fault
}

// Writing the same value is harmless.
KERNEL(two_writers) {
    out[0] = bug ? (int)get_group_id(0) : 5; // fault
}

KERNEL(overlapping_bytes) {
    out[ID] = 0;
    ((global char *)out)[4 * (ID ^ bug) + 3] = 1; // fault
}

KERNEL(plain_increment) {
    if (bug) in[0] += 1; // fault
    else atomic_inc(in);
}

KERNEL(reset_races_with_atomics) {
    local int count;
    if (LOCAL_ID == 0) count = 0;
    if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count); // fault
}

// The last work-group to finish reads what all wrote.
KERNEL(relaxed_hand_over) {
    if (LOCAL_ID != 0) return;
    out[1 + get_group_id(0)] = ID;
    const int done = bug ? atomic_fetch_add_explicit((global atomic_int *)in, 1, memory_order_relaxed)
                         : atomic_fetch_add_explicit((global atomic_int *)in, 1, memory_order_acq_rel);
    if (done == 1) out[0] = out[1] + out[2]; // fault
}

KERNEL(barrier_after_return) {
    if (ID >= (bug ? 60 : 32)) return;
    barrier(CLK_LOCAL_MEM_FENCE); // fault
}

KERNEL(barrier_in_uneven_loop) {
    for (int i = LOCAL_ID; i < 64 + bug; i += 32)
        barrier(CLK_LOCAL_MEM_FENCE); // fault
}

KERNEL(partial_sub_group_reduction) {
    if (LOCAL_ID < 16 + bug) out[ID] = sub_group_reduce_add(ID); // fault
}

KERNEL(partial_work_group_reduction) {
    if (LOCAL_ID < 32 - 16 * bug) out[ID] = work_group_reduce_add(ID); // fault
}

KERNEL(broadcast_from_nobody) {
    out[ID] = sub_group_broadcast(ID, 15 + bug); // fault
}

KERNEL(broadcast_index_varies) {
    out[ID] = sub_group_broadcast(ID, bug * LANE); // fault
}

KERNEL(shuffle_from_absent_lane) {
    if (LANE >= 8) return;
    const int next = intel_sub_group_shuffle(ID, LANE + 1);
    if (LANE < 7 + bug) out[ID] = next; // fault
}

KERNEL(division_by_zero) {
    const int quotient = 100 / in[ID];
    if (ID > 0 || bug) out[ID] = quotient; // fault
}

KERNEL(atomic_on_private) {
    int mine = 0;
    atomic_int *counter = bug ? (atomic_int *)&mine : (atomic_int *)in;
    out[ID] = atomic_fetch_add(counter, 1); // fault
}

KERNEL(endless_loop) {
    for (uint i = 0; i != 10 + bug; i += 2) out[ID] = i; // fault
}

KERNEL(unreachable) {
    if (ID == 64 - bug) __builtin_unreachable(); // fault
}
