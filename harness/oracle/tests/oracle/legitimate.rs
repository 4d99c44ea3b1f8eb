//! No false alarm: arithmetic that takes a freedom passes under a profile that grants it.

use itertools::iproduct;
use opconform_backend::{Activations, DType, Format, Maths, Precision};
use opconform_oracle::{Case, Fill, Slots, Trial, Verdict};

use crate::simulated::{Arithmetic, Order, Simulated};

const STRICT: Precision = Precision::STRICT;
const Q8: Precision = Precision { quantized_activations: Activations::Q8, ..STRICT };

/// Each freedom alone, then as GPUs combine them.
const PRECISIONS: [Precision; 14] = [
    STRICT,
    Precision { f32_products: Format::Tf32, ..STRICT },
    Precision { f32_products: Format::F16, ..STRICT },
    Precision { narrow_activations: true, ..STRICT },
    Precision { quantized_activations: Activations::F16, ..STRICT },
    Q8,
    Precision { quantized_activations: Activations::Q8K, ..STRICT },
    Precision { accumulator: Format::F16, ..STRICT },
    Precision { flush_to_zero: true, ..STRICT },
    Precision { maths: Maths::Relaxed, ..STRICT },
    Precision { maths: Maths::Coarse, ..STRICT },
    Precision { gelu_table: true, ..STRICT },
    Precision { quantized_activations: Activations::F16, ..Precision::PERMISSIVE },
    Precision::PERMISSIVE,
];

/// Runs each case with every fill and precision. The orders of summation take turns.
fn assert_all_pass(cases: impl IntoIterator<Item = String>) {
    let orders = [Order::Forward, Order::Backward, Order::Lanes, Order::Pairwise];
    let mut manners = iproduct!(orders, [false, true]).cycle();
    let mut alarms = Vec::new();
    for (seed, (case, fill, precision)) in iproduct!(cases, Fill::ALL, PRECISIONS).enumerate() {
        let (order, fused) = manners.next().unwrap();
        let arithmetic = Arithmetic { precision, order, fused };
        let id = format!("{case} fill={fill} seed={seed}");
        let has_large_mean = case.contains("[1,") || matches!(fill, Fill::Negative | Fill::Large);
        match Simulated::new(arithmetic, None).verdict(&id, &precision) {
            Verdict::Pass { .. } => {}
            // Only a format narrower than f32 can overflow on these fills.
            Verdict::Skip(_) if precision != STRICT => {}
            // Where the mean dwarfs the deviation, a variance taken in one pass may be all error.
            Verdict::Skip(_) if case.starts_with("NORM ") && has_large_mean => {}
            Verdict::Fail(failure) => {
                let number = seed % PRECISIONS.len();
                alarms.push(format!("{id}, precision {number}, {order:?}: {}", failure.message));
            }
            other => panic!("{id}: {other:?}"),
        }
    }
    assert!(alarms.is_empty(), "{} false alarms:\n{}", alarms.len(), alarms.join("\n"));
}

#[test]
fn a_result_that_may_be_anything_is_no_pass() {
    let verdict = |params: &str| {
        let arithmetic = Arithmetic { precision: STRICT, order: Order::Forward, fused: false };
        let id = format!("MUL_MAT a=f32[4096,2] b=f32[4096] {params} fill=large");
        Simulated::new(arithmetic, None).verdict(&id, &Precision::PERMISSIVE)
    };
    assert!(matches!(verdict(""), Verdict::Skip(_)));
    assert!(matches!(verdict("prec=f32"), Verdict::Pass { .. }));
}

#[test]
fn products_with_float_weights() {
    let shapes = [(1, 9, 9), (37, 16, 5), (4096, 32, 2)];
    assert_all_pass(
        iproduct!(["f32", "f16", "bf16"], shapes)
            .map(|(dtype, (k, m, n))| format!("MUL_MAT a={dtype}[{k},{m}] b=f32[{k},{n}]")),
    );
}

#[test]
fn products_with_quantized_weights() {
    let quantized = DType::ALL.iter().filter(|dtype| dtype.is_quantized());
    let short = quantized.map(|dtype| (*dtype, dtype.block_len(), 22, 3));
    let long = [DType::Q4_0, DType::Q5_1, DType::Q6_K].map(|dtype| (dtype, 4096, 64, 1));
    assert_all_pass(
        short
            .chain(long)
            .map(|(dtype, k, m, n)| format!("MUL_MAT a={dtype}[{k},{m}] b=f32[{k},{n}]")),
    );
}

#[test]
fn reductions_over_rows() {
    let ops = ["SUM_ROWS", "NORM", "RMS_NORM", "SOFT_MAX"];
    assert_all_pass(iproduct!(ops, [1, 33, 4099]).map(|(op, len)| format!("{op} a=f32[{len},3]")));
}

#[test]
fn element_wise_ops_and_conversions() {
    let cases = [
        "GELU a=f32[500]",
        "GELU a=f16[500]",
        "SILU a=f32[500]",
        "ADD a=f32[50,10]:pad(3) b=f32[50,10]",
        "MUL a=f16[500] b=f16[500] dst=a",
        "CPY a=f32[500] dst=f16",
        "CPY a=f32[500] dst=bf16",
        "CPY a=q4_K[512] dst=f32",
    ];
    assert_all_pass(cases.map(String::from));
}

#[test]
fn a_graph_carries_its_errors_forward() {
    let graph = "LAYER x=f32[256,3] w=q4_0[256,40] n=RMS_NORM(x) p=MUL_MAT(w,n) y=SILU(p)";
    assert_all_pass([graph.to_owned()]);
}

#[test]
fn a_sort_inside_a_graph_may_order_its_ties_either_way() {
    let bounds = |input: &str| {
        let case: Case = format!("G {input} o=ARGSORT(x) y=CONT(o) fill=exact").parse().unwrap();
        let program = case.lower().unwrap();
        let expected = Trial::new(&case, &program, &mut Slots::default()).expectations(&STRICT);
        expected[0].elements.iter().map(|index| index.error).collect::<Vec<_>>()
    };
    assert_eq!(bounds("x=f32[3]"), [0.0; 3]);
    assert_eq!(bounds("x=f32[3]:values(1,1)"), [2.0, 1.0, 2.0]);
}

#[test]
fn a_freedom_that_the_profile_withholds_fails() {
    let taken = [
        (Q8, "MUL_MAT a=q4_0[256,16] b=f32[256,4] fill=normal"),
        (PRECISIONS[1], "MUL_MAT a=f32[64,16] b=f32[64,4] fill=normal"),
        (PRECISIONS[3], "MUL_MAT a=f16[64,16] b=f32[64,4] fill=normal"),
        (PRECISIONS[7], "MUL_MAT a=f16[4096,16] b=f32[4096,4] fill=normal"),
        (PRECISIONS[8], "CPY a=f32[2000] dst=bf16 fill=extreme"),
        (Precision { gelu_table: true, ..STRICT }, "GELU a=f32[100] fill=normal"),
    ];
    for (precision, id) in taken {
        let verdict = Simulated::new(Arithmetic::plain(precision), None).verdict(id, &STRICT);
        assert!(matches!(verdict, Verdict::Fail(_)), "{id}: {verdict:?}");
    }
}
