//! Checks a case and turns it into a program. Nothing is allocated for tensors here.

use opconform_backend::{
    BufferId, Call, GUARD, HostMemory, Origin, Program, Step, TensorId, Transfer, Usage, View,
    syntax::is_identifier,
};

use super::{
    Case, Destination, Layout, OpUse, Part, Statement, liveness::Liveness, tensors::Tensors,
};
use crate::{InPlace, Invalid, Operands, Signature, op::require};

const MAX_STATEMENTS: usize = 1024;
const MAX_STEPS: usize = 1 << 14;
const MAX_REPEATS: usize = 100_000;

impl Case {
    /// The program that a backend runs for this case, or why the case makes no sense.
    pub fn lower(&self) -> Result<Program, Invalid> {
        let statements = self.inputs.len() + self.steps.len();
        require!(is_identifier(&self.label), "`{}` cannot name an op", self.label);
        require!(
            statements <= MAX_STATEMENTS,
            "a case may have {MAX_STATEMENTS} tensors and steps"
        );
        require!(!self.steps.is_empty(), "a case needs a step");
        let most_passes = MAX_STEPS / statements;
        require!((1..=most_passes).contains(&self.passes), "`passes` must be 1 to {most_passes}");
        require!((1..=MAX_REPEATS).contains(&self.repeats), "`repeats` must be 1 to {MAX_REPEATS}");

        let mut lowering = Lowering {
            tensors: Tensors::default(),
            liveness: self.reuse_memory.then(|| Liveness::of(self)),
            needed_until: Vec::new(),
        };
        for input in &self.inputs {
            let named = |error| Invalid(format!("{}: {error}", input.name));
            let id = lowering.tensors.input(input).map_err(named)?;
            lowering.occupy(id);
        }
        let mut body = Vec::new();
        for (at, statement) in self.steps.iter().enumerate() {
            body.extend(lowering.statement(at, statement)?);
        }
        let mut program = lowering.tensors.program;
        mark_observed(&program, &mut body)?;
        program.steps = schedule(&program, &body, self.passes);
        program.gradient = self.gradient(&program)?;
        Ok(program)
    }
}

struct Lowering<'a> {
    tensors: Tensors,
    /// Present when results are to take over dead tensors' memory.
    liveness: Option<Liveness<'a>>,
    /// For each buffer, the last statement that needs what it holds now.
    needed_until: Vec<usize>,
}

impl Lowering<'_> {
    /// Records that a tensor starts a new use of its buffer.
    fn occupy(&mut self, id: TensorId) {
        let Some(liveness) = &self.liveness else { return };
        let program = &self.tensors.program;
        let tensor = &program[id];
        self.needed_until.resize(program.buffers.len(), Liveness::FOREVER);
        if program[tensor.buffer].usage == Usage::Compute {
            self.needed_until[tensor.buffer.0] = liveness.last_use(&tensor.name);
        }
    }

    fn statement(&mut self, at: usize, statement: &Statement) -> Result<Option<Step>, Invalid> {
        Ok(Some(match statement {
            Statement::Op(used) => {
                let named = |error| Invalid(format!("{}: {error}", used.op.name));
                Step::Call(self.call(at, used).map_err(named)?)
            }
            Statement::Alias { name, of, how } => {
                return self.tensors.alias(name, of, *how).map(|_| None);
            }
            Statement::Upload(part) => {
                let origin = self.tensors.program[self.tensors.named(&part.tensor)?].origin;
                require!(matches!(origin, Origin::Plain | Origin::Window), "UPLOAD needs an input");
                Step::Upload(self.transfer(part)?)
            }
            Statement::Read(part) => {
                require!(part.memory != HostMemory::Mapped, "a mapped file is read-only");
                Step::ReadBack(self.transfer(part)?)
            }
        }))
    }

    fn transfer(&self, part: &Part) -> Result<Transfer, Invalid> {
        let program = &self.tensors.program;
        let buffer = program[self.tensors.named(&part.tensor)?].buffer;
        let mut range = program[buffer].image();
        if let Some([offset, size]) = part.bytes {
            let fits = size > 0 && offset.saturating_add(size) <= program[buffer].size;
            require!(fits, "`bytes` must be a range within `{}`, and not empty", part.tensor);
            range = GUARD + offset..GUARD + offset + size;
        }
        Ok(Transfer { buffer, range, slot: 0, memory: part.memory })
    }

    fn call(&mut self, at: usize, used: &OpUse) -> Result<Call, Invalid> {
        let op = used.op;
        let mut srcs = Vec::new();
        for (operand, (src, name)) in used.srcs.iter().zip(op.operand_names()).enumerate() {
            require!(src.is_some() || op.is_optional(operand), "operand `{name}` is missing");
            srcs.push(src.as_deref().map(|src| self.tensors.named(src)).transpose()?);
        }
        let dst = self.destination(at, used, &srcs)?;
        let program = &self.tensors.program;
        for (operand, (src, name)) in srcs.iter().zip(op.operand_names()).enumerate() {
            let (Some(src), dst) = (src.map(|src| &program[src]), &program[dst]) else { continue };
            let in_place = op.in_place.allows(operand) && src.view == dst.view;
            require!(!src.overlaps(dst) || in_place, "the result cannot lie over operand `{name}`");
        }
        Ok(Call { op: op.name, srcs, dst, params: used.params.clone(), observed: false })
    }

    fn destination(
        &mut self,
        at: usize,
        used: &OpUse,
        srcs: &[Option<TensorId>],
    ) -> Result<TensorId, Invalid> {
        let program = &self.tensors.program;
        let target = match (&used.dst, used.op.in_place) {
            (dst, InPlace::Always(updated)) => {
                require!(*dst == Destination::default(), "the result is always in place");
                for tensor in updated.iter().filter_map(|&operand| Some(&program[srcs[operand]?])) {
                    self.tensors.check_writable(tensor.buffer, &tensor.view)?;
                }
                srcs[updated[0]]
            }
            (Destination::Over(name), _) => Some(self.tensors.named(name)?),
            (Destination::Fresh { .. }, _) => None,
        };
        let target = target.map(|id| (program[id].buffer, program[id].view));
        let (dst_type, dst_ne, layout) = match (target, &used.dst) {
            (None, &Destination::Fresh { dtype, ne, layout }) => (dtype, ne, layout),
            _ => (target.map(|to| to.1.dtype), target.map(|to| to.1.ne), Layout::CONTIGUOUS),
        };
        let views = Operands(srcs.iter().map(|src| src.map(|src| program[src].view)).collect());
        let signature = Signature { srcs: views, params: &used.params, dst_type, dst_ne };
        let (dtype, ne) = (used.op.result)(&signature)?;
        let as_given =
            dst_type.is_none_or(|given| given == dtype) && dst_ne.is_none_or(|given| given == ne);
        let (view, size) = layout.place(dtype, ne)?;

        if let Some((buffer, target)) = target {
            return self.tensors.result(&used.name, buffer, if as_given { target } else { view });
        }
        require!(as_given, "the result is {dtype}{ne:?}, not as the destination says");
        let id =
            match self.dead_buffer(at, used, srcs, view).filter(|_| layout == Layout::CONTIGUOUS) {
                Some(buffer) => self.tensors.result(&used.name, buffer, view)?,
                None => self.tensors.fresh_result(&used.name, (view, size))?,
            };
        self.occupy(id);
        Ok(id)
    }

    /// The memory that ggml's allocator could give to a result: an operand that dies here, if the
    /// op works in place, or else any that is already dead and large enough.
    fn dead_buffer(
        &self,
        at: usize,
        used: &OpUse,
        srcs: &[Option<TensorId>],
        view: View,
    ) -> Option<BufferId> {
        let program = &self.tensors.program;
        let operands =
            || srcs.iter().enumerate().filter_map(|(i, src)| Some((i, &program[(*src)?])));
        let in_place = |buffer: BufferId| {
            let mut there = operands().filter(|(_, src)| src.buffer == buffer);
            there.all(|(operand, src)| used.op.in_place.allows(operand) && src.view == view)
        };
        let buffers =
            || self.needed_until.iter().enumerate().map(|(id, &until)| (BufferId(id), until));
        let dying = buffers().filter(|&(buffer, until)| until == at && in_place(buffer));
        let dead =
            buffers().filter(|&(buffer, until)| until < at && view.end() <= program[buffer].size);
        dying.chain(dead).map(|(buffer, _)| buffer).next()
    }
}

