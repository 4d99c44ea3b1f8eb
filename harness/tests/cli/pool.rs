//! The pool, with workers whose backend misbehaves to order.

use std::{
    collections::BTreeMap,
    env,
    process::{self, Command},
    thread,
    time::Duration,
};

use opconform::runner::{self, Ending, Greeting, Memory, Opened, Pool, PoolError, Settings};
use opconform_backend::{
    Backend, Device, Evidence, Execution, Finding, Precision, Profile, Program, RunError,
    Unsupported,
};
use serde::{Deserialize, Serialize};
use similar_asserts::assert_eq;

/// A worker is this test binary, made to run the test below with this variable set.
const LANES: &str = "OPCONFORM_TEST_WORKER_LANES";
const HOST_TEST: &str = "pool::each_loss_costs_one_job_and_names_it";
const DEVICE_MEMORY: u64 = 1000;

struct Scripted {
    greeting: Greeting,
    poisoned: bool,
}

impl Backend for Scripted {
    fn device(&self) -> &Device {
        &self.greeting.device
    }

    fn profile(&self) -> &Profile {
        &self.greeting.profile
    }

    fn supports(&mut self, _: &Program) -> Result<(), Unsupported> {
        abort("no such graph")
    }

    fn run(&mut self, _: &Program, slots: &mut [Vec<u8>]) -> Result<Execution, RunError> {
        print!("chatter with no newline");
        match slots[0].as_slice() {
            b"abort" => abort("assertion failed"),
            b"hang" => thread::sleep(Duration::MAX),
            b"panic" => panic!("a bug"),
            b"lose" => return Err(RunError::DeviceLost("device lost".into())),
            b"assert" => {
                self.poisoned = true;
                return Err(RunError::Aborted("bad stride".into()));
            }
            b"wrong" => return Err(RunError::Failed("always".into())),
            b"fragile" if self.poisoned => return Err(RunError::Failed("since then".into())),
            b"poison" => self.poisoned = true,
            b"victim" if self.poisoned => abort("heap damaged"),
            _ => {}
        }
        Ok(Execution::default())
    }

    fn close(self: Box<Self>) -> Vec<Finding> {
        let leak = Finding { kind: "leak".into(), detail: "the poison".into() };
        self.poisoned.then_some(leak).into_iter().collect()
    }
}

fn abort(message: &str) -> ! {
    eprintln!("{message}");
    process::abort()
}

/// The process that did a job, and what failed.
#[derive(Debug, Serialize, Deserialize)]
struct DoneBy(u32, Option<String>);

impl runner::Report for DoneBy {
    fn taints_process(&self) -> bool {
        false
    }

    fn failure(&self) -> Option<String> {
        self.1.clone()
    }
}

fn serve(lanes: usize) -> ! {
    let (name, evidence, memory) =
        (String::from("scripted"), Evidence::Hardware, Some(DEVICE_MEMORY));
    let profile = Profile { name: name.clone(), precision: Precision::STRICT, reasons: [].into() };
    let [description, driver, family] = Default::default();
    let device = Device { name, description, driver, family, pci_id: None, memory, evidence };
    let greeting = Greeting { device, profile, fallback: false, lanes };
    let backend = Box::new(Scripted { greeting: greeting.clone(), poisoned: false });
    runner::serve(
        || Ok(Opened { backend, greeting, threads: 1 }),
        |script: String, backend| {
            let outcome = match script.as_str() {
                "ask" => backend.supports(&Program::default()).map_err(RunError::from),
                "harness bug" => panic!("not the backend's"),
                _ => backend.run(&Program::default(), &mut [script.into_bytes()]).map(drop),
            };
            DoneBy(process::id(), outcome.err().map(|error| error.to_string()))
        },
    );
    process::exit(0)
}

struct Script(String, Memory);

impl runner::Job for Script {
    type Task = String;

    fn task(&self) -> String {
        self.0.clone()
    }

    fn memory(&self) -> Memory {
        self.1
    }

    fn is_brief(&self) -> bool {
        true
    }

    fn time_limit(&self) -> Duration {
        Duration::from_secs(if self.0 == "hang" { 1 } else { 60 })
    }
}

fn open(jobs: usize, lanes: usize) -> Pool<Script, DoneBy> {
    let command = Box::new(move || {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", HOST_TEST, "--nocapture"]).env(LANES, lanes.to_string());
        command
    });
    let settings = Settings { command, jobs, echo: false, interrupt: Default::default() };
    Pool::open::<_, PoolError>(settings, || Ok(())).unwrap().0
}

