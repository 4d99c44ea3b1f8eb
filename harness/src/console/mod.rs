//! What people read: progress, the summary of a run, and the explanation of a failure.
//!
//! Colour is written always, and `anstream` takes it out where it is unwanted.

mod failure;
mod progress;
mod speeds;
mod summary;
mod table;

use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use opconform_backend::Evidence;
use opconform_results::{Header, Outcome, Run, Tally};

pub use failure::{explain, findings};
pub use opconform_results::text::{count as counted, line as plain};
pub use progress::progress;
pub use speeds::speeds;
pub use summary::Summary;
pub use table::Table;

use crate::{precision::Override, runner::Greeting};

const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default();

/// Standard output, buffered. It has colour only on a terminal, and never with `NO_COLOR`.
pub fn stdout() -> impl Write {
    BufWriter::new(anstream::stdout())
}

/// Tells the user something on standard error.
pub fn note(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{WARY}note:{WARY:#} {message}");
}

/// Reports the error that ends the command.
pub fn error(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {message}");
}

/// Does `work`. If the emulator stands in for a GPU, says so first and last.
pub fn with_fallback_notice<V>(greeting: &Greeting, work: impl FnOnce() -> V) -> V {
    let notice = || {
        if greeting.fallback {
            let device = &greeting.device.name;
            note(format!(
                "this machine has no Intel GPU, so {device} stands in; results are emulated"
            ));
        }
    };
    notice();
    let value = work();
    notice();
    value
}

/// Describes the device, and the precision by which it is judged.
pub fn introduce(out: &mut impl Write, greeting: &Greeting) -> io::Result<()> {
    let Greeting { device, profile, .. } = greeting;
    let [name, description, driver] =
        [&device.name, &device.description, &device.driver].map(|it| plain(it));
    writeln!(out, "{HEADING}device{HEADING:#}     {name}: {description} ({driver})")?;
    writeln!(out, "{HEADING}evidence{HEADING:#}   {}", evidence(device.evidence))?;
    let entries = Override::all_of(&profile.precision).format(" ");
    writeln!(out, "{HEADING}precision{HEADING:#}  {}: {FAINT}{entries}{FAINT:#}", profile.name)
}

fn evidence(evidence: Evidence) -> String {
    let meaning = match evidence {
        Evidence::Hardware => "kernels run on a GPU",
        Evidence::Emulated => "kernels run in the emulator, not on hardware",
        Evidence::Cpu => "kernels run on a CPU",
        Evidence::Compiled => "a driver accepts the kernels, and none runs",
        Evidence::Imported => "from another tool's log",
    };
    format!("{evidence}: {meaning}")
}

fn style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Pass => GOOD,
        Outcome::Skip | Outcome::Claimed => Style::new(),
        _ => BAD,
    }
}

/// Writes the last line of a run, and flushes.
pub fn conclude(out: &mut impl Write, run: &Run, tally: &Tally) -> io::Result<()> {
    let style = if tally.failures() > 0 || !run.complete { BAD } else { HEADING };
    let Header { device, evidence, .. } = &run.header;
    write!(out, "{style}{tally}{style:#} on {} ({evidence})", plain(device))?;
    if !run.findings.is_empty() {
        write!(out, "; {}", counted(run.findings.len(), "finding"))?;
    }
    writeln!(out, "{}", if run.complete { "" } else { "; the run is incomplete" })?;
    out.flush()
}
