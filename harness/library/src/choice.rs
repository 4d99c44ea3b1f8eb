//! One value of an axis, and reading such values from what a file says.

use std::error::Error;

use opconform_backend::{DType, UnknownName, Usage, Value, yaml::Place};
use opconform_oracle::{Case, Fill, Layout, Param};

use crate::{
    expr::{Expr, Operator},
    fault::{At, Fault, ensure},
    format::{Item, Values},
    groups::{self, IN_PLACE},
    space::{RESULT, Space},
    template::Template,
};

/// In a size, the largest block among the case's types.
pub(crate) const BLOCK: &str = "block";
/// In a size, the first one that the file gives the dim.
pub(crate) const OWN: &str = "own";
/// The most sizes on one axis, ranges included.
const MAX_SIZES: usize = 10_000;

type Read<T> = Result<T, Box<dyn Error>>;
type Choices = Result<Vec<Choice>, Fault>;

#[derive(Clone, Debug)]
pub(crate) enum Choice {
    /// One size for each dim of the axis.
    Sizes(Vec<Size>),
    Shape(Vec<Expr>),
    Type(DType),
    /// The type of another tensor.
    TypeOf(usize),
    Layout(Layout),
    /// The result lies over this input.
    Over(usize),
    Usage(Usage),
    Present(bool),
    Values([f64; 2]),
    Param(Template),
    Steps(Vec<Template>),
    Fill(Fill),
    ReuseMemory(bool),
    Passes(usize),
    Repeats(usize),
    Seed(u64),
    Id(Box<Case>),
}

#[derive(Clone, Debug)]
pub(crate) enum Size {
    /// Written for this very dim.
    Exactly(Expr),
    /// Written for any dim, so the dim's limits apply.
    Near(Expr),
    /// Whatever gives a tensor more than this many elements.
    Beyond(i64),
}

/// An expression whose names are all in `known`.
fn expression<'a>(text: &str, known: impl Iterator<Item = &'a str> + Clone) -> Read<Expr> {
    let expr: Expr = text.parse()?;
    check_names(&expr, known)?;
    Ok(expr)
}

fn check_names<'a>(expr: &Expr, known: impl Iterator<Item = &'a str> + Clone) -> Read<()> {
    match expr.names().into_iter().find(|name| known.clone().all(|known| known != *name)) {
        Some(name) => Err(UnknownName::new("dim", name, known).into()),
        None => Ok(()),
    }
}

/// A number, perhaps written as `2^16 + 1`.
pub(crate) fn constant(text: &str) -> Read<i64> {
    let value = text.parse::<Expr>()?.eval(&|_| None).filter(|&value| value >= 0);
    Ok(value.ok_or_else(|| format!("`{}` is not a number from 0 to 2^63 - 1", text.trim()))?)
}

/// The numbers that `N` or `LOW..HIGH` stands for. Both ends are included.
fn range(text: &str) -> Read<Vec<i64>> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let (low, high) = (constant(low)?, constant(high)?);
    match usize::try_from(high - low) {
        Err(_) => Err(format!("the range `{text}` is empty").into()),
        Ok(MAX_SIZES..) => Err(format!("a range may hold at most {MAX_SIZES} numbers").into()),
        Ok(_) => Ok((low..=high).collect()),
    }
}

/// The sizes in `values`, which may use `earlier` dims.
pub(crate) fn sizes(values: &Values, earlier: &[&str], place: &Place) -> Result<Vec<Expr>, Fault> {
    let known = earlier.iter().copied().chain([BLOCK, OWN]);
    let mut total = 0;
    let read = |word: &str| -> Read<Vec<Expr>> {
        let blocks = word.strip_suffix(" blocks").or_else(|| word.strip_suffix(" block"));
        let blocks = blocks.filter(|count| !count.trim_end().ends_with(['*', '+', '-', '/']));
        let count = blocks.unwrap_or(word);
        let counts = match count.contains("..") {
            true => range(count)?.into_iter().map(Expr::Number).collect(),
            false => vec![expression(count, known.clone())?],
        };
        total += counts.len();
        if total > MAX_SIZES {
            return Err(format!("a dim may have at most {MAX_SIZES} sizes").into());
        }
        let in_blocks = |count| Expr::applied(Operator::Multiply, count, Expr::Name(BLOCK.into()));
        Ok(if blocks.is_some() { counts.into_iter().map(in_blocks).collect() } else { counts })
    };
    Ok(values.read(place, read)?.concat())
}

/// Sizes for several dims that go together, as in `m, k: [[4096, 11008], [5120, 13824]]`.
pub(crate) fn size_tuples(
    values: &Values,
    len: usize,
    as_size: fn(Expr) -> Size,
    place: &Place,
) -> Choices {
    let size = |word: &str| expression(word, [BLOCK, OWN].into_iter()).map(as_size);
    let tuple = |(list, place): (&Item, Place)| list.read_exactly(len, &place, size);
    values.lists(place).into_iter().map(|list| tuple(list).map(Choice::Sizes)).collect()
}

pub(crate) fn shapes(values: &Values, space: &Space, place: &Place) -> Choices {
    let shape = |(list, place): (&Item, Place)| {
        let shape = list.read(&place, |word| expression(word, space.dim_names()))?;
        ensure!(shape.len() <= 4, &place, "a shape has at most 4 dims");
        Ok(Choice::Shape(shape))
    };
    values.lists(place).into_iter().map(shape).collect()
}

/// The one of `names` that `word` spells, in any letter case.
fn spelled<'a>(
    kind: &'static str,
    word: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<&'a str, UnknownName> {
    UnknownName::find(kind, word, names.map(|name| (name, name)))
}

