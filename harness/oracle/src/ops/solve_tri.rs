//! Solves A X = B by forward substitution, where only the lower triangle of `a` counts.

use super::prelude::*;

pub const OPS: &[Op] = &[Op { fill, ..Op::new("SOLVE_TRI", &["a", "b"], result, reference) }];

fn result(call: &Signature) -> Inferred {
    let [_, b] = call.srcs.first();
    call.require_floats()?;
    call.require_shapes(&[at_column(b.ne, b.ne[1])])?;
    Ok((DType::F32, b.ne))
}

/// The diagonal outweighs the rest of its row, so errors do not grow from row to row. The upper
/// triangle is zero, since kernels may rely on that.
fn fill(request: &FillRequest) -> Recipe {
    if request.operand == 1 {
        return request.usual();
    }
    Recipe::rows(|rng, row, values| {
        let (lower, rest) = values.split_at_mut(row.index[1]);
        let size = 1.0 / lower.len().max(1) as f64;
        lower.fill_with(|| draw::uniform(rng, -size, size));
        rest.fill(0.0);
        rest[0] = draw::sign(rng) * draw::uniform(rng, 1.0, 2.0);
    })
}

fn reference(call: &Inputs, out: &Output) {
    let [a, b] = call.srcs.first();
    let [columns, size, planes, batch] = out.ne;
    out.jobs(planes * batch, size * size * columns, |plane| {
        let mut solved: Vec<Vec<Approx>> = Vec::new();
        for row in 0..size {
            let index = [0, row, plane % planes, plane / planes];
            let coefficients = a.row(index);
            let solve = |(column, b): (usize, Approx)| {
                let known = solved.iter().zip(&coefficients).map(|(x, &a)| -a * x[column]);
                known.chain([b]).sum::<Approx>() / coefficients[row]
            };
            let x: Vec<_> = b.row(index).into_iter().enumerate().map(solve).collect();
            out.put(index, &x);
            solved.push(x);
        }
    });
}
