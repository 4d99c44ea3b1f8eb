//! What a worker does with a case, and the result line that comes of it.

use std::{cell::RefCell, collections::BTreeMap, path::PathBuf, sync::LazyLock, time::Duration};

use opconform_backend::{Backend, Evidence, Execution, RunError};
use opconform_oracle::{Case, Failure, Invalid, Outcome, Slots, Symptom, Trial, Verdict};
use opconform_results::{CaseResult, Status};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{
    export::npy,
    perf::samples::{self, Samples},
    runner::{self, Ending, Fate, Loss, Phase},
};

thread_local! {
    /// Each lane keeps its transfer memory from case to case.
    static SLOTS: RefCell<Slots> = RefCell::default();
}

/// What to do with a case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Ask whether the backend claims it.
    Claim,
    /// Fill, run and judge it, and run it again if it fails, to tell whether it is flaky.
    Check,
    /// Fill, run and judge it once.
    Probe,
    /// Probe it, and write its tensors into this folder.
    Dump(PathBuf),
    /// Fill it and time it, without judging.
    Time,
    /// Only report it as a skip, for this reason.
    Skip(String),
}

/// A request to a worker.
#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    /// The case.
    pub id: String,
    /// What to do with it.
    pub action: Action,
}

/// What came of a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The line for the result file.
    pub result: CaseResult,
    /// For each place that issued a barrier or a wait, whether it ordered anything.
    pub waits: BTreeMap<String, bool>,
    /// The time that the kernels took, where the backend can tell.
    pub kernel_time: Duration,
    /// Why the files that the task asked for could not be written.
    pub trouble: Option<String>,
    /// What [`Action::Time`] measured, if the case ran.
    pub samples: Option<Samples>,
    /// Whether the backend wrote astray in the worker's own memory, where it may have hit the heap.
    #[serde(skip)]
    tainted: bool,
}

impl runner::Report for Report {
    fn taints_process(&self) -> bool {
        self.tainted
    }

    fn failure(&self) -> Option<String> {
        self.result.outcome().is_failure().then(|| self.result.reason().into())
    }
}

impl Task {
    /// Does the task.
    pub fn perform(self, backend: &mut dyn Backend) -> Report {
        // The runner made the id from a valid case, so an error here is the harness's own.
        self.try_perform(backend).unwrap_or_else(|invalid| {
            Report::bare(&self.id, Status::Fail, format!("fault in the harness: {invalid}"))
        })
    }

    fn try_perform(&self, backend: &mut dyn Backend) -> Result<Report, Invalid> {
        if let Action::Skip(reason) = &self.action {
            return Ok(Report::bare(&self.id, Status::Skip, reason.clone()));
        }
        let case: Case = self.id.parse()?;
        let (id, op) = (self.id.as_str(), case.label.as_str());
        let mut report = match &self.action {
            Action::Claim => Report::from(match backend.supports(&case.lower()?) {
                Ok(()) => CaseResult::claimed(id, op),
                Err(rule) => CaseResult::new(id, op, Status::Skip, rule.0),
            }),
            _ if backend.device().evidence == Evidence::Compiled => {
                compile(id, &case, backend)?.into()
            }
            Action::Check => Report::judged(id, op, check(&case, backend)?),
            Action::Probe | Action::Skip(_) => Report::judged(id, op, probe(&case, backend)?),
            Action::Time => time(id, &case, backend)?,
            Action::Dump(folder) => {
                let outcome = probe(&case, backend)?;
                let ran = match &outcome.verdict {
                    Verdict::Pass { .. } => true,
                    Verdict::Fail(it) | Verdict::Flaky(it) => it.symptom != Symptom::BackendError,
                    Verdict::Skip(_) | Verdict::Timeout(_) | Verdict::DeviceLost(_) => false,
                };
                let dumped = SLOTS.with_borrow(|slots| {
                    ran.then(|| npy::dump_results(folder, &case, backend.profile(), slots))
                });
                let trouble = dumped.and_then(Result::err).map(|error| error.to_string());
                Report { trouble, ..Report::judged(id, op, outcome) }
            }
        };
        describe_operands(&case, &mut report.result);
        report.tainted = backend.device().evidence == Evidence::Cpu
            && report.result.symptom == Some(Symptom::StrayWrite.to_string());
        Ok(report)
    }
}

fn probe(case: &Case, backend: &mut dyn Backend) -> Result<Outcome, Invalid> {
    let precision = backend.profile().precision;
    SLOTS.with_borrow_mut(|slots| opconform_oracle::check(case, backend, &precision, slots))
}

