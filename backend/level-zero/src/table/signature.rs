//! Checking a table against the ops. The backend does not know them, so its caller lists them.

use opconform_backend::{Params, UnknownName, Value};
use opconform_spirv::ParameterKind;

use super::{
    Table, TableError,
    argument::Source,
    entry::{Entry, Flaw},
    formula::Term,
    operand::Operand,
};

/// What a table may say of an op.
#[derive(Clone, Debug)]
pub struct OpSignature {
    /// Its name, such as `MUL_MAT`.
    pub name: &'static str,
    /// How many sources it has, optional ones included.
    pub sources: usize,
    /// Its parameters, each with a value of its type.
    pub params: Params,
}

impl Table {
    /// Checks that each entry is for one of `ops`, and names only what that op has.
    pub fn check_ops(&self, ops: &[OpSignature]) -> Result<(), TableError> {
        for (name, entries) in &self.entries {
            for entry in entries {
                UnknownName::find("op", name, ops.iter().map(|op| (op.name, op)))
                    .map_err(|error| Flaw::at("op", error))
                    .and_then(|op| entry.check_op(op))
                    .map_err(|flaw| self.error(entry.position, flaw))?;
            }
        }
        Ok(())
    }
}

impl Entry {
    fn check_op(&self, op: &OpSignature) -> Result<(), Flaw> {
        let is_foreign = |it: &&Operand| !Operand::all(op.sources).any(|own| own == **it);
        if let Some(operand) = self.types.0.keys().find(is_foreign) {
            return Err(Flaw::at("types", format!("{} has no {operand}", op.name)));
        }
        for (key, formula) in self.formulas() {
            for leaf in formula.term.leaves() {
                if let Term::Parameter(name) = leaf
                    && op.params.get(name).is_none()
                {
                    let known = op.params.0.iter().map(|(name, _)| *name);
                    let unknown = UnknownName::new("parameter", name, known);
                    return Err(Flaw::at(key, format!("{}: {unknown}", op.name)));
                }
            }
        }
        self.check_parameter_types(op)
    }

    fn check_parameter_types(&self, op: &OpSignature) -> Result<(), Flaw> {
        for (source, parameter) in &self.arguments {
            let Source::Value(formula) = source else { continue };
            let Term::Parameter(name) = &formula.term else { continue };
            let (suits, given) = match op.params.get(name) {
                Some(Value::Float(_)) => (parameter.kind == ParameterKind::Float, "a float"),
                Some(Value::Ints(_)) => (parameter.kind == ParameterKind::Composite, "a list"),
                _ => (parameter.kind != ParameterKind::Composite, "an integer"),
            };
            if !suits {
                let cause =
                    format!("`{name}` is {given}, which `{}` does not take there", self.kernel);
                return Err(Flaw::at("args", cause));
            }
        }
        Ok(())
    }
}
