//! Rebuilds the crate when the case files that it embeds change.

fn main() {
    println!("cargo::rerun-if-changed=../../cases");
}
