//! A worker's part in `perf`: one visit to one case.

use std::{iter, time::Duration};

use opconform_backend::{
    Backend, Evidence, Execution, GUARD, GraphTime, HostMemory, Program, RunError, Step, Transfer,
};
use opconform_oracle::{Case, Slots, Trial};
use opconform_results::Yardstick;
use serde::{Deserialize, Serialize};

use super::yardstick;

/// The length of a sample: long beside the wait that ends it, and short enough that some escape
/// every interruption.
const SAMPLE: Duration = Duration::from_millis(1);
/// The most launches in a sample.
const MOST_LAUNCHES: usize = 128;
/// The time that the samples of one visit take together, and the most that there are.
const VISIT: Duration = Duration::from_millis(20);
const MOST_SAMPLES: usize = 20;

/// What one visit measured. Times are in microseconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    /// For each sample, the device's time for one run of the case's calls.
    pub device: Vec<f64>,
    /// For each sample, the host's time for one launch, if that is known.
    pub host: Vec<f64>,
    /// The runs in each sample.
    pub runs: usize,
    /// The state of the host, if the kernels run on it.
    pub yardstick: Option<Yardstick>,
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// Times `case`, which lowers to `program`. The execution is that of one run of the whole case with
/// every cache warm, so its counters depend on no earlier case.
pub fn take(
    case: &Case,
    program: &Program,
    backend: &mut dyn Backend,
    slots: &mut Slots,
) -> Result<(Execution, Samples), RunError> {
    let mut trial = Trial::new(case, program, slots);
    let (cold, warm) = (trial.run(backend)?, trial.run(backend)?);
    if warm.times.is_empty() {
        return Ok((warm, Samples::default()));
    }
    let calls = case.uses().count();
    let [cold_pass, pass] = [&cold, &warm].map(|it| mean_pass(&it.times, case.passes));
    let estimate = pass.device.min(cold_pass.device).max(Duration::from_nanos(1));
    let (mut times, mut runs) = (vec![pass], 1);
    if estimate < VISIT / 2 {
        runs = (SAMPLE.div_duration_f64(estimate) as usize).min(MOST_LAUNCHES / calls).max(1);
        let count = (VISIT.div_duration_f64(estimate * runs as u32) as usize).min(MOST_SAMPLES);
        let repeated = repeated(program, calls, runs, count + 1);
        let mut slots = slots_for(&repeated, slots);
        // The first sample meets caches as the uploads left them.
        times = backend.run(&repeated, &mut slots)?.times.into_iter().skip(1).collect();
    }
    let is_on_host = backend.device().evidence == Evidence::Cpu;
    let samples = Samples {
        device: times.iter().map(|time| micros(time.device) / runs as f64).collect(),
        host: times
            .iter()
            .filter_map(|time| Some(micros(time.host?) / (runs * calls) as f64))
            .collect(),
        runs,
        yardstick: is_on_host.then(|| yardstick::measure(estimate)).flatten(),
    };
    Ok((warm, samples))
}

fn mean_pass(times: &[GraphTime], passes: usize) -> GraphTime {
    let host: Option<Duration> = times.iter().map(|time| time.host).sum();
    GraphTime {
        device: times.iter().map(|time| time.device).sum::<Duration>() / passes as u32,
        host: host.map(|host| host / passes as u32),
    }
}

/// The first upload of each buffer, and then `samples` graphs that each run the first `calls` calls
/// `runs` times. A read-back of one word keeps the graphs apart.
fn repeated(program: &Program, calls: usize, runs: usize, samples: usize) -> Program {
    let body: Vec<_> = program.calls().take(calls).collect();
    let mut steps = program.steps[..program.buffers.len()].to_vec();
    for slot in (steps.len()..).take(samples) {
        steps.extend(iter::repeat_n(&body, runs).flatten().map(|&call| Step::Call(call.clone())));
        steps.extend(body.last().map(|last| {
            let buffer = program[last.dst].buffer;
            let range = GUARD..GUARD + program[buffer].size.min(4);
            Step::ReadBack(Transfer { buffer, range, slot, memory: HostMemory::Heap })
        }));
    }
    Program { steps, gradient: None, ..program.clone() }
}

/// The slots of a repeated program. Its uploads are the case's own, which are `filled`.
fn slots_for(repeated: &Program, filled: &mut Slots) -> Vec<Vec<u8>> {
    let uploads = repeated.buffers.len();
    let words = repeated.transfers().skip(uploads).map(|transfer| vec![0; transfer.range.len()]);
    filled.0.drain(..uploads).chain(words).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_program_uploads_once_and_has_a_graph_for_each_sample() {
        let case: Case = "TWO x=f32[8] y=NEG(x) READ(y) z=ABS(y) passes=3".parse().unwrap();
        let program = case.lower().unwrap();
        let repeated = repeated(&program, 2, 2, 2);
        let names = repeated.steps.iter().map(|step| match step {
            Step::Upload(_) => "up",
            Step::Call(call) => call.op,
            Step::ReadBack(_) => "read",
        });
        let expected = "up up up NEG ABS NEG ABS read NEG ABS NEG ABS read";
        assert_eq!(names.collect::<Vec<_>>().join(" "), expected);

        let mut filled = Slots::default();
        Trial::new(&case, &program, &mut filled);
        let slots = slots_for(&repeated, &mut filled);
        assert!(repeated.transfers().all(|it| slots[it.slot].len() == it.range.len()));
    }
}