fn check(case: &Case, backend: &mut dyn Backend) -> Result<Outcome, Invalid> {
    let mut outcome = probe(case, backend)?;
    if let Verdict::Fail(failure) = &outcome.verdict
        && matches!(probe(case, backend)?.verdict, Verdict::Pass { .. })
    {
        outcome.verdict = Verdict::Flaky(failure.clone());
    }
    Ok(outcome)
}

fn time(id: &str, case: &Case, backend: &mut dyn Backend) -> Result<Report, Invalid> {
    let (program, op) = (case.lower()?, case.label.as_str());
    Ok(match SLOTS.with_borrow_mut(|slots| samples::take(case, &program, backend, slots)) {
        Ok((Execution { counters, .. }, samples)) => {
            let result = CaseResult { counters, ..CaseResult::claimed(id, op) };
            Report { samples: Some(samples), ..result.into() }
        }
        Err(error) => verdict_line(id, op, error.into()).into(),
    })
}

/// For a driver that accepts kernels and runs none. What it reads back means nothing.
fn compile(id: &str, case: &Case, backend: &mut dyn Backend) -> Result<CaseResult, Invalid> {
    let (program, op) = (case.lower()?, case.label.as_str());
    let accepted = backend.supports(&program).map_err(RunError::from).and_then(|()| {
        SLOTS.with_borrow_mut(|slots| Trial::new(case, &program, slots).run(backend))
    });
    Ok(match accepted {
        Ok(Execution { kernels, counters, .. }) => {
            CaseResult { kernels, counters, ..CaseResult::claimed(id, op) }
        }
        Err(error) => verdict_line(id, op, error.into()),
    })
}

fn verdict_line(id: &str, op: &str, verdict: Verdict) -> CaseResult {
    let failed = |status, failure: Failure| CaseResult {
        symptom: Some(failure.symptom.to_string()),
        mismatch: failure.mismatch,
        ..CaseResult::new(id, op, status, failure.message)
    };
    let stopped = |status, symptom: &str, reason| CaseResult {
        symptom: Some(symptom.into()),
        ..CaseResult::new(id, op, status, reason)
    };
    match verdict {
        Verdict::Pass { closeness } => {
            CaseResult { error_ratio: Some(closeness as f32), ..CaseResult::passed(id, op) }
        }
        Verdict::Skip(rule) => CaseResult::new(id, op, Status::Skip, rule),
        Verdict::Fail(failure) => failed(Status::Fail, failure),
        Verdict::Flaky(failure) => failed(Status::Flaky, failure),
        Verdict::Timeout(reason) => stopped(Status::Timeout, HANG, reason),
        Verdict::DeviceLost(reason) => stopped(Status::Crash, "device lost", reason),
    }
}

fn describe_operands(case: &Case, result: &mut CaseResult) {
    result.types = case.inputs.iter().map(|input| input.dtype.to_string()).collect();
    result.layouts = opconform_library::layout_names(case).into_iter().map(Into::into).collect();
}

/// The symptom of every time-out.
const HANG: &str = "hang";

impl From<CaseResult> for Report {
    fn from(result: CaseResult) -> Self {
        Self {
            result,
            waits: BTreeMap::new(),
            kernel_time: Duration::ZERO,
            trouble: None,
            samples: None,
            tainted: false,
        }
    }
}

impl Report {
    fn judged(id: &str, op: &str, Outcome { verdict, execution }: Outcome) -> Self {
        let (kernels, counters) = (execution.kernels, execution.counters);
        let result = CaseResult { kernels, counters, ..verdict_line(id, op, verdict) };
        let kernel_time = execution.times.iter().map(|time| time.device).sum();
        Self { waits: execution.waits, kernel_time, ..result.into() }
    }

    /// The report on a case that no worker reported on.
    pub fn bare(id: &str, status: Status, reason: String) -> Self {
        let op = id.split([' ', '(']).next().unwrap_or_default();
        let mut result = CaseResult::new(id, op, status, reason);
        if let Ok(case) = id.parse() {
            describe_operands(&case, &mut result);
        }
        result.into()
    }

