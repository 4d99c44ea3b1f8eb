//! A run in progress: every result goes to the counts, the failures and each output.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::{Path, PathBuf},
};

use opconform_results::{
    CaseResult, Header, Mode, Run, Tally,
    output::{Format, Sink},
};
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    console::{self, Summary},
    error::Error,
    findings::Failures,
    job::Entry,
    record::ResultFile,
    runner::Greeting,
    select::Plan,
    task::Report,
    workers::Workers,
};

/// The formats of standard output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Output {
    Console,
    Jsonl,
    Junit,
    Csv,
    Sql,
}

impl Output {
    fn format(self) -> Option<Format> {
        match self {
            Self::Console => None,
            Self::Jsonl => Some(Format::Jsonl),
            Self::Junit => Some(Format::Junit),
            Self::Csv => Some(Format::Csv),
            Self::Sql => Some(Format::Sql),
        }
    }
}

/// Where results go.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The format on standard output
    #[arg(long, value_enum, ignore_case = true, default_value = "console")]
    output: Output,

    /// Also write JSON Lines there, as each case ends
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
}

/// Where the results of many cases go, and what is done before and after them.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Output")]
pub struct SessionArgs {
    #[command(flatten)]
    output: OutputArgs,
    /// Keep the results that --results already holds, and run the rest
    #[arg(long, requires = "results")]
    resume: bool,
    /// The most runs spent on shrinking one failure; 0 traces none
    #[arg(long, value_name = "RUNS", default_value_t = 300)]
    shrink: usize,
}

impl From<OutputArgs> for SessionArgs {
    /// For a run of one case.
    fn from(output: OutputArgs) -> Self {
        Self { output, resume: false, shrink: 0 }
    }
}

impl SessionArgs {
    /// The file that `--results` names.
    pub fn results(&self) -> Option<&Path> {
        self.output.results.as_deref()
    }
}

/// Takes the report on a case.
pub type Receive<'a> = &'a mut dyn FnMut(Report) -> Result<(), Error>;

/// A run that has its header.
pub struct Session {
    /// Holds the results themselves only if `keep` is set.
    run: Run,
    keep: bool,
    shrink: usize,
    summary: Summary,
    failures: Failures,
    /// Standard output, unless it is for people.
    machine: Option<Box<dyn Sink + Send>>,
    file: Option<ResultFile>,
    /// Digests of the ids that had their results before this process began.
    resumed: HashSet<u128>,
}

impl Session {
    /// Starts the outputs. With `keep`, every result stays in memory for [`Self::finish`] to return.
    pub fn start(header: Header, args: &SessionArgs, keep: bool) -> Result<Self, Error> {
        let format = args.output.output.format();
        let machine = format.map(|format| format.start(&header, io::stdout()));
        let mut session = Self {
            run: Run::new(header.clone()),
            keep,
            shrink: args.shrink,
            summary: Summary::default(),
            failures: Failures::default(),
            machine: machine.transpose()?,
            file: None,
            resumed: HashSet::new(),
        };
        session.file = match args.results() {
            Some(path) if args.resume => Some(ResultFile::resume(path, &header, |result| {
                session.resumed.insert(xxh3_128(result.id.as_bytes()));
                session.add(result)
            })?),
            Some(path) => Some(ResultFile::create(path, &header)?),
            None => None,
        };
        Ok(session)
    }

    /// Where text for people goes: standard output, unless a format for machines has it.
    pub fn console(&self) -> Box<dyn Write> {
        match self.machine {
            Some(_) => Box::new(anstream::stderr()),
            None => Box::new(console::stdout()),
        }
    }

    /// Describes the device.
    pub fn introduce(&self, greeting: &Greeting) -> Result<(), Error> {
        let mut out = self.console();
        console::introduce(&mut out, greeting)?;
        Ok(out.flush()?)
    }

    fn add(&mut self, result: CaseResult) -> Result<(), Error> {
        self.file.as_mut().map_or(Ok(()), |file| file.case(&result))?;
        self.machine.as_mut().map_or(Ok(()), |sink| sink.case(&result))?;
        self.summary.add(&result);
        self.failures.add(&result);
        self.run.cases.extend(self.keep.then_some(result));
        Ok(())
    }

    /// Gives `perform` the cases of `plan` that have no result yet, and takes its reports.
    pub fn run(
        &mut self,
        plan: &mut Plan,
        perform: impl FnOnce(&mut dyn Iterator<Item = Entry>, Receive<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let bar = console::progress("running", plan.cases).with_position(self.resumed.len() as u64);
        let resumed = std::mem::take(&mut self.resumed);
        itertools::process_results(plan.entries()?, |entries| {
            let mut entries =
                entries.filter(|entry| !resumed.contains(&xxh3_128(entry.id.as_bytes())));
            perform(&mut entries, &mut |report| {
                let failed = report.result.outcome().is_failure();
                self.summary.add_waits(report.waits);
                self.add(report.result)?;
                if failed {
                    bar.set_message(format!("{} failed", self.summary.tally.failures()));
                }
                bar.inc(1);
                Ok(())
            })
        })?
    }

    /// Traces the failures, ends the outputs and writes the summary. If something stopped the run,
    /// as `ran` tells, what there is is still written.
    pub fn finish(
        mut self,
        ran: Result<(), Error>,
        workers: &mut Workers,
    ) -> Result<(Run, Tally), Error> {
        let is_support = self.run.header.mode == Mode::Support;
        self.run.complete = ran.is_ok();
        let budget = if self.run.complete && !is_support { self.shrink } else { 0 };
        let bar = console::progress("shrinking", self.failures.sets());
        let (groups, stop) =
            std::mem::take(&mut self.failures).group(workers, budget, || bar.inc(1));
        drop(bar);
        self.run.findings = groups.iter().map(|group| group.finding(workers)).collect();

        let ended = self.end(|mut out, session| {
            if session.run.header.mode == Mode::Perf {
                console::speeds(&mut out, &session.run.cases)?;
            }
            session.summary.write(&mut out, is_support)?;
            console::findings(&mut out, &groups, &session.run.findings)
        });
        workers.close();
        for loss in workers.unexplained_losses() {
            console::note(format_args!(
                "a worker was lost outside any one case: {}",
                console::plain(&loss.to_string())
            ));
        }
        ran.and(stop.map_or(Ok(()), Err)).and(ended)
    }

    /// Ends a run that is this one result, and explains it.
    pub fn finish_with(mut self, result: CaseResult) -> Result<(Run, Tally), Error> {
        self.add(result.clone())?;
        self.run.complete = true;
        self.end(|mut out, _| {
            writeln!(out)?;
            console::explain(&mut out, &result)
        })
    }

    /// Ends each output. `details` writes for people, if standard output is theirs.
    fn end(
        mut self,
        details: impl FnOnce(&mut dyn Write, &Self) -> io::Result<()>,
    ) -> Result<(Run, Tally), Error> {
        let mut out = self.console();
        let (findings, complete) = (&self.run.findings, self.run.complete);
        let filed = self.file.take().map_or(Ok(()), |file| file.finish(findings, complete));
        match &mut self.machine {
            Some(sink) => sink.finish(findings, complete)?,
            None => details(&mut out, &self).and_then(|()| writeln!(out))?,
        }
        console::conclude(&mut out, &self.run, &self.summary.tally)?;
        filed.map(|()| (self.run, self.summary.tally))
    }
}
