//! Arithmetic on two tensors, the second of which repeats to the shape of the first.

use super::prelude::*;

pub const OPS: &[Op] = &[
    binary("ADD", |call, out| combine(call, out, Approx::add_unrounded)),
    binary("SUB", |call, out| combine(call, out, |a, b| a.add_unrounded(-b))),
    binary("MUL", |call, out| combine(call, out, Approx::mul_unrounded)),
    Op { fill: fill_quotient, ..binary("DIV", |call, out| combine(call, out, |a, b| a / b)) },
];

const fn binary(name: &'static str, reference: fn(&Inputs, &Output)) -> Op {
    Op {
        name,
        operands: &["a", "b"],
        params: &[],
        in_place: InPlace::Allowed(&[0, 1]),
        result,
        fill: |request| request.usual(),
        reference,
        work: Work::streaming,
        footprint: Footprint::Runs,
    }
}

fn result(call: &Signature) -> Inferred {
    let [a, b] = call.srcs.first();
    require!(tiles(&b.ne, &a.ne), "each dim of `b` must divide that of `a`");
    call.like_first()
}

/// Divisors stay clear of zero, also once they are rounded to f16.
fn fill_quotient(request: &FillRequest) -> Recipe {
    let is_divisor = request.operand == 1;
    request.usual().map(move |x| if is_divisor && x.abs() < 1e-6 { 0.75 } else { x })
}

fn combine(call: &Inputs, out: &Output, f: impl Fn(Approx, Approx) -> Approx + Sync + Send) {
    let [a, b] = call.srcs.first();
    out.spans(|index, len| {
        let mut run = a.run(index, len);
        simd::combine(&mut run, &b.repeated_run(out.ne, index, len), &f);
        run
    });
}
