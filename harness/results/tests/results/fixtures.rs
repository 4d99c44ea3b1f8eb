//! Small runs to test with.

use std::path::Path;

use opconform_backend::{Device, Evidence};
use opconform_results::{
    CaseResult, FileError, Header, Mode, Reader, Run, Status, gate::Baseline, output::Format,
};

pub fn header() -> Header {
    let device = Device {
        name: "gpu".into(),
        description: "Test GPU".into(),
        driver: "driver 1".into(),
        family: "Level Zero".into(),
        pci_id: Some(0xe20b),
        memory: None,
        evidence: Evidence::Hardware,
    };
    Header {
        seed: Some(1),
        suite: Some("standard".into()),
        ..Header::new(Mode::Test, "l0", &device)
    }
}

/// A case of the op that `id` starts with.
pub fn case(id: &str, status: Status) -> CaseResult {
    let op = id.split(' ').next().unwrap_or_default();
    match status {
        Status::Pass => CaseResult::passed(id, op),
        Status::Skip => CaseResult::new(id, op, status, "a rule"),
        _ => CaseResult {
            symptom: Some("wrong values".into()),
            ..CaseResult::new(id, op, status, "3 of 9 are wrong")
        },
    }
}

pub fn run(cases: &[(&str, Status)]) -> Run {
    let cases = cases.iter().map(|&(id, status)| case(id, status)).collect();
    Run { cases, complete: true, ..Run::new(header()) }
}

pub fn blessed(run: &Run) -> Baseline {
    Baseline::new(&run.header).bless(run).expect("the run is complete")
}

pub fn jsonl(run: &Run) -> Vec<u8> {
    let mut bytes = Vec::new();
    let sink = Format::Jsonl.start(&run.header, &mut bytes);
    sink.and_then(|mut sink| run.write(&mut *sink)).expect("memory can be written");
    bytes
}

pub fn read_run(bytes: &[u8]) -> Result<Run, FileError> {
    Run::from_reader(Reader::new(bytes, Path::new("run"))?)
}

pub fn read_baseline(bytes: impl AsRef<[u8]>) -> Result<Baseline, FileError> {
    Baseline::from_reader(bytes.as_ref(), Path::new("baseline"))
}

/// `text` as editors and shells save it.
pub fn saved_forms(text: &str) -> [Vec<u8>; 5] {
    [
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', " \n\n").into(),
        text.trim_end().into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}
