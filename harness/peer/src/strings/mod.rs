//! Case strings, such as `SCALE(type=f32,ne=[10,10,10,10],scale=2.000000)`.
//!
//! Fields were added over time. One that a string lacks has the value that it had before it was added.

mod attention;
mod elementwise;
mod fused;
mod image;
mod movement;
mod products;
mod rearranging;
mod recurrent;
mod rows;
mod training;

use std::{fmt::Display, str::FromStr};

use opconform_backend::UnknownName;
use opconform_oracle::{Case, Invalid};

use crate::{
    fields::Fields,
    graph::{Graph, tensor},
};

type Built = Result<(), Invalid>;

/// The peer's names of some ops, and how to build their cases.
type Translation = (&'static [&'static str], fn(&mut Fields, &mut Graph) -> Built);

const FAMILIES: &[&[Translation]] = &[
    attention::OPS,
    elementwise::OPS,
    fused::OPS,
    image::OPS,
    movement::OPS,
    products::OPS,
    rearranging::OPS,
    recurrent::OPS,
    rows::OPS,
    training::OPS,
];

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

/// Passes parameters on under our names. Each word of `names` is `theirs` or `theirs:ours`.
fn pass_on<T: FromStr + Display>(fields: &mut Fields, graph: &mut Graph, names: &str) -> Built {
    for name in names.split(' ') {
        let (theirs, ours) = name.split_once(':').unwrap_or((name, name));
        graph.set(ours, fields.get::<T>(theirs)?);
    }
    Ok(())
}

fn floats(fields: &mut Fields, graph: &mut Graph, names: &str) -> Built {
    pass_on::<f32>(fields, graph, names)
}

fn integers(fields: &mut Fields, graph: &mut Graph, names: &str) -> Built {
    pass_on::<i32>(fields, graph, names)
}

/// Adds plain inputs that all have the string's one type and shape.
fn alike(fields: &mut Fields, graph: &mut Graph, names: &str) -> Built {
    let operand = tensor(fields.dtype("type")?, fields.shape("ne|ne_a")?);
    names.split(' ').for_each(|name| drop(graph.input(name, operand)));
    Ok(())
}
