//! Ids: they read back as the same case, give the same bytes for good, and never cause a panic.

use opconform_backend::{Precision, Step};
use opconform_formats::rng::SeedableRng;
use opconform_oracle::{Case, Slots, Trial, fill::draw};

const IDS: &[&str] = &[
    "MUL_MAT a=q4_0[64,5]:weights b=f32[64,2,3]:order(0,2,1,3):pad(0,1) prec=f32 passes=2 fill=exact seed=1",
    "CPY a=f32[8,4]:step(2):offset(1) dst=f16[4,8]:pad(3) fill=ties seed=2",
    "ADD a=f16[5,3]:view b=f32[5,3]:zero(1):values(-1,2.5) dst=a repeats=2 fill=normal seed=3",
    "ROPE a=f32[12,2,3] pos=i32[12] n_dims=12 mode=mrope sections=[2,2,1,1] fill=normal seed=0",
    "SET_ROWS a=q8_0[32,7] b=f32[32,3]:strides(1,40,0,0) ids=i64[3] fill=outliers seed=4",
    "FLASH_ATTN_EXT q=f32[32,2,2] k=q8_0[32,5] v=f16[8,5] mask=f16[5,2] max_bias=8 fill=normal seed=4",
    "GRAPH x=f32[8,6] s=f32[2] n=RMS_NORM(x,eps=1e-5) r=RESHAPE(n,ne=[8,3,2]) y=SOFT_MAX(r,_,s) \
     p=PERMUTE(y,axes=[1,0,2,3]) z=CONT(p)->[48] memory=reuse fill=normal seed=5",
    "CACHE c=f16[8,6] x=f32[4,2] v=VIEW(c,ne=[4,2],strides=[16,0,0],offset=3) y=CPY(x)->v READ(c) \
     UPLOAD(x,bytes=[3,9],host=mapped) z=NEG(x) fill=extreme seed=6",
];

fn refusal(id: &str) -> String {
    id.parse::<Case>().and_then(|case| case.lower()).unwrap_err().to_string()
}

#[test]
fn an_id_reads_back_as_itself() {
    for id in IDS {
        let case: Case = id.parse().unwrap();
        assert_eq!(case.to_string(), *id);
        case.lower().unwrap();
    }
}

#[test]
fn other_spellings_give_the_one_id() {
    let case: Case = " mul_mat  b=F32[64,1,1] seed=7 a=Q4_0[64,5] prec=default ".parse().unwrap();
    assert_eq!(case.to_string(), "MUL_MAT a=q4_0[64,5] b=f32[64] fill=normal seed=7");
}

/// Stored ids must keep their meaning, so a change to this digest is a change of format.
#[test]
fn an_id_always_gives_the_same_bytes() {
    let mut digest = xxhash_rust::xxh3::Xxh3::new();
    let mut slots = Slots::default();
    for id in IDS {
        let case: Case = id.parse().unwrap();
        let program = case.lower().unwrap();
        let trial = Trial::new(&case, &program, &mut slots);
        for step in &program.steps {
            if let Step::Upload(transfer) = step {
                digest.update(&trial.slots[transfer.slot]);
            }
        }
    }
    assert_eq!(digest.digest(), 17_577_010_186_426_621_005);
}

#[test]
fn a_bad_id_is_refused_with_its_cause() {
    for (id, cause) in [
        ("MUL_MTA a=f32[4]", "did you mean `MUL_MAT`"),
        ("ADD a=f32[4]", "operand `b` is missing"),
        ("ADD a=f32[4] b=f32[3]", "must divide"),
        ("NEG a=f32[4] a=f32[4]", "given twice"),
        ("NEG a=f32[4]:pda(1)", "did you mean `pad`"),
        ("NEG a=f32[4,0]", "at least 1"),
        ("CPY a=q4_0[33]", "multiple of 32"),
        ("NORM a=f32[4] esp=1", "did you mean `eps`"),
        ("NEG a=f32[4294967296,4294967296]", "at most 2^36"),
        ("NEG a=f32[4,4]:pad(18446744073709551615)", "at most 64 GiB"),
        ("NEG a=f32[4,4]:zero(1) dst=a", "must not overlap"),
        (
            "OPT_STEP_ADAMW a=f32[4] grad=f32[4] m=f32[4]:weights v=f32[4] settings=f32[7]",
            "weights cannot be overwritten",
        ),
        ("MUL_MAT a=f32[4,4] b=f32[4,4] dst=b", "cannot lie over operand `b`"),
        ("G x=f32[4] y=NEG(x) z=NEG(x)->y", "overwritten before it is used"),
        ("G x=f32[8] w=f32[4] y=NEG(w)->x z=NEG(x)", "used after it was overwritten"),
        ("G x=f32[8] v=VIEW(x,ne=[4],offset=5) y=NEG(v)", "within its tensor"),
    ] {
        assert!(refusal(id).contains(cause), "{id}: {}", refusal(id));
    }
}

/// Whatever an edit makes of an id, it is refused or it goes all the way through the reference.
#[test]
fn damaged_ids_never_panic() {
    const PIECES: &[&str] = &[
        "",
        "0",
        "1",
        "2",
        "3",
        "64",
        "-1",
        "99999999999999999999",
        "4611686018427387904",
        ",",
        "[",
        ")",
        ":",
        "=",
        " ",
        "é",
        "x",
        "->",
    ];
    let (mut rng, mut slots, mut accepted) = (draw::Rng::seed_from_u64(1), Slots::default(), 0);
    for _ in 0..20_000 {
        let mut id = draw::pick(&mut rng, IDS).to_owned();
        let at = draw::below(&mut rng, id.len());
        id.replace_range(at..at + draw::below(&mut rng, 2), draw::pick(&mut rng, PIECES));
        let Ok(case) = id.parse::<Case>() else { continue };
        let Ok(program) = case.lower() else { continue };
        assert_eq!(case.to_string().parse().as_ref(), Ok(&case), "{id}");
        if program.device_bytes() < 1 << 16 && case.passes < 5 {
            Trial::new(&case, &program, &mut slots).expectations(&Precision::PERMISSIVE);
            accepted += 1;
        }
    }
    assert!(accepted > 1000, "{accepted}");
}
