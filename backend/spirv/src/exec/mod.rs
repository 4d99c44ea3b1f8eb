//! Runs a program: one work-group at a time, with all its work-items in lock-step under a mask.

mod access;
mod atomic;
mod collective;
mod compute;
mod control;
mod geometry;
mod lanes;
mod load;
mod order;
mod private;
mod race;
mod region;
mod registers;
mod setup;
mod store;
mod taint;

use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Line};
use crate::program::Program;
use crate::{Counters, Fault, LaunchError, Limits, MemoryError};
use geometry::Geometry;
use lanes::{CHUNK, Lanes, MAX_CHUNKS, Mask};
use order::Clock;
use region::Regions;
use registers::Registers;
pub(crate) use setup::launch;

/// Compiles a function once for each width of vector unit, and picks one at run time.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512vpopcntdq+fma+bmi1+bmi2+lzcnt+popcnt",
            "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    };
}
use vectorised;

/// Why the machine stopped early.
enum Halt {
    /// With the lane at fault.
    Fault(usize, Fault),
    Error(LaunchError),
}

impl From<MemoryError> for Box<Halt> {
    fn from(error: MemoryError) -> Self {
        Box::new(Halt::Error(error.into()))
    }
}

type Outcome<T = ()> = Result<T, Box<Halt>>;

#[cold]
fn trap<T>(lane: usize, fault: Fault) -> Outcome<T> {
    Err(Box::new(Halt::Fault(lane, fault)))
}

/// The state of one launch.
struct Machine<'l> {
    program: &'l Program,
    geometry: Geometry,
    limits: Limits,
    registers: Registers,
    regions: Regions<'l>,
    clock: Clock,
    counters: Counters,
    /// The running work-group's position in launch order.
    group: u64,
    active: Lanes,
    /// The number of work-items that have not returned.
    live: usize,
    /// Where the other live work-items are, with the earliest block last.
    waiting: Vec<(BlockId, Mask)>,
    /// The line of the latest effect or branch.
    line: Line,
    /// Each lane's offset in the access under way.
    offsets: [[u64; CHUNK]; MAX_CHUNKS],
    /// Values on their way to or from memory: a load's chunks, or the scalars of one chunk's store.
    staged: [[u64; CHUNK]; MAX_CHUNKS],
    /// By action and lane, the details of the latest undefined value.
    notes: FxHashMap<u32, Vec<Option<u64>>>,
}

impl Machine<'_> {
    /// Whether every work-item that has not returned is active.
    #[inline(always)]
    fn is_converged(&self) -> bool {
        self.active.count == self.live
    }
}
