//! Which derivatives a case can ask for.

use opconform_backend::{DType, Gradient, Origin, Program, TensorId, UnknownName};

use super::{Case, Statement};
use crate::{Invalid, op::require};

impl Case {
    /// This case once for each input that it can be differentiated by, unless it names one itself.
    pub fn gradients(self) -> Vec<Self> {
        if self.wrt.is_some() {
            return vec![self];
        }
        let by = |name: &String| Self { wrt: Some(name.clone()), ..self.clone() };
        let all = self.inputs.iter().map(|input| by(&input.name));
        all.filter(|case| case.lower().is_ok()).collect()
    }

    /// What `wrt` asks of `program`, which is the rest of this case.
    pub(super) fn gradient(&self, program: &Program) -> Result<Option<Gradient>, Invalid> {
        let Some(name) = &self.wrt else { return Ok(None) };
        // Inputs come first, each with one tensor.
        let inputs =
            self.inputs.iter().enumerate().map(|(at, it)| (it.name.as_str(), TensorId(at)));
        let input = UnknownName::find("input", name, inputs)?;
        require!(
            program[input].origin == Origin::Plain && program[input].view.dtype == DType::F32,
            "`wrt` must name an f32 input with no layout; VIEW and PERMUTE steps can give it one"
        );
        let is_transfer =
            |step: &Statement| matches!(step, Statement::Upload(_) | Statement::Read(_));
        require!(
            self.passes == 1 && !self.reuse_memory && !self.steps.iter().any(is_transfer),
            "`wrt` needs one graph that keeps its tensors: no passes, transfers or reused memory"
        );
        let result = program.calls().last().map(|call| call.dst);
        let result = result.filter(|&result| program[result].view.dtype == DType::F32);
        let result = result.ok_or_else(|| Invalid("`wrt` needs a last result in f32".into()))?;
        let upstream = program.transfers().count();
        Ok(Some(Gradient { result, input, upstream, derivatives: upstream + 1 }))
    }
}
