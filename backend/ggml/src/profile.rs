//! The precision of each of ggml's backends, as read from the source of version 0.25.
//!
//! A profile starts from [`Precision::STRICT`], and takes a freedom only together with its reason.
//! It covers all of a backend's build options and devices, unless the build reports which it has.

use opconform_backend::{Activations, Evidence, Format, Maths, Precision, Profile};

/// Takes freedoms: each line names a field of [`Precision`], its value and the reason.
macro_rules! take {
    ($profile:ident; $($field:ident = $value:expr, $reason:expr;)*) => {
        $(
            $profile.precision.$field = $value;
            $profile.reasons.insert(stringify!($field).to_owned(), $reason.to_owned());
        )*
    };
}

/// The profile of a device of the registry `family`, which reports `features`.
pub fn of(family: &str, evidence: Evidence, features: &[String]) -> Profile {
    let name = format!("ggml-{}", family.to_lowercase());
    let mut profile = Profile { name, precision: Precision::STRICT, reasons: Default::default() };
    match family {
        "CPU" => cpu(&mut profile, features),
        "CUDA" => cuda(&mut profile),
        "SYCL" => sycl(&mut profile, evidence),
        "Vulkan" => vulkan(&mut profile),
        _ => (profile.name, profile.precision) = ("permissive".to_owned(), Precision::PERMISSIVE),
    }
    profile
}

fn cpu(profile: &mut Profile, features: &[String]) {
    let has = |feature: &str| features.iter().any(|name| name == feature);
    take! { profile;
        narrow_activations = true,
            "mul_mat converts src1 to the weights' vec_dot_type (ggml-cpu.c)";
        quantized_activations = Activations::Q8K,
            "that type is q8_0 or q8_1 for blocks of 32, and q8_K for blocks of 256";
        attention_accumulator = Format::F16,
            "flash_attn_ext sums an f16 V in f16, with ggml_vec_mad_f16 (ops.cpp)";
        gelu_table = true,
            "GGML_GELU_FP16 and GGML_GELU_QUICK_FP16 are always defined (vec.h)";
    }
    if has("FP16_VA") || has("RISCV_V") || (has("AVX512") && host_has_avx512_fp16()) {
        take! { profile;
            accumulator = Format::F16,
                "GGML_F16_VEC_FMA works in f16 on a CPU that has f16 vectors (simd-mappings.h)";
        }
    }
    if has("AVX512_BF16") {
        take! { profile;
            flush_to_zero = true, "AVX-512's bf16 conversions and dot products flush subnormals";
        }
    }
}

/// ggml does not report this feature, so a build for AVX-512 is taken to use it where it can.
fn host_has_avx512_fp16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512fp16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

fn cuda(profile: &mut Profile) {
    take! { profile;
        f32_products = Format::Tf32,
            "cuBLAS runs in CUBLAS_TF32_TENSOR_OP_MATH mode (common.cuh), and mma.cuh uses tf32";
        narrow_activations = true,
            "the cuBLAS and tensor-core paths convert src1 to the weights' type";
        quantized_activations = Activations::Q8,
            "mmvq and mmq quantise src1 to q8_1, in blocks of 32";
        accumulator = Format::F16,
            "cuBLAS gets CUBLAS_COMPUTE_16F, and mmvf sums in half2, at the default precision";
        attention_accumulator = Format::F16, "the attention kernels hold VKQ in half2";
        maths = Maths::Relaxed, "it is compiled with -use_fast_math (CMakeLists.txt)";
        flush_to_zero = true, "-use_fast_math implies --ftz=true";
    }
}

fn sycl(profile: &mut Profile, evidence: Evidence) {
    take! { profile;
        f32_products = Format::F16, "oneDNN runs with fpmath_mode::f16 (gemm.hpp)";
        narrow_activations = true,
            "the oneMKL and oneDNN paths convert src1 to the weights' type (ggml-sycl.cpp)";
        quantized_activations = Activations::Q8,
            "mmvq and mmq quantise src1 to q8_1, in blocks of 32 (quantize.hpp)";
        accumulator = Format::F16,
            "with GGML_SYCL_F16, dmmv sums in half2 and oneMKL's product is f16";
        attention_accumulator = Format::F16,
            "with GGML_SYCL_F16, the attention kernels hold VKQ in half2 (fattn-vec.hpp)";
        maths = Maths::Relaxed,
            "softmax, attention and some gates use sycl::native::exp, and icpx defaults to fast maths";
        flush_to_zero = true, "SYCL leaves f32 subnormals optional, and icpx flushes them";
        half_arithmetic = true,
            "the unary kernels are templates on the element type (element_wise.cpp)";
    }
    if evidence == Evidence::Cpu {
        take! { profile;
            maths = Maths::Coarse,
                "SYCL leaves native::exp's accuracy open, and Intel's CPU runtime gives 12 bits";
        }
    }
}

fn vulkan(profile: &mut Profile) {
    take! { profile;
        f32_products = Format::F16,
            "mul_mm.comp stages both operands as FLOAT_TYPE, which is f16 where the device has it";
        narrow_activations = true, "mul_mm.comp stages src1 in the same way";
        quantized_activations = Activations::Q8,
            "the integer dot product shaders quantise src1 to q8_1, in blocks of 32";
        accumulator = Format::F16, "the f16acc pipelines serve the default precision";
        attention_accumulator = Format::F16, "the attention shaders have f16acc forms too";
        maths = Maths::Relaxed, "Vulkan's limits for exp, log, sin and cos are the relaxed ones";
        flush_to_zero = true, "Vulkan lets a driver flush subnormals unless a shader forbids it";
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_backend_gets_every_freedom() {
        assert_eq!(of("Hexagon", Evidence::Hardware, &[]).precision, Precision::PERMISSIVE);
    }

    #[test]
    fn the_cpu_accumulates_in_f16_only_with_f16_vectors() {
        let accumulator =
            |feature: &str| of("CPU", Evidence::Cpu, &[feature.to_owned()]).precision.accumulator;
        assert_eq!((accumulator("AVX2"), accumulator("FP16_VA")), (Format::F32, Format::F16));
    }
}
