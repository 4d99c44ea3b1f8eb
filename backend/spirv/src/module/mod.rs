//! A SPIR-V module, indexed in one pass. Function bodies are read only when a kernel is compiled.

mod parse;
mod reflect;
pub(crate) mod types;
pub(crate) mod words;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Capability, Decoration};

use crate::error::{ModuleError, Result};
pub use reflect::{EntryPoint, Parameter, ParameterKind, SpecConstant};
use types::{Shape, Type};
use words::{Id, Instruction};

/// A parsed module. Positions in it are indices into `words`.
#[derive(Debug, Default)]
pub struct Module {
    words: Vec<u32>,
    entry_points: Vec<EntryPoint>,
    capabilities: Vec<Capability>,
    extensions: Vec<String>,
    types: FxHashMap<Id, Arc<Type>>,
    /// Constants, variables, strings and imports, by position.
    globals: FxHashMap<Id, usize>,
    functions: FxHashMap<Id, Function>,
    labels: FxHashMap<Id, usize>,
    names: FxHashMap<Id, usize>,
    /// Each decoration with its first operand.
    decorations: FxHashMap<Id, SmallVec<[(u32, u32); 2]>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Function {
    at: usize,
    /// Its first block. An imported function has none.
    pub(crate) entry: Option<Id>,
}

impl Module {
    /// The module's kernels.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// The kernel with this name.
    pub fn entry_point(&self, name: &str) -> Option<&EntryPoint> {
        self.entry_points.iter().find(|entry| entry.name == name)
    }

    /// The capabilities that the module declares.
    pub fn capabilities(&self) -> &[Capability] {
        &self.capabilities
    }

    /// The SPIR-V extensions that the module declares.
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    pub(crate) fn instruction(&self, at: usize) -> Result<Instruction<'_>> {
        Instruction::read(&self.words, at)
    }

    pub(crate) fn ty(&self, id: Id) -> Result<&Type> {
        self.shared_type(id).map(Arc::as_ref)
    }

    fn shared_type(&self, id: Id) -> Result<&Arc<Type>> {
        self.types.get(&id).ok_or_else(|| ModuleError::invalid(format!("%{id} is not a type")))
    }

    pub(crate) fn pointee(&self, pointer: &Type) -> Result<&Type> {
        match pointer.shape {
            Shape::Pointer(_, pointee) => self.ty(pointee),
            _ => Err(ModuleError::invalid("a pointer is needed")),
        }
    }

    pub(crate) fn global(&self, id: Id) -> Option<Instruction<'_>> {
        self.instruction(*self.globals.get(&id)?).ok()
    }

    pub(crate) fn function(&self, id: Id) -> Result<Function> {
        let function = self.functions.get(&id).copied();
        function.ok_or_else(|| ModuleError::invalid(format!("%{id} is not a function")))
    }

    /// The `OpLabel` that starts a block.
    pub(crate) fn label(&self, id: Id) -> Result<Instruction<'_>> {
        let at = self.labels.get(&id);
        self.instruction(*at.ok_or_else(|| ModuleError::invalid(format!("%{id} is not a block")))?)
    }

    pub(crate) fn name(&self, id: Id) -> Option<String> {
        Some(self.instruction(*self.names.get(&id)?).ok()?.string(1))
    }

    /// The first operand of each such decoration of `id`, or 0 where it has none.
    pub(crate) fn decorations(&self, id: Id, decoration: Decoration) -> impl Iterator<Item = u32> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter(move |(kind, _)| *kind == decoration as u32).map(|&(_, operand)| operand)
    }
}
