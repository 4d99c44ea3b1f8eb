//! The table as it is written. Its doc comments are the descriptions in the JSON Schema.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use opconform_backend::syntax;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

/// Which kernel runs each op, and on what.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "opconform supports-op table")]
pub struct TableFile {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
    /// A call goes to the first entry whose rules it meets, and is skipped if there is none.
    pub entries: Vec<EntryFile>,
}

/// One kernel, and the calls that it takes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EntryFile {
    /// The ops, such as `MUL_MAT`.
    pub op: List,
    /// The SPIR-V file, relative to the table.
    pub module: String,
    /// The kernel in it. `$op` stands for the op's name in lower case, and is the default.
    pub kernel: Option<String>,
    /// For `dst` and each of `src0`, `src1`... that the kernel takes: type names, `float`,
    /// `quantized`, `any`, another operand for its type, or `none` if it may be left out.
    pub types: BTreeMap<String, List>,
    /// What operands' layouts must be: `contiguous`, `unit-stride` or `unaliased`.
    #[serde(default)]
    pub layout: BTreeMap<String, List>,
    /// Further conditions, such as `src0.ne0 % 32 == 0`.
    #[serde(default)]
    pub require: List,
    /// The values of the module's specialisation constants, in order of id.
    #[serde(default)]
    pub constants: List,
    /// The kernel's arguments: operands, their `.view`s, formulas and `local(BYTES)`.
    pub args: List,
    /// The size of a work-group in up to three dims.
    pub group_size: List,
    /// The number of work-groups in up to three dims.
    pub group_count: List,
}

/// Items separated by commas, written as one string or as a YAML list. A list is joined up again,
/// since YAML splits `[min(a, b)]` at its comma.
#[derive(Default)]
pub struct List(pub String);

impl List {
    /// The items. Commas within parentheses do not separate them.
    pub fn items(&self) -> impl Iterator<Item = &str> {
        syntax::items(&self.0).filter(|item| !item.is_empty())
    }
}

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ListVisitor).map(List)
    }
}

struct ListVisitor;

impl<'de> de::Visitor<'de> for ListVisitor {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, a number, a formula or a list of them")
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_i64<E>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_u64<E>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_f64<E>(self, number: f64) -> Result<String, E> {
        Ok(format!("{number:?}"))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<String, A::Error> {
        let mut items = Vec::new();
        while let Some(List(item)) = list.next_element()? {
            items.push(item);
        }
        Ok(items.join(", "))
    }
}

impl JsonSchema for List {
    fn schema_name() -> Cow<'static, str> {
        "List".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["string", "number", "array"],
            "items": { "type": ["string", "number", "array"] },
        })
    }
}
