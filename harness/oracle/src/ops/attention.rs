//! Fused attention: softmax(scale Q K^T + mask) V. `q` is [channels, tokens, heads, batch], `k` and
//! `v` are [channels, positions, KV heads, batch], and the result is [channels, heads, tokens, batch].

use std::hint::select_unpredictable as select;

use opconform_backend::{Format, Precision};

use super::{
    mask,
    mul_mat::{PREC, accumulator, fill_weights},
    prelude::*,
};
use crate::{
    reference::{DEVIATIONS, Dots, Norms, Product, Rounding, UNIT, matrix},
    simd::Columns,
};

pub const OPS: &[Op] = &[Op {
    params: &[
        Param::float("scale", 0.125),
        Param::float("max_bias", 0.0),
        Param::float("logit_softcap", 0.0),
        PREC,
        // If not 0, a promise that no row of the mask has more finite entries.
        Param::int("n_kv_max", 0, 0),
    ],
    fill,
    footprint: Footprint::Planes,
    work: |srcs, dst| {
        let [q, k, v] = srcs.first();
        Work::streaming(srcs, dst).summing(q.rows(), k.ne[1] * (k.ne[0] + v.ne[0]))
    },
    ..Op::new("FLASH_ATTN_EXT", &["q", "k", "v", "mask?", "sinks?"], result, reference)
}];

/// Queries that go through the two products together.
const QUERIES: usize = 64;
/// Kernels drop terms whose logit is 20 or more below the largest.
const DROPPED: f64 = 2.1e-9;
/// Kernels may hold weights and sums this much smaller, to keep an f16 accumulator from overflowing.
const HEADROOM: f64 = 8.0;

fn result(call: &Signature) -> Inferred {
    let [q, k, v] = call.srcs.first();
    let [channels, tokens, heads, batch] = q.ne;
    require!(
        q.dtype.is_float() && !k.dtype.is_integer() && !v.dtype.is_integer(),
        "`q` must be a float, and `k` and `v` no integers"
    );
    require!(k.ne[0] == channels && k.ne[3] == batch, "`k` must agree with `q` in dims 0 and 3");
    require!(k.ne[1..] == v.ne[1..], "`k` and `v` may differ only in dim 0");
    require!(heads.is_multiple_of(k.ne[2]), "the KV heads must divide the heads");
    mask::check(call, [3, 4], [k.ne[1], tokens, heads, batch])?;
    require!(
        call.params.int("n_kv_max") == 0 || call.srcs.optional(3).is_some(),
        "`n_kv_max` needs a mask"
    );
    Ok((DType::F32, [v.ne[0], heads, tokens, batch]))
}

fn fill(request: &FillRequest) -> Recipe {
    match (request.operand, request.fill) {
        // With no logits the result is the mean of the visible V. When those are large and of one
        // sign, their sum is the largest that an accumulator ever sees.
        (0, Fill::Exact | Fill::Large) => Recipe::each(|_| 0.0),
        // Logits far apart, so that the running maximum changes and the sums are rescaled.
        (0, Fill::Dominant | Fill::Extreme) => request.like(Fill::Ternary).map(|x| 8.0 * x),
        (1, Fill::Dominant | Fill::Extreme) if request.view.dtype.is_float() => {
            request.like(Fill::Ternary)
        }
        (0, Fill::Ternary) => request.usual(),
        // Every logit is far below zero.
        (0, Fill::Negative) => Recipe::integers(-16, -12, 1.0),
        (1, Fill::Negative) => Recipe::integers(3, 4, 0.25),
        (1 | 2, Fill::Exact) => fill_weights(request),
        (1, Fill::Ternary) if request.view.dtype.is_float() => request.usual(),
        (2, Fill::Large | Fill::Tiny | Fill::Outliers) => request.usual(),
        (3, _) => {
            let most = request.params.size("n_kv_max");
            mask::fill(request, true).then(move |rng, _, values| {
                let mut visible: Vec<_> =
                    values.iter_mut().filter(|value| most > 0 && value.is_finite()).collect();
                draw::shuffle(rng, &mut visible);
                visible.into_iter().skip(most).for_each(|value| *value = f64::NEG_INFINITY);
            })
        }
        (4, _) => Recipe::uniform(-4.0, 8.0),
        _ => request.like(Fill::Normal),
    }
}

