//! Smaller sizes. Which sizes are tied together is found by trial: one is changed, along with as
//! few others as make the case valid again.

use itertools::Itertools;
use opconform_backend::Value;
use opconform_oracle::{
    Case,
    case::{Alias, Destination, Statement},
};

use super::Search;

/// The most sets of other sizes that are tried, for each way in which they can follow a change.
const MOST_SETS: usize = 300;

/// Replaces every size, count and offset in the case, in a fixed order that starts with the four
/// dims of each input.
fn map_sizes(case: &mut Case, mut change: impl FnMut(usize) -> usize) {
    let mut sizes = |sizes: &mut [usize]| sizes.iter_mut().for_each(|size| *size = change(*size));
    case.inputs.iter_mut().for_each(|input| sizes(&mut input.ne));
    for step in &mut case.steps {
        match step {
            Statement::Op(used) => {
                if let Destination::Fresh { ne: Some(ne), .. } = &mut used.dst {
                    sizes(ne);
                }
                for ((_, value), param) in used.params.0.iter_mut().zip(used.op.params) {
                    // A default is as simple as a parameter gets, so it counts as 0 and stays.
                    let is_set = *value != param.default();
                    for integer in integers(value) {
                        let mut size = [integer.unsigned_abs() as usize * usize::from(is_set)];
                        sizes(&mut size);
                        *integer =
                            if is_set { size[0] as i64 * integer.signum() } else { *integer };
                    }
                }
            }
            Statement::Alias { how: Alias::Reshape(ne), .. } => sizes(ne),
            Statement::Alias { how: Alias::View { ne, strides, offset }, .. } => {
                sizes(ne);
                strides.iter_mut().for_each(|strides| sizes(strides));
                sizes(std::slice::from_mut(offset));
            }
            Statement::Alias { how: Alias::Permute(_), .. } => {}
            Statement::Upload(part) | Statement::Read(part) => {
                part.bytes.iter_mut().for_each(|bytes| sizes(bytes));
            }
        }
    }
}

fn integers(value: &mut Value) -> &mut [i64] {
    match value {
        Value::Int(integer) => std::slice::from_mut(integer),
        Value::Ints(integers) => integers,
        _ => &mut [],
    }
}

fn sizes_of(case: &Case) -> Vec<usize> {
    let mut sizes = Vec::new();
    map_sizes(&mut case.clone(), |size| {
        sizes.push(size);
        size
    });
    sizes
}

/// The case with the sizes at some positions changed, if it is valid. Lowering trusts parameters
/// to be within their declared range, so that is checked here.
fn changed<'a>(
    case: &Case,
    changes: impl Iterator<Item = &'a (usize, usize)> + Clone,
) -> Option<Case> {
    let (mut case, mut positions) = (case.clone(), 0..);
    map_sizes(&mut case, |size| {
        let at = positions.next();
        changes.clone().find(|change| Some(change.0) == at).map_or(size, |change| change.1)
    });
    let in_range = case.uses().all(|used| {
        let mut params = used.op.params.iter().zip(&used.params.0);
        params.all(|(param, (_, value))| {
            !matches!(value, Value::Int(_)) || param.parse(&value.to_string()).is_ok()
        })
    });
    (in_range && case.lower().is_ok()).then_some(case)
}

