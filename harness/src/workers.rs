//! The pool of workers that run cases, and the options that size it.

use std::{
    env, iter,
    num::NonZeroUsize,
    process::Command,
    sync::{Arc, atomic::AtomicBool},
    thread,
    time::Duration,
};

use opconform_results::Status;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{
    backend::BackendArgs,
    error::Error,
    job::{Entry, Job},
    runner::{Greeting, Loss, Pool, Settings},
    task::{Action, Report},
};

/// More workers than this would exhaust file descriptors before they helped.
const MOST_JOBS: i64 = 256;
/// Page faults cost more than most kernels. This has glibc, for the backend as for the harness, ask
/// for huge pages and keep freed blocks of up to 32 MiB. Other C libraries ignore it.
const MALLOC: &str = "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33554432:\
                      glibc.malloc.trim_threshold=67108864";

/// How to run cases.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct WorkerArgs {
    /// Cases in progress at once [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    pub jobs: Option<u16>,

    /// The limit for one case [default: 60, and more for large cases]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,

    /// Cases that share one worker and its device context [default: 8 on a GPU, otherwise 1]
    #[arg(long, value_name = "N")]
    pub lanes: Option<NonZeroUsize>,

    /// Threads for each case's reference, and for ggml's CPU backend [default: cores / jobs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    threads: Option<u16>,

    /// Say at the end how long the kernels took, summed over the cases
    #[arg(long)]
    kernel_time: bool,

    /// Pass on what the backend prints
    #[arg(short, long)]
    verbose: bool,

    #[arg(skip)]
    is_timed: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("give a number of seconds above 0")
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

impl WorkerArgs {
    /// Makes these the options of a run that times kernels, each of which has the device to itself.
    pub fn prepare_for_timing(&mut self) {
        if self.jobs.replace(1).is_some_and(|jobs| jobs > 1) {
            crate::console::note("perf runs one case at a time, whatever -j says");
        }
        self.is_timed = true;
    }

    /// The number of cases in progress at once.
    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(|| cores().min(MOST_JOBS as usize), usize::from)
    }

    /// The number of threads that each of them may use.
    pub fn threads(&self) -> usize {
        self.threads
            .map_or_else(|| (cores() / self.jobs()).clamp(1, MOST_JOBS as usize), usize::from)
    }

    /// The threads of all the jobs together, as far as there are cores for them.
    pub fn run_threads(&self) -> usize {
        (self.jobs() * self.threads()).min(cores())
    }

    fn settings(&self, backend: &BackendArgs) -> Result<Settings, Error> {
        let program = env::current_exe()
            .map_err(|error| Error::Incomplete(format!("cannot find this program: {error}")))?;
        let mut arguments = backend.arguments();
        let sizes = [
            ("--jobs", Some(self.jobs())),
            ("--threads", Some(self.threads())),
            ("--lanes", self.lanes.map(NonZeroUsize::get)),
        ];
        arguments
            .extend(sizes.iter().filter_map(|&(flag, n)| Some(format!("{flag}={}", n?).into())));
        let mut environment = opconform_ggml::environment(self.is_timed.then(|| self.threads()));
        environment.push(("GLIBC_TUNABLES", MALLOC.into()));
        environment.retain(|(name, _)| env::var_os(name).is_none());
        let command = Box::new(move || {
            let mut command = Command::new(&program);
            command.arg("worker").args(&arguments).envs(environment.clone());
            command
        });
        Ok(Settings { command, jobs: self.jobs(), echo: self.verbose, interrupt: interrupt_flag() })
    }
}

/// A flag that Ctrl-C sets, so that the run can end in order. A second one ends it at once.
fn interrupt_flag() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal ends the process, which is safe too.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag));
        let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
    }
    flag
}

/// Workers with an open backend.
pub struct Workers {
    /// The kernels' time so far, if the user asked for it.
    kernel_time: Option<Duration>,
    pool: Pool<Job, Report>,
    timeout: Option<Duration>,
    backend: BackendArgs,
    threads: usize,
}

impl Workers {
    /// Opens the backend in a first worker, and does `meanwhile`, whose error comes first.
    pub fn open<V>(
        backend: &BackendArgs,
        args: &WorkerArgs,
        meanwhile: impl FnOnce() -> Result<V, Error>,
    ) -> Result<(Self, V), Error> {
        backend.ggml_dir()?;
        let (pool, value) = Pool::open(args.settings(backend)?, meanwhile)?;
        Ok((
            Self {
                pool,
                kernel_time: args.kernel_time.then_some(Duration::ZERO),
                timeout: args.timeout,
                backend: backend.clone(),
                threads: args.threads(),
            },
            value,
        ))
    }

    /// The device and its precision.
    pub fn greeting(&self) -> &Greeting {
        self.pool.greeting()
    }

    /// The command that runs the case `id` as these workers do, for a POSIX shell.
    pub fn replay_command(&self, id: &str) -> String {
        let device = &self.greeting().device;
        let mut words = ["opconform", "replay", id].map(String::from).to_vec();
        let options = self.backend.on(device).arguments();
        words.extend(options.iter().map(|option| option.to_string_lossy().into_owned()));
        // How ggml's CPU backend divides its work can be the fault.
        if self.threads > 1 && device.family == "CPU" {
            words.extend(["--threads".into(), self.threads.to_string()]);
        }
        if let Some(timeout) = self.timeout {
            words.extend(["--timeout".into(), timeout.as_secs_f64().to_string()]);
        }
        // Only a NUL cannot be quoted, and no id or argument holds one.
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }

    /// Ends the workers, and tells the user of any fault that their backends then show.
    pub fn close(&mut self) {
        if let Some(time) = self.kernel_time.take() {
            crate::console::note(format_args!("the kernels took {:.4} s", time.as_secs_f64()));
        }
        for fault in self.pool.close() {
            let fault = crate::console::plain(&fault);
            crate::console::note(format_args!("closing the backend showed a fault: {fault}"));
        }
    }

    /// Losses of workers that no case could be blamed for.
    pub fn unexplained_losses(&self) -> &[Loss] {
        self.pool.unexplained_losses()
    }

    /// Does `action` with each case, and calls `receive` as each ends.
    pub fn run(
        &mut self,
        action: &Action,
        entries: impl Iterator<Item = Entry>,
        mut receive: impl FnMut(Entry, Report) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let timeout = self.timeout;
        let mut jobs = entries.map(|entry| Job { entry, action: action.clone(), timeout });
        while let Some((Job { entry, .. }, ending)) = self.pool.next(&mut jobs)? {
            let report = Report::of(&entry.id, ending);
            self.kernel_time = self.kernel_time.map(|time| time + report.kernel_time);
            receive(entry, report)?;
        }
        Ok(())
    }

    /// Does `action` with one case.
    pub fn run_one(&mut self, action: &Action, entry: Entry) -> Result<Report, Error> {
        let mut only = Report::bare(&entry.id, Status::Skip, "not run".into());
        self.run(action, iter::once(entry), |_, report| {
            only = report;
            Ok(())
        })?;
        Ok(only)
    }
}