fn reference(call: &Inputs, out: &Output) {
    let [q, k, v] = call.srcs.first();
    let ([channels, tokens, heads, batch], [_, positions, kv_heads, _]) = (q.ne, k.ne);
    let (softmax, group) = (Softmax::new(call, heads), heads / kv_heads);
    let sums = Rounding::of(call.precision.attention_accumulator);
    // A kernel that sums in f16 converts all its operands to f16 too.
    let precision =
        Precision { f32_products: call.precision.attention_accumulator, ..*call.precision };
    let product = Product::new(&precision, k.dtype, softmax.logit_format);

    out.jobs(kv_heads * batch, positions * group * tokens * 16, |plane| {
        let (kv_head, i3) = (plane % kv_heads, plane / kv_heads);
        let first = [0, 0, kv_head, i3];
        let (keys, values) = (product.weights(&k, first, positions), Values::read(&v, first, sums));
        let queries: Vec<Shape> = itertools::iproduct!(0..group, 0..tokens)
            .map(|(head, token)| [0, token, kv_head * group + head, i3])
            .collect();
        out.jobs(queries.len().div_ceil(QUERIES), positions * QUERIES * 16, |chunk| {
            let queries = &queries[chunk * QUERIES..queries.len().min((chunk + 1) * QUERIES)];
            // Kernels scale Q before they round it.
            let mut items = queries.iter().map(|&index| q.row(index)).collect::<Vec<_>>().concat();
            simd::update(&mut items, |x| x * softmax.scale);
            let scaled = Array { ne: [channels, queries.len(), 1, 1], items };
            let scaled = product
                .activations(&scaled.as_operand(), (0..queries.len()).map(|row| [0, row, 0, 0]));
            let (mut weights, mut errors) = (vec![0.0; queries.len() * positions], Vec::new());
            product.multiply(&keys, &scaled, |query, products| {
                let row = &mut weights[query * positions..][..positions];
                errors.push(softmax.weights(queries[query], products, sums, row));
            });
            let results = matrix::weighted_sums(&weights, &values.values, v.ne[0]);
            for (&[_, token, head, i3], errors, row) in
                itertools::izip!(queries, errors, results.chunks_exact(v.ne[0]))
            {
                out.put([0, head, token, i3], &values.bounded(row, errors));
            }
        });
    });
}

/// One plane of V.
struct Values {
    values: Vec<f64>,
    /// For each channel, the four norms and the sum of its values along the positions.
    channels: Columns<5>,
    holding: Holding,
}

/// How a kernel may hold V and sum it.
#[derive(Clone, Copy)]
struct Holding {
    sums: Rounding,
    /// The most that decoding or rounding changes one value: this share of its channel's largest,
    /// and then this much.
    rounding: [f64; 2],
    /// The most that earlier ops changed one.
    inherited: f64,
    /// The unit round-off of the weights that it is multiplied by.
    weight_unit: f64,
}

impl Values {
    fn read(v: &Operand, first: Shape, sums: Rounding) -> Self {
        let len = v.ne[0] * v.ne[1];
        let values = v.values(first, len);
        let powers = Columns::folded(&values, v.ne[0], |[a, b, c, d, sum], value| {
            let [a, b, c, d] = Norms::merge([a, b, c, d], Norms::powers(value));
            [a, b, c, d, sum + value]
        });
        let [maxima, rest @ ..] = powers.columns();
        let channels = Columns::from_each(maxima, rest, |max, [b, c, d, sum]| {
            let Norms { max, l1, l2, l4 } = Norms::from_powers([max, b, c, d]);
            [max, l1, l2, l4, sum]
        });
        let rounding = match v.dtype {
            DType::F16 => [0.0; 2],
            // Three roundings, of terms as large as a value and its block's offset together.
            dtype if dtype.is_quantized() => {
                [0.0, 3.0 * sums.error(2.0 * simd::largest(maxima, 0.0, f64::abs))]
            }
            _ => [sums.unit, sums.floor],
        };
        let in_bf16 = v.dtype == DType::BF16 && sums != Rounding::F32;
        let weight_unit = if in_bf16 { Rounding::BF16.unit } else { sums.unit };
        let inherited = v.largest_error(first, len);
        Self { values, channels, holding: Holding { sums, rounding, inherited, weight_unit } }
    }

