// Ordering the elements of f32 rows, one work-group for each. Both give indices of unit stride.
// build: optimize no-lines
#include "include/reduce.h"

#define BIND_ROWS                                                                                  \
    BIND(src); BIND(dst);                                                                          \
    const uint length = src.ne.x;                                                                  \
    const address row = row_at(src, group_index());                                                \
    global uint *indices = (global uint *)row_at(dst, group_index())
#define VALUE(i) (*(global float *)(row + (i) * src.nb.x))

// A bitonic network in which every comparison points the same way, so that the row need not be
// padded: those that reach past its end would change nothing.
KERNEL argsort(TENSOR(src), TENSOR(dst), uint descending) {
    BIND_ROWS;
    FOR_SHARE(i, length) indices[i] = i;
    for (uint run = 1; run < length; run *= 2) {
        for (uint gap = run; gap > 0; gap /= 2) {
            barrier(CLK_GLOBAL_MEM_FENCE);
            FOR_SHARE(pair, length / 2 + gap) {
                const uint low = 2 * pair - (pair & (gap - 1));
                const uint high = low ^ (gap == run ? 2 * gap - 1 : gap);
                if (high >= length) continue;
                const uint a = indices[low], b = indices[high];
                const float x = VALUE(a), y = VALUE(b);
                if (descending ? x < y : x > y) {
                    indices[low] = b;
                    indices[high] = a;
                }
            }
        }
    }
}

// An integer that is ordered as the float is.
INLINE uint key_of(float value) { return as_uint(value) ^ ((as_int(value) >> 31) | 0x80000000u); }

// Finds the key of the k-th largest value four bits at a time, with a lane for each bin of the
// histogram. Then it gathers what is larger, and enough ties. Their order is not defined.
KERNEL top_k(TENSOR(src), TENSOR(dst)) {
    local uint bins[LANES], larger, ties;
    BIND_ROWS;
    const uint k = dst.ne.x, item = get_local_id(0), lane = get_sub_group_local_id();
    if (item == 0) larger = ties = 0;

    // The k-th largest key starts with `prefix`, and is the `wanted`-th largest that does.
    uint prefix = 0, wanted = k;
    for (int shift = 28; shift >= 0; shift -= 4) {
        if (item < LANES) bins[item] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_SHARE(i, length) {
            const uint top = key_of(VALUE(i)) >> shift;
            if (top >> 4 == prefix) atomic_inc(&bins[top & 15]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint above = sub_group_scan_exclusive_add(bins[15 - lane]);
        const uint chosen = sub_group_reduce_max(above < wanted ? lane : 0);
        wanted -= sub_group_broadcast(above, chosen);
        prefix = prefix << 4 | (15 - chosen);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    FOR_SHARE(i, length) {
        const uint key = key_of(VALUE(i));
        if (key > prefix) {
            indices[atomic_inc(&larger)] = i;
        } else if (key == prefix) {
            const uint tie = atomic_inc(&ties);
            if (tie < wanted) indices[k - 1 - tie] = i;
        }
    }
}
