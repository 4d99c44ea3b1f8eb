//! A case as the scheduler sees it: an id, with estimates of its cost and memory.

use std::time::Duration;

use opconform_backend::{Call, Program};
use opconform_oracle::{Case, Footprint, Invalid, Work};
use serde::{Deserialize, Serialize};

use crate::{
    runner::{self, Memory},
    task::{Action, Task},
};

/// The cost above which a case is worth scheduling by itself: some tens of milliseconds.
const LONG: u64 = 20_000_000;
/// The time limit of a small case, unless the user gives one.
const BASE_LIMIT: Duration = Duration::from_secs(60);
/// A pessimistic speed, in cost a second, by which large cases get longer limits.
const SLOWEST: u64 = 20_000_000;

/// A valid case, or one of another tool's that has no equal here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The whole case.
    pub id: String,
    /// Roughly, the arithmetic operations that it takes. The same on every machine.
    pub cost: u64,
    /// The most memory that it holds at once.
    pub memory: Memory,
    /// Why it cannot be run, which makes it a skip. Its id is then the other tool's.
    pub obstacle: Option<String>,
}

impl Entry {
    /// A case of `test-backend-ops` that cannot be translated.
    pub fn untranslated(id: &str, cause: &Invalid) -> Self {
        let obstacle = Some(format!("cannot be translated: {cause}"));
        Self { id: id.into(), cost: 0, memory: Memory::default(), obstacle }
    }

    /// Checks and measures `case`.
    pub fn new(case: &Case) -> Result<Self, Invalid> {
        let program = case.lower()?;
        let slots: u64 = program.transfers().map(|transfer| transfer.range.len() as u64).sum();
        let work = program
            .calls()
            .map(|call| touches(&program, call))
            .chain(Work::of_calls(case, &program).map(|work| work.products));
        Ok(Self {
            id: case.to_string(),
            cost: work
                .fold(50_000 + slots, u64::saturating_add)
                .saturating_mul(case.repeats as u64),
            memory: Memory {
                host: slots + Footprint::of_case(case, &program),
                device: program.device_bytes() as u64,
            },
            obstacle: None,
        })
    }

    /// Whether it should start early, and be placed with care.
    pub fn is_long(&self) -> bool {
        self.cost >= LONG
    }
}

/// Every element is touched a few times.
fn touches(program: &Program, call: &Call) -> u64 {
    let tensors = call.srcs.iter().flatten().chain([&call.dst]);
    tensors.map(|&tensor| 4 * program[tensor].view.elements() as u64).sum()
}

/// Something to do with a case.
#[derive(Clone, Debug)]
pub struct Job {
    /// The case.
    pub entry: Entry,
    /// What to do.
    pub action: Action,
    /// The user's time limit.
    pub timeout: Option<Duration>,
}

impl runner::Job for Job {
    type Task = Task;

    fn task(&self) -> Task {
        let action = self.entry.obstacle.clone().map_or_else(|| self.action.clone(), Action::Skip);
        Task { id: self.entry.id.clone(), action }
    }

    fn memory(&self) -> Memory {
        if self.action == Action::Claim { Memory::default() } else { self.entry.memory }
    }

    fn is_brief(&self) -> bool {
        self.action == Action::Claim || !self.entry.is_long()
    }

    fn time_limit(&self) -> Duration {
        self.timeout.unwrap_or(BASE_LIMIT + Duration::from_secs(self.entry.cost / SLOWEST))
    }
}
