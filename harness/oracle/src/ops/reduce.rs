//! Sums and means.

use super::{norm::mean, prelude::*};

pub const OPS: &[Op] = &[
    Op::new("SUM", &["a"], |call| Ok((call.like_first()?.0, [1; 4])), sum),
    Op::new("SUM_ROWS", &["a"], one_per_row, |call, out| {
        each_row(call, out, |row| row.iter().copied().sum())
    }),
    Op::new(
        "MEAN",
        &["a"],
        |call| Ok((DType::F32, one_per_row(call)?.1)),
        |call, out| each_row(call, out, mean),
    ),
    Op::new("CUMSUM", &["a"], |call| call.like_first(), cumsum),
];

fn one_per_row(call: &Signature) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    Ok((dtype, at_column(ne, 1)))
}

fn each_row(call: &Inputs, out: &Output, reduce: impl Fn(&[Approx]) -> Approx + Sync + Send) {
    let [a] = call.srcs.first();
    out.elements(|index| reduce(&a.row(index)));
}

fn sum(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    out.elements(|_| crate::strided::rows(a.ne).flat_map(|index| a.row(index)).sum());
}

/// A parallel scan may get a prefix by subtracting from a longer one, so each prefix has the bound
/// of the whole row's sum, twice.
fn cumsum(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    out.rows(|index| {
        let mut row = a.row(index);
        let (error, mut value) = (2.0 * row.iter().copied().sum::<Approx>().error, 0.0);
        for x in &mut row {
            value += x.value;
            *x = Approx { value, error };
        }
        row
    });
}
