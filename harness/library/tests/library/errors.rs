//! Each mistake gets its line, its column and its cause.

use opconform_backend::yaml::MAX_BYTES;

use crate::{entry, load};

fn message(text: &str) -> String {
    load(text).err().unwrap_or_else(|| panic!("accepted:\n{text}")).to_string()
}

/// `§` marks where the error has to point.
#[track_caller]
fn assert_refused(marked: &str, cause: &str) {
    let (before, after) = marked.split_once('§').unwrap();
    let last_line = before.rsplit('\n').next().unwrap();
    let start = format!("test.yaml:{}:{}: ", before.matches('\n').count() + 1, last_line.len() + 1);
    let message = message(&format!("{before}{after}"));
    assert!(
        message.starts_with(&start) && message.contains(cause),
        "not {start}{cause}\n{message}"
    );
}

#[test]
fn the_line_is_shown() {
    let expected =
        "test.yaml:3:1: unknown field `casse`; did you mean `cases`?\n 3 | casse: []\n   | ^";
    assert_eq!(message("version: 1\nop: ADD\ncasse: []\n"), expected);
}

#[test]
fn unknown_names_get_the_nearest() {
    let mistakes = [
        ("§drow: 3", "`draw`"),
        ("suite: §quik", "`quick`"),
        ("dims: { §kk: 3 }", "`k`"),
        ("dims: { m: [1, §2 * kk] }", "`k`"),
        ("tensors: { §bb: { type: f16 } }", "`b`"),
        ("tensors: { a: { §typ: f16 } }", "`type`"),
        ("tensors: { a: { type: [f16, §quantised] } }", "`quantized`"),
        ("tensors: { a: { layout: §transpose } }", "`transposed`"),
        ("tensors: { a: { layout: §padd(1) } }", "`pad`"),
        ("tensors: { a: { usage: §weight } }", "`weights`"),
        ("params: { §precc: f32 }", "`prec`"),
        ("params: { prec: [default, §f33] }", "`f32`"),
        ("fill: [exact, §normall]", "`normal`"),
        ("variants: §bass", "`base`"),
        ("op: §MULMAT", "`MUL_MAT`"),
    ];
    for (fields, nearest) in mistakes {
        assert_refused(&entry("MUL_MAT", fields), &format!("did you mean {nearest}?"));
    }
    assert_refused(&entry("§RMSNORM", "fill: tiny"), "did you mean `RMS_NORM`?");
    assert_refused("version: 1\nop: ADD\nkinds: [§tail]", "did you mean `tails`?");
}

#[test]
fn nothing_is_silently_dropped() {
    let mistakes = [
        ("fill: exact, §fill: tiny", "the key `fill` is repeated"),
        ("dims: { m: §9..3 }", "the range `9..3` is empty"),
        ("dims: { m: §[] }", "an empty list"),
        ("dims: { m: §1.5 }", "expected a whole number"),
        ("dims: { m: [§max(1, 2)] }", "expected `)` after `max(1`"),
        ("tensors: { a: { shape: §[1, 2, 3, 4, 5] } }", "at most 4 dims"),
        ("fill: tiny, id: §'MUL_MAT a=f32[1] b=f32[1]'", "can set nothing else"),
        ("id: §'ADD a=f32[1] b=f32[1]'", "this id is of ADD"),
        ("steps: §['y=MULMAT(a,b)']", "did you mean `MUL_MAT`?"),
    ];
    for (fields, cause) in mistakes {
        assert_refused(&entry("MUL_MAT", fields), cause);
    }
    let file = |cases: &str| format!("version: 1\nop: MUL_MAT\ncases:\n{cases}");
    assert_refused(&file("  - §{ name: e, dims: { m: 0 } }"), "`e` makes no case: a: every dim");
    assert_refused(&file("  - §{ name: e, draw: 0 }"), "`e` makes no case");
    assert_refused(&file("  - name: e\n  - name: §e"), "two entries are named `e`");
    assert!(message(&file("  - name: e\n    fill:\n")).contains(":5:10: a value is missing"));
    assert_refused("version: 1\nop: §ADD", "the file makes no case of ADD");
    assert_refused("version: §2\nop: ADD", "reads version 1");
    let mismatched = "version: 1\nop: ADD\n§tensors: { a: { shape: [3] }, b: { shape: [2] } }";
    assert_refused(mismatched, "the first values make no case");
}

#[test]
fn an_error_in_a_merged_map_points_into_it() {
    let file = "version: 1\nop: ADD\ncases:\n  - name: e\n    <<: { fill: §tinny }";
    assert_refused(file, "did you mean `tiny`?");
}

#[test]
fn broken_yaml_is_placed() {
    assert_refused("version: 1\nop: ADD\ncases:\n§\t- name: e", "cannot start any token");
    assert_refused("version: 1\nop: §*nothing", "unknown anchor");
    assert_eq!(message("# nothing\n"), "test.yaml: the file is empty");
    assert!(
        message(&(entry("ADD", "fill: tiny") + "---\nop: MUL")).contains("more than one document")
    );
}

#[test]
fn files_past_a_limit_are_refused() {
    assert!(message(&" ".repeat(MAX_BYTES + 1)).contains("limit of 2 MiB"));
    for opener in ["[", "{a: ", "- "] {
        assert!(
            message(&opener.repeat(100_000)).contains("nested deeper than the limit"),
            "{opener}"
        );
    }
    let level = |at: usize| format!("l{}: &l{0} [{}]\n", at + 1, format!("*l{at},").repeat(9));
    let bomb = format!("l0: &l0 [{}]\n{}", "x,".repeat(999), (0..9).map(level).collect::<String>());
    assert!(message(&bomb).contains("limit of 500000 values"));
    assert_refused(&entry("ADD", "dims: { n0: §1..10^12 }"), "at most 10000");
    let wide = entry("ADD", "every_dim: 1..1000").replace("{ name", "§{ name");
    assert_refused(&wide, "an entry may make 1000000 cases");
    assert!(message(&entry("ADD", "dims: { n0: 2^62, r0: 2^62 }")).contains("overflows"));
    assert!(message(&entry("ADD", "dims: { n0: 2^40 }")).contains("at most 2^36 elements"));
}
