//! Folds operations and branches, makes operations cheaper, and computes each only once.

use rustc_hash::FxHashMap;

use super::resolve_uses;
use crate::error::Result;
use crate::ir::cfg::Dominators;
use crate::ir::{BlockId, Exit, Function, Inst, Kind, Op, Value, ValueTable, Values, Width};

/// Returns whether a branch was folded. The blocks must be sorted.
pub(super) fn simplify(function: &mut Function) -> Result<bool> {
    let mut pass = Simplifier {
        dominators: Dominators::new(&function.incoming())?,
        values: &mut function.values,
        computed: FxHashMap::default(),
        definitions: FxHashMap::default(),
    };
    let mut folded_a_branch = false;
    for (id, block) in function.blocks.iter_mut().enumerate() {
        block.insts.retain_mut(|inst| pass.keep(id, inst));
        if let Exit::Branch(condition, edges) = &block.exit
            && let Some(holds) = pass.values.as_constant(pass.values.resolve(*condition))
        {
            block.exit = Exit::Jump(edges[usize::from(holds == 0)].clone());
            folded_a_branch = true;
        }
    }
    resolve_uses(function);
    Ok(folded_a_branch)
}

struct Simplifier<'f> {
    values: &'f mut ValueTable,
    dominators: Dominators,
    /// The latest place where each operation was computed.
    computed: FxHashMap<(Op, Values), (BlockId, Value)>,
    definitions: FxHashMap<Value, (Op, Values)>,
}

impl Simplifier<'_> {
    /// Improves an instruction, and returns whether it is still needed.
    fn keep(&mut self, block: BlockId, inst: &mut Inst) -> bool {
        inst.args.iter_mut().for_each(|arg| *arg = self.values.resolve(*arg));
        let (Kind::Op(op), &[result]) = (&mut inst.kind, &*inst.results) else { return true };
        if let Some(cheaper) = self.cheaper(*op, &inst.args) {
            (*op, inst.args) = cheaper;
        }
        let key = (*op, inst.args.clone());
        let known =
            self.values.fold(*op, &inst.args).or_else(|| self.undone(*op, &inst.args)).or_else(
                || {
                    let &(place, value) = self.computed.get(&key)?;
                    self.dominators.dominates(place, block).then_some(value)
                },
            );
        match known {
            Some(value) => self.values.replace(result, value),
            None => {
                self.definitions.insert(result, key.clone());
                self.computed.insert(key, (block, result));
            }
        }
        known.is_none()
    }

    /// The value that an operation gets back by undoing the one before it.
    fn undone(&self, op: Op, args: &[Value]) -> Option<Value> {
        let (inner, inner_args) = self.definitions.get(args.first()?)?;
        matches!((op, inner), (Op::Truncate, Op::ZeroExtend | Op::SignExtend))
            .then(|| inner_args[0])
    }

    /// Another operation with the same result.
    fn cheaper(&mut self, op: Op, args: &[Value]) -> Option<(Op, Values)> {
        let constant = |value: &Value| self.values.as_constant(*value);
        let (op, args): (Op, &[Value]) = match (op, args) {
            (Op::UDiv(width), [a, b]) => {
                let shift = constant(b).filter(|b| b.is_power_of_two())?.ilog2();
                (Op::Shr(width), &[*a, self.values.constant(width, shift.into())])
            }
            (Op::Advance, [pointer, index, stride]) => {
                let (Op::Advance, inner) = self.definitions.get(pointer)? else { return None };
                let bytes = |index, stride| Some(constant(index)?.wrapping_mul(constant(stride)?));
                let total = bytes(index, stride)?.wrapping_add(bytes(&inner[1], &inner[2])?);
                (
                    op,
                    &[
                        inner[0],
                        self.values.constant(Width::Wide, total),
                        self.values.constant(Width::Wide, 1),
                    ],
                )
            }
            _ => return None,
        };
        Some((op, args.into()))
    }
}
