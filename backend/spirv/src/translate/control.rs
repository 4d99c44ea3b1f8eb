//! Calls, blocks, branches and phis.

use rustc_hash::FxHashMap;
use spirv::Op as Spv;

use super::{Operand, Translator};
use crate::error::{ModuleError, Result};
use crate::ir::{BlockId, Edge, Exit, Op, Value, Values, Width};
use crate::module::types::Type;
use crate::module::words::{Id, Instruction};

/// One inlining of a function.
#[derive(Default)]
struct Frame {
    /// Our block for each label that a branch has reached.
    blocks: FxHashMap<Id, BlockId>,
    /// Reached, but not yet translated. A block's dominators always come before it.
    queue: Vec<(Id, BlockId)>,
    returns: Vec<(BlockId, Values)>,
}

impl<'m> Translator<'m> {
    pub(super) fn call(
        &mut self,
        instruction: Instruction,
        ty: &'m Type,
    ) -> Result<Option<Values>> {
        if instruction.op != Spv::FunctionCall {
            return Ok(None);
        }
        let callee = instruction.word(2)?;
        let mut arguments = Vec::new();
        for (&id, parameter) in instruction.rest(3).iter().zip(self.module.parameters(callee)?) {
            let argument = self.operand(id)?;
            let parameter = parameter.word(1)?;
            let by_value = self.module.is_by_value(parameter);
            arguments.push(if by_value {
                self.private_copy(parameter, &argument)?
            } else {
                argument
            });
        }
        let returned = self.nested(|translator| translator.inline(callee, arguments))?;
        returned.map_or_else(|| self.zeros(ty), Ok).map(Some)
    }

    /// Emits a function's body, and returns its result, or `None` if it never returns.
    pub(super) fn inline(
        &mut self,
        function: Id,
        arguments: Vec<Operand<'m>>,
    ) -> Result<Option<Values>> {
        let entry = self.module.function(function)?.entry.ok_or_else(|| {
            let name = self.module.name(function).unwrap_or_else(|| format!("%{function}"));
            ModuleError::unsupported(format!("the imported function `{name}`"))
        })?;
        let parameters = self.module.parameters(function)?;
        if parameters.len() != arguments.len() {
            return Err(ModuleError::invalid("a call has too few arguments"));
        }
        for (parameter, argument) in parameters.iter().zip(arguments) {
            self.bind(parameter.word(1)?, argument)?;
        }
        let mut frame = Frame { queue: vec![(entry, self.block)], ..Frame::default() };
        let call_line = self.line;
        while let Some((label, block)) = frame.queue.pop() {
            // An `OpLine` ends with its block.
            (self.block, self.line) = (block, call_line);
            self.block_body(&mut frame, label)?;
        }
        self.line = call_line;
        self.join(frame.returns)
    }

    /// Continues where the returns meet.
    fn join(&mut self, mut returns: Vec<(BlockId, Values)>) -> Result<Option<Values>> {
        if returns.len() == 1 {
            self.block = returns[0].0;
            return Ok(returns.pop().map(|(_, values)| values));
        }
        let values = &mut self.function.values;
        let result: Option<Values> = returns.first().map(|(_, first)| {
            first.iter().map(|&value| values.fresh(values.width(value))).collect()
        });
        self.block = self.function.add_block(result.iter().flatten().copied().collect());
        for (block, values) in returns {
            self.function[block].exit = Exit::Jump(self.checked_edge(self.block, values.to_vec())?);
        }
        Ok(result)
    }

