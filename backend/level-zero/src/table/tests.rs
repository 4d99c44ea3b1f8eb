//! Tables that name the bundled modules, and calls that no device has to run.

use opconform_backend::{
    Buffer, BufferId, Call, DType, Origin, Params, Program, Tensor, TensorId, Usage, Value, View,
};
use proptest::{collection::vec, sample::select, strategy::Strategy};

use super::{
    formula::{Formula, Number},
    operand::Scope,
    *,
};
use crate::ze::Limits;

const LIMITS: Limits = Limits {
    group_items: 512,
    group_size: [512; 3],
    group_count: [u32::MAX; 3],
    local_memory: 65536,
};

const NORM: &str = "\
version: 1
entries:
  - op: NORM
    module: norm.spv
    types: { src0: f32, dst: src0 }
    args: src0.view, dst.view, eps
    group_size: 16
    group_count: src0.ne1
";

fn table(text: &str) -> Result<Table, TableError> {
    Table::new(yaml::Source::new("table.yaml", text.to_owned()), &bundled_module)
}

fn params() -> Params {
    Params(vec![("eps", Value::Float(0.5))])
}

/// A call whose last view is its destination.
fn call(op: &'static str, views: &[View]) -> (Program, Call) {
    let tensor = |(index, &view)| Tensor {
        name: format!("t{index}"),
        buffer: BufferId(index),
        view,
        origin: Origin::Window,
    };
    let program = Program {
        gradient: None,
        buffers: views.iter().map(|it| Buffer { size: it.end(), usage: Usage::Compute }).collect(),
        tensors: views.iter().enumerate().map(tensor).collect(),
        steps: Vec::new(),
    };
    let dst = views.len() - 1;
    let srcs = (0..dst).map(|index| Some(TensorId(index))).collect();
    (program, Call { op, srcs, dst: TensorId(dst), params: params(), observed: true })
}

fn f32s(ne0: usize, ne1: usize) -> View {
    View::contiguous(DType::F32, [ne0, ne1, 1, 1])
}

fn kernel(table: &Table, op: &'static str, views: &[View]) -> Result<String, Refusal> {
    let (program, call) = call(op, views);
    table.dispatch(&program, &call, &LIMITS).map(|launch| launch.kernel.to_owned())
}

fn skip(rule: &str) -> Result<String, Refusal> {
    Err(Refusal::Rule(rule.to_owned()))
}

#[test]
fn the_first_entry_that_fits_wins() {
    let table = Table::bundled().unwrap();
    let product = |n| kernel(&table, "MUL_MAT", &[f32s(32, 8), f32s(32, n), f32s(8, n)]);
    assert_eq!(product(1).unwrap(), "mul_mat_vec");
    assert_eq!(product(40).unwrap(), "mul_mat_tiled");
}

#[test]
fn each_skip_names_its_rule() {
    let table = Table::bundled().unwrap();
    let (plain, typed) = (f32s(8, 4), |dtype| View::contiguous(dtype, [32, 1, 1, 1]));
    let strided = View { nb: [8, 64, 256, 256], ..plain };
    let huge = f32s(1 << 16, 1 << 16);
    for (op, views, rule) in [
        ("NORM", [strided, plain], "NORM: src0 needs unit stride in dim 0"),
        ("NORM", [typed(DType::I8); 2], "NORM: there is no kernel for src0 i8"),
        ("CPY", [plain, typed(DType::Q4_0)], "CPY: needs src0.ne0 % 32 == 0"),
        ("CPY", [plain, typed(DType::Q8_1)], "CPY: there is no kernel for src0 f32, dst q8_1"),
        ("NEG", [huge, huge], "NEG: dst.elements needs to fit in 32 bits"),
        ("CONV_3D", [plain, plain], "CONV_3D: there is no kernel for this op"),
    ] {
        assert_eq!(kernel(&table, op, &views), skip(rule));
    }
}

#[test]
fn an_operand_that_an_entry_does_not_list_excludes_the_call() {
    let refusal = kernel(&table(NORM).unwrap(), "NORM", &[f32s(8, 4); 3]);
    assert_eq!(refusal, skip("NORM: there is no kernel for src0 f32, src1 f32"));
}

#[test]
fn an_entry_can_refuse_to_work_in_place() {
    let table = table(&format!("{NORM}    layout: {{ dst: unaliased }}\n")).unwrap();
    let (mut program, call) = call("NORM", &[f32s(8, 4); 2]);
    assert!(table.dispatch(&program, &call, &LIMITS).is_ok());
    program.tensors[1].buffer = BufferId(0);
    let refusal = table.dispatch(&program, &call, &LIMITS).map(|_| String::new());
    assert_eq!(refusal, skip("NORM: dst cannot be used in place"));
}

