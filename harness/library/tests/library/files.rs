//! Files as people save them, folders of them, and the manual's examples.

use std::fs;

use opconform_library::{Library, Suite, schema};

use crate::{entry, ids, ids_in};

const CLEAN: &str = "version: 1
op: MUL_MAT
cases:
  - name: one
    dims: { m: 3 }
    tensors: { a: { type: q4_K, layout: padded-rows } }
  - name: two
    dims: { m: 3 }
    tensors: { a: { type: q4_K, layout: padded-rows } }
    fill: tiny
";

#[test]
fn untidy_files_read_like_clean_ones() {
    let merged = "version: 1\nop: MUL_MAT\ncases:\n  - &one\n    name: one\n    dims: { m: 3 }\n    \
        tensors: { a: { type: q4_K, layout: padded-rows } }\n  - { <<: *one, name: two, fill: tiny }";
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "  # a [comment\n\n"),
        CLEAN.replace("MUL_MAT", "mul_mat").replace("q4_K", "Q4_k").replace("padded", "Padded"),
        CLEAN.replace("m: 3", "m: '3'"),
        format!("---\n{}\n...", CLEAN.trim_end()),
        merged.into(),
    ];
    let expected = ids(CLEAN);
    assert_eq!(expected.len(), 2);
    for variant in variants {
        assert_eq!(ids(&variant), expected, "{variant}");
    }
}

#[test]
fn a_folder_is_read_to_any_depth_with_its_own_kinds() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    assert!(Library::load(path).err().unwrap().cause.contains("no .yaml"));
    fs::create_dir(path.join("more")).unwrap();
    fs::write(path.join("more/add.YML"), entry("ADD", "fill: tiny")).unwrap();
    fs::write(path.join("neg.yaml"), "version: 1\nop: NEG\ntensors: { a: { shape: [4] } }")
        .unwrap();
    fs::write(path.join("kinds.yaml"), "version: 1\nkinds: [{ name: k, fill: ties }]").unwrap();
    fs::write(path.join("notes.txt"), "not YAML: [").unwrap();
    let library = Library::load(path).unwrap();
    assert_eq!(library.ops(), ["ADD", "NEG"]);
    assert_eq!(ids_in(&library, Suite::Full, 0)[1..], ["NEG a=f32[4] fill=ties seed=0"]);
}

#[test]
fn another_encoding_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, b"version: 1\n# caf\xe9\n").unwrap();
    assert!(Library::load(file.path()).err().unwrap().cause.contains("line 2 is not UTF-8"));
}

#[test]
fn the_examples_in_the_manual_make_cases() {
    let examples: Vec<_> =
        include_str!("../../../../docs/cases.md").split("```yaml").skip(1).collect();
    assert_eq!(examples.len(), 3);
    for example in examples {
        assert!(ids(example.split("```").next().unwrap()).len() > 100);
    }
}

#[test]
fn the_schema_is_closed_and_described() {
    let schema = schema();
    assert_eq!(schema.pointer("/properties/version/const").unwrap(), 1);
    assert_eq!(schema.pointer("/$defs/Entry/additionalProperties").unwrap(), false);
    assert!(schema.pointer("/$defs/Entry/properties/dims/description").is_some());
}
