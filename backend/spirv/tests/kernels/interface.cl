// Kernels for the tests of reflection, arguments, geometry and reports.

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int fallback);

typedef struct { char tag; long values[3]; } settings;

__attribute__((reqd_work_group_size(4, 2, 1), intel_reqd_sub_group_size(8)))
kernel void arguments(global long *out, constant int *table, local int *scratch, short small,
                      float real, uint4 vector, settings s) {
    const int i = get_local_linear_id();
    scratch[i] = table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[7 - i] + small + (long)real + vector.w + s.tag + s.values[i % 3] +
             __spirv_SpecConstant(3, 1000);
}

kernel void positions(global uint4 *out) {
    const uint position = get_global_id(0) + 100 * get_global_id(1) + 10000 * get_global_id(2);
    out[get_global_linear_id()] =
        (uint4)(position, get_sub_group_size(), sub_group_reduce_add(1), sub_group_broadcast(position, 1));
}

kernel void every_other(global int *out, global const int *in) {
    out[2 * get_global_id(0)] = in[3 + get_global_id(0)];
}

kernel void far_apart(global uchar *out) { out[get_global_id(0) << 31] = get_global_id(0); }

kernel void prints(void) { printf("%d\n", 1); }
