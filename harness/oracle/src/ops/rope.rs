//! Rotary position embedding: each pair of channels turns by an angle that grows with the token's
//! position. `a` is [channels, heads, tokens, batch].

use std::f64::consts::TAU;

use opconform_backend::Params;

use super::prelude::*;

const ROPE: Op = Op {
    name: "ROPE",
    operands: &["a", "pos", "factors?"],
    params: &[
        Param::int("n_dims", 2, 2),
        Param::choice(
            "mode",
            &[("normal", 0), ("neox", 2), ("mrope", 8), ("vision", 24), ("imrope", 40)],
        ),
        Param::ints("sections", &[0; 4]),
        Param::int("n_ctx_orig", 0, 0),
        Param::float("freq_base", 10000.0),
        Param::float("freq_scale", 1.0),
        Param::float("ext_factor", 0.0),
        Param::float("attn_factor", 1.0),
        Param::float("beta_fast", 32.0),
        Param::float("beta_slow", 1.0),
        Param::int("n_offs", 0, 0),
    ],
    in_place: InPlace::Allowed(&[0]),
    result,
    fill,
    reference: |call, out| rotate(call, out, 1.0),
    work: Work::streaming,
    footprint: Footprint::Planes,
};

pub const OPS: &[Op] =
    &[ROPE, Op { name: "ROPE_BACK", reference: |call, out| rotate(call, out, -1.0), ..ROPE }];

/// Which channels pair up, and which position each pair follows.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Neighbours pair up.
    Normal,
    /// The two halves pair up, as in all the modes below.
    Neox,
    /// Consecutive sections of the pairs follow four positions: time, height, width and extra.
    Multi,
    /// Two sections, in each of which the frequencies start again, cover the whole row.
    Vision,
    /// The pairs follow time, height and width in turn.
    Interleaved,
}

impl Mode {
    fn of(params: &Params) -> Self {
        match params.choice("mode") {
            "normal" => Self::Normal,
            "neox" => Self::Neox,
            "mrope" => Self::Multi,
            "vision" => Self::Vision,
            _ => Self::Interleaved,
        }
    }

    fn positions_per_token(self) -> usize {
        if matches!(self, Self::Normal | Self::Neox) { 1 } else { 4 }
    }

    fn pairs(self, n_dims: usize) -> usize {
        if self == Self::Vision { n_dims } else { n_dims / 2 }
    }

    /// The position that `pair` follows, and the number of its frequency.
    fn place(self, pair: usize, sections: [usize; 4]) -> (usize, usize) {
        let [time, height, width, extra] = sections;
        let sector = pair % (time + height + width + extra).max(1);
        match self {
            Self::Normal | Self::Neox => (0, pair),
            Self::Multi => (
                [time, time + height, time + height + width].partition_point(|&end| end <= sector),
                pair,
            ),
            Self::Vision if sector < time => (0, sector),
            Self::Vision => (1, sector - time),
            Self::Interleaved => {
                (if sector < 3 * sections[sector % 3] { sector % 3 } else { 3 }, pair)
            }
        }
    }
}

fn result(call: &Signature) -> Inferred {
    let ([a, pos], params) = (call.srcs.first(), call.params);
    let (mode, n_dims, n_offs) = (Mode::of(params), params.size("n_dims"), params.size("n_offs"));
    let (sections, pairs) = (params.ints("sections"), mode.pairs(n_dims));
    require!(a.dtype.is_float() && pos.dtype == DType::I32, "`a` must be a float and `pos` i32");
    require!(
        tiles(&[2; 3], &[a.ne[0], n_dims, n_offs]),
        "dim 0, `n_dims` and `n_offs` must be even"
    );
    require!(n_offs + n_dims <= a.ne[0], "the rotated channels must lie within a row");
    let positions = a.ne[2] * mode.positions_per_token();
    require!(pos.ne == [positions, 1, 1, 1], "`pos` must be a row of {positions} positions");
    let fits = |factors: opconform_backend::View| {
        factors.dtype == DType::F32 && factors.rows() == 1 && factors.ne[0] >= pairs
    };
    require!(
        call.srcs.optional(2).is_none_or(fits),
        "`factors` must be an f32 row with a value for each pair"
    );
    let positive =
        ["freq_base", "freq_scale", "beta_fast", "beta_slow"].map(|name| params.float(name) > 0.0);
    require!(positive == [true; 4], "frequencies and betas must be positive");

    let total: i64 = sections.iter().sum();
    if mode.positions_per_token() == 1 {
        require!(sections == [0; 4], "`sections` is for the multi-position modes");
    } else {
        require!(
            sections.iter().all(|&size| size >= 0) && total > sections[3],
            "`sections` is empty or negative"
        );
        require!(total <= a.ne[0] as i64, "`sections` exceeds a row");
    }
    if mode == Mode::Vision {
        require!(
            2 * n_dims == a.ne[0] && n_offs == 0,
            "vision needs `n_dims` of half a row, and no offset"
        );
        let in_use = sections[0] + sections[1];
        let covers = in_use == total || in_use >= pairs as i64;
        require!(
            sections[0] > 0 && sections[1] > 0 && covers,
            "vision uses the first two sections"
        );
    }
    Ok((a.dtype, a.ne))
}