    /// The report on the case `id`, however its job ended.
    pub fn of(id: &str, ending: Ending<Self>) -> Self {
        let (status, reason, loss) = match ending {
            Ending::Done(report) => return report,
            Ending::TooLarge => {
                return Self::bare(id, Status::Skip, "needs more memory than the host has".into());
            }
            Ending::Recovered(_, report) if report.result.outcome().is_failure() => return report,
            Ending::Recovered(loss, _) => {
                let reason = format!(
                    "{loss}; this did not recur in a new worker, so the cause is a race, an \
                     outside signal or damage from an earlier case"
                );
                (Status::Flaky, reason, loss)
            }
            // ggml asserts, while it builds a graph, that the case exists at all.
            Ending::Lost(Loss {
                fate: Fate::Died(_),
                phase: Phase::Claiming,
                message: Some(why),
            }) if opconform_ggml::is_builder_abort(&why) => {
                return Self::bare(id, Status::Skip, format!("cannot be built: {}", tidy(&why)));
            }
            Ending::Lost(loss) => {
                let hung = matches!(loss.fate, Fate::Hung(_));
                let context = match loss.phase {
                    Phase::Running => "false claim of support",
                    Phase::Claiming => "while the backend was asked about support",
                    Phase::Harness => "outside the backend",
                };
                let status = if hung { Status::Timeout } else { Status::Crash };
                (status, format!("{context}: {loss}"), loss)
            }
        };
        let mut report = Self::bare(id, status, reason);
        report.result.symptom = Some(match (&loss.fate, &loss.message) {
            (Fate::Hung(_), _) => HANG.into(),
            (Fate::Doubted, _) => "failure after an abort".into(),
            (_, Some(message)) => format!("crash: {}", tidy(message)),
            (_, None) => "crash".into(),
        });
        report
    }
}

/// A last message without its source position, sizes and addresses, which differ between cases
/// and between builds. A lone digit is kept: it is nearly always a dim or an operand's number.
fn tidy(message: &str) -> String {
    static VARIABLE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        Regex::new(r"(^\S+:[0-9]+: *)|(?-u:\b)(0x[0-9a-fA-F]+|[0-9]{2,})(?-u:\b)")
    });
    let Ok(variable) = &*VARIABLE else { return message.into() };
    let replacement = |found: &regex::Captures<'_>| if found.get(1).is_some() { "" } else { "N" };
    variable.replace_all(message, replacement).into_owned()
}

#[cfg(test)]
mod tests {
    use opconform_backend::{Device, Profile, Program, Unsupported};

    use super::*;

    fn lost(phase: Phase, message: Option<&str>) -> CaseResult {
        let fate = Fate::Died("signal: 6 (SIGABRT)".into());
        Report::of("ADD", Ending::Lost(Loss { fate, phase, message: message.map(Into::into) }))
            .result
    }

    #[test]
    fn a_builders_assertion_is_a_skip_before_the_claim_and_a_crash_after_it() {
        let message = Some("ggml.c:412: GGML_ASSERT(nb[0] == 4) failed for 4096 at 0x7f3a");
        let skip = lost(Phase::Claiming, message);
        assert_eq!(skip.status, Status::Skip);
        assert_eq!(skip.reason(), "cannot be built: GGML_ASSERT(nb[0] == 4) failed for N at N");

        let crash = lost(Phase::Running, message);
        assert_eq!(crash.status, Status::Crash);
        assert!(crash.reason().starts_with("false claim of support"));
        assert!(crash.reason().contains("ggml.c:412"));
    }

    /// The emulator, with an error in place of each of its next few runs.
    struct Unsteady(opconform_level_zero::LevelZero, usize);

    impl Backend for Unsteady {
        fn device(&self) -> &Device {
            self.0.device()
        }

        fn profile(&self) -> &Profile {
            self.0.profile()
        }

        fn supports(&mut self, program: &Program) -> Result<(), Unsupported> {
            self.0.supports(program)
        }

        fn run(&mut self, program: &Program, slots: &mut [Vec<u8>]) -> Result<Execution, RunError> {
            let Some(left) = self.1.checked_sub(1) else { return self.0.run(program, slots) };
            self.1 = left;
            Err(RunError::Failed("not this time".into()))
        }
    }

    #[test]
    fn a_failure_that_does_not_recur_is_flaky() {
        let statuses = [0, 1, 2].map(|errors| {
            let emulator = opconform_level_zero::open(Some("emu:bmg"), None).unwrap();
            let task = Task { id: "NEG a=f32[3] fill=exact seed=0".into(), action: Action::Check };
            task.perform(&mut Unsteady(emulator, errors)).result.status
        });
        assert_eq!(statuses, [Status::Pass, Status::Flaky, Status::Fail]);
    }

    #[test]
    fn no_other_death_is_a_skip() {
        let in_supports_op = Some("ggml-sycl.cpp:88: GGML_ASSERT(op->src[1]) failed");
        for message in [None, Some("a driver's warning"), in_supports_op] {
            assert_eq!(lost(Phase::Claiming, message).status, Status::Crash, "{message:?}");
        }
    }
}
