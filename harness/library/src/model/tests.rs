//! Reading headers that the `gguf` package wrote, whole and damaged.

use std::{fs, io::Cursor};

use opconform_oracle::Fill;
use proptest::{
    prelude::*,
    test_runner::{RngSeed, TestRunner},
};

use super::*;
use crate::Suite;

const PARTS: [&str; 2] = ["experts-00001-of-00002.gguf", "experts-00002-of-00002.gguf"];

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../golden/vectors/models").join(name)
}

fn parse(bytes: &[u8]) -> Result<Model, HeaderError> {
    let Header { numbers, weights } = Header::read(Cursor::new(bytes), bytes.len() as u64)?;
    Ok(Model { numbers, weights })
}

/// The ids of the exact cases that contain `text`, less their fill and seed.
fn ids(name: &str, suite: Suite, text: &str) -> Vec<String> {
    let cases = Model::read(&golden(name)).unwrap().cases(suite, 5).cases;
    let ids = cases.iter().filter(|case| case.fill == Fill::Exact).map(ToString::to_string);
    ids.filter(|id| id.contains(text)).map(|id| id.replace(" fill=exact seed=5", "")).collect()
}

#[test]
fn each_distinct_weight_gets_its_op() {
    let expected = [
        "GET_ROWS a=q6_K[256,100]:weights ids=i32[1]",
        "MUL_MAT a=q6_K[256,100]:weights b=f32[256]",
        "RMS_NORM x=f32[256] w=f32[256]:weights n=RMS_NORM(x,eps=1e-5) y=MUL(n,w)",
        "MUL_MAT a=q4_K[256,128]:weights b=f32[256]",
        "ADD a=f32[128] b=f32[128]:weights",
        "MUL_MAT a=bf16[64,32,4]:weights b=f32[64,1,4]",
        "SSM_CONV x=f32[4,256] kernel=f32[4,256]:weights",
    ];
    let quick = ids("dense.gguf", Suite::Quick, "");
    assert_eq!(quick.iter().step_by(2).collect::<Vec<_>>(), expected);
    let untested = Model::read(&golden("dense.gguf")).unwrap().cases(Suite::Quick, 0).untested;
    assert_eq!(Vec::from_iter(untested), ["rope_freqs.weight"]);
}

#[test]
fn a_prompt_goes_through_the_head_only_in_the_full_suite() {
    let prompts = |suite| ids("dense.gguf", suite, "b=f32[256,512]").len();
    assert_eq!([Suite::Quick, Suite::Standard, Suite::Full].map(prompts), [0, 1, 2]);
}

#[test]
fn any_part_gives_the_whole_model() {
    let expected = [
        "GET_ROWS a=q8_0[64,100]:weights ids=i32[512]",
        "NORM x=f32[64,512] w=f32[64]:weights n=NORM(x,eps=1e-4) y=MUL(n,w)",
        "MUL_MAT_ID a=mxfp4[64,96,8]:weights b=f32[64,1,512] ids=i32[3,512]",
        "ADD_ID a=f32[96,3,512] b=f32[96,8]:weights ids=i32[3,512]",
        "MUL_MAT_ID a=iq4_nl[96,64,8]:weights b=f32[96,3,512] ids=i32[3,512]",
    ];
    for part in PARTS {
        assert_eq!(ids(part, Suite::Standard, "512"), expected);
    }
}

#[test]
fn a_missing_renamed_or_misplaced_part_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error_after_copying = |name: &str| {
        let path = folder.path().join(name);
        fs::copy(golden(PARTS[0]), &path).unwrap();
        Model::read(&path).unwrap_err().to_string()
    };
    assert!(error_after_copying(PARTS[0]).contains(PARTS[1]));
    assert!(error_after_copying("model.gguf").contains("-00001-of-00002.gguf"));
    assert!(error_after_copying(PARTS[1]).contains("does not say that it is part 2"));
    assert!(Model::read(folder.path()).unwrap_err().to_string().contains("not a regular file"));
}

#[test]
fn a_header_cut_anywhere_is_refused() {
    let bytes = fs::read(golden("dense.gguf")).unwrap();
    for len in 4..bytes.len() {
        assert!(matches!(parse(&bytes[..len]), Err(HeaderError::CutOff { .. })), "{len} bytes");
    }
}

#[test]
fn each_kind_of_damage_has_its_message() {
    let bytes = fs::read(golden("dense.gguf")).unwrap();
    let after = |text: &str| {
        bytes.windows(text.len()).position(|run| run == text.as_bytes()).unwrap() + text.len()
    };
    let (tokens, tensor) = (after("tokenizer.ggml.tokens"), after("token_embd.weight"));
    let damage: [(usize, &[u8], &str); 13] = [
        (0, b"PK", "not a GGUF file"),
        (4, &[9], "version 9"),
        (4, &[0, 0, 0, 3], "big-endian"),
        (8, &[0xff; 8], "tensors, where the limit"),
        (16, &[0xff; 8], "metadata keys, where the limit"),
        (24, &[0xff; 8], "bytes in a name"),
        (tokens, &[13], "cannot have type 13"),
        (tokens + 8, &[0xff; 8], "strings in an array"),
        (after("tokenizer.ggml.scores") + 8, &[0xff; 8], "runs past the end"),
        (tensor, &[5], "has 5 dims"),
        (tensor + 4, &[1], "257 is not whole blocks of q6_K"),
        (tensor + 12, &[0xff; 8], "impossible shape"),
        (tensor + 20, &[99], "type number 99"),
    ];
    for (at, patch, message) in damage {
        let mut bytes = bytes.clone();
        bytes[at..at + patch.len()].copy_from_slice(patch);
        let error = parse(&bytes).unwrap_err().to_string();
        assert!(error.contains(message), "`{error}` does not say `{message}`");
    }
}

#[test]
fn a_mutated_header_gives_an_error_or_cases_that_replay() {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    };
    for name in ["dense.gguf", PARTS[0]] {
        let original = fs::read(golden(name)).unwrap();
        let byte = prop_oneof![Just(0), Just(0xff), any::<u8>()];
        let edits = prop::collection::vec((0..original.len(), byte), 1..4);
        let result = TestRunner::new(config.clone()).run(&edits, |edits| {
            let mut bytes = original.clone();
            edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            for case in parse(&bytes).iter().flat_map(|model| model.cases(Suite::Quick, 0).cases) {
                prop_assert_eq!(case.to_string().parse(), Ok(case));
            }
            Ok(())
        });
        result.unwrap();
    }
}
