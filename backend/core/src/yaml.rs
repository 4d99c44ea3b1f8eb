//! Reading YAML files into typed values, with errors that point at the place.
//!
//! This is the only module that uses `serde_yaml`. Anchors and merge keys work, a repeated key or
//! a missing value is an error, and an enum variant with data is a map with one key. Types should
//! deny unknown fields.

mod place;
mod tree;

use std::{borrow::Cow, fmt, fs::File, io::Read, path::Path};

use serde::de::DeserializeOwned;

pub use self::place::Place;
use crate::UnknownName;

/// The largest file that is read, in bytes.
pub const MAX_BYTES: usize = 2 << 20;
/// The deepest nesting of lists and maps.
pub const MAX_DEPTH: usize = 32;
/// The most values in a file, once its aliases are expanded.
pub const MAX_VALUES: usize = 500_000;

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// The name of the file.
    pub file: String,
    /// Where in it, unless the fault is the whole file's.
    pub position: Option<Position>,
    /// What is wrong.
    pub cause: String,
}

/// A point in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    /// The text of that line.
    pub text: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Characters of the line that are shown on each side of the column.
        const CONTEXT: usize = 100;
        let Self { file, position, cause } = self;
        let Some(Position { line, column, text }) = position else {
            return write!(f, "{file}: {cause}");
        };
        let hidden = column.saturating_sub(CONTEXT);
        let shown = text.chars().skip(hidden).take(2 * CONTEXT);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let (margin, indent) = (line.to_string().len(), column - hidden);
        write!(f, "{file}:{line}:{column}: {cause}\n {line} | {shown}\n")?;
        write!(f, " {:margin$} | {:>indent$}", "", "^")
    }
}

/// The text of a YAML file, with its name.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: Cow<'static, str>,
}

impl Source {
    /// Text that is already in memory. Errors call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// Reads a UTF-8 file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let failure = |cause| Error { file: name.clone(), position: None, cause };
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| failure(error.to_string()))?;
        check_size(bytes.len()).map_err(failure)?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            failure(format!("line {line} is not UTF-8; save the file as UTF-8"))
        })?;
        Ok(Self::new(name, text))
    }

    /// The name that errors give.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, less any byte-order mark.
    pub fn text(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    /// The file as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        check_size(self.text.len()).map_err(|cause| self.error_on(None, cause))?;
        if let Some(point) = too_many_brackets(self.text()) {
            return Err(self.error_on(Some(point), tree::too_deep()));
        }
        let tree =
            tree::parse(self.text()).map_err(|(point, cause)| self.error_on(point, cause))?;
        if tree.is_null() {
            return Err(self.error_on(None, "the file is empty".into()));
        }
        let mut track = serde_path_to_error::Track::new();
        let tracked = serde_path_to_error::Deserializer::new(tree, &mut track);
        serde_yaml::with::singleton_map_recursive::deserialize(tracked).map_err(|error| {
            let (place, cause) = (Place::from(track.path()), error.to_string());
            match unknown_name(&cause) {
                Some(("field", unknown)) => self.error_at(&place.its_key(), unknown),
                Some((_, unknown)) => self.error_at(&place, unknown),
                None => self.error_at(&place, cause),
            }
        })
    }

    /// An error that was found after parsing. It points at `place`, or at the nearest enclosing
    /// place that the file has. This reads the text again, so call it only to report.
    pub fn error_at(&self, place: &Place, cause: impl fmt::Display) -> Error {
        self.error_on(place.find(self.text()), cause.to_string())
    }

    fn error_on(&self, point: Option<Point>, cause: String) -> Error {
        let position = point.map(|(line, column)| {
            let text = self.text().lines().nth(line - 1).unwrap_or_default().to_owned();
            Position { line, column, text }
        });
        Error { file: self.name.clone(), position, cause }
    }
}

/// A line and a column, both from 1.
type Point = (usize, usize);

fn point_of(error: &serde_yaml::Error) -> Option<Point> {
    error.location().map(|at| (at.line(), at.column()))
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_BYTES {
        return Err(format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    Ok(())
}

/// The scanner takes time quadratic in the number of open brackets, before any limit of ours could
/// apply. The slack is for brackets in comments and strings, which are counted too.
fn too_many_brackets(text: &str) -> Option<Point> {
    let mut open = 0_usize;
    for (line, characters) in (1..).zip(text.lines()) {
        for (column, character) in (1..).zip(characters.chars()) {
            match character {
                '[' | '{' => open += 1,
                ']' | '}' => open = open.saturating_sub(1),
                _ => {}
            }
            if open > 8 * MAX_DEPTH {
                return Some((line, column));
            }
        }
    }
    None
}

/// Serde lists the valid fields or variants in its message, each in backticks.
fn unknown_name(message: &str) -> Option<(&'static str, UnknownName)> {
    let kinds = [("unknown field `", "field"), ("unknown variant `", "value")];
    let (_, kind) = kinds.into_iter().find(|(start, _)| message.starts_with(start))?;
    let mut names = message.split('`').skip(1).step_by(2);
    Some((kind, UnknownName::new(kind, names.next()?, names)))
}
