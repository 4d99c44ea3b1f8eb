//! Shrinks a failing case to a minimal one that fails in the same way.
//!
//! It knows nothing of ops: it proposes changes to the case, and lowering says which are valid.

mod simpler;
pub(crate) mod sizes;

use std::collections::HashSet;

use opconform_oracle::Case;

/// The simplest case found for which `fails` holds, in at most `budget` calls of it. `fails` must
/// hold for `case`, and is asked only about valid cases, each once. The result depends on nothing
/// but its answers.
pub fn shrink(case: &Case, budget: usize, mut fails: impl FnMut(&Case) -> bool) -> Case {
    let tried = HashSet::from([case.to_string()]);
    let mut search =
        Search { best: case.clone(), budget, tried, settled: HashSet::new(), fails: &mut fails };
    loop {
        let before = search.best.clone();
        simpler::simplify(&mut search);
        sizes::reduce(&mut search);
        if search.best == before {
            return before;
        }
    }
}

struct Search<'a> {
    best: Case,
    budget: usize,
    tried: HashSet<String>,
    /// The sizes at which a full search has ended.
    settled: HashSet<usize>,
    fails: &'a mut dyn FnMut(&Case) -> bool,
}

impl Search<'_> {
    /// Takes the first of `candidates` that still fails, and says whether there was one.
    fn adopt(&mut self, candidates: impl IntoIterator<Item = Case>) -> bool {
        let mut candidates = candidates.into_iter();
        while self.budget > 0
            && let Some(candidate) = candidates.next()
        {
            if candidate.lower().is_ok() && self.tried.insert(candidate.to_string()) {
                self.budget -= 1;
                if (self.fails)(&candidate) {
                    self.best = candidate;
                    return true;
                }
            }
        }
        false
    }
}
