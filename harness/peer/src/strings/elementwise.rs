//! Unary and binary ops, and gated linear units.

use super::{Built, Translation, floats};
use crate::{
    fields::Fields,
    graph::{Graph, tensor, times},
};

#[rustfmt::skip]
const UNARY: &[&str] = &[
    "ABS", "CEIL", "COS", "ELU", "EXP", "EXPM1", "FLOOR", "GELU", "GELU_ERF", "GELU_QUICK", "HARDSIGMOID",
    "HARDSWISH", "LOG", "NEG", "RELU", "ROUND", "SGN", "SIGMOID", "SILU", "SIN", "SOFTPLUS", "SQR", "SQRT",
    "STEP", "TANH", "TRUNC", "XIELU",
];

pub const OPS: &[Translation] = &[
    (UNARY, unary),
    (&["CLAMP"], |f, g| unary(f, g).and_then(|()| floats(f, g, "min max"))),
    (&["LEAKY_RELU"], |f, g| {
        g.in_place_if(true);
        unary(f, g).and_then(|()| floats(f, g, "negative_slope:slope"))
    }),
    (&["SCALE"], |f, g| {
        g.set("bias", f.or("bias", 0f32)?);
        g.in_place_if(f.flag("inplace")?);
        unary(f, g).and_then(|()| floats(f, g, "scale"))
    }),
    (&["ADD", "SUB", "MUL", "DIV"], binary),
    (&["SWIGLU", "REGLU", "GEGLU", "GEGLU_ERF", "GEGLU_QUICK"], |f, g| {
        g.set("swapped", f.flag("swapped")?);
        let split = f.flag("split")?;
        gated(f, g, split)
    }),
    (&["SWIGLU_OAI"], |f, g| gated(f, g, true).and_then(|()| floats(f, g, "alpha limit"))),
    (&["SWIGLU_CLAMP"], |f, g| gated(f, g, true).and_then(|()| floats(f, g, "limit"))),
];

fn unary(f: &mut Fields, g: &mut Graph) -> Built {
    g.input(
        "a",
        tensor(f.dtype("type")?, f.shape("ne_a|ne")?).within_if(f.flag("v")?, [3, 2, 5, 4]),
    );
    Ok(())
}

fn gated(f: &mut Fields, g: &mut Graph, split: bool) -> Built {
    let (dtype, ne) = (f.dtype("type")?, f.shape("ne_a")?);
    let whole = times(ne, [if f.flag("v")? { 3 } else { 1 }, 1, 1, 1]);
    // Two halves leave the last element of an odd row unread.
    let used = if split { ne } else { [ne[0] / 2 * 2, ne[1], ne[2], ne[3]] };
    let operand =
        if used == whole { tensor(dtype, used) } else { tensor(dtype, used).within(whole) };
    g.input("a", operand);
    if split {
        g.input("b", operand);
    }
    Ok(())
}

/// `nf` ops in a row, each with a second operand of its own, or all with a part of the first.
fn binary(f: &mut Fields, g: &mut Graph) -> Built {
    let (dtype, ne, repeats) = (f.dtype("type")?, f.shape("ne")?, f.shape("nr")?);
    let (count, overlap) =
        (if f.has("nf") { f.choice("nf", 17)? } else { 1 }, f.flag("src_overlap")?);
    let mut b = tensor(f.or("type_b", dtype)?, ne);
    if f.flag("perm1")? {
        b = tensor(b.dtype, [ne[1], ne[2], ne[0], ne[3]]).permuted(Some([1, 2, 0, 3]));
    }
    let mut result = g.input("a", tensor(dtype, times(ne, repeats)));
    if count == 1 && !overlap {
        g.input("b", b);
        return Ok(());
    }
    let part = [ne[0], ne[1], ne[2], 2 * (ne[3] / 3)];
    let shift =
        times(ne, repeats)[..3].iter().fold(ne[3] / 3, |shift, &size| shift.saturating_mul(size));
    if overlap {
        result = g.view("a", part, 0);
    }
    for number in 0..count {
        let b = if overlap { g.view("a", part, shift) } else { g.input(&format!("b{number}"), b) };
        result = g.step(format_args!("{}({result},{b})", g.label()));
    }
    Ok(())
}
