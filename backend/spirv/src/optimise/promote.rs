//! Turns private variables into SSA values.
//!
//! A variable qualifies when every use of its address is a load or store at a constant offset that
//! passes the bounds and alignment checks. It is cut into pieces wherever an access starts or ends.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::{ModuleError, Result};
use crate::ir::cfg::Incoming;
use crate::ir::{BlockId, Effect, Function, Inst, Kind, Source, Storage, Value, ValueTable, Width};
use crate::memory::address::{self, Tag};

const MAX_DEFINITIONS: usize = 1 << 22;

/// The addresses of some bytes of a variable.
type Piece = (u64, u64);

/// Returns whether any variable was promoted.
pub(super) fn promote_variables(function: &mut Function) -> Result<bool> {
    let cuts = find_cuts(function);
    if cuts.iter().all(Option::is_none) {
        return Ok(false);
    }
    let mut pass = Promoter {
        cuts,
        latest: FxHashMap::default(),
        entering: FxHashMap::default(),
        open: Vec::new(),
    };
    for block in 0..function.blocks.len() {
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut function[block].insts) {
            pass.rewrite(&mut function.values, block, inst, &mut kept);
            pass.check_size()?;
        }
        function[block].insts = kept;
    }
    let incoming = function.incoming();
    while let Some((block, piece, value)) = pass.open.pop() {
        pass.connect(function, &incoming, block, piece, value);
        pass.check_size()?;
    }
    Ok(true)
}

/// For each object that can be promoted, the sorted addresses at which its accesses start or end.
fn find_cuts(function: &mut Function) -> Vec<Option<Vec<u64>>> {
    let Function { values, blocks, objects, .. } = function;
    let mut cuts: Vec<Option<Vec<u64>>> = vec![None; objects.len()];
    // Uses of each object's address, less those as the address of a sound access.
    let mut escapes = vec![0usize; objects.len()];
    let object_of = |value| match Tag::of(values.as_constant(value)?) {
        Tag::Object(index) if matches!(objects.get(index)?.storage, Storage::Private { .. }) => {
            Some(index)
        }
        _ => None,
    };
    for block in blocks {
        block.for_each_use(|value| {
            object_of(*value).into_iter().for_each(|object| escapes[object] += 1)
        });
        for inst in &block.insts {
            if let Kind::Effect(Effect::Forget(object)) = inst.kind {
                cuts[object].get_or_insert_default();
            } else if let Some(access) = FixedAccess::of(values, inst)
                && let Some(object) = object_of(inst.args[0])
                && access.is_sound(objects[object].size)
            {
                escapes[object] -= 1;
                let bounds = access.scalars().flat_map(|scalar| [scalar.start, scalar.end]);
                cuts[object].get_or_insert_default().extend(bounds);
            }
        }
    }
    let finish = |(cuts, escapes): (Option<Vec<u64>>, usize)| {
        let mut cuts = cuts.filter(|_| escapes == 0)?;
        cuts.sort_unstable();
        cuts.dedup();
        Some(cuts)
    };
    cuts.into_iter().zip(escapes).map(finish).collect()
}

/// A load or store at a constant address.
struct FixedAccess {
    address: u64,
    bytes: u64,
    count: u64,
    alignment: u64,
}

impl FixedAccess {
    fn of(values: &ValueTable, inst: &Inst) -> Option<Self> {
        let (transfer, count) = match inst.kind {
            Kind::Effect(Effect::Load(transfer)) => (transfer, inst.results.len()),
            Kind::Effect(Effect::Store(transfer) | Effect::Copy(transfer)) => {
                (transfer, inst.args.len() - 1)
            }
            _ => return None,
        };
        let (bytes, alignment) = (transfer.bytes.into(), transfer.alignment.into());
        Some(Self {
            address: values.as_constant(inst.args[0])?,
            bytes,
            count: count as u64,
            alignment,
        })
    }

    fn is_sound(&self, size: u64) -> bool {
        u64::try_from(address::offset(self.address)).is_ok_and(|offset| {
            offset + self.bytes * self.count <= size && offset % self.alignment == 0
        })
    }

    fn scalars(&self) -> impl Iterator<Item = Range<u64>> {
        (0..self.count)
            .map(|index| self.address + index * self.bytes..self.address + (index + 1) * self.bytes)
    }
}

