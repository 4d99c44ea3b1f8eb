//! A checking SPIR-V engine for OpenCL kernels.
