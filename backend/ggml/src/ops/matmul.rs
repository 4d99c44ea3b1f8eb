//! Matrix products, and their inverse.

use super::{Mapping, Operands, Recipe, build, layouts::Layout, map};

pub const OPS: &[Mapping] = &[
    map(&["MUL_MAT"], |c| {
        let recipe = product(c, build("ggml_mul_mat", (c.src(0), c.src(1))));
        recipe.then_if(c.int("hint") != 0, "ggml_mul_mat_set_hint", (c.int("hint"),))
    }),
    map(&["MUL_MAT_ID"], |c| {
        product(c, build("ggml_mul_mat_id", (c.src(0), c.src(1), c.src(2)))).only_if(
            c.int("prec") == 0 || c.exports("ggml_prec_set_acc"),
            "this build of ggml cannot set the precision of MUL_MAT_ID",
        )
    }),
    map(&["OUT_PROD"], |c| {
        build("ggml_out_prod", (c.src(0), c.src(1))).needs(Layout::NotTransposed, &[0])
    }),
    map(&["SOLVE_TRI"], |c| {
        let (left, lower, unit_diagonal) = (true, true, false);
        build("ggml_solve_tri", (c.src(0), c.src(1), left, lower, unit_diagonal))
            .needs(Layout::Contiguous, &[0, 1])
    }),
];

fn product(c: &Operands, recipe: Recipe) -> Recipe {
    with_prec(c, recipe, "ggml_mul_mat_set_prec").needs(Layout::NotTransposed, &[0]).then_if(
        c.int("src_prec") != 0,
        "ggml_prec_set_src",
        (c.int("src_prec"), 1),
    )
}

/// Sets the accumulator. Before there was one setter for all ops, each had `its_own`.
pub fn with_prec(c: &Operands, recipe: Recipe, its_own: &'static str) -> Recipe {
    let setter = if c.exports("ggml_prec_set_acc") { "ggml_prec_set_acc" } else { its_own };
    recipe.then_if(c.int("prec") != 0, setter, (c.int("prec"),))
}
