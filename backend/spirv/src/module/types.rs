//! Types, and how OpenCL lays them out in memory.

use std::sync::Arc;

use spirv::StorageClass;

use super::words::Id;
use crate::error::{ModuleError, Result};

const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 1 << 40;
/// The most scalars in a value that is handled whole.
const MAX_LEAVES: usize = 1 << 16;

/// What one register holds. Pointers are 64-bit integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalar {
    Bool,
    Int(u32),
    Float(u32),
}

impl Scalar {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) | Self::Float(bits) => bits,
        }
    }

    pub(crate) fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }
}

#[derive(Debug)]
pub(crate) enum Shape {
    /// `void`, functions, images, events: nothing that the engine can hold.
    Opaque,
    Scalar(Scalar),
    /// The pointee is an id because it may be declared later.
    Pointer(StorageClass, Id),
    Vector(Arc<Type>, u64),
    Array(Arc<Type>, u64),
    /// Each member with its offset.
    Struct(Vec<(u64, Arc<Type>)>),
}

#[derive(Debug)]
pub(crate) struct Type {
    pub(crate) shape: Shape,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    /// The number of scalars in it.
    pub(crate) leaf_count: usize,
    /// The bytes of the smallest of them.
    pub(crate) smallest_scalar: u32,
    depth: usize,
}

impl Type {
    pub(crate) fn opaque() -> Self {
        Self {
            shape: Shape::Opaque,
            size: 0,
            alignment: 1,
            leaf_count: 0,
            smallest_scalar: 8,
            depth: 0,
        }
    }

    pub(crate) fn scalar(scalar: Scalar) -> Self {
        let size = u64::from(scalar.bytes().next_power_of_two());
        Self {
            shape: Shape::Scalar(scalar),
            size,
            alignment: size,
            leaf_count: 1,
            smallest_scalar: size as u32,
            depth: 0,
        }
    }

    pub(crate) fn pointer(class: StorageClass, pointee: Id) -> Self {
        Self { shape: Shape::Pointer(class, pointee), ..Self::scalar(Scalar::Int(64)) }
    }

    pub(crate) fn vector(element: Arc<Self>, count: u64) -> Result<Self> {
        if element.leaf_count != 1 || element.depth != 0 || ![2, 3, 4, 8, 16].contains(&count) {
            return Err(ModuleError::invalid("a vector must have 2, 3, 4, 8 or 16 scalars"));
        }
        let size = element.size * count.next_power_of_two();
        let (leaf_count, smallest_scalar) = (count as usize, element.smallest_scalar);
        Ok(Self {
            shape: Shape::Vector(element, count),
            size,
            alignment: size,
            leaf_count,
            smallest_scalar,
            depth: 1,
        })
    }

    pub(crate) fn array(element: Arc<Self>, count: u64) -> Result<Self> {
        Self {
            size: element.size.saturating_mul(count),
            alignment: element.alignment,
            leaf_count: element.leaf_count.saturating_mul(count as usize),
            smallest_scalar: element.smallest_scalar,
            depth: element.depth + 1,
            shape: Shape::Array(element, count),
        }
        .within_limits()
    }

    pub(crate) fn structure(members: Vec<Arc<Self>>, packed: bool) -> Result<Self> {
        let mut whole = Self::opaque();
        let mut placed = Vec::new();
        for member in members {
            let alignment = if packed { 1 } else { member.alignment };
            let offset = whole.size.next_multiple_of(alignment);
            whole.size = offset + member.size;
            whole.alignment = whole.alignment.max(alignment);
            whole.leaf_count += member.leaf_count;
            whole.smallest_scalar = whole.smallest_scalar.min(member.smallest_scalar);
            whole.depth = whole.depth.max(member.depth + 1);
            placed.push((offset, member));
        }
        let size = whole.size.next_multiple_of(whole.alignment);
        Self { shape: Shape::Struct(placed), size, ..whole }.within_limits()
    }

    fn within_limits(self) -> Result<Self> {
        ModuleError::check_limit(self.depth, MAX_DEPTH, "levels in a type")?;
        ModuleError::check_limit(self.size as usize, MAX_BYTES, "bytes in a type")?;
        Ok(self)
    }

    pub(crate) fn storage_class(&self) -> Option<StorageClass> {
        if let Shape::Pointer(class, _) = self.shape { Some(class) } else { None }
    }

    /// The type of a scalar or pointer, or of a vector's components.
    pub(crate) fn component(&self) -> Result<Scalar> {
        match &self.shape {
            Shape::Scalar(scalar) => Ok(*scalar),
            Shape::Pointer(..) => Ok(Scalar::Int(64)),
            Shape::Vector(element, _) => element.component(),
            _ => Err(ModuleError::invalid("a scalar or vector is needed")),
        }
    }

    /// A member's type, its offset, and the number of scalars before it.
    pub(crate) fn member(&self, index: u64) -> Result<(&Arc<Self>, u64, usize)> {
        match &self.shape {
            Shape::Vector(element, count) | Shape::Array(element, count) if index < *count => {
                Ok((element, element.size * index, element.leaf_count * index as usize))
            }
            Shape::Struct(members) if index < members.len() as u64 => {
                let (offset, member) = &members[index as usize];
                let before = members[..index as usize].iter().map(|(_, member)| member.leaf_count);
                Ok((member, *offset, before.sum()))
            }
            _ => Err(ModuleError::invalid(format!("a type has no member {index}"))),
        }
    }

    /// Every scalar in the type, with its offset.
    pub(crate) fn leaves(&self) -> Result<Vec<(u64, Scalar)>> {
        ModuleError::check_limit(self.leaf_count, MAX_LEAVES, "scalars in a value")?;
        let mut leaves = Vec::with_capacity(self.leaf_count);
        self.push_leaves(0, &mut leaves);
        Ok(leaves)
    }

    fn push_leaves(&self, at: u64, leaves: &mut Vec<(u64, Scalar)>) {
        match &self.shape {
            _ if self.leaf_count == 0 => {}
            Shape::Vector(element, count) | Shape::Array(element, count) => {
                (0..*count)
                    .for_each(|index| element.push_leaves(at + index * element.size, leaves));
            }
            Shape::Struct(members) => {
                members.iter().for_each(|(offset, member)| member.push_leaves(at + offset, leaves));
            }
            _ => leaves.extend(self.component().map(|scalar| (at, scalar))),
        }
    }
}
