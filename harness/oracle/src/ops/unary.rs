//! Functions of one element.

use super::{
    pointwise::{Pointwise, gelu, gelu_erf, gelu_quick, relu},
    prelude::*,
};

pub const OPS: &[Op] = &[
    unary("ABS", |call, out| map(call, out, |_, x| x.abs())),
    unary("NEG", |call, out| map(call, out, |_, x| -x)),
    unary("SGN", |call, out| map(call, out, |_, x| step(x).add_unrounded(-step(-x)))),
    unary("STEP", |call, out| map(call, out, |_, x| step(x))),
    unary("RELU", |call, out| map(call, out, |_, x| relu(x))),
    unary("FLOOR", |call, out| map(call, out, |_, x| x.monotone(f64::floor))),
    unary("CEIL", |call, out| map(call, out, |_, x| x.monotone(f64::ceil))),
    unary("ROUND", |call, out| map(call, out, |_, x| x.monotone(f64::round))),
    unary("TRUNC", |call, out| map(call, out, |_, x| x.monotone(f64::trunc))),
    unary("SQR", |call, out| map(call, out, |_, x| x.mul_unrounded(x))),
    unary("EXP", |call, out| map(call, out, Maths::exp)),
    unary("EXPM1", |call, out| map(call, out, Maths::exp_m1)),
    unary("SIN", |call, out| map(call, out, Maths::sin)),
    unary("COS", |call, out| map(call, out, Maths::cos)),
    unary("TANH", |call, out| map(call, out, Maths::tanh)),
    unary("SIGMOID", |call, out| map(call, out, Maths::sigmoid)),
    unary("SILU", |call, out| map(call, out, Maths::silu)),
    unary("SOFTPLUS", |call, out| map(call, out, Maths::softplus)),
    unary("ELU", |call, out| {
        map(call, out, |maths, x| if x.value > 0.0 { x } else { maths.exp_m1(x) })
    }),
    unary("GELU", |call, out| map(call, out, gelu)),
    unary("GELU_QUICK", |call, out| map(call, out, gelu_quick)),
    unary("GELU_ERF", |call, out| map(call, out, gelu_erf)),
    unary("HARDSIGMOID", |call, out| map(call, out, |_, x| hard_sigmoid(x))),
    unary("HARDSWISH", |call, out| map(call, out, |_, x| x * hard_sigmoid(x))),
    Op { fill: fill_positive, ..unary("SQRT", |call, out| map(call, out, Maths::sqrt)) },
    Op { fill: fill_positive, ..unary("LOG", |call, out| map(call, out, Maths::ln)) },
    Op { params: &[Param::float("slope", 0.1)], ..unary("LEAKY_RELU", leaky_relu) },
    Op {
        params: &[Param::float("scale", 1.0), Param::float("bias", 0.0)],
        ..unary("SCALE", scale)
    },
    Op {
        params: &[Param::float("min", -0.5), Param::float("max", 0.5)],
        result: |call| {
            require!(call.params.float("min") <= call.params.float("max"), "`min` exceeds `max`");
            call.like_first()
        },
        ..unary("CLAMP", clamp)
    },
    Op {
        params: &[
            Param::float("alpha_n", 4.0),
            Param::float("alpha_p", 20.0),
            Param::float("beta", 0.5),
            Param::float("eps", 1e-7),
        ],
        fill: |request| request.usual(),
        ..unary("XIELU", xielu)
    },
];

const fn unary(name: &'static str, reference: fn(&Inputs, &Output)) -> Op {
    Op {
        name,
        operands: &["a"],
        params: &[],
        in_place: InPlace::Allowed(&[0]),
        result: |call| call.like_first(),
        fill,
        reference,
        work: Work::streaming,
        footprint: Footprint::Runs,
    }
}

fn fill(request: &FillRequest) -> Recipe {
    match request.fill {
        // Quarters over the range in which these functions bend, with zero and every tie.
        Fill::Exact => Recipe::integers(-48, 48, 0.25),
        Fill::Normal => Recipe::normal(0.0, 3.0),
        Fill::Extreme => Recipe::whole_range(request.view.dtype),
        _ => request.usual(),
    }
}

fn fill_positive(request: &FillRequest) -> Recipe {
    fill(request).map(f64::abs)
}

fn map(call: &Inputs, out: &Output, f: impl Fn(Maths, Approx) -> Approx + Sync + Send) {
    let ([a], pointwise) = (call.srcs.first(), Pointwise::new(call, out));
    out.spans(|index, len| {
        let mut run = a.run(index, len);
        run.iter_mut().for_each(|x| *x = pointwise.apply([*x], |maths, [x]| f(maths, x)));
        run
    });
}

fn step(x: Approx) -> Approx {
    x.monotone(|x| if x > 0.0 { 1.0 } else { 0.0 })
}

/// As (x + 3) / 6, or as x / 6 + 0.5, which cancels near -3.
fn hard_sigmoid(x: Approx) -> Approx {
    relu(((x + 3.0) / 6.0).or(x / 6.0 + 0.5)).min(Approx::ONE)
}

fn leaky_relu(call: &Inputs, out: &Output) {
    let slope = call.scalar("slope");
    map(call, out, |_, x| relu(x).add_unrounded(slope * x.min(Approx::ZERO)));
}

fn scale(call: &Inputs, out: &Output) {
    let (scale, bias) = (call.scalar("scale"), call.scalar("bias"));
    if bias.value == 0.0 {
        map(call, out, |_, x| x.mul_unrounded(scale));
    } else {
        map(call, out, |_, x| (x * scale).add_unrounded(bias));
    }
}

fn clamp(call: &Inputs, out: &Output) {
    let (min, max) = (call.scalar("min"), call.scalar("max"));
    map(call, out, |_, x| x.max(min).min(max));
}

/// The two slopes are given before their softplus, as the model stores them.
fn xielu(call: &Inputs, out: &Output) {
    let (beta, eps) = (call.scalar("beta"), call.scalar("eps"));
    let alpha_n = beta + Maths::HOST.softplus(call.scalar("alpha_n"));
    let alpha_p = Maths::HOST.softplus(call.scalar("alpha_p"));
    map(call, out, |maths, x| {
        let below = [maths.exp_m1(x.min(eps)) * alpha_n, -x * alpha_n, beta * x].into_iter().sum();
        let above = (alpha_p * x * x + beta * x).or(x * (alpha_p * x + beta));
        if x.value > 0.0 { maths.blend(above, below) } else { below }
    });
}
