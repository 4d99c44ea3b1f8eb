//! How long each tensor's memory is needed, so that later results can take it over.

use std::collections::HashMap;

use super::{Case, Destination, Statement};
use crate::InPlace;

/// For each tensor that starts a stretch of memory, the last step that needs that memory.
pub(super) struct Liveness<'a>(HashMap<&'a str, usize>);

impl<'a> Liveness<'a> {
    /// Needed until the final read-back.
    pub const FOREVER: usize = usize::MAX;

    pub fn of(case: &'a Case) -> Self {
        let mut owners: HashMap<&str, &str> = HashMap::new();
        let mut last = HashMap::new();
        for (at, step) in case.steps.iter().enumerate() {
            let owner = |name: &'a str| owners.get(name).copied().unwrap_or(name);
            match step {
                Statement::Op(used) => {
                    last.extend(used.srcs.iter().flatten().map(|src| (owner(src), at)));
                    let memory = match (&used.dst, used.op.in_place) {
                        (Destination::Over(target), _) => owner(target),
                        (_, InPlace::Always(src)) => {
                            owner(used.srcs[src[0]].as_ref().unwrap_or(&used.name))
                        }
                        _ => &used.name,
                    };
                    last.insert(memory, Self::FOREVER);
                    owners.insert(&used.name, memory);
                }
                Statement::Alias { name, of, .. } => {
                    let memory = owner(of);
                    last.insert(memory, Self::FOREVER);
                    owners.insert(name, memory);
                }
                Statement::Upload(part) | Statement::Read(part) => {
                    last.insert(owner(&part.tensor), at);
                }
            }
        }
        Self(last)
    }

    pub fn last_use(&self, name: &str) -> usize {
        self.0.get(name).copied().unwrap_or(Self::FOREVER)
    }
}
