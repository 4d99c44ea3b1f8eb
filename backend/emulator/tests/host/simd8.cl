// A module that only devices with sub-groups of 8 accept.

__attribute__((intel_reqd_sub_group_size(8)))
kernel void clear(global int *data) { data[get_global_id(0)] = 0; }
