//! The changes other than sizes: fewer steps, and plainer layouts, types, parameters and data.

use opconform_backend::DType;
use opconform_oracle::{
    Case, Fill, Layout,
    case::{Input, OpUse, Statement},
};

use super::Search;
use crate::{edit, features};

const PLAIN: Layout = Layout::CONTIGUOUS;

/// One layout for each thing that a kernel can get wrong, the simplest first.
const LAYOUTS: [Layout; 7] = [
    Layout { view: true, ..PLAIN },
    Layout { offset: 128, ..PLAIN },
    Layout { offset: 1, ..PLAIN },
    Layout { pad: [1, 0, 0, 0], ..PLAIN },
    Layout { pad: [0, 1, 0, 0], ..PLAIN },
    Layout { pad: [0, 0, 1, 0], ..PLAIN },
    Layout { step: 2, ..PLAIN },
];

/// Stand-ins for a type that cannot be f32, the simplest first.
const TYPES: [DType; 3] = [DType::F16, DType::Q8_0, DType::Q4_0];

pub(super) fn simplify(search: &mut Search) {
    let proposers = [fewer_steps, plain_settings, features::each_removed, simpler_tensors];
    for propose in proposers {
        while search.adopt(propose(&search.best)) {}
    }
}

/// Each step left out, the last first. An input stands in for a tensor that later steps need.
fn fewer_steps(case: &Case) -> Vec<Case> {
    let tensors = case.lower().map(|program| program.tensors).unwrap_or_default();
    let without = |at| {
        edit::pruned(edit::edited(case, |case| {
            if let Statement::Op(OpUse { name, .. }) | Statement::Alias { name, .. } =
                case.steps.remove(at)
            {
                let made = tensors.iter().filter(|tensor| tensor.name == name);
                case.inputs
                    .extend(made.map(|made| Input::new(&name, made.view.dtype, made.view.ne)));
            }
        }))
    };
    (0..case.steps.len()).rev().map(without).collect()
}

/// Several things at once first, which saves runs and undoes parameters that need each other.
fn plain_settings(case: &Case) -> Vec<Case> {
    let no_ranges = |case: &mut Case| case.inputs.iter_mut().for_each(|input| input.values = None);
    vec![
        Case { repeats: 1, ..case.clone() },
        edit::with_defaults(case, |_| true),
        edit::edited(case, no_ranges),
        // Its small, round values are the easiest to check by hand.
        Case { fill: Fill::Exact, ..case.clone() },
    ]
}

/// A layout gives way only to one that has no placement that it lacks, so that the search does not
/// wander off to another fault.
fn simpler_tensors(case: &Case) -> Vec<Case> {
    let tensors = case.lower().map(|program| program.tensors).unwrap_or_default();
    let mut candidates = Vec::new();
    for stored in edit::stored(case) {
        let Some(lowered) = tensors.iter().find(|tensor| tensor.name == stored.name) else {
            continue;
        };
        let placements = |layout: Layout| {
            let placed = layout.place(lowered.view.dtype, lowered.view.ne);
            placed.map(|(view, _)| features::placements(layout, &view)).unwrap_or_default()
        };
        let own = placements(stored.layout);
        let earlier = LAYOUTS.into_iter().take_while(|layout| *layout != stored.layout);
        let milder = earlier.filter(|&layout| placements(layout).iter().all(|it| own.contains(it)));
        candidates.extend(milder.map(|layout| edit::with_layout(case, stored.name, layout)));

        if let Some(from) = stored.dtype.filter(|dtype| *dtype != DType::F32 && !dtype.is_integer())
        {
            let earlier = TYPES.into_iter().take_while(|to| *to != from);
            let earlier = earlier.filter(|to| from.is_quantized() || !to.is_quantized());
            candidates.extend(earlier.flat_map(|to| edit::with_type(case, stored.name, from, to)));
        }
    }
    candidates
}