/// Valid cases in which size number `at` is `to`: with all its multiples scaled along, and with as
/// few other sizes changed as will do.
fn resized(case: &Case, at: usize, to: usize) -> impl Iterator<Item = Case> {
    let sizes = sizes_of(case);
    let from = sizes[at];
    let followers = |follow: &dyn Fn(usize) -> Option<usize>| {
        let others = sizes.iter().enumerate().filter(|&(other, _)| other != at);
        let changes = others
            .filter_map(|(other, &size)| Some((other, follow(size).filter(|&new| new < size)?)));
        changes.collect_vec()
    };
    let scaled = followers(&|size| size.is_multiple_of(from).then(|| size / from * to));
    let in_proportion = followers(&|size| Some(size.checked_mul(to)?.div_ceil(from)));
    let capped = followers(&|size| Some(to).filter(|_| size <= from));
    let shifted = followers(&|size| size.checked_sub(from - to).filter(|&size| size > 0));
    let squared = followers(&|size| {
        let square = from.checked_mul(from).filter(|&square| size.is_multiple_of(square));
        square.map(|square| size / square * to * to)
    });
    // An op with many operands has too many sets to try, but those operands mostly have one shape.
    let alike =
        scaled.iter().copied().filter(|&(other, _)| other % 4 == at % 4 && sizes[other] == from);
    let (alone, alike) = (vec![(at, to)], alike.chain([(at, to)]).collect_vec());
    let all = changed(case, scaled.iter().chain(&alone));
    let ways =
        [scaled.clone(), capped, shifted, in_proportion].map(|others| (alone.clone(), others));
    let mut ways = ways.into_iter().chain([(alike.clone(), scaled), (alike, squared)]);
    let fewest = move || {
        ways.find_map(|(sure, mut others)| {
            others.retain(|change| !sure.contains(change));
            let mut sets = others.into_iter().powerset().take(MOST_SETS);
            sets.find_map(|set| changed(case, set.iter().chain(&sure)))
        })
    };
    all.into_iter().chain(std::iter::once_with(fewest).flatten())
}

/// The case with dim `dim` of every input at most `most`, if there is one.
pub(crate) fn capped(case: &Case, dim: usize, most: usize) -> Option<Case> {
    (0..case.inputs.len()).try_fold(case.clone(), |case, input| match case.inputs[input].ne[dim] {
        size if size <= most => Some(case),
        // Some power of two suits nearly every block size and tie.
        _ => resized(&case, 4 * input + dim, 1 << most.ilog2()).last(),
    })
}

/// Makes each size as small as it will go, outer dims first since they usually go to 1 at once.
pub(super) fn reduce(search: &mut Search) {
    let (count, of_inputs) = (sizes_of(&search.best).len(), 4 * search.best.inputs.len());
    let inputs = (0..of_inputs).sorted_by_key(|at| std::cmp::Reverse(at % 4));
    for at in inputs.chain(of_inputs..count) {
        let is_row = at < of_inputs && at % 4 == 0;
        let unit = if is_row { search.best.inputs[at / 4].dtype.block_len() } else { 1 };
        reduce_one(search, at, unit);
    }
}

/// Climbs from 1, so that the runs are small ones, and then bisects the last rung. The rungs are as
/// ragged or as round as the size is, since either may be what fails.
fn reduce_one(search: &mut Search, at: usize, unit: usize) {
    let adopt = |search: &mut Search, units: usize| {
        let best = search.best.clone();
        search.budget > 0 && search.adopt(resized(&best, at, units * unit))
    };
    let size = |search: &Search| sizes_of(&search.best)[at] / unit;
    let start = size(search);
    // A size that was searched before, here or in a tensor tied to this one, gets three probes.
    let mut probes = [1, start / 2, start.saturating_sub(1)]
        .into_iter()
        .filter(|probe| (1..start).contains(probe));
    if search.settled.contains(&(start * unit)) && !probes.any(|probe| adopt(search, probe)) {
        return;
    }
    let (mut passing, mut failing) = (0, size(search));
    let parity = failing % 2;
    for rung in [1, 2].into_iter().chain((1..usize::BITS).map(|power| (1 << power) + parity)) {
        if rung >= failing {
            break;
        }
        if adopt(search, rung) { failing = rung } else { passing = rung }
    }
    while passing + 1 < failing {
        // A limit is most often a power of two, or just under one.
        let middle = if passing.is_power_of_two() {
            passing + 1
        } else if failing.is_power_of_two() || (failing - 1).is_power_of_two() {
            failing - 1
        } else {
            passing.midpoint(failing)
        };
        if adopt(search, middle) { failing = middle } else { passing = middle }
    }
    search.settled.insert(failing * unit);
}
