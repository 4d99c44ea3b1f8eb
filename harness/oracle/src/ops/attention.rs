//! Fused attention: softmax(scale Q K^T + mask) V. `q` is [channels, tokens, heads, batch], `k` and
//! `v` are [channels, positions, KV heads, batch], and the result is [channels, heads, tokens, batch].

use ndarray::{Array2, ArrayView2};
use opconform_backend::{Format, Precision};

use super::{
    mask,
    mul_mat::{PREC, accumulator, fill_weights},
    prelude::*,
};
use crate::reference::{DEVIATIONS, Norms, Product, Rounding, UNIT};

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
        let rows = || (0..positions).map(|position| [0, position, kv_head, i3]);
        let (keys, values) = (product.weights(&k, rows()), Values::read(&v, rows(), sums));
        let queries: Vec<Shape> = itertools::iproduct!(0..group, 0..tokens)
            .map(|(head, token)| [0, token, kv_head * group + head, i3])
            .collect();
        out.jobs(queries.len().div_ceil(QUERIES), positions * QUERIES * 16, |chunk| {
            let queries = &queries[chunk * QUERIES..queries.len().min((chunk + 1) * QUERIES)];
            // Kernels scale Q before they round it.
            let items =
                queries.iter().flat_map(|&index| q.row(index)).map(|x| x * softmax.scale).collect();
            let scaled = Array { ne: [channels, queries.len(), 1, 1], items };
            let scaled = product
                .activations(&scaled.as_operand(), (0..queries.len()).map(|row| [0, row, 0, 0]));
            let mut weights = Array2::zeros((queries.len(), positions));
            let mut errors = Vec::new();
            product.multiply(&keys, &scaled, |query, logits, deviations| {
                let row = weights.row_mut(query).into_slice().expect("rows are contiguous");
                errors.push(softmax.weights(queries[query], logits, deviations, sums, row));
            });
            let results = weights.dot(&values.matrix());
            for ((&[_, token, head, i3], errors), row) in
                queries.iter().zip(errors).zip(results.rows())
            {
                let bounded = row
                    .iter()
                    .zip(&values.channels)
                    .map(|(&value, channel)| errors.bound(value, channel, sums));
                out.put([0, head, token, i3], &bounded.collect::<Vec<_>>());
            }
        });
    });
}

/// One plane of V.
struct Values {
    values: Vec<f64>,
    channels: Vec<Channel>,
}

/// One channel of V, along the positions.
struct Channel {
    size: Norms,
    /// The most that decoding or rounding changes one value, and that earlier ops did.
    rounding: f64,
    inherited: f64,
    /// Whether the signs are mixed, so that rounding errors cancel as in a random walk.
    balanced: bool,
    /// The unit round-off of the weights that it is multiplied by.
    weight_unit: f64,
}

impl Values {
    fn read(v: &Operand, rows: impl Iterator<Item = Shape>, sums: Rounding) -> Self {
        let all: Vec<Approx> = rows.flat_map(|index| v.row(index)).collect();
        let values: Vec<f64> = all.iter().map(|x| x.value).collect();
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let inherited = all.iter().fold(0.0, |largest, x| x.error.max(largest));
        let channel = |at: usize| {
            let along: Vec<f64> = values.iter().skip(at).step_by(v.ne[0]).copied().collect();
            let size = Norms::of(&along);
            let rounding = match v.dtype {
                DType::F16 => 0.0,
                // Three roundings, of terms as large as a value and its block's offset together.
                dtype if dtype.is_quantized() => 3.0 * sums.error(2.0 * largest),
                _ => sums.error(size.max),
            };
            let in_bf16 = v.dtype == DType::BF16 && sums != Rounding::F32;
            let weight_unit = if in_bf16 { Rounding::BF16.unit } else { sums.unit };
            let balanced = along.iter().sum::<f64>().abs() <= DEVIATIONS * size.l2;
            Channel { size, rounding, inherited, balanced, weight_unit }
        };
        Self { channels: (0..v.ne[0]).map(channel).collect(), values }
    }

    fn matrix(&self) -> ArrayView2<'_, f64> {
        let shape = (self.values.len() / self.channels.len(), self.channels.len());
        ArrayView2::from_shape(shape, &self.values).expect("rows of equal length")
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
struct Weights {
    p: Norms,
    /// Of each weight's error, in the worst case and as a standard deviation.
    worst: Norms,
    deviation: Option<Norms>,
    /// Of the weights that a kernel may lose to underflow.
    lost: Norms,
    /// The worst errors, each times the share of all the other weights.
    against_the_rest: f64,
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

