//! Where a program needs barriers: between steps of which one writes bytes that the other uses.

use std::ops::Range;

use opconform_backend::{BufferId, GUARD, Program, Step, TensorId};

/// Bytes of a buffer's image that a step uses.
struct Access {
    buffer: BufferId,
    bytes: Range<usize>,
    writes: bool,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && self.buffer == other.buffer
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

/// The steps since the last barrier, which the device may run in any order.
#[derive(Default)]
pub struct Hazards<'a> {
    unordered: Vec<(&'a Step, Access)>,
}

impl<'a> Hazards<'a> {
    /// Takes the next step. If a barrier has to come before it, gives that barrier's name.
    pub fn admit(&mut self, program: &Program, step: &'a Step) -> Option<String> {
        let accesses = accesses(program, step);
        // Read-backs are there to show stray writes too, so they wait for every kernel.
        let depends_on = |earlier: &Step, access: &Access| {
            matches!((earlier, step), (Step::Call(_), Step::ReadBack(_)))
                || accesses.iter().any(|later| later.conflicts_with(access))
        };
        let site = (self.unordered.iter())
            .find(|(earlier, access)| depends_on(earlier, access))
            .map(|(earlier, _)| format!("barrier between {} and {}", noun(earlier), noun(step)));
        if site.is_some() {
            self.unordered.clear();
        }
        self.unordered.extend(accesses.into_iter().map(|access| (step, access)));
        site
    }
}

fn accesses(program: &Program, step: &Step) -> Vec<Access> {
    let of_tensor = |id: TensorId, writes| {
        let tensor = &program[id];
        let bytes = GUARD + tensor.view.offset..GUARD + tensor.view.end();
        Access { buffer: tensor.buffer, bytes, writes }
    };
    match step {
        Step::Upload(copy) | Step::ReadBack(copy) => {
            let writes = matches!(step, Step::Upload(_));
            vec![Access { buffer: copy.buffer, bytes: copy.range.clone(), writes }]
        }
        Step::Call(call) => {
            let reads = call.srcs.iter().flatten().map(|&src| of_tensor(src, false));
            reads.chain([of_tensor(call.dst, true)]).collect()
        }
    }
}

fn noun(step: &Step) -> &'static str {
    match step {
        Step::Upload(_) => "upload",
        Step::Call(_) => "kernel",
        Step::ReadBack(_) => "read-back",
    }
}
