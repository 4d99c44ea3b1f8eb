//! The names that files give to layouts, and to groups of types, layouts and fills.

use itertools::Itertools;
use opconform_backend::{DType, UnknownName};
use opconform_oracle::{Case, Fill, Layout, case::Destination};

const PLAIN: Layout = Layout::CONTIGUOUS;

/// The layouts with a name of their own, those that real models have first. Counts are in blocks.
const LAYOUTS: [(&str, Layout); 15] = [
    ("contiguous", PLAIN),
    ("view", Layout { view: true, ..PLAIN }),
    ("padded-rows-aligned", Layout { pad: [16, 0, 0, 0], ..PLAIN }),
    ("padded-planes", Layout { pad: [0, 1, 0, 0], ..PLAIN }),
    ("swapped-1-2", Layout { order: [0, 2, 1, 3], ..PLAIN }),
    // A multiple of 256 bytes in any type of even size.
    ("offset-aligned", Layout { offset: 128, ..PLAIN }),
    ("padded-rows", Layout { pad: [3, 0, 0, 0], ..PLAIN }),
    ("padded-cubes", Layout { pad: [0, 0, 1, 0], ..PLAIN }),
    ("transposed", Layout { order: [1, 0, 2, 3], ..PLAIN }),
    ("swapped-2-3", Layout { order: [0, 1, 3, 2], ..PLAIN }),
    ("inner-stride", Layout { step: 2, ..PLAIN }),
    ("offset-one", Layout { offset: 1, ..PLAIN }),
    ("zero-stride-1", Layout { zero: [false, true, false, false], ..PLAIN }),
    ("zero-stride-2", Layout { zero: [false, false, true, false], ..PLAIN }),
    ("zero-stride-3", Layout { zero: [false, false, false, true], ..PLAIN }),
];
const REALISTIC_LAYOUTS: usize = 6;

/// The name of a destination that lies over an input.
pub(crate) const IN_PLACE: &str = "in-place";

/// The layouts that files can name.
pub fn sample_layouts() -> impl Iterator<Item = (&'static str, Layout)> {
    LAYOUTS.into_iter()
}

/// The name of each input's layout, and then of each destination that is not plain. Other orders
/// of the dims are `permuted`, and anything else with no name is `strided`.
pub fn layout_names(case: &Case) -> Vec<&'static str> {
    let name = |layout: Layout| match sample_layouts().find(|named| named.1 == layout) {
        Some((name, _)) => name,
        None if layout == Layout { order: layout.order, ..PLAIN } => "permuted",
        None => "strided",
    };
    let destinations = case.uses().filter_map(|used| match used.dst {
        Destination::Over(_) => Some(IN_PLACE),
        Destination::Fresh { layout, .. } => (layout != PLAIN).then(|| name(layout)),
    });
    case.inputs.iter().map(|input| name(input.layout)).chain(destinations).collect()
}

/// The names of layouts and of their groups.
pub(crate) fn layout_words() -> impl Iterator<Item = &'static str> + Clone {
    LAYOUTS.iter().map(|&(name, _)| name).chain(["realistic", "permuted", "zero-stride", "any"])
}

/// The layouts that one of [`layout_words`] stands for.
pub(crate) fn layouts(name: &str) -> Vec<Layout> {
    let named = LAYOUTS.iter().map(|&(_, layout)| layout);
    match name {
        "any" => named.collect(),
        "realistic" => named.take(REALISTIC_LAYOUTS).collect(),
        "zero-stride" => named.filter(|layout| layout.zero != PLAIN.zero).collect(),
        "permuted" => {
            let orders = (0..4).permutations(4).filter_map(|order| order.try_into().ok());
            orders.skip(1).map(|order| Layout { order, ..PLAIN }).collect()
        }
        _ => LAYOUTS.iter().filter(|named| named.0 == name).map(|named| named.1).collect(),
    }
}

pub(crate) fn type_names() -> impl Iterator<Item = &'static str> + Clone {
    DType::ALL.iter().map(|dtype| dtype.name()).chain(["float", "quantized", "integer", "any"])
}

/// The types that one of [`type_names`] stands for.
pub(crate) fn types(name: &str) -> Vec<DType> {
    let member = |dtype: &DType| match name {
        "any" => true,
        "float" => dtype.is_float() && *dtype != DType::F64,
        "integer" => dtype.is_integer(),
        // These two only ever hold activations, inside a backend.
        "quantized" => dtype.is_quantized() && !matches!(dtype, DType::Q8_1 | DType::Q8_K),
        _ => dtype.name() == name,
    };
    DType::ALL.iter().copied().filter(member).collect()
}

/// Every fill, the normal one first.
pub(crate) fn all_fills() -> Vec<Fill> {
    Fill::ALL.iter().copied().sorted_by_key(|&fill| fill != Fill::Normal).collect()
}

pub(crate) fn fills(name: &str) -> Result<Vec<Fill>, UnknownName> {
    if name.eq_ignore_ascii_case("any") { Ok(all_fills()) } else { Ok(vec![name.parse()?]) }
}
