//! The whole way of one case, from its description to its verdict.

use opconform_backend::{Backend, Evidence, Execution, Precision, RunError};

use crate::{Case, Failure, Invalid, Outcome, Slots, Symptom, Trial, Verdict};

/// Runs `case` on `backend`, and judges it by what `precision` allows.
pub fn check(
    case: &Case,
    backend: &mut dyn Backend,
    precision: &Precision,
    slots: &mut Slots,
) -> Result<Outcome, Invalid> {
    let program = case.lower()?;
    if let Err(rule) = backend.supports(&program) {
        return Ok(Outcome { verdict: Verdict::Skip(rule.0), execution: Execution::default() });
    }
    let mut trial = Trial::new(case, &program, slots);
    let mut outcome = attempt(&mut trial, backend, precision);
    for _ in 1..case.repeats {
        if !matches!(outcome.verdict, Verdict::Pass { .. } | Verdict::Fail(_)) {
            break;
        }
        trial.scrub_read_backs();
        let next = attempt(&mut trial, backend, precision);
        outcome = Outcome { verdict: together(outcome.verdict, next.verdict), ..next };
    }
    Ok(outcome)
}

fn attempt(trial: &mut Trial, backend: &mut dyn Backend, precision: &Precision) -> Outcome {
    let execution = match trial.run(backend) {
        Ok(execution) => execution,
        Err(error) => return Outcome { verdict: error.into(), execution: Execution::default() },
    };
    // The device's own finding comes first: it names the cause of any wrong value.
    let verdict = match execution.findings.first() {
        Some(finding) => {
            Verdict::Fail(Failure::new(Symptom::Device(finding.kind.clone()), finding.to_string()))
        }
        None if backend.device().evidence == Evidence::Compiled => {
            Verdict::Skip("the driver executes nothing".to_owned())
        }
        None => match trial.judge(precision) {
            Ok(Some(closeness)) => {
                trial.judge_gradient(precision).unwrap_or(Verdict::Pass { closeness })
            }
            Ok(None) => {
                Verdict::Skip("the precision profile leaves the whole result undefined".to_owned())
            }
            Err(failure) => Verdict::Fail(failure),
        },
    };
    Outcome { verdict, execution }
}

impl From<RunError> for Verdict {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Unsupported(rule) => Verdict::Skip(rule.0),
            RunError::Failed(message) => {
                Verdict::Fail(Failure::new(Symptom::BackendError, message))
            }
            RunError::Timeout(message) => Verdict::Timeout(message),
            RunError::Aborted(message) | RunError::DeviceLost(message) => {
                Verdict::DeviceLost(message)
            }
        }
    }
}

/// The verdict on two runs of the same input.
fn together(first: Verdict, second: Verdict) -> Verdict {
    use Verdict::{Fail, Flaky, Pass, Skip};
    match (first, second) {
        (Pass { closeness: a }, Pass { closeness: b }) => Pass { closeness: a.max(b) },
        (Pass { .. }, Fail(failure)) | (Fail(failure), Pass { .. }) => Flaky(failure),
        (Fail(failure), Fail(_) | Skip(_)) => Fail(failure),
        (_, second) => second,
    }
}
