//! Ops that pick or order the indices of a row. Any order of ties is right.

use super::prelude::*;

pub const OPS: &[Op] = &[
    Op {
        params: &[Param::choice("order", &[("asc", 0), ("desc", 1)])],
        ..ranking("ARGSORT", |call| Ok((DType::I32, call.like_first()?.1)), argsort)
    },
    Op { params: &[Param::int("k", 1, 1)], ..ranking("TOP_K", top_k_result, top_k) },
    ranking("ARGMAX", argmax_result, argmax),
];

const fn ranking(
    name: &'static str,
    result: fn(&Signature) -> Inferred,
    reference: fn(&Inputs, &Output),
) -> Op {
    Op { fill, ..Op::new(name, &["a"], result, reference) }
}

fn top_k_result(call: &Signature) -> Inferred {
    let ((_, ne), k) = (call.like_first()?, call.params.size("k"));
    require!(k <= ne[0], "`k` exceeds the length of a row");
    Ok((DType::I32, at_column(ne, k)))
}

fn argmax_result(call: &Signature) -> Inferred {
    let (_, ne) = call.like_first()?;
    require!(ne[2..] == [1, 1], "`a` must be a matrix");
    Ok((DType::I32, [ne[1], 1, 1, 1]))
}

fn fill(request: &FillRequest) -> Recipe {
    match request.fill {
        // Distinct neighbours in f32, which a comparison at lower precision takes for ties.
        Fill::Exact => Recipe::rows(|rng, _, values| {
            values
                .iter_mut()
                .zip(1 << 23..)
                .for_each(|(value, at)| *value = f64::from(at) / 1024.0);
            draw::shuffle(rng, values);
        }),
        // Masked logits.
        Fill::Extreme => request.usual().then(|rng, _, values| {
            let kept = draw::below(rng, values.len());
            let masked =
                values.iter_mut().enumerate().filter(|&(at, _)| at != kept && draw::one_in(rng, 4));
            masked.for_each(|(_, value)| *value = f64::NEG_INFINITY);
        }),
        _ => request.usual(),
    }
}

/// The indices of the `count` largest keys, largest first.
fn largest(keys: &[Approx], count: usize) -> Vec<usize> {
    let order = |&a: &usize, &b: &usize| keys[b].value.total_cmp(&keys[a].value).then(a.cmp(&b));
    let mut indices: Vec<usize> = (0..keys.len()).collect();
    indices.select_nth_unstable_by(count - 1, order);
    indices.truncate(count);
    indices.sort_unstable_by(order);
    indices
}

/// States the indices of the `count` largest keys at `index`. Where the backend's own index is as
/// good as ours, that one is expected.
fn rank(out: &Output, index: Shape, keys: &[Approx], count: usize, in_order: bool) {
    let Some(actual) = out.actual() else {
        return out.put(index, &unseen_ranks(keys)[..count]);
    };
    let mut got = vec![0.0; count];
    actual.values_into(index, &mut got);
    let key = |got: f64| keys.get(got as usize).filter(|_| got >= 0.0);
    let mut places: Vec<usize> = (0..count).collect();
    if !in_order {
        let value = |place: &usize| key(got[*place]).map_or(f64::NEG_INFINITY, |key| key.value);
        places.sort_by(|a, b| value(b).total_cmp(&value(a)));
    }
    let (mut expected, mut taken) = (vec![Approx::ZERO; count], vec![false; keys.len()]);
    for (place, ours) in places.into_iter().zip(largest(keys, count)) {
        let is_fresh = |at: f64| !std::mem::replace(&mut taken[at as usize], true);
        let is_good = key(got[place]).is_some_and(|key| ties(*key, keys[ours]));
        let is_good = is_good && Some(got[place]).is_some_and(is_fresh);
        // A repeat of the very index that we would pick must still differ from what we expect.
        let other = if got[place] == ours as f64 { -1.0 } else { ours as f64 };
        expected[place] = Approx::exact(if is_good { got[place] } else { other });
    }
    out.put(index, &expected);
}

/// The indices of all keys, largest first, for a later op. The backend's order of ties is not
/// known, so the bound of each index reaches those of the keys that it ties with.
fn unseen_ranks(keys: &[Approx]) -> Vec<Approx> {
    let order = largest(keys, keys.len());
    let runs = order.chunk_by(|&a, &b| ties(keys[a], keys[b]));
    runs.flat_map(|tied| {
        let (low, high) = tied.iter().fold((usize::MAX, 0), |(l, h), &at| (l.min(at), h.max(at)));
        tied.iter().map(move |&at| Approx::exact(at as f64).widen((at - low).max(high - at) as f64))
    })
    .collect()
}

fn ties(a: Approx, b: Approx) -> bool {
    a.value == b.value || (a.value - b.value).abs() <= a.error + b.error
}

fn argsort(call: &Inputs, out: &Output) {
    let ([a], ascending) = (call.srcs.first(), call.params.choice("order") == "asc");
    out.each_row(|index| {
        let keys: Vec<_> =
            a.row(index).into_iter().map(|x| if ascending { -x } else { x }).collect();
        rank(out, index, &keys, keys.len(), true);
    });
}

fn top_k(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    out.each_row(|index| rank(out, index, &a.row(index), out.ne[0], false));
}

fn argmax(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    out.jobs(a.ne[1], a.ne[0], |row| rank(out, [row, 0, 0, 0], &a.row([0, row, 0, 0]), 1, true));
}
