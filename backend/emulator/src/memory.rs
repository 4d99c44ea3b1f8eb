//! A context's allocations.
//!
//! Device memory of an emulated GPU lives in the engine, at addresses that the host cannot touch.
//! All other memory is mapped into the process.

use std::collections::{BTreeMap, VecDeque};

use level_zero_sys::{inspect::Finding, *};
use memmap2::MmapMut;
use opconform_spirv::MemoryError;

use crate::{
    context::Context,
    error::{Check, Error, Result, require},
    object::Id,
    span::{Span, is_virtual},
};

/// What memory holds before it is written: no zero, and about -4e8 as an f32.
pub const GARBAGE: u8 = 0xcd;

/// Mappings up to this size are filled with garbage, and stay reserved for a while after they are
/// freed. Doing so to larger ones would cost real memory.
const SMALL: usize = 4 << 20;

/// How many freed mappings stay reserved, so that a stale pointer is not taken for the heap.
const QUARANTINE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Host,
    Shared,
}

/// What the host asks for.
pub struct Request {
    pub kind: Kind,
    pub size: usize,
    pub alignment: usize,
    /// Whether it may exceed the device's largest allocation.
    pub relaxed: bool,
}

/// The part of an allocation that the host has declared to be a buffer.
pub struct Buffer {
    pub address: u64,
    pub len: u64,
    pub label: String,
}

pub struct Allocation {
    pub id: Id,
    pub address: u64,
    pub len: u64,
    buffer: Option<Buffer>,
    kind: Kind,
    /// `None` in the engine.
    mapping: Option<MmapMut>,
}

impl Allocation {
    /// Whether a pointer points into it, or just past its end.
    fn holds(&self, address: u64) -> bool {
        (self.address..=self.address + self.len).contains(&address)
    }

    /// Its bytes, unless it lives in the engine.
    fn bytes(&mut self) -> Option<&mut [u8]> {
        let mapping = self.mapping.as_mut()?;
        let start = self.address as usize - mapping.as_ptr().addr();
        Some(&mut mapping[start..][..self.len as usize])
    }

    fn name(&self) -> String {
        let kind = match self.kind {
            Kind::Device => "device",
            Kind::Host => "host",
            Kind::Shared => "shared",
        };
        match &self.buffer {
            Some(buffer) => format!("`{}`", buffer.label),
            None => format!("a {kind} allocation of {} bytes", self.len),
        }
    }
}

#[derive(Default)]
pub struct Memory {
    pub engine: opconform_spirv::Memory,
    live: BTreeMap<u64, Allocation>,
    quarantine: VecDeque<Allocation>,
}

impl From<MemoryError> for Error {
    fn from(error: MemoryError) -> Self {
        match error {
            MemoryError::OutOfMemory(_) => ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY.into(),
            _ => Self::Fault(Check::BadPointer, error.to_string()),
        }
    }
}

impl Memory {
    fn holding(&self, address: u64) -> Option<&Allocation> {
        self.live.range(..=address).next_back().map(|(_, it)| it).filter(|it| it.holds(address))
    }

    /// The allocation that a pointer points into, or `None` for the host's own memory.
    pub fn find(&self, address: u64) -> Result<Option<&Allocation>> {
        if let Some(allocation) = self.holding(address) {
            Ok(Some(allocation))
        } else if self.engine.allocation(address).is_some() {
            Err(Error::Fault(Check::BadPointer, "the pointer is outside its allocation".into()))
        } else if is_virtual(address) || self.quarantine.iter().any(|it| it.holds(address)) {
            Err(Error::Fault(Check::UseAfterDestroy, "the memory has been freed".into()))
        } else {
            Ok(None)
        }
    }

    /// As `find`, where the host's own memory will not do.
    pub fn find_allocated(&self, address: u64) -> Result<&Allocation> {
        self.find(address)?.ok_or_else(|| {
            Error::Fault(Check::BadPointer, "the memory does not come from zeMemAlloc*".into())
        })
    }

    /// The allocation that holds the whole of a span, or `None` for the host's own memory.
    pub fn find_span(&self, span: Span) -> Result<Option<Id>> {
        let Some(allocation) = self.find(span.address())? else { return Ok(None) };
        let excess = span.range().end.saturating_sub(allocation.address + allocation.len);
        if excess > 0 {
            let detail = format!("it runs {excess} bytes past the end of {}", allocation.name());
            return Err(Error::Fault(Check::BadPointer, detail));
        }
        Ok(Some(allocation.id))
    }

    pub fn contains(&self, id: Id) -> bool {
        self.live.values().any(|allocation| allocation.id == id)
    }

    /// Whether the host can read and write at an address.
    pub fn is_host_visible(&self, address: u64) -> bool {
        self.holding(address).is_none_or(|allocation| allocation.kind != Kind::Device)
    }

