//! Normalising each row, or each group of planes.

use super::prelude::*;

pub const EPS: Param = Param::float("eps", 1e-6);

pub const OPS: &[Op] = &[
    norm("NORM", |call, out| each_row(call, out, standardize)),
    norm("RMS_NORM", |call, out| {
        each_row(call, out, |maths, row, eps| rescale(row, maths.rsqrt(mean_square(row) + eps)));
    }),
    norm("L2_NORM", |call, out| {
        each_row(call, out, |maths, row, eps| {
            rescale(row, 1.0 / maths.sqrt(Approx::dot(row, row)).max(eps))
        });
    }),
    Op {
        params: &[Param::int("n_groups", 1, 1), EPS],
        result: |call| {
            require!(
                call.params.size("n_groups") <= call.like_first()?.1[2],
                "there are more groups than channels"
            );
            result(call)
        },
        footprint: Footprint::Whole,
        ..norm("GROUP_NORM", group_norm)
    },
];

const fn norm(name: &'static str, reference: fn(&Inputs, &Output)) -> Op {
    Op {
        name,
        operands: &["a"],
        params: &[EPS],
        in_place: InPlace::Allowed(&[0]),
        result,
        fill,
        reference,
        work: Work::streaming,
        footprint: Footprint::Rows,
    }
}

fn result(call: &Signature) -> Inferred {
    require!(call.params.float("eps") >= 0.0, "`eps` must not be negative");
    call.like_first()
}

pub fn fill(request: &FillRequest) -> Recipe {
    match request.fill {
        // A row of ±2^e has exact sums however long it is, so one lost term shows.
        Fill::Exact => Recipe::rows(|rng, _, values| {
            let size = draw::pow2(draw::integer(rng, -3, 3) as i32);
            draw::each(rng, values, |rng| draw::sign(rng) * size);
        }),
        // Rows differ in mean and scale, so that one row's statistics do not suit another.
        Fill::Normal => Recipe::rows(|rng, _, values| {
            let (mean, deviation) = (draw::uniform(rng, -1.0, 1.0), draw::uniform(rng, 0.5, 4.0));
            draw::each(rng, values, |rng| deviation * (mean + draw::normal(rng)));
        }),
        _ => request.usual(),
    }
}

fn each_row(
    call: &Inputs,
    out: &Output,
    normalize: impl Fn(Maths, &mut [Approx], Approx) + Sync + Send,
) {
    let ([a], maths, eps) = (call.srcs.first(), call.maths(), call.scalar("eps"));
    out.rows(|index| {
        let mut row = a.row(index);
        normalize(maths, &mut row, eps);
        row
    });
}

pub fn mean(values: &[Approx]) -> Approx {
    Approx::total(values) / values.len() as f64
}

pub fn mean_square(values: &[Approx]) -> Approx {
    Approx::dot(values, values) / values.len() as f64
}

fn rescale(values: &mut [Approx], scale: Approx) {
    simd::update(values, |x| x * scale);
}

/// To mean 0 and variance 1. GPU kernels take the variance in one pass, as E[x^2] - E[x]^2, which
/// cancels when the mean is large; the bound allows both ways.
fn standardize(maths: Maths, values: &mut [Approx], eps: Approx) {
    let mean = mean(values);
    let one_pass = mean_square(values) - mean * mean;
    simd::update(values, |x| x - mean);
    rescale(values, maths.rsqrt(mean_square(values).or(one_pass) + eps));
}

/// The planes are channels. All groups but the last have the same number of them, rounded up.
fn group_norm(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    let ([width, height, channels, _], mut all) = (a.ne, a.all());
    let group = width * height * channels.div_ceil(call.params.size("n_groups"));
    for values in
        all.items.chunks_mut(width * height * channels).flat_map(|batch| batch.chunks_mut(group))
    {
        standardize(call.maths(), values, call.scalar("eps"));
    }
    out.put_in_order(0, &all.items);
}
