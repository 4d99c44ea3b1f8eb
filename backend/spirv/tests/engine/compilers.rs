//! The same checks, on the modules that other compilers and options make of the same sources.

use std::path::Path;
use std::process::Command;

use opconform_spirv::Module;

use crate::{coverage, faults};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels");

/// Runs a script that makes `k.spv` of the source `$1`, in an empty folder.
fn build(script: &str, source: &str) -> Module {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut shell = Command::new("bash");
    shell.args(["-eo", "pipefail", "-c", script, "build"]).arg(Path::new(KERNELS).join(source));
    let output = shell.current_dir(&folder).output().expect("bash");
    let module =
        std::fs::read(folder.path().join("k.spv")).ok().filter(|_| output.status.success());
    Module::parse(&module.unwrap_or_else(|| panic!("{script}: {output:?}")))
        .expect("a valid module")
}

/// llvm-spirv-15 cannot translate `freeze`, which does nothing to a defined value.
fn clang(options: &str) -> String {
    format!(
        "clang-15 -S -emit-llvm -target spir64 -cl-std=CL3.0 -Xclang -no-opaque-pointers -DNON_UNIFORM {options} \"$1\" -o - |
           sed -E 's/= freeze ([^ ]+) ([^,]+)/= bitcast \\1 \\2 to \\1/' | llvm-as-15 -opaque-pointers=0 -o k.bc
         llvm-spirv-15 --spirv-ext=+SPV_INTEL_subgroups k.bc -o k.spv"
    )
}

fn ocloc(options: &str) -> String {
    format!(
        "ocloc compile -q -file \"$1\" -device xe_hp_sdv -spv_only -output_no_suffix -output k \\
           -options '-cl-std=CL2.0 -DHAS_OPENCL_HEADER -DNON_UNIFORM {options}'"
    )
}

fn check_coverage(script: &str) {
    let module = build(script, "coverage.cl");
    coverage::CHECKS.iter().for_each(|check| check(&module));
    coverage::non_uniform(&module);
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn clang_unoptimised_with_debug_information() {
    check_coverage(&clang("-O0 -g"));
    faults::check_twins(&build(&clang("-O0 -g"), "faults.cl"));
}

/// `faults.cl` is left out, since llvm-spirv-15 crashes on it at this level.
#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn clang_optimised() {
    check_coverage(&clang("-O2 -gline-tables-only"));
}

#[test]
#[ignore = "needs ocloc"]
fn intel_ocloc() {
    for options in ["", "-g -cl-opt-disable"] {
        check_coverage(&ocloc(options));
        faults::check_twins(&build(&ocloc(options), "faults.cl"));
    }
}