#[test]
fn impossible_geometry_is_a_false_claim_and_not_a_skip() {
    for (size, cause) in [("src0.ne0", "limit of 512"), ("16 / src0.offset", "divides by zero")] {
        let table = table(&NORM.replace("16", size)).unwrap();
        let refusal = kernel(&table, "NORM", &[f32s(513, 1); 2]).unwrap_err();
        assert!(
            matches!(&refusal, Refusal::FalseClaim(text) if text.contains(cause)),
            "{refusal:?}"
        );
    }
}

#[test]
fn formulas() {
    let (program, call) = call("NORM", &[f32s(100, 3); 2]);
    let scope = Scope { program: &program, call: &call, limits: &LIMITS };
    for (text, value) in [
        ("1 + 2 * 3 - 4 - -1", Number::Int(4)),
        ("src0.ne0 / 16", Number::Int(6)),
        ("ceil(src0.ne0 * 2 / 16) * 16", Number::Int(208)),
        ("ceil(dst.elements / 100)", Number::Int(3)),
        ("min(device.max_group_size, max(SRC0.NB1, 1))", Number::Int(400)),
        ("src0.ne1 >= 3 && src0.ne1 <= 3 && src0.ne1 != 4", Number::Int(1)),
        ("src1.ne0 == 0 || 1 / src1.ne0", Number::Int(1)),
        ("1 / eps + 2.5e-1", Number::Float(2.25)),
    ] {
        assert_eq!(text.parse::<Formula>().unwrap().evaluate(scope), Ok(value), "{text}");
    }
}

#[test]
fn a_table_may_be_saved_in_any_ordinary_way() {
    let text = NORM.replace("NORM", "[norm]").replace("f32", "F32").replace('\n', "\r\n\r\n");
    let text = text.replace("size: 16", "size: [min(16, 32), 1]");
    let table = table(&format!("\u{feff}{text}")).unwrap();
    assert_eq!(kernel(&table, "NORM", &[f32s(8, 4); 2]).unwrap(), "norm");
}

#[test]
fn each_flaw_is_reported_at_its_line() {
    let ops = [OpSignature { name: "NORM", sources: 1, params: params() }];
    let long = "(".repeat(10_000);
    for (old, new, line, cause) in [
        ("version: 1", "version: 2", 1, "reads version 1"),
        ("op: NORM", "op: NROM\n    kernel: norm", 3, "did you mean `NORM`"),
        ("op: NORM", "op: NORM\n    kernel: nrom", 4, "did you mean `norm`"),
        ("op: NORM", "op: NORM\n    constants: 1, 2", 4, "has 1 specialisation"),
        ("norm.spv", "none.spv", 4, "cannot read none.spv"),
        ("norm.spv", "norm.cl", 4, "invalid SPIR-V"),
        ("f32", "f33", 5, "unknown type `f33`"),
        ("f32", "[]", 5, "the list is empty"),
        ("f32", "f32, SRC0: f16", 5, "src0 is given twice"),
        ("f32", "f32, src1: f32", 5, "NORM has no src1"),
        (", eps", "", 6, "takes 9 arguments"),
        ("eps", "esp", 6, "did you mean `eps`"),
        ("dst.view", "src1.view", 6, "`types` does not list src1"),
        ("src0.view", "src0.ne0", 6, "`src_data` of `norm` takes a pointer"),
        ("size: 16", "size: 1, 2, 3, 4", 7, "1 to 3 dims"),
        ("16", "ceil(16)", 7, "`ceil` takes a division"),
        ("16", "16 +", 7, "expected a name or a number after `16 +`"),
        ("16", &long, 7, "at most 256 characters"),
        ("src0.ne1", "src0.ne4", 8, "unknown field `ne4`"),
    ] {
        let error = table(&NORM.replace(old, new)).and_then(|it| it.check_ops(&ops)).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
        assert_eq!(error.position.as_ref().map(|it| it.line), Some(line), "{error}");
    }
}

const PIECES: &str = "src0.ne0 eps 0 1e9 9223372036854775807 ceil( min( - + * / % ( ) , < é == &&";

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        cases: 2000,
        ..Default::default()
    })]

    #[test]
    fn no_formula_panics(
        text in vec(select(PIECES.split(' ').collect::<Vec<_>>()), 0..9).prop_map(|all| all.concat())
    ) {
        let (program, call) = call("NORM", &[f32s(100, 3); 2]);
        let scope = Scope { program: &program, call: &call, limits: &LIMITS };
        if let Ok(size) = text.parse::<Formula>().map(|formula| formula.size(scope)) {
            proptest::prop_assert_ne!(size, Ok(0));
        }
    }
}
