//! What a table can name in a call: its operands, and their fields.

use std::{fmt, str::FromStr};

use opconform_backend::{Call, Program, Tensor, UnknownName, View};

use crate::ze::Limits;

/// A tensor of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operand {
    /// A source, by its position.
    Src(usize),
    /// The destination.
    Dst,
}

impl Operand {
    /// ggml's limit.
    const MOST_SOURCES: usize = 10;

    /// The operands of an op with so many sources.
    pub fn all(sources: usize) -> impl Iterator<Item = Self> + Clone {
        (0..sources).map(Self::Src).chain([Self::Dst])
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Src(position) => write!(f, "src{position}"),
            Self::Dst => f.write_str("dst"),
        }
    }
}

impl FromStr for Operand {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let named: Vec<_> = Self::all(Self::MOST_SOURCES).map(|it| (it.to_string(), it)).collect();
        UnknownName::find("operand", name, named.iter().map(|(name, it)| (name.as_str(), *it)))
    }
}

/// Reads a number from a view.
pub type Field = fn(&View) -> usize;

/// What may follow `src0.` in a formula.
pub const FIELDS: &[(&str, Field)] = &[
    ("ne0", |view| view.ne[0]),
    ("ne1", |view| view.ne[1]),
    ("ne2", |view| view.ne[2]),
    ("ne3", |view| view.ne[3]),
    ("nb0", |view| view.nb[0]),
    ("nb1", |view| view.nb[1]),
    ("nb2", |view| view.nb[2]),
    ("nb3", |view| view.nb[3]),
    ("elements", View::elements),
    ("rows", View::rows),
    ("blocks", |view| view.elements() / view.dtype.block_len()),
    ("offset", |view| view.offset),
    ("type", |view| view.dtype.ggml_id() as usize),
    ("block_len", |view| view.dtype.block_len()),
    ("block_bytes", |view| view.dtype.block_bytes()),
];

/// Reads a limit of the device.
pub type Limit = fn(&Limits) -> u32;

/// What may follow `device.` in a formula.
pub const LIMITS: &[(&str, Limit)] = &[
    ("max_group_size", |limits| limits.group_items),
    ("local_memory", |limits| limits.local_memory),
];

/// One call on one device: all that an entry is matched against.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub program: &'a Program,
    pub call: &'a Call,
    pub limits: &'a Limits,
}

impl<'a> Scope<'a> {
    /// The operand's tensor, unless the call leaves it out.
    pub fn tensor(self, operand: Operand) -> Option<&'a Tensor> {
        let id = match operand {
            Operand::Src(position) => (*self.call.srcs.get(position)?)?,
            Operand::Dst => self.call.dst,
        };
        Some(&self.program[id])
    }

    /// The operand's view, unless the call leaves it out.
    pub fn view(self, operand: Operand) -> Option<&'a View> {
        self.tensor(operand).map(|tensor| &tensor.view)
    }
}