fn fill(request: &FillRequest) -> Recipe {
    match (request.operand, request.fill) {
        // Small angles leave a tight bound, and position 0 leaves a row as it is.
        (1, Fill::Exact) => Recipe::integers(0, 3, 1.0),
        (1, Fill::Large | Fill::Extreme) => Recipe::integers(65_536, 131_072, 1.0),
        (1, _) => Recipe::integers(0, 511, 1.0),
        (2, _) => Recipe::uniform(0.5, 8.0),
        _ => request.usual(),
    }
}

/// YaRN's share of the unscaled angle for each pair: 1 for the pairs that turn fast over the
/// original context, falling to 0 for the slow ones.
fn extrapolated_share(params: &Params) -> impl Fn(usize) -> Approx {
    let (n_dims, context) = (params.int("n_dims") as f64, params.int("n_ctx_orig") as f64);
    let float = |name| f64::from(params.float(name));
    let pair_that_turns =
        |times: f64| n_dims * (context / (times * TAU)).ln() / (2.0 * float("freq_base").ln());
    let low = pair_that_turns(float("beta_fast")).floor().max(0.0);
    let high = pair_that_turns(float("beta_slow")).ceil().min(n_dims - 1.0);
    let ext_factor = float("ext_factor");
    move |pair| {
        let ramp = Approx::exact(pair as f64 - low) / (high - low).max(0.001);
        (1.0 - ramp.max(Approx::ZERO).min(Approx::ONE)) * ext_factor
    }
}

/// For each pair, the position that it follows and the angle that it turns by for each step.
fn frequencies(call: &Inputs) -> Vec<(usize, Approx)> {
    let (params, maths) = (call.params, call.maths());
    let (mode, n_dims, freq_scale) =
        (Mode::of(params), params.size("n_dims"), call.scalar("freq_scale"));
    let sections = std::array::from_fn(|at| params.ints("sections")[at] as usize);
    let factors = call.srcs.optional(2).map(|factors| factors.row([0; 4]));
    let share = extrapolated_share(params);
    // The host's powf gives the ratio of neighbouring frequencies, from a rounded exponent.
    let exponent = Approx::constant(-2.0 / n_dims as f64);
    let ratio = exponent
        .monotone(|exponent| call.scalar("freq_base").value.powf(exponent))
        .within_ulps(1.0);
    let frequency = |pair| {
        let (axis, number) = mode.place(pair, sections);
        // A kernel calls pow, or multiplies by the ratio again and again.
        let mut plain =
            maths.pow(ratio, Approx::exact(number as f64)).within_ulps(number as f64 / 2.0);
        if let Some(factors) = &factors {
            plain = plain / factors[pair];
        }
        let share = if params.float("ext_factor") == 0.0 { Approx::ZERO } else { share(pair) };
        (axis, plain * freq_scale * (1.0 - share) + plain * share)
    };
    (0..mode.pairs(n_dims)).map(frequency).collect()
}

fn rotate(call: &Inputs, out: &Output, direction: f64) {
    let ([a, pos], params, maths) = (call.srcs.first(), call.params, call.maths());
    let (positions, frequencies) = (pos.all_values(), frequencies(call));
    let mut gain = call.scalar("attn_factor");
    if params.float("ext_factor") != 0.0 {
        gain = gain * (1.0 + 0.1 * maths.ln(1.0 / call.scalar("freq_scale")));
    }
    let (start, pairs) = (params.size("n_offs"), frequencies.len());
    let mode = Mode::of(params);
    let roles: Vec<_> = (0..2 * pairs).map(|at| Role::new(mode, pairs, at)).collect();
    let [channels, heads, tokens, batch] = a.ne;

    out.jobs(tokens, channels * heads * batch, |token| {
        let turn = |&(axis, frequency): &(usize, Approx)| {
            // A kernel scales the position first, so each later step rounds anew.
            let angle =
                (frequency * (direction * positions[axis * tokens + token])).within_ulps(2.0);
            (maths.cos(angle) * gain, maths.sin(angle) * gain)
        };
        let turns: Vec<_> = frequencies.iter().map(turn).collect();
        // A pair (x, y) becomes (x cos - y sin, y cos + x sin).
        let sine =
            |role: &Role| if role.is_first { -turns[role.pair].1 } else { turns[role.pair].1 };
        let sines: Vec<_> = roles.iter().map(sine).collect();
        let cosines: Vec<_> = roles.iter().map(|role| turns[role.pair].0).collect();
        let mut partners = vec![Approx::ZERO; roles.len()];
        for i3 in 0..batch {
            let index = [0, 0, token, i3];
            let mut plane = a.run(index, channels * heads);
            for row in plane.chunks_exact_mut(channels) {
                let row = &mut row[start..][..roles.len()];
                partners.iter_mut().zip(&roles).for_each(|(x, role)| *x = row[role.partner]);
                simd::combine(&mut partners, &sines, |x, sin| x * sin);
                simd::combine(row, &cosines, |x, cos| x * cos);
                simd::combine(row, &partners, |x, y| x + y);
            }
            out.put(index, &plane);
        }
    });
}

/// The place of one rotated channel in its pair.
struct Role {
    pair: usize,
    is_first: bool,
    /// The pair's other channel.
    partner: usize,
}

impl Role {
    fn new(mode: Mode, pairs: usize, channel: usize) -> Self {
        let (pair, partner) = match mode {
            Mode::Normal => (channel / 2, channel ^ 1),
            _ => (channel % pairs, (channel + pairs) % (2 * pairs)),
        };
        Self { pair, is_first: channel < partner, partner }
    }
}
