//! JUnit XML, with one suite for each op.
//!
//! A suite's counts come before its cases, so the document is written when the run ends.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    time::Duration,
};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{
    Sink,
    peer::{TIMING_COLUMNS, timing_cells},
};
use crate::{CaseResult, Finding, Header, Status};

pub(super) struct Junit<W> {
    out: W,
    header: Header,
    cases_by_op: BTreeMap<String, Vec<TestCase>>,
}

impl<W: Write> Junit<W> {
    pub fn start(header: &Header, out: W) -> Self {
        Self { out, header: header.clone(), cases_by_op: BTreeMap::new() }
    }

    fn suite(&self, name: &str, cases: Vec<TestCase>) -> TestSuite {
        let header = &self.header;
        let mut suite = TestSuite::new(xml_text(name));
        suite.add_test_cases(cases).add_properties([
            ("device", xml_text(&header.device).as_str()),
            ("description", &xml_text(&header.description)),
            ("driver", &xml_text(&header.driver)),
            ("evidence", &header.evidence.to_string()),
        ]);
        suite
    }
}

/// Replaces the characters that XML cannot hold even when escaped, and that quick-junit lets by.
fn xml_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn status(case: &CaseResult) -> TestCaseStatus {
    let mut status = match case.status {
        Status::Pass => return TestCaseStatus::success(),
        Status::Skip => TestCaseStatus::skipped(),
        Status::Fail | Status::Flaky => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Crash | Status::Timeout => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(xml_text(case.reason()));
    if case.status != Status::Skip {
        status.set_type(case.status.to_string());
    }
    status
}

impl<W: Write> Sink for Junit<W> {
    fn case(&mut self, case: &CaseResult) -> io::Result<()> {
        let mut test = TestCase::new(xml_text(&case.id), status(case));
        test.set_classname(xml_text(&format!("{}.{}", self.header.device, case.op)));
        if let Some(timing) = &case.timing {
            // Readers round `time` to milliseconds, which few kernels take.
            test.add_properties(
                TIMING_COLUMNS
                    .into_iter()
                    .zip(&timing_cells(timing))
                    .map(|(name, cell)| (name, cell.as_str())),
            );
            test.time = Duration::try_from_secs_f64(timing.time_us * 1e-6).ok();
        }
        self.cases_by_op.entry(case.op.clone()).or_default().push(test);
        Ok(())
    }

    fn finish(&mut self, _: &[Finding], complete: bool) -> io::Result<()> {
        if !complete {
            // CI systems know only of tests, so a run that stopped early needs one that fails.
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message("the run stopped before every selected case had a result");
            let test = TestCase::new("the run is complete", status);
            self.cases_by_op.entry("opconform".into()).or_default().push(test);
        }
        let Header { device, evidence, .. } = &self.header;
        let mut report = Report::new(xml_text(&format!("opconform on {device} ({evidence})")));
        for (op, cases) in std::mem::take(&mut self.cases_by_op) {
            report.add_test_suite(self.suite(&op, cases));
        }
        // Serialising to memory first keeps a closed pipe an `io::Error` of its own kind.
        let xml = report.to_string().map_err(io::Error::other)?;
        self.out.write_all(xml.as_bytes())?;
        self.out.flush()
    }
}
