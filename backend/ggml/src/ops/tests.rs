//! Holds the table against the list of ops, and against ggml's own header.

use std::{
    any::type_name,
    collections::{BTreeSet, HashSet},
    env, fs,
    path::PathBuf,
};

use opconform_library::{Library, Suite};
use opconform_oracle::Op;

use crate::{discover::Build, ffi::Handle, plan::Plan, version::Version};

/// The newest version that the table was written against. It has every function that is used.
const NEWEST: Version = Version(0, 25, 3);

#[test]
fn every_op_is_mapped_once() {
    let mapped: Vec<_> = super::mappings().flat_map(|mapping| mapping.ops).copied().collect();
    let distinct: HashSet<_> = mapped.iter().copied().collect();
    assert_eq!(mapped.len(), distinct.len(), "an op has two entries");
    let known: HashSet<_> = Op::all().map(|op| op.name).collect();
    let unmatched: Vec<_> = known.symmetric_difference(&distinct).collect();
    assert!(unmatched.is_empty(), "{unmatched:?}");
}

#[test]
#[ignore = "needs a ggml build and its ggml.h"]
fn every_call_has_the_signature_that_the_header_declares() {
    let path = |name| PathBuf::from(env::var_os(name).unwrap_or_else(|| panic!("set {name}")));
    let header = fs::read_to_string(path("OPCONFORM_GGML_HEADER")).unwrap();
    let lines = header.lines().map(|line| line.split("//").next().unwrap_or(line));
    let header = lines.collect::<Vec<_>>().join(" ");
    let api = Build::load(&path("OPCONFORM_GGML")).unwrap().named("CPU").unwrap().api;

    let mut calls = BTreeSet::new();
    for planned in Library::stock().cases(Suite::Quick, 1, |_| true) {
        let program = planned.unwrap().case.lower().unwrap();
        if let Ok(plan) = Plan::new(&api, &program) {
            calls.extend(plan.script.signatures());
        }
    }
    assert!(calls.len() > 50, "{calls:?}");
    calls.retain(|(function, passed)| match declared(&header, function) {
        Some(declared) => declared != *passed,
        None => api.version == NEWEST && !function.ends_with("_inplace"),
    });
    assert!(calls.is_empty(), "not as ggml.h declares them: {calls:#?}");
}

/// The Rust types of the parameters of `function` after its first.
fn declared(header: &str, function: &str) -> Option<Vec<&'static str>> {
    let (_, rest) = header.split_once(&format!(" {function}("))?;
    let (parameters, _) = rest.split_once(')')?;
    Some(parameters.split(',').skip(1).map(rust_type).collect())
}

fn rust_type(parameter: &str) -> &'static str {
    let is_pointer = parameter.contains(['*', '[']);
    match (parameter.split_whitespace().find(|&word| word != "const"), is_pointer) {
        (Some("struct"), true) => type_name::<Option<Handle>>(),
        (Some("int" | "int32_t" | "uint32_t" | "enum"), false) => type_name::<i32>(),
        (Some("int"), true) => type_name::<*const i32>(),
        (Some("int64_t"), false) => type_name::<i64>(),
        (Some("int64_t"), true) => type_name::<*const i64>(),
        (Some("size_t"), false) => type_name::<usize>(),
        (Some("float"), false) => type_name::<f32>(),
        (Some("bool"), false) => type_name::<bool>(),
        _ => "an unknown type",
    }
}