    /// Each logit, with the standard deviation of its error, or infinity if it has none.
    fn logits(&self, query: Shape, products: &[Approx], deviations: &[f64]) -> Vec<(Approx, f64)> {
        let mask = self.mask.map(|mask| mask.row(mask.repeated(query)));
        let format = Rounding::of(self.logit_format);
        let logit = |(at, (&product, &deviation)): (usize, (&Approx, &f64))| {
            // The steps below do not amplify the product's error, so it is added at the end.
            let mut logit = Approx::exact(product.value);
            if self.softcap.value != 0.0 {
                logit = self.softcap * self.maths.tanh(logit.within_ulps(2.5) / self.softcap);
            }
            if let Some(mask) = &mask {
                logit = mask::masked(logit, self.slopes[query[2]], mask[at]);
            }
            let own = logit.error + format.unit * (product.value.abs() + 2.0 * logit.value.abs());
            (
                Approx { value: logit.value, error: own + product.error },
                own + deviation.min(product.error),
            )
        };
        products.iter().zip(deviations).enumerate().map(logit).collect()
    }

    /// Writes the weights of `query` to `p`, which is zero. With everything masked they stay zero.
    fn weights(
        &self,
        query: Shape,
        products: &[Approx],
        deviations: &[f64],
        sums: Rounding,
        p: &mut [f64],
    ) -> Weights {
        let logits = self.logits(query, products, deviations);
        let sink = self.sinks.as_ref().map(|sinks| sinks[query[2]]);
        let top = logits
            .iter()
            .map(|logit| logit.0)
            .chain(sink)
            .fold(f64::MIN, |top, x| top.max(x.value));
        // The extra ULPs are for the subtraction, and for rescaling as the maximum rises.
        let term = |logit: Approx| {
            self.maths
                .exp(Approx { value: logit.value - top, ..logit }.within_ulps(1.0))
                .within_ulps(8.0)
        };
        let (mut worst, mut deviation) = (vec![0.0; p.len()], vec![0.0; p.len()]);
        let (mut total, mut least, mut terms, mut widest) = (0.0, 0.0, 0.0, 0.0f64);
        for (at, &(logit, spread)) in
            logits.iter().enumerate().filter(|(_, logit)| logit.0.value.is_finite())
        {
            let term = term(logit);
            (p[at], worst[at]) = (term.value, term.error);
            deviation[at] = term.error
                * if logit.error > 0.0 {
                    (spread / logit.error).clamp(1.0 / DEVIATIONS, 1.0)
                } else {
                    1.0
                };
            (total, terms, widest) = (total + term.value, terms + 1.0, widest.max(logit.error));
            least += term.value * term.value / term.magnitude();
        }
        let sink = sink.map_or(Approx::ZERO, term);
        let (total, least) = (
            (total + sink.value).max(f64::MIN_POSITIVE),
            (least + sink.value).max(f64::MIN_POSITIVE),
        );
        let floor = (HEADROOM * 2.0 * sums.floor).max(DROPPED) / total;
        p.iter_mut().for_each(|p| *p /= total);
        worst.iter_mut().chain(&mut deviation).for_each(|error| *error /= least);
        Weights {
            p: Norms::of(p),
            against_the_rest: worst.iter().zip(&*p).map(|(error, p)| error * (1.0 - p)).sum(),
            worst: Norms::of(&worst),
            // Past this, errors in the logits no longer act linearly.
            deviation: (widest < 0.5).then(|| Norms::of(&deviation)),
            lost: Norms::of(&p.iter().map(|p| p.min(floor)).collect::<Vec<_>>()),
            sink: sink.error / least,
            terms,
        }
    }
}

impl Weights {
    /// An error d in weight j moves the result by d (v_j - result). Then come the roundings of the
    /// weights, of V, and of the accumulator, which each term may first rescale.
    fn bound(&self, value: f64, channel: &Channel, sums: Rounding) -> Approx {
        let (v, size) = (&channel.size, value.abs());
        let mut weighting = (self.worst.sum_of_products(v) + self.worst.l1 * size)
            .min(2.0 * v.max * self.against_the_rest);
        if let Some(deviation) = &self.deviation {
            weighting =
                weighting.min(DEVIATIONS * (deviation.length_of_products(v) + deviation.l2 * size));
        }
        let (roundings, floor) = (2.0 * self.terms, HEADROOM * sums.floor * self.p.max);
        let mut summing = (roundings * sums.unit + 2.0 * channel.weight_unit)
            * self.p.sum_of_products(v)
            + roundings * floor
            + channel.rounding;
        if channel.balanced {
            let length = self.p.length_of_products(v);
            let deviation = self.terms.sqrt() * (sums.unit * (size + length) + floor)
                + 2.0 * channel.weight_unit * length
                + channel.rounding * self.p.l2;
            summing = summing.min(DEVIATIONS * deviation);
        }
        let normalizing =
            (self.sink + self.lost.l1 + 4.0 * sums.unit + (self.terms + 8.0) * UNIT) * size;
        let error = weighting + summing + normalizing + self.lost.sum_of_products(v);
        // Whatever the weights, the result is an average of V. An overflow is never excused.
        Approx {
            value,
            error: error.min(2.0 * v.max + size + summing.min(v.max)) + channel.inherited,
        }
    }
}
