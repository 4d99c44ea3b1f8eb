//! The Level Zero backend on the emulator, with real cases and the real judge.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod host;
mod sabotage;

use opconform_backend::Backend;
use opconform_level_zero::LevelZero;
use opconform_oracle::{Outcome, Slots, Verdict};

fn check(backend: &mut LevelZero, id: &str) -> Outcome {
    let precision = backend.profile().precision;
    let case = id.parse().unwrap();
    opconform_oracle::check(&case, backend, &precision, &mut Slots::default()).unwrap()
}

#[track_caller]
fn pass(backend: &mut LevelZero, id: &str) -> opconform_backend::Execution {
    let Outcome { verdict, execution } = check(backend, id);
    assert!(matches!(verdict, Verdict::Pass { .. }), "{id}: {verdict:?}");
    execution
}
