//! Keeps backend buffers from one case to the next, since allocating and first touching them
//! costs more than most kernels.

use opconform_backend::{RunError, Usage};

use crate::ffi::{Buffer, BufferType};

/// Smaller requests are rounded up to this, so that one buffer serves nearly every case.
const SMALLEST: usize = 4 << 20;
/// Larger buffers are allocated to size, and kept only while cases use a good part of them.
const LARGE: usize = 256 << 20;

/// The buffers that are not in use.
#[derive(Default)]
pub struct Pool {
    idle: Vec<(Usage, Buffer)>,
}

impl Pool {
    /// A buffer of at least `size` bytes.
    pub fn take(
        &mut self,
        kind: &BufferType,
        usage: Usage,
        size: usize,
    ) -> Result<Buffer, RunError> {
        let is_alike = |idle: &(Usage, Buffer)| idle.0 == usage && idle.1.kind == *kind;
        if let Some(index) = self.idle.iter().position(is_alike) {
            let (_, buffer) = self.idle.swap_remove(index);
            if buffer.size >= size && buffer.size <= LARGE.max(size.saturating_mul(16)) {
                return Ok(buffer);
            }
        }
        let roomy = size.max(SMALLEST).next_power_of_two();
        let size = if roomy <= LARGE.min(kind.max_size) { roomy } else { size };
        self.idle.retain(|(_, buffer)| buffer.size <= LARGE);
        kind.allocate(size, usage).ok_or_else(|| {
            RunError::out_of_memory(size, "the device cannot allocate a small buffer")
        })
    }

    /// Takes back a buffer whose tensors are no longer used.
    pub fn give_back(&mut self, usage: Usage, mut buffer: Buffer) {
        buffer.reset();
        self.idle.push((usage, buffer));
    }
}
