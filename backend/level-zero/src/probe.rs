//! Telling a driver that executes commands from one that only accepts them.
//!
//! Intel's driver has capture modes, and the loader a null driver, in which every call succeeds and
//! nothing happens. There are many ways to turn those on, so the driver is tried rather than asked.

use opconform_backend::{Buffer, BufferId, HostMemory, Program, Step, Transfer, Usage};

use crate::{error::Failure, session::Session};

/// Whether bytes that are sent to the device come back.
pub fn executes(session: &mut Session) -> Result<bool, Failure> {
    let buffer = Buffer { size: 1, usage: Usage::Compute };
    let transfer = |slot| Transfer {
        buffer: BufferId(0),
        range: buffer.image(),
        slot,
        memory: HostMemory::Heap,
    };
    let program = Program {
        gradient: None,
        buffers: vec![buffer],
        tensors: Vec::new(),
        steps: vec![Step::Upload(transfer(0)), Step::ReadBack(transfer(1))],
    };
    let mut slots = [1, 2].map(|value| vec![value; buffer.image().len()]);
    session.run(&program, &[], &mut slots)?;
    // Wrong bytes are a fault for the cases to show. Only no change at all means that nothing ran.
    Ok(slots[1].iter().any(|&byte| byte != 2))
}