fn run(
    jobs: usize,
    lanes: usize,
    mut scripts: impl Iterator<Item = Script>,
) -> Vec<(String, Ending<DoneBy>)> {
    let mut pool = open(jobs, lanes);
    let ended = std::iter::from_fn(|| pool.next(&mut scripts).unwrap());
    ended.map(|(script, ending)| (script.0, ending)).collect()
}

fn light(script: impl ToString) -> Script {
    Script(script.to_string(), Memory::default())
}

#[test]
fn each_loss_costs_one_job_and_names_it() {
    if let Ok(lanes) = env::var(LANES) {
        serve(lanes.parse().unwrap());
    }
    let expected = BTreeMap::from([
        ("abort", "Running: assertion failed"),
        ("ask", "Claiming: no such graph"),
        ("assert", "Running: bad stride"),
        ("hang", "Running: "),
        ("harness bug", "Harness: panic: not the backend's"),
        ("lose", "Running: device lost"),
        ("panic", "Running: panic: a bug"),
    ]);
    for (jobs, lanes) in [(1, 1), (2, 1), (4, 4)] {
        let among_others =
            |script| (0..10).map(light).chain([light(script)]).chain((0..10).map(light));
        let endings = run(jobs, lanes, expected.keys().flat_map(among_others));
        assert_eq!(endings.len(), 21 * expected.len());
        let lost = endings.iter().filter_map(|(script, ending)| match ending {
            Ending::Done(_) => None,
            Ending::Lost(loss) => {
                let message = loss.message.as_deref().unwrap_or_default();
                Some((
                    script.as_str(),
                    format!("{:?}: {}", loss.phase, message.replace("chatter with no newline", "")),
                ))
            }
            other => panic!("{script}: {other:?}"),
        });
        let expected: BTreeMap<_, _> = expected.iter().map(|(&k, &v)| (k, v.to_owned())).collect();
        assert_eq!(lost.collect::<BTreeMap<_, _>>(), expected, "{jobs} jobs in {lanes} lanes");
    }
}

#[test]
fn a_death_that_needs_an_earlier_job_is_told_from_a_crash() {
    let endings = run(1, 1, ["poison", "victim"].into_iter().map(light));
    assert!(
        matches!(endings[..], [(_, Ending::Done(_)), (_, Ending::Recovered(..))]),
        "{endings:?}"
    );
}

#[test]
fn a_worker_outlives_aborts_and_its_later_failures_are_tried_in_a_new_one() {
    let scripts = ["assert", "before", "assert", "wrong", "fragile", "assert", "after"];
    let endings = run(1, 1, scripts.into_iter().map(light));
    assert_eq!(endings.iter().filter(|(_, it)| matches!(it, Ending::Lost(_))).count(), 3);
    let report = |name: &str| match endings.iter().find(|(script, _)| script == name) {
        Some((_, Ending::Done(report) | Ending::Recovered(_, report))) => report,
        other => panic!("{name}: {other:?}"),
    };
    assert_eq!(report("before").0, report("after").0);
    assert_ne!(report("wrong").0, report("after").0);
    assert_eq!(
        (report("wrong").1.as_deref(), report("fragile").1.as_deref()),
        (Some("always"), None)
    );
}

#[test]
fn large_jobs_take_turns_and_give_their_memory_back() {
    let large = |n: usize| Script(n.to_string(), Memory { host: 0, device: DEVICE_MEMORY * 2 / 3 });
    let impossible = Script("impossible".into(), Memory { host: 1 << 60, device: 0 });
    let (mut order, mut processes) = (Vec::new(), Vec::new());
    for (script, ending) in run(4, 4, [impossible].into_iter().chain((0..4).map(large))) {
        match ending {
            Ending::Done(DoneBy(process, _)) => processes.push(process),
            other => assert!(matches!(other, Ending::TooLarge) && script == "impossible"),
        }
        order.push(script);
    }
    assert_eq!(order, ["impossible", "0", "1", "2", "3"]);
    processes.dedup();
    assert_eq!(processes.len(), 4);
}

#[test]
fn a_leak_is_reported_when_the_pool_closes() {
    for (script, faults) in [("harmless", vec![]), ("poison", vec!["leak: the poison"])] {
        let mut pool = open(1, 1);
        assert!(pool.next(&mut [light(script)].into_iter()).unwrap().is_some());
        assert_eq!(Vec::from_iter(pool.close()), faults);
    }
}
