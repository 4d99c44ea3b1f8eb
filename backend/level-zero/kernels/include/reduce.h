// Reductions over a work-group of at most LANES sub-groups. Every work-item gets the result.
#pragma once
#include "tensor.h"

#define GROUP_REDUCTION(name, reduce, identity)                                                    \
    static float name(float value, local float partial[LANES]) {                                   \
        const uint lane = get_sub_group_local_id(), count = get_num_sub_groups();                  \
        value = reduce(value);                                                                     \
        if (count == 1) return value;                                                              \
        if (lane == 0) partial[get_sub_group_id()] = value;                                        \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        value = lane < count ? partial[lane] : identity;                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return reduce(value);                                                                      \
    }

__attribute__((unused)) GROUP_REDUCTION(group_sum, sub_group_reduce_add, 0.0f)
__attribute__((unused)) GROUP_REDUCTION(group_max, sub_group_reduce_max, -INFINITY)

// The positions below `count` that fall to this work-item when its work-group shares them.
#define FOR_SHARE(i, count)                                                                        \
    for (uint i = get_local_id(0), step = get_local_size(0); i < (count); i += step)