    /// The memory at an address, in words.
    pub fn name(&self, address: u64) -> String {
        self.holding(address).map_or_else(|| "host memory".to_owned(), Allocation::name)
    }

    /// The byte at an address, in words.
    pub fn place(&self, address: u64) -> String {
        let Some(allocation) = self.holding(address) else { return self.name(address) };
        let origin = allocation.buffer.as_ref().map_or(allocation.address, |buffer| buffer.address);
        format!("offset {} of {}", address.wrapping_sub(origin) as i64, allocation.name())
    }

    /// Copies the mapped allocation at `address` into the engine, and gives the copy's address.
    pub fn copy_to_engine(&mut self, address: u64) -> Result<u64> {
        let allocation = self.live.get_mut(&address).ok_or(MemoryError::NotAllocated(address))?;
        let copy = self.engine.allocate(allocation.len)?;
        self.engine.write(copy, allocation.bytes().unwrap_or_default())?;
        if let Some(buffer) = &allocation.buffer {
            self.engine.declare(copy + (buffer.address - address), buffer.len, &buffer.label)?;
        }
        Ok(copy)
    }

    /// Moves the engine's copy of the mapped allocation at `address` back.
    pub fn move_from_engine(&mut self, address: u64, copy: u64) -> Result<()> {
        if let Some(bytes) = self.live.get_mut(&address).and_then(Allocation::bytes) {
            bytes.copy_from_slice(self.engine.read(copy, bytes.len() as u64)?);
        }
        Ok(self.engine.free(copy)?)
    }

    pub fn leaks(&self) -> impl Iterator<Item = Finding> {
        self.live.values().map(|it| Check::Leak.finding(format!("never freed: {}", it.name())))
    }

    fn device_bytes(&self) -> u64 {
        self.live.values().filter(|it| it.kind != Kind::Host).map(|it| it.len).sum()
    }
}

/// Maps `size` bytes, and gives the aligned address within the mapping.
fn map(size: usize, alignment: usize) -> Option<(u64, MmapMut)> {
    // The slack also keeps the end of one allocation from being the start of the next.
    let alignment = alignment.max(64);
    let mut mapping = MmapMut::map_anon(size.checked_add(alignment)?).ok()?;
    if mapping.len() <= SMALL {
        mapping.fill(GARBAGE);
    }
    Some((mapping.as_mut_ptr().expose_provenance().next_multiple_of(alignment) as u64, mapping))
}

impl Context {
    pub fn allocate(&mut self, request: &Request) -> Result<u64> {
        let &Request { kind, size, alignment, relaxed } = request;
        let len = size as u64;
        let largest = if relaxed { self.device.memory() } else { self.device.largest_allocation() };
        require((1..=largest).contains(&len), ZE_RESULT_ERROR_UNSUPPORTED_SIZE)?;
        require(alignment.count_ones() <= 1, ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT)?;
        let (exhausted, fits) = match kind {
            Kind::Host => (ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, true),
            Kind::Device | Kind::Shared => (
                ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                self.memory.device_bytes() + len <= self.device.memory(),
            ),
        };
        require(fits, exhausted)?;

        let (address, mapping) = if kind == Kind::Device && self.device.cpu.is_none() {
            (self.memory.engine.allocate(len)?, None)
        } else {
            map(size, alignment).map(|(address, it)| (address, Some(it))).ok_or(exhausted)?
        };
        let id = self.last_id.advance();
        self.memory
            .live
            .insert(address, Allocation { id, address, len, buffer: None, kind, mapping });
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        let allocation = self.memory.find_allocated(address)?;
        if allocation.address != address {
            let detail = format!("the pointer is into the middle of {}", allocation.name());
            return Err(Error::Fault(Check::BadPointer, detail));
        }
        self.release(allocation.id);
        let Memory { engine, live, quarantine } = &mut self.memory;
        match live.remove(&address) {
            Some(Allocation { mapping: None, .. }) => engine.free(address)?,
            Some(freed) if freed.len <= SMALL as u64 => {
                quarantine.truncate(QUARANTINE - 1);
                quarantine.push_front(freed);
            }
            _ => {}
        }
        Ok(())
    }

    /// Starts a new life of a pooled allocation.
    pub fn declare(&mut self, buffer: Buffer) -> Result<()> {
        let &Allocation { id, address, len, .. } = self.memory.find_allocated(buffer.address)?;
        self.release(id);
        if is_virtual(address) {
            self.memory.engine.forget(address, len)?;
            self.memory.engine.declare(buffer.address, buffer.len, &buffer.label)?;
        }
        if let Some(allocation) = self.memory.live.get_mut(&address) {
            allocation.buffer = Some(buffer);
        }
        Ok(())
    }
}
