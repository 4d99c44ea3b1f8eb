//! The `opconform` command.

fn main() {}
