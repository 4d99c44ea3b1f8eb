// Kernels for the driver's tests. All are correct: the faults under test are the host's.

kernel void increment(global int *dst, global const int *src) {
    dst[get_global_id(0)] = src[get_global_id(0)] + 1;
}

kernel void increment_even(global int *data) { data[2 * get_global_id(0)] += 1; }

kernel void increment_odd(global int *data) { data[2 * get_global_id(0) + 1] += 1; }

__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void reverse(global int *data, local int *tile) {
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[15 - get_local_id(0)];
}

// Ends only if it starts from zero.
kernel void spin_while_set(global const uint *flag) {
    for (uint value = *flag; value != 0; value = value * 3 | 1) {
    }
}