pub(crate) fn types(values: &Values, space: &Space, place: &Place) -> Choices {
    let read = |word: &str| -> Read<Vec<Choice>> {
        if let Some(tensor) = space.tensor_names().position(|name| name == word) {
            return Ok(vec![Choice::TypeOf(tensor)]);
        }
        let name = spelled("type", word, groups::type_names())?;
        Ok(groups::types(name).into_iter().map(Choice::Type).collect())
    };
    Ok(values.read(place, read)?.concat())
}

pub(crate) fn layouts(values: &Values, space: &Space, place: &Place) -> Choices {
    let read = |word: &str| -> Read<Vec<Choice>> {
        if let Some(input) = word.strip_prefix("over ") {
            let inputs = space.tensor_names().zip(0..).skip(RESULT + 1);
            return Ok(vec![Choice::Over(UnknownName::find("input", input.trim(), inputs)?)]);
        }
        if word.contains(['(', ':']) {
            let modifiers = format!(":{}", word.trim_start_matches(':'));
            return Ok(vec![Choice::Layout(modifiers.parse()?)]);
        }
        Ok(match spelled("layout", word, groups::layout_words().chain([IN_PLACE]))? {
            IN_PLACE => (RESULT + 1..space.tensors.len()).map(Choice::Over).collect(),
            name => groups::layouts(name).into_iter().map(Choice::Layout).collect(),
        })
    };
    Ok(values.read(place, read)?.concat())
}

/// Choices from a fixed set of names.
fn among<const N: usize>(
    values: &Values,
    kind: &'static str,
    names: [(&str, Choice); N],
    place: &Place,
) -> Choices {
    values.read(place, |word| UnknownName::find(kind, word, names.clone()))
}

pub(crate) fn usages(values: &Values, _: &Space, place: &Place) -> Choices {
    let names =
        [("compute", Usage::Compute), ("weights", Usage::Weights), ("repacked", Usage::Repacked)];
    among(values, "usage", names.map(|(name, usage)| (name, Choice::Usage(usage))), place)
}

pub(crate) fn presences(values: &Values, _: &Space, place: &Place) -> Choices {
    let names = [("true", Choice::Present(true)), ("false", Choice::Present(false))];
    among(values, "value", names, place)
}

pub(crate) fn memories(values: &Values, _: &Space, place: &Place) -> Choices {
    let names = [("fresh", Choice::ReuseMemory(false)), ("reuse", Choice::ReuseMemory(true))];
    among(values, "memory", names, place)
}

pub(crate) fn value_ranges(values: &Values, _: &Space, place: &Place) -> Choices {
    let bounds = |(list, place): (&Item, Place)| {
        let ends: Vec<f64> = list.read_exactly(2, &place, str::parse)?;
        ensure!(ends[0] <= ends[1], &place, "the range is empty");
        Ok(Choice::Values([ends[0], ends[1]]))
    };
    values.lists(place).into_iter().map(bounds).collect()
}

pub(crate) fn fills(values: &Values, _: &Space, place: &Place) -> Choices {
    Ok(values.read(place, groups::fills)?.into_iter().flatten().map(Choice::Fill).collect())
}

/// Whole numbers and ranges of them, each as `choice` takes it.
pub(crate) fn counts(values: &Values, choice: fn(u32) -> Choice, place: &Place) -> Choices {
    let read = |word: &str| -> Read<Vec<Choice>> {
        range(word)?.into_iter().map(|count| Ok(choice(count.try_into()?))).collect()
    };
    Ok(values.read(place, read)?.concat())
}

pub(crate) fn steps(values: &Values, space: &Space, place: &Place) -> Choices {
    let known = space.dim_names().chain(space.params.iter().map(String::as_str));
    let step = |word: &str| -> Read<Template> {
        let template: Template = word.parse()?;
        template.holes().try_for_each(|hole| match hole {
            Expr::Name(_) => check_names(hole, known.clone()),
            _ => check_names(hole, space.dim_names()),
        })?;
        Ok(template)
    };
    let program = |(list, place): (&Item, Place)| list.read(&place, step).map(Choice::Steps);
    values.lists(place).into_iter().map(program).collect()
}

/// The values of a parameter. One that the op declares is checked against that declaration.
pub(crate) fn params(
    values: &Values,
    declared: Option<&Param>,
    space: &Space,
    place: &Place,
) -> Choices {
    let default = declared.map(Param::default);
    let integral = matches!(default, Some(Value::Int(_) | Value::Ints(_)));
    let scalar = |word: &str| -> Read<Template> {
        match expression(word, space.dim_names()) {
            Ok(expr) if !matches!(default, Some(Value::Choice(..))) => Ok(Template::hole(expr)),
            Err(error) if integral => Err(error),
            _ => Ok(Template::text(word)),
        }
    };
    let value = |(item, place): (&Item, Place)| {
        let template = match item {
            Item::Word(word) => scalar(word).at(&place)?,
            Item::List(_) => Template::list(item.read(&place, scalar)?),
        };
        let constant =
            template.render(|hole| hole.eval(&|_| None).map(|n| n.to_string()).ok_or(()));
        if let (Some(param), Ok(text)) = (declared, constant) {
            param.parse(&text).at(&place)?;
        }
        Ok(Choice::Param(template))
    };
    let takes_list = matches!(default, Some(Value::Ints(_)));
    let items = if takes_list { values.lists(place) } else { values.items(place) };
    items.into_iter().map(value).collect()
}

pub(crate) fn ids(values: &Values, space: &Space, place: &Place) -> Choices {
    values.read(place, |id| -> Read<Choice> {
        let case: Case = id.parse()?;
        case.lower()?;
        if case.label != space.label {
            return Err(format!("this id is of {}, not {}", case.label, space.label).into());
        }
        Ok(Choice::Id(Box::new(case)))
    })
}
