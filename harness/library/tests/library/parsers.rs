//! Seeded property tests of the parsers.

use proptest::{prelude::*, sample::select};

use crate::{entry, ids, load, seeded_runner};

/// An expression, with its value.
fn expressions() -> impl Strategy<Value = (String, i64)> {
    (0..20_i64).prop_map(|number| (number.to_string(), number)).prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), inner, 0..5).prop_map(|((left, a), (right, b), operator)| match operator {
            0 => (format!("({left} + {right})"), a + b),
            1 => (format!("({left}-{right})"), a - b),
            2 => (format!("{left} * {right}"), a * b),
            3 => (format!("min({left}, {right})"), a.min(b)),
            _ => (format!("max( {left},{right} )"), a.max(b)),
        })
    })
}

#[test]
fn expressions_have_their_values() {
    let check = |(text, value): (String, i64)| {
        let fields = format!("dims: {{ n0: 'max({text}, 0) % 1000 + 1', n1: 1, n2: 1, n3: 1 }}");
        let expected = format!("NEG a=f32[{}] fill=normal seed=1", value.max(0) % 1000 + 1);
        prop_assert_eq!(ids(&entry("NEG", &fields)), [expected]);
        Ok(())
    };
    seeded_runner(64).run(&expressions(), check).unwrap();
}

#[test]
fn damaged_files_are_read_or_refused_with_a_place() {
    const FILE: &str = "version: 1\nop: DEMO\nkinds: [plain]\ndims: { n: [6, 1..2 blocks], h: n / 2 }\n\
        limits: { n: { step: 2 } }\nparams: { s: [0.5, 2] }\n\
        tensors:\n  x: &x { shape: [n, 2], type: [f32, f16], values: [0, 1] }\n  w: { <<: *x, type: x }\n\
        steps:\n  - r=VIEW(x,ne=[$h,$(n%2+1)])\n  - y=SCALE(w,scale=$s)\n\
        cases:\n  - { name: e, each_dim: own + 2, tensors: { dst: { layout: over w } }, vary: 2 }\n";
    const PIECES: [&str; 24] = [
        "",
        "0",
        "-1",
        "9223372036854775807",
        "^63",
        "..",
        "$",
        "(",
        ")",
        "[",
        "]",
        ",",
        ": ",
        "\n",
        "é",
        "dst",
        "own",
        "block",
        "listed",
        "any",
        "*x",
        "/0",
        "~",
        " blocks",
    ];
    assert!(!ids(FILE).is_empty());
    let edits = prop::collection::vec((0..FILE.len(), 0..4_usize, select(&PIECES[..])), 1..3);
    let check = |edits: Vec<(usize, usize, &str)>| {
        let mut text: Vec<char> = FILE.chars().collect();
        for (at, len, piece) in edits {
            text.splice(at.min(text.len())..(at + len).min(text.len()), piece.chars());
        }
        if let Err(error) = load(&String::from_iter(text)).and_then(|library| library.check()) {
            prop_assert!(error.position.is_some(), "{error}");
            prop_assert!(error.to_string().ends_with('^'));
        }
        Ok(())
    };
    seeded_runner(1500).run(&edits, check).unwrap();
}
