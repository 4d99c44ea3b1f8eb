//! The files as they are written. The comments on the fields are what editors show.

mod values;

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::values::{Item, Named, Values};
use crate::Suite;

/// The version of the format that this build reads.
const VERSION: u32 = 1;

/// The JSON Schema of a case file.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(CaseFile)
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
#[schemars(inline, extend("const" = VERSION))]
pub(crate) struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let unknown = || format!("this build reads version {VERSION} of the format, not {version}");
        (version == VERSION).then_some(Self).ok_or_else(unknown)
    }
}

/// Declares a struct with the fields of [`Axes`] after its own. Serde's `flatten` would do the
/// same, but it loses positions and unknown fields.
macro_rules! with_axes {
    ($(#[$meta:meta])* struct $name:ident { $($own:tt)* }) => {
        $(#[$meta])*
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name {
            $($own)*
            /// Named sizes: numbers, expressions, `1..9` or `1..9 blocks`.
            #[serde(default)]
            dims: Named<Values>,
            /// The inputs by name, and the result as `dst`.
            #[serde(default)]
            tensors: Named<TensorAxes>,
            /// The op's parameters. In a graph, the values of `$name` in the steps.
            #[serde(default)]
            params: Named<Values>,
            /// The steps of a graph or a sequence, spelled as in an id.
            steps: Option<Values>,
            /// The kinds of data, or `any`.
            fill: Option<Values>,
            /// `fresh`, or `reuse` to give results the memory of dead tensors.
            memory: Option<Values>,
            /// How many times the steps run, with the same weights and new activations.
            passes: Option<Values>,
            /// How many times the case runs with the same data.
            repeats: Option<Values>,
            /// Numbers to add to the run's seed, for more data of the same kind.
            seeds: Option<Values>,
        }

        impl $name {
            pub(crate) fn axes(&self) -> Axes<'_> {
                Axes {
                    dims: &self.dims,
                    tensors: &self.tensors,
                    params: &self.params,
                    steps: self.steps.as_ref(),
                    fill: self.fill.as_ref(),
                    memory: self.memory.as_ref(),
                    passes: self.passes.as_ref(),
                    repeats: self.repeats.as_ref(),
                    seeds: self.seeds.as_ref(),
                }
            }
        }
    };
}

/// What a file, a variant and an entry can all set.
#[derive(Clone, Copy)]
pub(crate) struct Axes<'a> {
    pub dims: &'a Named<Values>,
    pub tensors: &'a Named<TensorAxes>,
    pub params: &'a Named<Values>,
    pub steps: Option<&'a Values>,
    pub fill: Option<&'a Values>,
    pub memory: Option<&'a Values>,
    pub passes: Option<&'a Values>,
    pub repeats: Option<&'a Values>,
    pub seeds: Option<&'a Values>,
}

with_axes! {
    /// Cases for one op, or for a family of ops with the same operands.
    struct CaseFile {
        /// The version of the format.
        #[serde(rename = "version")]
        _version: Version,
        /// The op, a list of ops, or the name of the graph that `steps` gives.
        pub op: Values,
        /// Dims and tensors that `each_*` and `every_*` leave alone.
        #[serde(default)]
        pub fixed: Vec<String>,
        /// The sizes that `each_dim`, `every_dim` and `grow_to` may give a dim.
        #[serde(default)]
        pub limits: Named<Limits>,
        /// Changes for single ops of a family.
        #[serde(default)]
        pub for_op: Named<Changes>,
        /// Further forms of the op, whose values go together. Each gets the shared kinds too.
        #[serde(default)]
        pub variants: Named<Changes>,
        /// The shared kinds to apply. By default all, in a file that has `tensors`.
        pub kinds: Option<Vec<String>>,
        /// Cases beyond the shared kinds.
        #[serde(default)]
        pub cases: Vec<Entry>,
    }
}

with_axes! {
    /// Values that replace the file's, or add to them.
    struct Changes {}
}

with_axes! {
    /// Every combination of the values that it lists. All else takes the file's first value.
    struct Entry {
        /// A name of its own within the file. It seeds the draws.
        pub name: String,
        /// The fault that these cases would find.
        #[serde(default)]
        pub why: String,
        /// The smallest suite that has these cases.
        #[serde(default)]
        pub suite: Suite,
        /// The ops of the file that it is for. By default all.
        pub op: Option<Values>,
        /// The variants that it is for: names, `base` or `any`. By default `base`.
        pub variants: Option<Values>,
        /// Whole ids, as a failure prints them, in place of any axes.
        pub id: Option<Values>,
        /// Sizes for one dim at a time. `own` is the file's first size.
        pub each_dim: Option<Values>,
        /// Sizes for two dims at a time, as a list of pairs.
        pub each_pair: Option<Values>,
        /// Limits `each_dim`, `each_pair` and `grow_to` to so many of the first dims.
        pub among_first: Option<u32>,
        /// Sizes for all dims, or for all others if there is an `each_dim`.
        pub every_dim: Option<Values>,
        /// Sizes for the first dim, usually the row length, in place of those of `every_dim`.
        pub first_dim: Option<Values>,
        /// Grows one dim at a time, until a tensor has more than this many elements.
        pub grow_to: Option<Values>,
        /// Values for one tensor at a time, the result included.
        pub each_tensor: Option<TensorAxes>,
        /// Values for all inputs, or for all others if there is an `each_tensor`.
        pub every_tensor: Option<TensorAxes>,
        /// What to do with the file's other values: `none`, `each` (one at a time), `all` (every
        /// combination), or a number of draws for each combination.
        pub vary: Option<Values>,
        /// Takes this many valid draws, if there are more combinations than that.
        pub draw: Option<u32>,
        /// Halves the sizes that are for any dim, until a case has at most this many elements.
        pub fit_within: Option<Values>,
        /// Cases with more elements than this, over all tensors and runs, are only in `full`.
        pub defer_above: Option<Values>,
        /// Whether a result of all zeros is the point of these cases.
        #[serde(default)]
        pub zero_result: bool,
    }
}

/// The values that one tensor takes.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TensorAxes {
    /// Up to four expressions of the dims, innermost first, or a list of such shapes.
    pub shape: Option<Values>,
    /// Types, groups (`float`, `quantized`, `integer`, `any`), or a tensor whose type it shares.
    #[serde(rename = "type")]
    pub dtype: Option<Values>,
    /// Named layouts, groups (`realistic`, `permuted`, `any`), or modifiers as in an id.
    pub layout: Option<Values>,
    /// `compute`, `weights` or `repacked`.
    pub usage: Option<Values>,
    /// `[true, false]` for an optional operand.
    pub present: Option<Values>,
    /// `[low, high]`, to draw the data from in place of the fill.
    pub values: Option<Values>,
}

/// The sizes that a dim can have.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limits {
    /// The smallest.
    pub min: Option<u32>,
    /// The largest.
    pub max: Option<u32>,
    /// Sizes are rounded up to a multiple of this.
    pub step: Option<std::num::NonZeroU32>,
}

/// The entries that every op shares.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KindsFile {
    #[serde(rename = "version")]
    _version: Version,
    pub kinds: Vec<Entry>,
}
