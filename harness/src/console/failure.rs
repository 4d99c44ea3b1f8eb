//! Explains one result, and the findings of a run.

use std::io::{self, Write};

use itertools::Itertools;
use opconform_oracle::Mismatch;
use opconform_results::{CaseResult, Finding, Status};

use super::{BAD, FAINT, HEADING, Table, counted, plain, style};
use crate::findings::Group;

/// Writes each finding with its smallest case.
pub fn findings(out: &mut impl Write, groups: &[Group], findings: &[Finding]) -> io::Result<()> {
    for (number, (group, finding)) in (1..).zip(groups.iter().zip(findings)) {
        let (cause, cases) = (plain(&finding.cause), counted(finding.cases, "case"));
        writeln!(
            out,
            "\n{BAD}Finding {number}{BAD:#} {HEADING}{}: {cause}{HEADING:#} ({cases})",
            finding.op
        )?;
        explain(out, &group.minimal)?;
        writeln!(out, "  replay   {}", plain(&finding.replay))?;
    }
    Ok(())
}

/// Writes a case and how it ended.
pub fn explain(out: &mut impl Write, result: &CaseResult) -> io::Result<()> {
    writeln!(out, "  case     {}", result.id)?;
    let detail = match (result.status, result.error_ratio) {
        (Status::Pass, Some(ratio)) if ratio > 0.0 => {
            format!("the largest error is {:.1}% of its bound", 100.0 * ratio)
        }
        (Status::Pass, _) => "every check held".into(),
        _ => plain(result.reason()),
    };
    let style = style(result.outcome());
    writeln!(out, "  {style}{:<7}{style:#}  {detail}", result.status.to_string())?;
    if !result.kernels.is_empty() {
        writeln!(out, "  kernels  {}", plain(&result.kernels.iter().unique().join(", ")))?;
    }
    result.mismatch.as_ref().map_or(Ok(()), |mismatch| wrong_elements(out, mismatch))
}

fn wrong_elements(out: &mut impl Write, mismatch: &Mismatch) -> io::Result<()> {
    const INDENT: &str = "           ";
    // The reason names the pattern, and a picture of one kind of cell says no more than that.
    if !mismatch.map.iter().flat_map(|row| row.chars()).all_equal() {
        mismatch.map.iter().try_for_each(|row| writeln!(out, "{INDENT}{FAINT}{row}{FAINT:#}"))?;
    }
    let mut table = Table::new(1, ["index", "got", "expected", "bound"]);
    for element in &mismatch.worst {
        let index = format!("{}[{}]", mismatch.tensor, element.index.iter().format(","));
        table.row([&index, &element.got, &element.expected, &element.bound]);
    }
    table.write(out, INDENT)
}
