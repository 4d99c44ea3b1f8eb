// A module that only devices with fp64 accept.

kernel void halve(global double *data) { data[get_global_id(0)] *= 0.5; }
