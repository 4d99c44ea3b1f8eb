//! Tells a real GPU from a software driver, which ggml reports as a GPU too.

use opconform_backend::Evidence;

const SOFTWARE_DRIVERS: [&str; 6] =
    ["llvmpipe", "lavapipe", "swiftshader", "basic render driver", "pocl", "emulation"];
const PROCESSORS: [&str; 7] = ["cpu", "processor", "xeon", "core(tm)", "atom", "epyc", "ryzen"];
const GRAPHICS: [&str; 6] = ["graphics", "arc(tm)", "gpu", "nvidia", "radeon", "instinct"];

/// What results prove on a device of the registry `family`.
pub fn of(family: &str, description: &str, is_gpu: bool) -> Evidence {
    let description = description.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| description.contains(word));
    // On a CPU runtime a SYCL device bears the processor's name, whatever that is, so it counts as
    // hardware only when it is recognisably a GPU.
    let is_processor = family == "SYCL" && (mentions(&PROCESSORS) || !mentions(&GRAPHICS));
    if is_gpu && !is_processor && !mentions(&SOFTWARE_DRIVERS) {
        Evidence::Hardware
    } else {
        Evidence::Cpu
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_gpu_is_hardware() {
        for (family, description, expected) in [
            ("SYCL", "Intel(R) Arc(TM) B580 Graphics", Evidence::Hardware),
            ("SYCL", "Intel(R) Data Center GPU Max 1100", Evidence::Hardware),
            ("SYCL", "AMD EPYC", Evidence::Cpu),
            ("SYCL", "AMD Ryzen 7 7840U w/ Radeon 780M Graphics", Evidence::Cpu),
            ("SYCL", "Some New Chip", Evidence::Cpu),
            ("Vulkan", "llvmpipe (LLVM 15.0.6, 256 bits)", Evidence::Cpu),
            ("Vulkan", "AMD Ryzen 9 7950X 16-Core Processor (RADV RAPHAEL)", Evidence::Hardware),
            ("CUDA", "NVIDIA H200", Evidence::Hardware),
        ] {
            assert_eq!(of(family, description, true), expected, "{description}");
        }
        assert_eq!(of("BLAS", "OpenBLAS", false), Evidence::Cpu);
    }
}
