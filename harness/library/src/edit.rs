//! Small changes to a case, by the name of a tensor or a parameter. The result may be invalid.

use opconform_backend::DType;
use opconform_oracle::{
    Case, Layout,
    case::{Destination, Input, OpUse, Statement},
};

/// An input, or a result in a buffer of its own.
pub(crate) struct Stored<'a> {
    pub name: &'a str,
    /// `None` for a result whose type follows from the op.
    pub dtype: Option<DType>,
    pub layout: Layout,
}

pub(crate) fn stored(case: &Case) -> impl Iterator<Item = Stored<'_>> {
    let inputs = case.inputs.iter();
    let inputs = inputs.map(|Input { name, dtype, layout, .. }| Stored {
        name,
        dtype: Some(*dtype),
        layout: *layout,
    });
    inputs.chain(case.uses().filter_map(|used| match used.dst {
        Destination::Fresh { dtype, layout, .. } => {
            Some(Stored { name: &used.name, dtype, layout })
        }
        Destination::Over(_) => None,
    }))
}

pub(crate) fn uses_mut(case: &mut Case) -> impl Iterator<Item = &mut OpUse> {
    case.steps.iter_mut().filter_map(|step| match step {
        Statement::Op(used) => Some(used),
        _ => None,
    })
}

pub(crate) fn edited(case: &Case, edit: impl FnOnce(&mut Case)) -> Case {
    let mut case = case.clone();
    edit(&mut case);
    case
}

pub(crate) fn with_input(case: &Case, name: &str, edit: impl FnMut(&mut Input)) -> Case {
    edited(case, |case| case.inputs.iter_mut().filter(|input| input.name == name).for_each(edit))
}

pub(crate) fn with_uses(case: &Case, edit: impl FnMut(&mut OpUse)) -> Case {
    edited(case, |case| uses_mut(case).for_each(edit))
}

pub(crate) fn with_layout(case: &Case, name: &str, new: Layout) -> Case {
    with_uses(&with_input(case, name, |input| input.layout = new), |used| {
        if let Destination::Fresh { layout, .. } = &mut used.dst
            && used.name == name
        {
            *layout = new;
        }
    })
}

/// The case with tensor `name` in type `to`: alone, and then with all others of its type `from`.
pub(crate) fn with_type(case: &Case, name: &str, from: DType, to: DType) -> [Case; 2] {
    [false, true].map(|with_others| {
        let change = |tensor: &str, dtype: &mut DType| {
            if *dtype == from && (with_others || tensor == name) {
                *dtype = to;
            }
        };
        let mut case = with_uses(case, |used| {
            if let Destination::Fresh { dtype: Some(dtype), .. } = &mut used.dst {
                change(&used.name, dtype);
            }
        });
        case.inputs.iter_mut().for_each(|input| change(&input.name, &mut input.dtype));
        case
    })
}

/// The case with the parameters that `which` accepts at their defaults.
pub(crate) fn with_defaults(case: &Case, which: impl Fn(&str) -> bool) -> Case {
    with_uses(case, |used| {
        let params = used.params.0.iter_mut().zip(used.op.params);
        params
            .filter(|(_, param)| which(param.name))
            .for_each(|(set, param)| set.1 = param.default());
    })
}

/// The case with no optional operand called `operand`.
pub(crate) fn without_operand(case: &Case, operand: &str) -> Case {
    pruned(with_uses(case, |used| {
        let at = used.op.operand_names().position(|name| name == operand);
        if let Some(at) = at.filter(|&at| used.op.is_optional(at)) {
            used.srcs[at] = None;
        }
    }))
}

/// Whether any step needs the tensor `name`.
pub(crate) fn is_needed(steps: &[Statement], name: &str) -> bool {
    steps.iter().any(|step| match step {
        Statement::Op(used) => {
            let is_target = matches!(&used.dst, Destination::Over(target) if target == name);
            is_target || used.srcs.iter().flatten().any(|src| src == name)
        }
        Statement::Alias { of, .. } => of == name,
        Statement::Upload(part) | Statement::Read(part) => part.tensor == name,
    })
}

/// The case, less the inputs that no step needs.
pub(crate) fn pruned(mut case: Case) -> Case {
    case.inputs.retain(|input| is_needed(&case.steps, &input.name));
    case
}
