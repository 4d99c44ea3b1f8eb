//! Matrix products, plain and with experts.

use opconform_backend::DType::I32;
use opconform_oracle::Invalid;

use super::{Built, Translation};
use crate::{
    fields::Fields,
    graph::{Graph, Tensor, tensor},
};

pub const OPS: &[Translation] = &[
    (&["MUL_MAT", "MUL_MAT_W4A4"], |f, g| mul_mat(f, g, "")),
    (&["MUL_MAT_W4A8"], |f, g| mul_mat(f, g, ",src_prec=q8")),
    (&["MUL_MAT_HADAMARD"], |f, g| mul_mat(f, g, ",hint=hadamard")),
    (&["MUL_MAT_ID", "MUL_MAT_ID_W4A4"], |f, g| mul_mat_id(f, g, "default")),
    (&["MUL_MAT_ID_W4A8"], |f, g| mul_mat_id(f, g, "q8")),
    (&["OUT_PROD"], |f, g| {
        let ([m, n, k], [b2, b3], [r2, r3]) =
            (f.sizes(["m", "n", "k"])?, f.sizes_or("bs", [1, 1])?, f.sizes_or("nr", [1, 1])?);
        let mut b = tensor(f.dtype("type_b")?, [n, k, b2 * r2, b3 * r3]);
        b.layout.order = if f.flag("trans_b")? { [1, 0, 2, 3] } else { [0, 1, 2, 3] };
        g.input("a", tensor(f.dtype("type_a")?, [m, k, b2, b3]));
        g.input("b", b);
        Ok(())
    }),
    (&["SOLVE_TRI"], |f, g| {
        let dtype = f.dtype("type")?;
        g.input("a", tensor(dtype, f.shape("ne_lhs")?));
        g.input("b", tensor(dtype, f.shape("ne_rhs")?));
        Ok(())
    }),
    (&["ADD_ID"], |f, g| {
        let [width, experts, used, tokens] =
            f.sizes(["n_embd", "n_experts", "n_experts_used", "n_token"])?;
        g.input("a", tensor(f.dtype("type_a")?, [width, used, tokens]));
        g.input("b", tensor(f.dtype("type_b")?, [width, experts]));
        g.input("ids", chosen(experts, used, tokens));
        Ok(())
    }),
];

/// The first `used` of each token's ranking of all the experts.
pub fn chosen(experts: usize, used: usize, tokens: usize) -> Tensor {
    let all = tensor(I32, [experts, tokens]);
    if used == experts { all } else { all.corner([used, tokens, 1, 1]) }
}

/// `o` times the same product, summed. `params` is the tail of each step's arguments.
fn mul_mat(f: &mut Fields, g: &mut Graph, params: &str) -> Built {
    let [m, n, k] = f.sizes(["m", "n", "k"])?;
    let ([b2, b3], [r2, r3]) = (f.sizes_or("bs", [1, 1])?, f.sizes_or("nr", [1, 1])?);
    let mut a = tensor(f.dtype("type_a")?, [k, m, b2, b3]);
    let mut b = tensor(f.dtype("type_b")?, [k, n, b2 * r2, b3 * r3]);
    if let Some(axes) = f.axes("per")? {
        [a, b] = [a, b].map(|t| tensor(t.dtype, axes.map(|axis| t.ne[axis])).permuted(Some(axes)));
    }
    let whole_k = if f.flag("v")? { 2 * k } else { f.size_or("k_v", 0)? };
    if whole_k != 0 {
        [a, b] = [a, b].map(|t| t.within([whole_k, t.ne[1], t.ne[2], t.ne[3]]));
    }
    let (whole_m, pad) = (f.size_or("m_v", 0)?, f.size_or("pad", 0)?);
    if whole_m != 0 {
        a = with_plane_stride(a, whole_k.max(k), whole_m, pad)?;
    }

    let (count, overlap) = (f.size_or("o", 1)?.min(1 << 10), f.flag("src_overlap")?);
    let (a, b) = if overlap {
        let base = g.input("base", tensor(a.dtype, [2 * k, m.max(n), b.ne[2], b.ne[3]]));
        (g.view(&base, a.ne, 0), g.view(&base, b.ne, k))
    } else {
        (g.input("a", a), g.input("b", b))
    };
    if count == 1 && !overlap && g.label() == "MUL_MAT" {
        return Ok(());
    }
    let product = format!("MUL_MAT({a},{b}{params})");
    let mut sum = g.step(&product);
    for _ in 1..count {
        let again = g.step(&product);
        sum = g.step(format_args!("ADD({sum},{again})"));
    }
    Ok(())
}

/// Planes that are `rows` rows and `pad` bytes apart, in a tensor with one more row if it is padded.
fn with_plane_stride(
    a: Tensor,
    row_len: usize,
    rows: usize,
    pad: usize,
) -> Result<Tensor, Invalid> {
    if !pad.is_multiple_of(a.dtype.block_bytes()) {
        return Err(Invalid(format!("`pad={pad}` is not a whole number of elements")));
    }
    let row = row_len / a.dtype.block_len();
    let cube = (row * (rows + usize::from(pad != 0))).saturating_mul(a.ne[2]);
    Ok(a.strided([1, row, row * rows + pad / a.dtype.block_bytes(), cube]))
}

fn mul_mat_id(f: &mut Fields, g: &mut Graph, src_prec: &str) -> Built {
    let [experts, used, m, n, k] = f.sizes(["n_mats", "n_used", "m", "n", "k"])?;
    let a = tensor(f.dtype("type_a")?, [k, m, experts]);
    let (whole_m, largest) = (f.size_or("m_v", 0)?, f.or("amax", 1f64)?);
    g.input("a", if whole_m == 0 { a } else { a.within([k, whole_m, experts, 1]) });
    g.input("b", tensor(f.dtype("type_b")?, [k, if f.flag("b")? { 1 } else { used }, n]));
    if largest != 1.0 {
        g.values(-largest, largest);
    }
    g.input("ids", chosen(experts, used, n));
    let src_prec = if largest > 65504.0 { "f32" } else { src_prec };
    if g.label() == "MUL_MAT_ID" {
        g.set("src_prec", src_prec);
    } else {
        g.step(format_args!("MUL_MAT_ID(a,b,ids,src_prec={src_prec})"));
    }
    Ok(())
}