    /// The row of results that `weights` gave, with their bounds.
    fn bounded(&self, row: &[f64], weights: Weights) -> Vec<Approx> {
        let holding = self.holding;
        let errors = Columns::from_each(
            row,
            self.channels.columns(),
            #[inline(always)]
            move |value, [max, l1, l2, l4, sum]| {
                [weights.bound(value, &Norms { max, l1, l2, l4 }, sum, &holding)]
            },
        );
        let [errors] = errors.columns();
        row.iter().zip(errors).map(|(&value, &error)| Approx { value, error }).collect()
    }
}

/// What turns a row of products into weights.
struct Softmax<'a> {
    maths: Maths,
    scale: Approx,
    softcap: Approx,
    logit_format: Format,
    mask: Option<Operand<'a>>,
    sinks: Option<Vec<Approx>>,
    slopes: Vec<Approx>,
}

/// The weights p of one query, and how wrong each may be.
#[derive(Clone, Copy)]
struct Weights {
    p: Norms,
    /// Of each weight's error, in the worst case and as a standard deviation.
    worst: Norms,
    deviation: Norms,
    /// Whether the errors in the logits are small enough to act linearly.
    is_linear: bool,
    /// Of the weights that a kernel may lose to underflow.
    lost: Norms,
    /// The worst errors, each times the share of all the other weights.
    against_the_rest: f64,
    /// The share of the largest term, which may be the sink. An accumulator counts in its units.
    top: f64,
    /// The sink's error, which rescales the whole result.
    sink: f64,
    /// The terms that are not masked.
    terms: f64,
}

impl<'a> Softmax<'a> {
    fn new(call: &Inputs<'a>, heads: usize) -> Self {
        Self {
            maths: call.maths(),
            scale: call.scalar("scale"),
            softcap: call.scalar("logit_softcap"),
            logit_format: accumulator(call, call.precision.attention_accumulator),
            mask: call.srcs.optional(3),
            sinks: call.srcs.optional(4).map(|sinks| sinks.row([0; 4])),
            slopes: mask::slopes(call, heads),
        }
    }

    /// The logits of `query`. These steps do not amplify the products' errors, which come later.
    fn logits(&self, query: Shape, products: &[f64]) -> Vec<Approx> {
        let (mut logits, maths, cap) =
            (simd::map(products, Approx::exact), self.maths, self.softcap);
        if cap.value != 0.0 {
            simd::update(
                &mut logits,
                #[inline(always)]
                |logit| cap * maths.tanh(logit.within_ulps(2.5) / cap),
            );
        }
        if let Some(mask) = &self.mask {
            mask::apply(&mut logits, mask, query, self.slopes[query[2]]);
        }
        logits
    }

    /// Writes the weights of `query` to `p`. With everything masked they are zero.
    fn weights(&self, query: Shape, products: &Dots, sums: Rounding, p: &mut [f64]) -> Weights {
        let logits = self.logits(query, products.values);
        let sink = self.sinks.as_ref().map(|sinks| sinks[query[2]]);
        let top = simd::largest(&logits, sink.map_or(f64::MIN, |sink| sink.value), |x| x.value);
        let (maths, unit) = (self.maths, Rounding::of(self.logit_format).unit);
        let columns = Columns::from_each(
            &logits,
            [products.values, products.errors, products.deviations],
            #[inline(always)]
            move |logit, product| term_with_errors(maths, unit, top, logit, product),
        );
        let [terms, worst, deviation, smallest, logit_errors] = columns.columns();
        let sink = sink.map_or(Approx::ZERO, |sink| term(maths, sink, top));
        let [total, count] = simd::totals(terms, |term| [term, select(term > 0.0, 1.0, 0.0)]);
        let [least] = simd::totals(smallest, |term| [term]);
        let [per_total, per_least] =
            [total, least].map(|sum| (sum + sink.value).max(f64::MIN_POSITIVE).recip());
        let floor = (HEADROOM * 2.0 * sums.floor).max(DROPPED) * per_total;
        simd::combine(p, terms, |_, term| term * per_total);
        Weights {
            p: Norms::of(p),
            against_the_rest: simd::dot(worst, &simd::map(p, |p| 1.0 - p)) * per_least,
            worst: Norms::of_each(worst, |error| error * per_least),
            deviation: Norms::of_each(deviation, |error| error * per_least),
            is_linear: simd::largest(logit_errors, 0.0, |error| error) < 0.5,
            lost: Norms::of_each(p, |p| simd::smaller(floor, p)),
            top: simd::largest(p, sink.value * per_total, |p| p),
            sink: sink.error * per_least,
            terms: count,
        }
    }
}

