//! The CSV output of `test-backend-ops`, with whatever else the process printed between its rows.

use std::collections::HashMap;

use super::{Log, PeerCase, complaint, death};
use crate::{Mode, Outcome, lines::Line, text};

const REQUIRED: [&str; 6] =
    ["backend_name", "op_name", "op_params", "test_mode", "supported", "error_message"];

pub(super) struct Parser {
    /// The position of each column.
    columns: HashMap<String, usize>,
    width: usize,
    delimiter: u8,
    /// The device of the last row that ran.
    device: Option<String>,
    /// Why the rows may have stopped early.
    stop: Option<String>,
    other_lines: usize,
}

fn split(line: &str, delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).delimiter(delimiter).buffer_capacity(line.len() + 1);
    let record = reader.from_reader(line.as_bytes()).into_records().next();
    let record = record.and_then(Result::ok).unwrap_or_default();
    record.iter().map(|field| field.trim().trim_matches('"').to_owned()).collect()
}

fn flag(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err(format!("`{text:.40}` is neither 1 nor 0")),
    }
}

impl Parser {
    /// The parser for the rows under `line`, if that is a row of column names.
    pub fn from_heading(line: &str) -> Option<Result<Self, String>> {
        let line = line.to_ascii_lowercase();
        if !line.contains("op_params") {
            return None;
        }
        let (delimiter, names) = (*b",;\t|")
            .map(|delimiter| (delimiter, split(line.trim_start_matches(' '), delimiter)))
            .into_iter()
            .find(|(_, names)| names.iter().any(|name| name == "op_name"))?;
        let is_once = |name: &&str| names.iter().filter(|column| column == name).count() == 1;
        if let Some(name) = REQUIRED.into_iter().find(|name| !is_once(name)) {
            return Some(Err(format!("the table needs one column `{name}`")));
        }
        let width = names.iter().rposition(|name| !name.is_empty())? + 1;
        let columns = names.into_iter().zip(0..).collect();
        Some(Ok(Self { columns, width, delimiter, device: None, stop: None, other_lines: 0 }))
    }

    pub fn line(&mut self, line: &Line, log: &mut Log) -> Result<(), String> {
        // The comparison prints its complaint with no line ending, so the row follows it directly.
        let start = line.text.find('"').filter(|&start| complaint(&line.text[..start]).is_some());
        let (before, row) = line.text.split_at(start.unwrap_or(0));
        let fields = split(row.trim_start_matches(' '), self.delimiter);
        let is_row = row.starts_with('"') || fields.iter().any(|text| text.parse::<Mode>().is_ok());
        let is_whole = fields.len() >= self.width && row.matches('"').count() % 2 == 0;
        if fields.iter().all(String::is_empty) && (line.ended || !is_row) {
            Ok(())
        } else if is_row && is_whole && fields[self.width..].iter().all(String::is_empty) {
            self.stop = None;
            self.row(&fields, complaint(before), log)
        } else if let Some((_, message)) = death(&line.text) {
            self.stop.get_or_insert(format!("the process died: {message}"));
            Ok(())
        } else if is_row && !line.ended {
            self.stop = Some(format!("line {} is cut off", line.number));
            Ok(())
        } else if is_row {
            Err(format!("the row is damaged: it has {} fields, not {}", fields.len(), self.width))
        } else {
            self.other_lines += 1;
            Ok(())
        }
    }

    pub fn finish(self, log: &mut Log) {
        log.devices.values_mut().for_each(|device| device.run.complete = self.stop.is_none());
        log.warnings.extend(self.stop);
        if self.other_lines > 0 {
            log.warnings
                .push(format!("lines that are not rows were ignored: {}", self.other_lines));
        }
    }

    fn row(
        &mut self,
        fields: &[String],
        complaint: Option<&str>,
        log: &mut Log,
    ) -> Result<(), String> {
        let optional = |name: &str| Some(fields.get(*self.columns.get(name)?)?.as_str());
        let field = |name| optional(name).unwrap_or_default();
        let mode: Mode = (field("test_mode").parse())
            .map_err(|_| format!("unknown test_mode `{:.40}`", field("test_mode")))?;
        let message = complaint.unwrap_or(field("error_message"));
        let is_clean = message.is_empty() && optional("passed").map_or(Ok(true), flag)?;
        let (outcome, message) = match mode {
            _ if !flag(field("supported"))? => (Outcome::Skip, "not supported"),
            Mode::Support | Mode::Perf => (Outcome::Claimed, ""),
            Mode::Test | Mode::Grad if is_clean => (Outcome::Pass, ""),
            Mode::Test | Mode::Grad => (Outcome::Fail, message),
        };

        // A skip in a test lists the backends that lack the case, of which the reference is last.
        let named = field("backend_name").split(", ").next().unwrap_or_default();
        let is_reference = outcome == Outcome::Skip && mode == Mode::Test && named == "CPU";
        let device = self.device.clone().filter(|_| is_reference).unwrap_or(named.to_owned());
        let header = &mut log.device(&device).run.header;
        header.mode = mode;
        for (name, fact) in [
            ("backend_reg_name", &mut header.family),
            ("device_description", &mut header.description),
            ("build_commit", &mut header.driver),
        ] {
            if !field(name).is_empty() {
                field(name).clone_into(fact);
            }
        }
        let case = PeerCase::new(field("op_name"), field("op_params"));
        if case.op.is_empty() || !case.op.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!("`{:.40}` is not the name of an op", text::line(&case.op)));
        }
        log.add(&device, case.result(outcome, message));
        self.device = Some(device);
        Ok(())
    }
}
