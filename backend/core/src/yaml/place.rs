//! The way to a value in a file, and the search for its line and column.
//!
//! `serde_yaml` tells a position only in an error, so the search walks the text and fails on
//! purpose at the value that it wants.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_path_to_error::Segment;

use super::{Point, point_of, tree::MERGE};

/// The way from the top of a file to a value, as in `Place::root().key("cases").index(2)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    steps: Vec<Step>,
    on_key: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Key(String),
    Index(usize),
}

impl Place {
    /// The top of the file.
    pub fn root() -> Self {
        Self::default()
    }

    /// The value under `key` in the map at this place.
    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    /// An item, from 0, of the list at this place.
    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    /// The key that leads to this place, rather than its value.
    pub fn its_key(&self) -> Self {
        Self { steps: self.steps.clone(), on_key: true }
    }

    fn then(&self, step: Step) -> Self {
        Self { steps: [self.steps.as_slice(), &[step]].concat(), on_key: false }
    }

    pub(super) fn find(&self, text: &str) -> Option<Point> {
        (0..=self.steps.len()).rev().find_map(|len| {
            let on_key = self.on_key && len == self.steps.len();
            [false, true].into_iter().find_map(|in_merges| {
                let search = Search { steps: &self.steps[..len], on_key, in_merges };
                point_of(&search.deserialize(serde_yaml::Deserializer::from_str(text)).err()?)
            })
        })
    }
}

impl From<serde_path_to_error::Path> for Place {
    fn from(path: serde_path_to_error::Path) -> Self {
        let steps = path.iter().map_while(|segment| match segment {
            Segment::Seq { index } => Some(Step::Index(*index)),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(Step::Key(key.clone())),
            Segment::Unknown => None,
        });
        Self { steps: steps.collect(), on_key: false }
    }
}

/// Fails at the end of `steps`, and succeeds if they lead nowhere. A scalar on the way fails too,
/// which makes it the nearest place.
#[derive(Clone, Copy)]
struct Search<'a> {
    steps: &'a [Step],
    on_key: bool,
    in_merges: bool,
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let (step, steps) = self.steps.split_first().ok_or_else(found)?;
        for index in 0.. {
            let item = match step {
                Step::Index(wanted) if *wanted == index => {
                    access.next_element_seed(Self { steps, ..self })?
                }
                Step::Key(_) if self.in_merges => access.next_element_seed(self)?,
                _ => access.next_element::<IgnoredAny>()?.map(drop),
            };
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let (step, steps) = self.steps.split_first().ok_or_else(found)?;
        let fail_on = (self.on_key && steps.is_empty()).then_some(step);
        while let Some(key) = access.next_key_seed(Key { fail_on })? {
            match key {
                key if key == *step => access.next_value_seed(Self { steps, ..self })?,
                Step::Key(key) if self.in_merges && key == MERGE => access.next_value_seed(self)?,
                _ => access.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }
}

struct Key<'a> {
    fail_on: Option<&'a Step>,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Step;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Step, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = Step;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Step, E> {
        let step = Step::Key(key.to_owned());
        if self.fail_on == Some(&step) { Err(found()) } else { Ok(step) }
    }
}

fn found<E: de::Error>() -> E {
    E::custom("found")
}