/// The term of `logit` in a sum whose largest logit is `top`.
#[inline(always)]
fn term(maths: Maths, logit: Approx, top: f64) -> Approx {
    // The extra ULPs are for the subtraction, and for rescaling as the maximum rises.
    maths.decay(Approx { value: logit.value - top, ..logit }.within_ulps(1.0)).within_ulps(8.0)
}

/// A logit's term, its error in the worst case and as a standard deviation, the least that it may
/// be, and the logit's error. All are zero if it is masked. `unit` is that of the logits' format.
#[inline(always)]
fn term_with_errors(
    maths: Maths,
    unit: f64,
    top: f64,
    logit: Approx,
    [product, product_error, product_deviation]: [f64; 3],
) -> [f64; 5] {
    let own = logit.error + unit * (product.abs() + 2.0 * logit.value.abs());
    let (error, spread) = (own + product_error, own + product_deviation.min(product_error));
    let term = term(maths, Approx { value: logit.value, error }, top);
    let share = select(error > 0.0, (spread / error).clamp(1.0 / DEVIATIONS, 1.0), 1.0);
    let least = term.value * term.value / term.magnitude();
    let all = [term.value, term.error, term.error * share, least, error];
    std::array::from_fn(|at| select(logit.value.is_finite(), all[at], 0.0))
}

impl Weights {
    /// An error d in weight j moves the result by d (v_j - result). Then come the roundings of the
    /// weights, of V, and of the accumulator, which each term may first rescale. The channel's
    /// values have the norms `v`, and add up to `sum`.
    #[inline(always)]
    fn bound(&self, value: f64, v: &Norms, sum: f64, holding: &Holding) -> f64 {
        let Holding { sums, rounding, inherited, weight_unit } = *holding;
        let (size, rounding) = (value.abs(), rounding[0] * v.max + rounding[1]);
        let worst = (self.worst.sum_of_products(v) + self.worst.l1 * size)
            .min(2.0 * v.max * self.against_the_rest);
        let deviation = self.deviation.length_of_products(v) + self.deviation.l2 * size;
        let weighting = select(self.is_linear, worst.min(DEVIATIONS * deviation), worst);

        let (roundings, floor) = (2.0 * self.terms, HEADROOM * sums.floor * self.top);
        let worst = (roundings * sums.unit + 2.0 * weight_unit) * self.p.sum_of_products(v)
            + roundings * floor
            + rounding;
        let length = self.p.length_of_products(v);
        let deviation = self.terms.sqrt() * (sums.unit * (size + length) + floor)
            + 2.0 * weight_unit * length
            + rounding * self.p.l2;
        // With mixed signs, rounding errors cancel as in a random walk.
        let balanced = sum.abs() <= DEVIATIONS * v.l2;
        let summing = select(balanced, worst.min(DEVIATIONS * deviation), worst);

        let normalizing =
            (self.sink + self.lost.l1 + 4.0 * sums.unit + (self.terms + 8.0) * UNIT) * size;
        let error = weighting + summing + normalizing + self.lost.sum_of_products(v);
        // Whatever the weights, the result is an average of V. An overflow is never excused.
        error.min(2.0 * v.max + size + summing.min(v.max)) + inherited
    }
}
