//! Measures of a prediction against its labels.

use super::prelude::*;
use crate::strided;

pub const OPS: &[Op] = &[
    Op {
        fill: |request| fill(request, 0),
        ..Op::new("CROSS_ENTROPY_LOSS", &["logits", "labels"], loss_result, loss)
    },
    Op {
        fill: |request| fill(request, 1),
        ..Op::new(
            "CROSS_ENTROPY_LOSS_BACK",
            &["grad", "logits", "labels"],
            gradient_result,
            gradient,
        )
    },
    Op {
        // Neighbours past 2^24, which a comparison through a float takes for equal.
        fill: |_| Recipe::integers(1 << 30, (1 << 30) + 1, 1.0),
        ..Op::new("COUNT_EQUAL", &["a", "b"], count_result, count_equal)
    },
];

/// Operand number `logits` is the logits, and the next one the labels, whose rows sum to 1.
fn fill(request: &FillRequest, logits: usize) -> Recipe {
    match request.operand.checked_sub(logits) {
        Some(0) if request.fill == Fill::Extreme => Recipe::uniform(-100.0, 100.0),
        Some(0) => request.usual(),
        Some(_) => Recipe::uniform(0.1, 1.0).then(|_, _, values| {
            let total: f64 = values.iter().sum();
            values.iter_mut().for_each(|value| *value /= total);
        }),
        None => Recipe::uniform(0.5, 2.0),
    }
}

fn loss_result(call: &Signature) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    call.require_shapes(&[ne, ne]).map(|()| (dtype, [1; 4]))
}

/// The mean over the rows.
fn loss(call: &Inputs, out: &Output) {
    let ([logits, labels], maths) = (call.srcs.first(), call.maths());
    let rows: usize = logits.ne[1..].iter().product();
    let row_loss = |index| {
        let mut row = logits.row(index);
        let top = row.iter().map(|logit| logit.value).fold(f64::MIN, f64::max);
        row.iter_mut().for_each(|logit| *logit = *logit - Approx::exact(top));
        let log_total = maths.ln(row.iter().map(|&logit| maths.exp(logit)).sum());
        row.iter()
            .zip(labels.row(index))
            .map(|(&logit, label)| (log_total - logit) * label)
            .sum::<Approx>()
            / rows as f64
    };
    out.elements(|_| strided::rows(logits.ne).map(row_loss).sum());
}

fn gradient_result(call: &Signature) -> Inferred {
    let [_, logits] = call.srcs.first();
    call.require_floats()?;
    call.require_shapes(&[[1; 4], logits.ne, logits.ne]).map(|()| (logits.dtype, logits.ne))
}

fn gradient(call: &Inputs, out: &Output) {
    let [grad, logits, labels] = call.srcs.first();
    let scale = grad.row([0; 4])[0] / out.ne[1..].iter().product::<usize>() as f64;
    out.rows(|index| {
        let mut row = logits.row(index);
        call.maths().softmax(&mut row, None);
        row.into_iter().zip(labels.row(index)).map(|(p, label)| (p - label) * scale).collect()
    });
}

fn count_result(call: &Signature) -> Inferred {
    let [a, b] = call.srcs.first();
    require!((a.dtype, b.dtype) == (DType::I32, DType::I32), "both operands must be i32");
    call.require_shapes(&[a.ne, a.ne]).map(|()| (DType::I64, [1; 4]))
}

fn count_equal(call: &Inputs, out: &Output) {
    let [a, b] = call.srcs.first().map(|operand| operand.all_values());
    out.elements(|_| Approx::exact(a.iter().zip(&b).filter(|(a, b)| a == b).count() as f64));
}