struct Promoter {
    cuts: Vec<Option<Vec<u64>>>,
    /// Each piece's value after the last write to it in a block.
    latest: FxHashMap<(BlockId, Piece), Value>,
    /// Each piece's value at the start of a block, where something has asked for it.
    entering: FxHashMap<(BlockId, Piece), Value>,
    /// The entries of `entering` that are not yet tied to the block's predecessors.
    open: Vec<(BlockId, Piece, Value)>,
}

impl Promoter {
    fn check_size(&self) -> Result<()> {
        let definitions = self.latest.len() + self.entering.len();
        ModuleError::check_limit(definitions, MAX_DEFINITIONS, "states of private variables")
    }

    /// The pieces in a range of addresses, if its variable is being promoted.
    fn pieces(&self, range: Range<u64>) -> Option<Vec<Piece>> {
        let Tag::Object(object) = Tag::of(range.start) else { return None };
        let cuts = self.cuts.get(object)?.as_ref()?;
        let inside = &cuts[cuts.partition_point(|&cut| cut < range.start)
            ..cuts.partition_point(|&cut| cut <= range.end)];
        Some(inside.windows(2).map(|pair| (pair[0], pair[1])).collect())
    }

    /// Adds an instruction to `kept`, or what stands in for it.
    fn rewrite(
        &mut self,
        values: &mut ValueTable,
        block: BlockId,
        inst: Inst,
        kept: &mut Vec<Inst>,
    ) {
        if let Kind::Effect(Effect::Forget(object)) = inst.kind
            && let Some(pieces) = self.pieces(Tag::Object(object).base()..u64::MAX)
        {
            self.latest
                .extend(pieces.into_iter().map(|piece| ((block, piece), undefined(values, piece))));
            return;
        }
        // The address is not resolved, so this sees exactly the accesses that `find_cuts` saw.
        let access = FixedAccess::of(values, &inst);
        let Some(access) =
            access.filter(|access| self.pieces(access.address..access.address).is_some())
        else {
            return kept.push(inst);
        };
        for (index, scalar) in access.scalars().enumerate() {
            let pieces = self.pieces(scalar.clone()).unwrap_or_default();
            if let Some(&result) = inst.results.get(index) {
                let parts: Vec<_> = pieces
                    .into_iter()
                    .map(|piece| (self.read(values, block, piece), bits(piece)))
                    .collect();
                let joined = values.concatenate(kept, &parts);
                values.replace(result, joined);
            } else {
                for piece in pieces {
                    let (whole, at) =
                        (bits((scalar.start, scalar.end)), bits((scalar.start, piece.0)));
                    let part = values.extract(kept, inst.args[1 + index], whole, at, bits(piece));
                    self.latest.insert((block, piece), part);
                }
            }
        }
    }

    /// A piece's value at the current end of a block.
    fn read(&mut self, values: &mut ValueTable, block: BlockId, piece: Piece) -> Value {
        self.latest.get(&(block, piece)).copied().unwrap_or_else(|| {
            *self.entering.entry((block, piece)).or_insert_with(|| {
                let value = values.fresh(Width::of(bits(piece)));
                self.open.push((block, piece, value));
                value
            })
        })
    }

    /// Defines a piece's value at the start of a block, from its values in the predecessors.
    fn connect(
        &mut self,
        function: &mut Function,
        incoming: &[Vec<Incoming>],
        block: BlockId,
        piece: Piece,
        value: Value,
    ) {
        let only = match *incoming[block] {
            [] => undefined(&mut function.values, piece),
            [(source, _)] => self.read(&mut function.values, source, piece),
            _ => {
                function[block].params.push(value);
                for &(source, edge) in &incoming[block] {
                    let arg = self.read(&mut function.values, source, piece);
                    function[source].exit.edges_mut()[edge].args.push(arg);
                }
                return;
            }
        };
        function.values.replace(value, only);
    }
}

fn bits((start, end): Piece) -> u32 {
    ((end - start) as u32).saturating_mul(8)
}

fn undefined(values: &mut ValueTable, piece: Piece) -> Value {
    values.intern(Width::of(bits(piece)), Source::Undefined(piece.0))
}
