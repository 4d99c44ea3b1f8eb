//! From text to an untyped tree: limits, repeated keys and merge keys.

use std::cell::{Cell, RefCell};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_yaml::{Mapping, Value};

use super::{MAX_DEPTH, MAX_VALUES, Point, point_of};

/// The key whose maps are merged into the map that has it.
pub(super) const MERGE: &str = "<<";

pub(super) fn too_deep() -> String {
    format!("lists and maps are nested deeper than the limit of {MAX_DEPTH}")
}

pub(super) fn parse(text: &str) -> Result<Value, (Option<Point>, String)> {
    let state = State::default();
    let root = Node { state: &state, depth: 0, key_of: None };
    root.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(|error| {
        let point = point_of(&error);
        let cause = state.refusal.take().unwrap_or_else(|| {
            let suffix = point.map(|(line, column)| format!(" at line {line} column {column}"));
            let message = error.to_string().replacen(&suffix.unwrap_or_default(), "", 1);
            explained(message, text, point)
        });
        (point, cause)
    })
}

/// The scanner's `message`, in other words where its own hide the cause.
fn explained(message: String, text: &str, point: Option<Point>) -> String {
    if message == "repetition limit exceeded" {
        return "the file's aliases expand past the limit".into();
    }
    // The scanner may stumble only on the line after a bad blank.
    let near = point.map_or(0, |(line, _)| line);
    let mut lines = (1..).zip(text.lines()).take(near).skip(near.saturating_sub(2));
    let blank = lines.find_map(|(number, line): (usize, &str)| match line {
        _ if line.trim_start_matches(' ').starts_with('\t') => {
            Some((number, "is indented with a tab"))
        }
        _ if line.contains('\u{a0}') => Some((number, "has a no-break space")),
        _ => None,
    });
    match blank {
        Some((line, fault)) => format!("{message}; line {line} {fault}, where YAML needs spaces"),
        None => message,
    }
}

#[derive(Default)]
struct State {
    values: Cell<usize>,
    /// Our own cause, kept apart from the path and the position that `serde_yaml` adds to it.
    refusal: RefCell<Option<String>>,
}

#[derive(Clone, Copy)]
struct Node<'a> {
    state: &'a State,
    depth: usize,
    /// For a key, the entries before it.
    key_of: Option<&'a Mapping>,
}

impl Node<'_> {
    fn refuse<E: de::Error>(self, cause: String) -> E {
        let error = E::custom(&cause);
        self.state.refusal.replace(Some(cause));
        error
    }

    /// Counts a finished value. A long string counts as several, since aliases copy it.
    fn accept<E: de::Error>(self, value: Value) -> Result<Value, E> {
        let values = self.state.values.get() + 1 + value.as_str().map_or(0, |text| text.len() / 64);
        self.state.values.set(values);
        if values > MAX_VALUES {
            let cause = format!("the file expands to more than the limit of {MAX_VALUES} values");
            return Err(self.refuse(cause));
        }
        if self.key_of.is_some_and(|earlier| earlier.contains_key(&value)) {
            let key = serde_yaml::to_string(&value).unwrap_or_default();
            return Err(self.refuse(format!("the key `{}` is repeated", key.trim_end())));
        }
        Ok(value)
    }

    fn child<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(self.refuse(too_deep()));
        }
        Ok(Self { depth: self.depth + 1, key_of: None, ..self })
    }

    /// A map's own keys win over merged ones, and an earlier merged map over a later one.
    fn merge<E: de::Error>(self, map: &mut Mapping) -> Result<(), E> {
        let sources = match map.shift_remove(MERGE) {
            None => return Ok(()),
            Some(Value::Sequence(sources)) => sources,
            Some(source) => vec![source],
        };
        for source in sources {
            let Value::Mapping(source) = source else {
                return Err(self.refuse(format!("`{MERGE}` takes a map or a list of maps")));
            };
            for (key, value) in source {
                map.entry(key).or_insert(value);
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($scalar:ty)),*) => {$(
        fn $method<E: de::Error>(self, scalar: $scalar) -> Result<Value, E> {
            self.accept(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("text, a number of at most 64 bits, a list or a map, with no `!tag`")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        // Serde would take `key:` with nothing after it for a key that was left out.
        if self.depth > 0 { Err(self.refuse("a value is missing".into())) } else { Ok(Value::Null) }
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let child = self.child()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(child)? {
            items.push(item);
        }
        self.accept(Value::Sequence(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let child = self.child()?;
        let mut map = Mapping::new();
        while let Some(key) = access.next_key_seed(Node { key_of: Some(&map), ..child })? {
            map.insert(key, access.next_value_seed(child)?);
        }
        self.merge(&mut map)?;
        self.accept(Value::Mapping(map))
    }
}
