//! Case strings, such as `SCALE(type=f32,ne=[10,10,10,10],scale=2.000000)`.
//!
//! Fields were added over time. One that a string lacks has the value that it had before it was added.

mod attention;
mod elementwise;
mod fused;
mod movement;
mod products;
mod rows;

use opconform_backend::UnknownName;
use opconform_oracle::{Case, Invalid};

use crate::{fields::Fields, graph::Graph};

type Built = Result<(), Invalid>;

/// The peer's names of some ops, and how to build their cases.
type Translation = (&'static [&'static str], fn(&mut Fields, &mut Graph) -> Built);

const FAMILIES: &[&[Translation]] =
    &[attention::OPS, elementwise::OPS, fused::OPS, movement::OPS, products::OPS, rows::OPS];

fn split(text: &str) -> Option<(&str, &str)> {
    let (op, fields) = text.trim().strip_suffix(')')?.split_once('(')?;
    let op = op.trim_end();
    op.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some((op, fields))
}

/// The op that `text` names, if it has the form of a case string.
pub fn op_of_string(text: &str) -> Option<&str> {
    split(text).map(|(op, _)| op)
}

/// The case that a case string describes.
pub fn case_from_string(text: &str) -> Result<Case, Invalid> {
    let (op, fields) = split(text).ok_or_else(|| Invalid("expected OP(field=value,...)".into()))?;
    let translations = FAMILIES.iter().copied().flatten();
    let named = translations
        .flat_map(|(names, build)| names.iter().map(move |&name| (name, (name, build))));
    let (op, build) = UnknownName::find("op of a case string", op, named)?;
    let (mut fields, mut graph) = (Fields::parse(fields), Graph::new(op));
    build(&mut fields, &mut graph)?;
    fields.finish()?;
    graph.finish()
}

/// Passes real parameters on under our names, given as `theirs` or as `theirs:ours`.
fn floats(fields: &mut Fields, graph: &mut Graph, names: &[&str]) -> Built {
    for name in names {
        let (theirs, ours) = name.split_once(':').unwrap_or((name, name));
        graph.set(ours, fields.get::<f32>(theirs)?);
    }
    Ok(())
}
