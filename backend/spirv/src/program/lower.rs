//! Gives values their registers.
//!
//! Instructions write every lane of a register, active or not. In SSA form that loses nothing,
//! except for work-items that have left a loop which others still run. So a value that is used
//! after its loop gets a second register, which is written under the mask on the way out.

use rustc_hash::FxHashMap;

use super::layout::lay_out;
use super::{Action, Block, Computation, Edge, Exit, Move, Operand, Program, Reg, Step, Writes};
use crate::error::{ModuleError, Result};
use crate::ir::{self, BlockId, Effect, Function, Inst, Kind, Op, Source, Storage, Value, Width};

pub(crate) fn lower(mut function: Function) -> Result<Program> {
    let nests = lay_out(&mut function)?;
    let writes = Writes::of(&function);
    let saves = save_loop_values(&mut function, &nests);
    let mut lowering = Lowering {
        last_use: find_temporaries(&function, &saves),
        registers: vec![None; function.values.len()],
        function: &function,
        nests,
        saves,
        count: 1,
        free: Vec::new(),
        presets: vec![(Operand { reg: 0, width: Width::Wide }, Source::Constant(0))],
        cells: vec![None; function.objects.len()],
        sites: 0,
    };
    let blocks =
        (0..function.blocks.len()).map(|block| lowering.block(block)).collect::<Result<_>>()?;
    let Lowering { count, presets, cells, .. } = lowering;
    Ok(Program {
        blocks,
        registers: count,
        presets,
        objects: function.objects,
        cells,
        lines: function.lines,
        writes,
    })
}

/// For each loop, by header, the values to copy on leaving it: each copy, then its original.
type Saves = FxHashMap<BlockId, Vec<(Value, Value)>>;

/// Makes uses outside a value's loop refer to a copy.
fn save_loop_values(function: &mut Function, nests: &[Vec<BlockId>]) -> Saves {
    let mut home = vec![None; function.values.len()];
    for (block, nest) in function.blocks.iter().zip(nests) {
        block.definitions().for_each(|value| home[value.index()] = nest.last().copied());
    }
    let mut saves = Saves::default();
    let mut copies = FxHashMap::default();
    for (block, nest) in function.blocks.iter_mut().zip(nests) {
        block.for_each_use(|value| {
            let Some(header) = home[value.index()].filter(|header| !nest.contains(header)) else {
                return;
            };
            *value = *copies.entry(*value).or_insert_with(|| {
                let copy = function.values.fresh(function.values.width(*value));
                saves.entry(header).or_default().push((copy, *value));
                copy
            });
        });
    }
    saves
}

/// For each value that only instructions of its own block use, the position of the last of them.
fn find_temporaries(function: &Function, saves: &Saves) -> Vec<Option<usize>> {
    let mut last_use = vec![None; function.values.len()];
    let mut home = vec![None; function.values.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        for (position, inst) in block.insts.iter().enumerate() {
            for value in &inst.args {
                let local = home[value.index()] == Some(id);
                last_use[value.index()] = last_use[value.index()].and(local.then_some(position));
            }
            for value in &inst.results {
                (home[value.index()], last_use[value.index()]) = (Some(id), Some(position));
            }
        }
        let leaving = block.exit.edges().iter().flat_map(|edge| edge.args.iter().copied());
        leaving.chain(block.exit.condition()).for_each(|value| last_use[value.index()] = None);
    }
    saves.values().flatten().for_each(|(_, original)| last_use[original.index()] = None);
    last_use
}

struct Lowering<'f> {
    function: &'f Function,
    nests: Vec<Vec<BlockId>>,
    saves: Saves,
    last_use: Vec<Option<usize>>,
    registers: Vec<Option<Reg>>,
    count: usize,
    /// Registers of temporaries that are no longer needed. Reusing them keeps the cache warm.
    free: Vec<Reg>,
    presets: Vec<(Operand, Source)>,
    cells: Vec<Option<Reg>>,
    sites: u32,
}

