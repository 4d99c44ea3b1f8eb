//! The kernels are embedded by a macro whose inputs Cargo does not track.

fn main() {
    println!("cargo::rerun-if-changed=kernels");
}
