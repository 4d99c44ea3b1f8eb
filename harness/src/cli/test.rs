//! `test`, `support`, `perf` and `grad`: take each selected case to the backend.

use itertools::Itertools;
use opconform_backend::Evidence;
use opconform_results::{Header, Mode, Outcome, Tally};

use super::{gate::GateArgs, list, printed};
use crate::{
    backend::BackendArgs,
    console,
    coverage::Coverage,
    error::{Error, Exit},
    perf,
    runner::Greeting,
    select::{Plan, Selected, SelectionArgs},
    session::{Session, SessionArgs},
    task::Action,
    workers::{WorkerArgs, Workers},
};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    backend: BackendArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    workers: WorkerArgs,

    #[command(flatten)]
    output: SessionArgs,

    #[command(flatten)]
    gate: GateArgs,

    /// Print the names that --op takes, and run nothing
    #[arg(long, help_heading = "Selection", conflicts_with_all = ["output", "results"])]
    list_ops: bool,

    /// Show each op's cases by type and layout, and what is claimed but never exercised
    #[arg(long, help_heading = "Selection")]
    #[arg(conflicts_with_all = ["output", "results", "baseline", "list_ops"])]
    show_coverage: bool,
}

/// What is asked of each case.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    Test,
    Support,
    Perf { rounds: u16 },
    Grad,
}

impl Goal {
    fn mode(self) -> Mode {
        match self {
            Self::Test => Mode::Test,
            Self::Support => Mode::Support,
            Self::Perf { .. } => Mode::Perf,
            Self::Grad => Mode::Grad,
        }
    }
}

impl Args {
    pub fn run(mut self, goal: Goal) -> Result<Exit, Error> {
        let mode = goal.mode();
        if mode == Mode::Perf {
            self.workers.prepare_for_timing();
        }
        self.gate.check_apart_from(self.output.results())?;
        let selected = self.selection.resolve(mode)?;
        if self.list_ops {
            return printed(list::lines(selected.ops().map(Ok)));
        }
        let (mut workers, mut plan) =
            Workers::open(&self.backend, &self.workers, || selected.plan())?;
        let greeting = workers.greeting().clone();
        if self.show_coverage {
            let coverage = Coverage::survey(selected.ops(), &mut plan, &mut workers)?;
            let mut out = console::stdout();
            let written =
                console::introduce(&mut out, &greeting).and_then(|()| coverage.write(&mut out));
            return printed(written.map_err(Error::from));
        }
        let header = self.header(mode, &greeting, &selected, &plan)?;
        console::with_fallback_notice(&greeting, || {
            self.run_plan(goal, header, &mut workers, &mut plan)
        })
    }

    fn run_plan(
        &self,
        goal: Goal,
        header: Header,
        workers: &mut Workers,
        plan: &mut Plan,
    ) -> Result<Exit, Error> {
        let gate = self.gate.open(&header)?;
        let keep = gate.needs_results() || header.mode == Mode::Perf;
        let mut session = Session::start(header, &self.output, keep)?;
        let mut console = session.console();
        session.introduce(workers.greeting())?;
        let ran = session.run(plan, |entries, receive| match goal {
            Goal::Test | Goal::Grad => {
                workers.run(&Action::Check, entries, |_, report| receive(report))
            }
            Goal::Support => workers.run(&Action::Claim, entries, |_, report| receive(report)),
            Goal::Perf { rounds } => {
                let open = || Ok(Workers::open(&self.backend, &self.workers, || Ok(()))?.0);
                perf::measure(workers, open, rounds, entries, receive)
            }
        });
        let (run, tally) = session.finish(ran, workers)?;
        if !gate.needs_results() {
            return exit(&run.header, &tally);
        }
        let selected: Vec<String> = plan.entries()?.map_ok(|entry| entry.id).try_collect()?;
        gate.conclude(&run, &selected, &mut console)
    }

    fn header(
        &self,
        mode: Mode,
        greeting: &Greeting,
        selected: &Selected<'_>,
        plan: &Plan,
    ) -> Result<Header, Error> {
        let is_timed_here = mode == Mode::Perf && greeting.device.evidence == Evidence::Cpu;
        Ok(Header {
            threads: is_timed_here.then(|| self.workers.threads()),
            seed: Some(self.selection.seed.value),
            suite: Some(self.selection.suite.to_string()),
            selection: selected.describe(),
            shard: self.selection.shard,
            plan: Some(plan.whole.clone()),
            ..self.backend.header(mode, greeting)?
        })
    }
}

/// The exit code of a complete run with no baseline.
pub fn exit(header: &Header, tally: &Tally) -> Result<Exit, Error> {
    // `support` is meant to run no kernel, so any answer is its work done.
    let done = if header.mode == Mode::Support { tally.total() } else { tally[Outcome::Pass] };
    match (tally.failures(), done, tally.total()) {
        (1.., _, _) => Ok(Exit::Failures),
        (_, 1.., _) => Ok(Exit::Success),
        (_, _, 0) if header.selection.params.is_some() => Err(Error::Incomplete(
            "nothing ran: the selection has no cases; -p matches the ids that `list` prints".into(),
        )),
        (_, _, 0) => Err(Error::Incomplete("nothing ran: the selection has no cases".into())),
        _ if header.evidence == Evidence::Compiled => {
            Err(Error::Incomplete("nothing ran: this driver only compiles kernels".into()))
        }
        _ => Err(Error::Incomplete("nothing ran: every case was skipped".into())),
    }
}