    fn block_body(&mut self, frame: &mut Frame, label: Id) -> Result<()> {
        let mut params = self.function[self.block].params.clone().into_iter();
        let mut instruction = self.module.label(label)?;
        loop {
            self.spend(0)?;
            instruction = self.module.instruction(instruction.end())?;
            match instruction.op {
                Spv::Phi => {
                    let ty = self.module.ty(instruction.word(0)?)?;
                    let values = params.by_ref().take(ty.leaf_count).collect();
                    self.bind(instruction.word(1)?, Operand::new(ty, values))?;
                }
                Spv::Return => break frame.returns.push((self.block, Values::new())),
                Spv::ReturnValue => {
                    break frame
                        .returns
                        .push((self.block, self.operand(instruction.word(0)?)?.values));
                }
                Spv::Unreachable => break self.exit(Exit::Unreachable),
                Spv::Branch => break self.branch(frame, label, &[], instruction.word(0)?)?,
                Spv::BranchConditional => {
                    let taken = (self.scalar(instruction.word(0)?)?, instruction.word(1)?);
                    break self.branch(frame, label, &[taken], instruction.word(2)?)?;
                }
                Spv::Switch => {
                    let cases = self.cases(instruction)?;
                    break self.branch(frame, label, &cases, instruction.word(1)?)?;
                }
                Spv::Label | Spv::FunctionEnd => {
                    return Err(instruction.invalid("follows a block with no end"));
                }
                _ => self.instruction(instruction)?,
            }
        }
        Ok(())
    }

    /// A switch's targets, each with its condition.
    fn cases(&mut self, switch: Instruction) -> Result<Vec<(Value, Id)>> {
        let selector = self.operand(switch.word(0)?)?;
        let (value, bits) = (selector.scalar()?, selector.bits()?);
        let words = bits.div_ceil(32) as usize;
        let cases = switch.rest(2).chunks_exact(words + 1).map(|case| {
            let literal =
                case[..words].iter().rev().fold(0, |high, &word| high << 32 | u64::from(word));
            (self.with(Op::Eq, bits, value, literal), case[words])
        });
        Ok(cases.collect())
    }

    /// Ends the block by going to the first case that holds, or else to `default`.
    fn branch(
        &mut self,
        frame: &mut Frame,
        from: Id,
        cases: &[(Value, Id)],
        mut default: Id,
    ) -> Result<()> {
        for &(condition, target) in cases {
            match self.function.values.as_constant(condition) {
                Some(0) => {}
                Some(_) => {
                    default = target;
                    break;
                }
                None => {
                    let taken = self.edge(frame, from, target)?;
                    let otherwise = self.function.add_block(Vec::new());
                    self.exit(Exit::Branch(condition, [taken, Edge::to(otherwise)]));
                    self.block = otherwise;
                }
            }
        }
        let edge = self.edge(frame, from, default)?;
        self.exit(Exit::Jump(edge));
        Ok(())
    }

    fn edge(&mut self, frame: &mut Frame, from: Id, to: Id) -> Result<Edge> {
        let (mut args, mut widths) = (Vec::new(), Vec::new());
        let mut next = self.module.instruction(self.module.label(to)?.end())?;
        while matches!(next.op, Spv::Phi | Spv::Line | Spv::NoLine | Spv::ExtInst) {
            self.spend(next.operands.len())?;
            if next.op == Spv::Phi {
                let incoming =
                    next.rest(2).as_chunks().0.iter().find(|[_, parent]| *parent == from);
                let &[value, _] = incoming
                    .ok_or_else(|| next.invalid("lacks one of its block's predecessors"))?;
                args.extend(self.operand(value)?.values);
                widths.extend(
                    self.module
                        .ty(next.word(0)?)?
                        .leaves()?
                        .iter()
                        .map(|(_, scalar)| Width::of(scalar.bits())),
                );
            }
            next = self.module.instruction(next.end())?;
        }
        let target = *frame.blocks.entry(to).or_insert_with(|| {
            let params = widths.iter().map(|&width| self.function.values.fresh(width)).collect();
            let block = self.function.add_block(params);
            frame.queue.push((to, block));
            block
        });
        self.checked_edge(target, args)
    }

    fn checked_edge(&self, target: BlockId, args: Vec<Value>) -> Result<Edge> {
        if args.len() != self.function[target].params.len() {
            return Err(ModuleError::invalid(
                "a phi or a function gives values of different types",
            ));
        }
        Ok(Edge { target, args })
    }
}
