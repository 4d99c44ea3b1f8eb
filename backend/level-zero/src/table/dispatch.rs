//! Turning a call into a launch, or into the rule that excludes it. Claims and runs both come
//! through here, so they cannot disagree.

use std::sync::Arc;

use opconform_backend::{Call, Program};

use super::{
    ModuleFile, Table,
    argument::{self, Argument},
    entry::Entry,
    formula::{Formula, FormulaError},
    operand::{Operand, Scope},
};
use crate::ze::Limits;

/// A kernel with its arguments and geometry.
pub struct Launch<'a> {
    pub module: &'a Arc<ModuleFile>,
    pub kernel: &'a str,
    /// Specialisation constants: their ids and bytes.
    pub constants: Vec<(u32, Vec<u8>)>,
    pub arguments: Vec<Argument>,
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
}

impl Launch<'_> {
    /// What results call its kernel.
    pub fn name(&self) -> String {
        format!("{}:{}", self.module.name, self.kernel)
    }
}

/// Why a call has no launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The table excludes it, by this rule.
    Rule(String),
    /// The table claims it, wrongly. That is a failure, never a skip.
    FalseClaim(String),
}

impl From<FormulaError> for Refusal {
    fn from(error: FormulaError) -> Self {
        Self::FalseClaim(error.to_string())
    }
}

/// How far a call got through an entry's rules. The entry that it got furthest in names the skip.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Types(Operand),
    Conditions,
    Layouts,
    Arguments,
}

impl Table {
    /// The launch of the first entry that takes `call`.
    pub(crate) fn dispatch(
        &self,
        program: &Program,
        call: &Call,
        limits: &Limits,
    ) -> Result<Launch<'_>, Refusal> {
        let scope = Scope { program, call, limits };
        let mut furthest = None;
        for entry in self.entries.get(call.op).into_iter().flatten() {
            match entry.take(scope) {
                Ok(launch) => return Ok(launch),
                Err((stage, Refusal::Rule(rule))) => {
                    if furthest.as_ref().is_none_or(|&(best, _)| stage >= best) {
                        furthest = Some((stage, rule));
                    }
                }
                Err((_, Refusal::FalseClaim(cause))) => {
                    return Err(Refusal::FalseClaim(format!("{}: {cause}", call.op)));
                }
            }
        }
        let rule = furthest.map_or("there is no kernel for this op".to_owned(), |(_, rule)| rule);
        Err(Refusal::Rule(format!("{}: {rule}", call.op)))
    }
}

impl Entry {
    fn take(&self, scope: Scope<'_>) -> Result<Launch<'_>, (Stage, Refusal)> {
        if let Some(operand) = self.types.first_mismatch(scope) {
            return Err((Stage::Types(operand), no_kernel_for_types(operand, scope)));
        }
        self.check_conditions(scope).map_err(|refusal| (Stage::Conditions, refusal))?;
        if let Some((operand, layout)) =
            self.layouts.iter().find(|(operand, layout)| !layout.holds(*operand, scope))
        {
            return Err((Stage::Layouts, Refusal::Rule(format!("{operand} {}", layout.demand()))));
        }
        self.launch(scope).map_err(|refusal| (Stage::Arguments, refusal))
    }

    fn check_conditions(&self, scope: Scope<'_>) -> Result<(), Refusal> {
        for condition in &self.conditions {
            if !condition.evaluate(scope)?.is_true() {
                return Err(Refusal::Rule(format!("needs {}", condition.text)));
            }
        }
        Ok(())
    }

    fn launch(&self, scope: Scope<'_>) -> Result<Launch<'_>, Refusal> {
        let constants =
            self.module.constants.iter().zip(&self.constants).map(|(wanted, given)| {
                Ok((wanted.id, argument::integer(given, wanted.size, scope)?))
            });
        let arguments = self.arguments.iter().map(|(source, wanted)| source.bind(wanted, scope));
        let launch = Launch {
            module: &self.module,
            kernel: &self.kernel,
            constants: constants.collect::<Result<_, Refusal>>()?,
            arguments: arguments.collect::<Result<_, _>>()?,
            group_size: dims(&self.group_size, scope)?,
            group_count: dims(&self.group_count, scope)?,
        };
        check_geometry(&launch, scope.limits)?;
        Ok(launch)
    }
}

/// Names the types of the operands as far as the one that no entry takes.
fn no_kernel_for_types(last: Operand, scope: Scope<'_>) -> Refusal {
    let operands = Operand::all(scope.call.srcs.len()).filter(|&operand| operand <= last);
    let types: Vec<String> = operands
        .filter_map(|operand| match scope.view(operand) {
            Some(view) => Some(format!("{operand} {}", view.dtype)),
            None => (operand == last).then(|| format!("no {operand}")),
        })
        .collect();
    Refusal::Rule(format!("there is no kernel for {}", types.join(", ")))
}

fn dims(formulas: &[Formula], scope: Scope<'_>) -> Result<[u32; 3], FormulaError> {
    let mut dims = [1; 3];
    for (dim, formula) in dims.iter_mut().zip(formulas) {
        *dim = formula.size(scope)?;
    }
    Ok(dims)
}

/// Drivers need not check these limits, and a launch past them is undefined.
fn check_geometry(launch: &Launch<'_>, limits: &Limits) -> Result<(), Refusal> {
    let exceeds = |dims: [u32; 3], most: [u32; 3]| (0..3).any(|dim| dims[dim] > most[dim]);
    let items: u128 = launch.group_size.into_iter().map(u128::from).product();
    let cause =
        if items > limits.group_items.into() || exceeds(launch.group_size, limits.group_size) {
            format!("a work-group larger than the device's limit of {}", limits.group_items)
        } else if exceeds(launch.group_count, limits.group_count) {
            format!("more work-groups than the device's limit of {:?}", limits.group_count)
        } else {
            return Ok(());
        };
    Err(Refusal::FalseClaim(format!("the table asks for {cause}")))
}
