//! Each way in which a program's tensors and steps are lowered, judged by the oracle.

use opconform_backend::Backend;
use opconform_oracle::{Case, Slots, Verdict, check};

fn verdict(id: &str) -> Verdict {
    let mut backend = opconform_ggml::open(&crate::build(), Some("CPU"), 2).expect("a CPU device");
    let case: Case = id.parse().expect("a valid id");
    let precision = backend.profile().precision;
    check(&case, &mut backend, &precision, &mut Slots::default()).expect("a valid case").verdict
}

#[test]
#[ignore = "needs a ggml build"]
fn every_kind_of_tensor_and_step_runs_right() {
    for id in [
        "ADD a=f32[7,3,2] b=f32[7]",
        "ADD a=f32[7,3,2] b=f32[7] dst=a",
        "ADD a=f32[7,3,2]:pad(2,1):offset(1) b=f32[7] dst=a",
        "ADD a=f32[7,3,2] b=f32[7,3,2]:zero(1,2)",
        "CONT a=f32[7,3,2]:step(2)",
        "CONT a=f16[7,3,2,2]:order(2,0,1,3)",
        "CPY a=f32[64,3] dst=q8_0:offset(1)",
        "SET_ROWS a=f16[8,5] b=f32[8,2] ids=i64[2]",
        "LEAKY_RELU a=f32[7,3]:pad(2) dst=a",
        "SOFT_MAX a=f32[9,2,3] mask=f16[9,2] sinks=f32[3] max_bias=8",
        "ROPE a=f32[16,2,3] pos=i32[12] n_dims=16 mode=mrope sections=[3,2,2,1] n_ctx_orig=64",
        "MUL_MAT a=q4_0[64,16]:weights b=f32[64,3] passes=3",
        "MUL_MAT a=q4_0[64,16]:repacked b=f32[64,5] prec=f32 passes=2",
        "G x=f32[8,6] w=f32[8] n=RMS_NORM(x) y=MUL(n,w) z=SILU(y) memory=reuse",
        "G x=f32[8,6] s=SQR(x) r=RESHAPE(s,ne=[4,2,6]) p=PERMUTE(r,axes=[0,2,1,3]) y=CONT(p)",
        "G x=f32[8,6] s=SQR(x) v=VIEW(s,ne=[8,2],offset=16) y=NEG(v)",
        "G x=f32[8,6] s=SQR(x)->x READ(s) y=NEG(s)",
        "G x=f32[8,6] UPLOAD(x,bytes=[32,64],host=mapped) y=NEG(x)",
    ] {
        let verdict = verdict(id);
        assert!(matches!(verdict, Verdict::Pass { .. }), "{id}: {verdict:?}");
    }
}

#[test]
#[ignore = "needs a ggml build"]
fn what_ggml_cannot_express_is_a_skip_with_the_reason() {
    for (id, reason) in [
        ("CONT a=f32[7,3,2,2]:step(2)", "stride is one element"),
        ("SOFT_MAX a=f32[9,2]:pad(1)", "ggml_soft_max_ext takes only contiguous"),
        ("MUL_MAT a=f32[8,4]:order(1,0,2,3) b=f32[8]", "not transposed"),
        ("HARDSWISH a=f32[7,3]:pad(2) dst=a", "has no ggml_hardswish_inplace"),
        ("MUL_MAT a=f32[8,4]:repacked b=f32[8]", "repacks"),
        ("CPY a=f32[256] dst=iq2_xxs", "supports_op is false for CPY"),
    ] {
        let verdict = verdict(id);
        assert!(
            matches!(&verdict, Verdict::Skip(why) if why.contains(reason)),
            "{id}: {verdict:?}"
        );
    }
}
