//! Case strings and test-file lines give the shapes and views that the peer builds from them.

use opconform_peer::{case_from_line, case_from_string};

fn id(case: Result<opconform_oracle::Case, opconform_oracle::Invalid>) -> String {
    case.map_or_else(|error| error.0, |case| case.to_string().replace(" fill=normal seed=0", ""))
}

#[test]
fn strings_keep_their_shapes_and_views() {
    for (theirs, ours) in [
        (
            "MUL_MAT(type_a=q4_0,type_b=f32,m=16,n=1,k=256,bs=[2,3],nr=[4,1],per=[0,2,1,3],k_v=0,o=1,src_overlap=0,m_v=0,pad=0)",
            "MUL_MAT a=q4_0[256,16,2,3]:order(0,2,1,3) b=f32[256,1,8,3]:order(0,2,1,3)",
        ),
        (
            "MUL_MAT(type_a=f16,type_b=f32,m=4,n=2,k=8,bs=[1,1],nr=[1,1],per=[0,1,2,3],v=1)",
            "MUL_MAT a=f16[8,4]:pad(8) b=f32[8,2]:pad(8)",
        ),
        (
            "GET_ROWS(type=f32,n=8,m=5,r=4,be1=2,be2=1,v=1,vs0=1,offset_cols=2)",
            "GET_ROWS a=f32[8,5,2]:pad(2,3):offset(32) ids=i32[2,2]:pad(3):offset(1)",
        ),
        ("GET_ROWS(type=f32,n=8,m=5,r=4,b=2,v=0)", "GET_ROWS a=f32[8,5,2] ids=i32[4,2]"),
        (
            "CPY(type_src=f32,type_dst=f16,ne=[2,3,4,5],permute_src=[1,2,0,3],permute_dst=[0,0,0,0])",
            "CPY a=f32[4,2,3,5]:order(1,2,0,3) dst=f16[4,2,3,5]",
        ),
        (
            "FLASH_ATTN_EXT(hs=64,nh=2,nr=4,kv=96,nb=3,mask=1,max_bias=0.000000,logit_softcap=0.000000,prec=def,type_KV=q8_0,permute=[0,2,1,3])",
            "FLASH_ATTN_EXT q=f32[64,3,8]:order(0,2,1,3) k=q8_0[64,96,2]:order(0,2,1,3):pad(0,0,2) \
             v=q8_0[64,96,2]:order(0,2,1,3):pad(0,0,2) mask=f16[96,3]",
        ),
        (
            "SWIGLU(type=f16,ne_a=[8,2,2,2],v=1,split)",
            "SWIGLU a=f16[8,2,2,2]:pad(16) b=f16[8,2,2,2]:pad(16)",
        ),
        ("REGLU(type=f32,ne_a=[5,7,1,1],v=0,swapped=0)", "REGLU a=f32[4,7]:pad(1)"),
        (
            "ADD(type=f32,ne=[4,1,1,1],nr=[1,2,1,1],nf=2)",
            "ADD a=f32[4,2] b0=f32[4] b1=f32[4] t1=ADD(a,b0) t2=ADD(t1,b1)",
        ),
    ] {
        assert_eq!(id(case_from_string(theirs)), ours);
    }
}

#[test]
fn a_field_is_never_ignored() {
    for (theirs, cause) in [
        ("SILU(type=f32,ne_a=[4,1,1,1],v=0,fast=1)", "`fast=1` is unknown"),
        ("SILU(type=f32,ne_a=[4,1,1,1],v=0,v=1)", "`v=1` is unknown or repeated"),
        ("SILU(type=f32,ne_a=[4,1,1,1],v=2)", "cannot read the field `v=2`"),
        ("SILU(type=f32)", "`ne_a` is missing"),
        ("SLIU(type=f32)", "did you mean `SILU`"),
    ] {
        assert!(id(case_from_string(theirs)).contains(cause), "{theirs}");
    }
}

#[test]
fn lines_keep_their_strides_and_parameters() {
    let eps = 1e-5f32.to_bits();
    let line = format!("25 0 8 2 1 1 2 {eps} 0 1 0 8 2 1 1 4 48 96 96 norm-0");
    assert_eq!(
        id(case_from_line(&line)),
        "RMS_NORM a=f32[8,2]:strides(1,12,24,24) dst=f32[8,2] eps=1e-5"
    );
    assert!(
        id(case_from_line(&line.replace(&format!("{eps} 0"), "0 7")))
            .contains("cannot be honoured")
    );
    assert!(id(case_from_line("25 0 8 2 1 1 0 1 0 8 2")).contains("ends before a size"));
}

/// Each number in turn is replaced by one that is empty, zero, huge or negative.
#[test]
fn damaged_strings_are_refused_or_valid() {
    for text in [
        "MUL_MAT(type_a=f16,type_b=f32,m=16,n=1,k=256,bs=[2,3],nr=[4,1],per=[0,1,2,3],k_v=512,o=2,src_overlap=0,m_v=20,pad=4)",
        "MEAN(type=f32,ne=[10,5,4,3],permute=1,slice=1)",
        "ROPE(type=f32,ne_a=[128,32,2,1],n_dims=128,mode=8,n_ctx=512,fs=1.0,ef=0.5,af=1.0,ff=1,v=2,inplace=1,n_offs=0)",
        "RMS_NORM_MUL_ROPE(ne=[64,4,3,1],eps=0.000001,multi_add=1,set_rows=1,broadcast=1,mode=2)",
    ] {
        assert!(case_from_string(text).is_ok(), "{text}");
        for (at, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
            for number in ["", "0", "4294967295", "99999999999", "-1"] {
                let damaged = format!("{}{number}{}", &text[..at], &text[at + 1..]);
                assert!(
                    case_from_string(&damaged).ok().is_none_or(|case| case.lower().is_ok()),
                    "{damaged}"
                );
            }
        }
    }
}