impl Lowering<'_> {
    fn reserve(&mut self, count: u64) -> Result<Reg> {
        let first = self.count as Reg;
        self.count += count as usize;
        ModuleError::check_limit(
            self.count,
            Reg::MAX.into(),
            "values and private scalars in a kernel",
        )?;
        Ok(first)
    }

    fn operand(&mut self, value: Value) -> Result<Operand> {
        let width = self.function.values.width(value);
        if let Some(reg) = self.registers[value.index()] {
            return Ok(Operand { reg, width });
        }
        let reused = self.last_use[value.index()].and_then(|_| self.free.pop());
        let operand = Operand { reg: reused.map_or_else(|| self.reserve(1), Ok)?, width };
        self.registers[value.index()] = Some(operand.reg);
        match self.function.values.source(value) {
            Source::Computed => {}
            source => self.presets.push((operand, source)),
        }
        Ok(operand)
    }

    fn operands(&mut self, values: &[Value]) -> Result<Vec<Operand>> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn block(&mut self, id: BlockId) -> Result<Block> {
        let block = &self.function[id];
        let mut steps = Vec::with_capacity(block.insts.len());
        let mut converged = Vec::new();
        for (position, inst) in block.insts.iter().enumerate() {
            // The mask is the same all through a block, so one check of it is enough.
            if let Kind::Effect(Effect::Converge(scope, _)) = inst.kind {
                if converged.contains(&scope) {
                    continue;
                }
                converged.push(scope);
            }
            steps.push(self.step(inst)?);
            if let (Kind::Op(Op::UDiv(_) | Op::SDiv(_)), &[_, divisor]) = (&inst.kind, &*inst.args)
                && self.function.values.as_constant(divisor).is_none_or(|divisor| divisor == 0)
            {
                steps.push(Step::CheckDivisor {
                    divisor: self.operand(divisor)?,
                    quotient: self.operand(inst.results[0])?,
                });
            }
            for value in inst.args.iter().chain(&inst.results) {
                if self.last_use[value.index()].take_if(|last| *last == position).is_some() {
                    self.free.extend(self.registers[value.index()]);
                }
            }
        }
        let exit = match &block.exit {
            ir::Exit::Jump(edge) => Exit::Jump(self.edge(id, edge)?),
            ir::Exit::Branch(condition, [taken, other]) => Exit::Branch(
                self.operand(*condition)?,
                [self.edge(id, taken)?, self.edge(id, other)?],
            ),
            ir::Exit::Return => Exit::Return,
            ir::Exit::Unreachable => Exit::Unreachable,
        };
        let cost = 1 + steps.iter().map(Step::cost).sum::<u64>();
        Ok(Block { steps, cost, exit, exit_line: block.exit_line })
    }

    fn step(&mut self, inst: &Inst) -> Result<Step> {
        let (args, results) = (self.operands(&inst.args)?, self.operands(&inst.results)?);
        match inst.kind {
            Kind::Op(op) => {
                let args = [0, 1, 2].map(|index| args.get(index).map_or(0, |arg| arg.reg));
                Ok(Step::Op(Computation { op, result: results[0].reg, args }))
            }
            Kind::Effect(effect) => {
                if let Effect::Forget(object) = effect {
                    self.place(object)?;
                }
                if effect.accesses_memory() && args[0].width != Width::Wide {
                    return Err(ModuleError::invalid("an access goes through what is no pointer"));
                }
                self.sites += 1;
                Ok(Step::Effect(Box::new(Action {
                    effect,
                    args,
                    results,
                    line: inst.line,
                    site: self.sites,
                })))
            }
        }
    }

    /// Gives a private object its registers.
    fn place(&mut self, index: usize) -> Result<()> {
        let object = &self.function.objects[index];
        if let (Storage::Private { cell }, None) = (&object.storage, self.cells[index]) {
            self.cells[index] = Some(self.reserve(object.size.div_ceil((*cell).into()))?);
        }
        Ok(())
    }

    fn edge(&mut self, source: BlockId, edge: &ir::Edge) -> Result<Edge> {
        let target = &self.function[edge.target];
        if target.insts.is_empty() && matches!(target.exit, ir::Exit::Return) {
            return Ok(Edge { target: None, saves: Vec::new(), moves: Vec::new() });
        }
        let left =
            self.nests[source].iter().filter(|header| !self.nests[edge.target].contains(header));
        let saves: Vec<_> =
            left.filter_map(|header| self.saves.get(header)).flatten().copied().collect();
        let saves = self.moves(saves)?;
        let mut moves = self.moves(target.params.iter().copied().zip(edge.args.iter().copied()))?;
        // The moves happen at once: a source that is also a destination is put aside first.
        let mut aside = Vec::new();
        for index in 0..moves.len() {
            let Move { to, from } = moves[index];
            if edge.target <= source && moves[..index].iter().any(|earlier| earlier.to.reg == from)
            {
                moves[index].from = self.reserve(1)?;
                aside.push(Move { to: Operand { reg: moves[index].from, ..to }, from });
            }
        }
        aside.append(&mut moves);
        Ok(Edge { target: Some(edge.target), saves, moves: aside })
    }

    fn moves(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Result<Vec<Move>> {
        let needed = pairs.into_iter().filter(|(to, from)| to != from);
        needed
            .map(|(to, from)| Ok(Move { to: self.operand(to)?, from: self.operand(from)?.reg }))
            .collect()
    }
}