/// Marks the calls whose results are compared: those that are read back, or that nothing uses.
fn mark_observed(program: &Program, body: &mut [Step]) -> Result<(), Invalid> {
    for at in 0..body.len() {
        let Step::Call(call) = &body[at] else { continue };
        let observed = is_observed(program, call, body, at)?;
        if let Step::Call(call) = &mut body[at] {
            call.observed = observed;
        }
    }
    Ok(())
}

fn is_observed(program: &Program, call: &Call, body: &[Step], at: usize) -> Result<bool, Invalid> {
    let dst = &program[call.dst];
    let touches = |id: &TensorId| program[*id].overlaps(dst);
    let mut used = false;
    for step in &body[at + 1..] {
        let overwritten = match step {
            Step::Upload(transfer) | Step::ReadBack(transfer) if transfer.buffer == dst.buffer => {
                let whole = transfer.range == program[dst.buffer].image();
                require!(whole, "`bytes` cannot be used on the result `{}`", dst.name);
                if matches!(step, Step::ReadBack(_)) {
                    return Ok(true);
                }
                true
            }
            Step::Call(later) => {
                used |= later.srcs.iter().flatten().any(touches);
                touches(&later.dst)
            }
            Step::Upload(_) | Step::ReadBack(_) => false,
        };
        if overwritten {
            require!(used, "`{}` is overwritten before it is used or read", dst.name);
            return Ok(false);
        }
    }
    Ok(!used)
}

/// Surrounds each pass of the body with uploads and read-backs, and numbers the slots. Weights are
/// uploaded before the first pass only, and read back after the last.
fn schedule(program: &Program, body: &[Step], passes: usize) -> Vec<Step> {
    let whole = |with_weights: bool| {
        let buffers = program.buffers.iter().enumerate();
        buffers.filter(move |(_, buffer)| with_weights || buffer.usage == Usage::Compute).map(
            |(id, buffer)| Transfer {
                buffer: BufferId(id),
                range: buffer.image(),
                slot: 0,
                memory: HostMemory::Heap,
            },
        )
    };
    let mut steps = Vec::new();
    for pass in 0..passes {
        steps.extend(whole(pass == 0).map(Step::Upload));
        steps.extend_from_slice(body);
        steps.extend(whole(pass + 1 == passes).map(Step::ReadBack));
    }
    let transfers = steps.iter_mut().filter_map(|step| match step {
        Step::Upload(transfer) | Step::ReadBack(transfer) => Some(transfer),
        Step::Call(_) => None,
    });
    transfers.enumerate().for_each(|(slot, transfer)| transfer.slot = slot);
    steps
}
