//! The two loose forms that files use: one value or a list of them, and a map that keeps its order.

use std::{borrow::Cow, fmt, marker::PhantomData};

use opconform_backend::yaml::Place;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::fault::{Fault, ensure};

/// A scalar as text, or a list that is not empty.
#[derive(Clone, Debug)]
pub(crate) enum Item {
    Word(String),
    List(Vec<Item>),
}

/// One item, or a list of items to choose from.
pub(crate) type Values = Item;

impl Item {
    /// The items to choose from, with their places.
    pub(crate) fn items(&self, place: &Place) -> Vec<(&Self, Place)> {
        match self {
            Self::Word(_) => vec![(self, place.clone())],
            Self::List(items) => {
                (0..).zip(items).map(|(at, item)| (item, place.index(at))).collect()
            }
        }
    }

    /// As [`Self::items`], where each choice is itself a list: a flat list is then one choice.
    pub(crate) fn lists(&self, place: &Place) -> Vec<(&Self, Place)> {
        match self {
            Self::List(items) if items.iter().any(|item| matches!(item, Self::List(_))) => {
                self.items(place)
            }
            _ => vec![(self, place.clone())],
        }
    }

    /// The only scalar.
    pub(crate) fn word(&self, place: &Place) -> Result<&str, Fault> {
        match self {
            Self::Word(word) => Ok(word),
            Self::List(_) => Err(Fault::new(place, "expected a single value, not a list")),
        }
    }

    /// The scalars to choose from, each as `read` takes it.
    pub(crate) fn read<T, E: fmt::Display>(
        &self,
        place: &Place,
        mut read: impl FnMut(&str) -> Result<T, E>,
    ) -> Result<Vec<T>, Fault> {
        let one = |(item, place): (&Self, Place)| {
            read(item.word(&place)?).map_err(|cause| Fault::new(&place, cause))
        };
        self.items(place).into_iter().map(one).collect()
    }

    /// As [`Self::read`], for a list of a set length.
    pub(crate) fn read_exactly<T, E: fmt::Display>(
        &self,
        len: usize,
        place: &Place,
        read: impl FnMut(&str) -> Result<T, E>,
    ) -> Result<Vec<T>, Fault> {
        let values = self.read(place, read)?;
        ensure!(values.len() == len, place, "expected {len} values, not {}", values.len());
        Ok(values)
    }

    /// Whether this is just `keyword`.
    pub(crate) fn is(&self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword))
    }
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ItemVisitor)
    }
}

struct ItemVisitor;

macro_rules! words {
    ($($method:ident($scalar:ty) as $format:literal),*) => {$(
        fn $method<E>(self, scalar: $scalar) -> Result<Item, E> {
            Ok(Item::Word(format!($format, scalar)))
        }
    )*};
}

impl<'de> Visitor<'de> for ItemVisitor {
    type Value = Item;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value or a list of values")
    }

    words! {
        visit_bool(bool) as "{}", visit_i64(i64) as "{}", visit_u64(u64) as "{}",
        visit_f64(f64) as "{:?}", visit_str(&str) as "{}"
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Item, A::Error> {
        let items = std::iter::from_fn(|| access.next_element().transpose());
        let items = items.collect::<Result<Vec<_>, _>>()?;
        if items.is_empty() {
            return Err(de::Error::custom("an empty list makes no case"));
        }
        Ok(Item::List(items))
    }
}

impl JsonSchema for Item {
    fn schema_name() -> Cow<'static, str> {
        "Values".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["string", "number", "boolean", "array"],
            "items": generator.subschema_for::<Self>(),
            "minItems": 1,
        })
    }
}

/// A map, in the order of the file.
#[derive(Debug)]
pub(crate) struct Named<T>(Vec<(String, T)>);

impl<T> Named<T> {
    /// More than any op needs, and few enough to search.
    const MAX_LEN: usize = 128;

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &T)> + Clone {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(NamedVisitor(PhantomData))
    }
}

struct NamedVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for NamedVisitor<T> {
    type Value = Named<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of names")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Named<T>, A::Error> {
        let entries = std::iter::from_fn(|| access.next_entry().transpose());
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        let most = Named::<T>::MAX_LEN;
        if entries.len() > most {
            return Err(de::Error::custom(format!(
                "there are more names than the limit of {most}"
            )));
        }
        Ok(Named(entries))
    }
}

impl<T: JsonSchema> JsonSchema for Named<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Named{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": generator.subschema_for::<T>() })
    }
}
