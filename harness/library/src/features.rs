//! What sets a case apart from the plainest case of its op. Those features that a shrunk case still
//! has are the cause of its failure.

use std::fmt;

use itertools::{Itertools, iproduct};
use opconform_backend::{DType, HostMemory, Usage, Value, View};
use opconform_oracle::{
    Case, Fill, Layout,
    case::{DST, Destination, Statement},
};

use crate::{edit, shrink::sizes};

/// The sizes at which kernels change their ways: a work-group, the largest group, a grid's axis.
const THRESHOLDS: [usize; 3] = [256, 1024, 65535];
/// The alignment that vector loads need, in bytes.
const VECTOR: usize = 16;

/// How often real models have something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Realism {
    /// Most do.
    Common,
    /// Some do.
    Occasional,
    /// Hardly any does, though ggml allows it.
    Synthetic,
}

/// One way in which a case is not plain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(Kind);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Type(String, DType),
    Layout(String, Placement),
    Weights(String),
    Repacked(String),
    InPlace(String),
    Operand(&'static str),
    /// With its value, if that is one of a few.
    Param(&'static str, Option<String>),
    Size {
        dim: usize,
        above: usize,
    },
    Fill(Fill),
    HostMemory(&'static str),
    ReusedMemory,
    Passes,
}

/// What a kernel has to get right about a layout. One fault shows in many layouts, but in one of
/// these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub(crate) enum Placement {
    #[strum(to_string = "as a view")]
    View,
    #[strum(to_string = "at an offset")]
    Offset,
    #[strum(to_string = "at a misaligned offset")]
    Misaligned,
    #[strum(to_string = "strided between rows")]
    OuterStride,
    #[strum(to_string = "strided within rows")]
    InnerStride,
    #[strum(to_string = "with a stride of zero")]
    ZeroStride,
}

/// The placements of a tensor in `layout`, which gave it `view`.
pub(crate) fn placements(layout: Layout, view: &View) -> Vec<Placement> {
    let packed = View::contiguous(view.dtype, view.ne).nb;
    let tests = [
        (Placement::View, layout != Layout::CONTIGUOUS),
        (Placement::Offset, view.offset > 0),
        (Placement::Misaligned, !view.offset.is_multiple_of(VECTOR)),
        (Placement::OuterStride, view.nb[1..] != packed[1..]),
        (Placement::InnerStride, view.nb[0] != packed[0]),
        (Placement::ZeroStride, view.nb.contains(&0)),
    ];
    tests.into_iter().filter_map(|(placement, holds)| holds.then_some(placement)).collect()
}

impl Kind {
    /// Whether `other` says nothing more, in a minimal case that has this.
    fn explains(&self, other: &Self) -> bool {
        use Placement::{InnerStride, Misaligned, Offset, OuterStride, View, ZeroStride};
        match (self, other) {
            (Self::Layout(tensor, this), Self::Layout(same, that))
                if tensor == same && this != that =>
            {
                matches!(
                    (this, that),
                    (_, View) | (Misaligned, Offset) | (InnerStride | ZeroStride, OuterStride)
                )
            }
            (Self::Layout(tensor, _) | Self::Type(tensor, _), Self::Operand(same)) => {
                tensor == same
            }
            // A stride shows only in a dim above 1, and which dim that is splits no fault in two.
            (Self::Layout(_, OuterStride), Self::Size { above: 1, .. }) => true,
            (Self::Size { dim, above }, Self::Size { dim: same, above: lower }) => {
                dim == same && lower < above
            }
            _ => false,
        }
    }
}

impl Feature {
    /// How often real models have it.
    pub fn realism(&self) -> Realism {
        match &self.0 {
            Kind::Layout(_, Placement::ZeroStride | Placement::Misaligned) => Realism::Synthetic,
            Kind::Layout(tensor, Placement::InnerStride) if tensor == DST => Realism::Synthetic,
            Kind::Layout(tensor, _) if tensor == DST => Realism::Occasional,
            Kind::Layout(_, Placement::InnerStride) | Kind::Fill(_) => Realism::Occasional,
            Kind::Size { above, .. } if *above == THRESHOLDS[2] => Realism::Occasional,
            _ => Realism::Common,
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Type(tensor, dtype) => write!(f, "`{tensor}` in {dtype}"),
            Kind::Layout(tensor, placement) => write!(f, "`{tensor}` {placement}"),
            Kind::Weights(tensor) => write!(f, "`{tensor}` as weights"),
            Kind::Repacked(tensor) => write!(f, "`{tensor}` repacked"),
            Kind::InPlace(tensor) => write!(f, "the result over `{tensor}`"),
            Kind::Operand(operand) => write!(f, "`{operand}` given"),
            Kind::Param(name, Some(value)) => write!(f, "{name}={value}"),
            Kind::Param(name, None) => write!(f, "`{name}` set"),
            Kind::Size { dim, above } => write!(f, "dim {dim} above {above}"),
            Kind::Fill(fill) => write!(f, "fill={fill}"),
            Kind::HostMemory(memory) => write!(f, "{memory} host memory"),
            Kind::ReusedMemory => f.write_str("reused memory"),
            Kind::Passes => f.write_str("several passes"),
        }
    }
}

/// The features of a case, in order. An invalid case has none.
pub fn features(case: &Case) -> Vec<Feature> {
    let Ok(program) = case.lower() else { return Vec::new() };
    let mut kinds = Vec::new();
    for tensor in edit::stored(case) {
        let dtype = tensor.dtype.map(|dtype| Kind::Type(tensor.name.into(), dtype));
        // An index has to be an integer, so its type says nothing.
        let is_forced =
            |kind: &Kind| tensor.dtype == Some(DType::I32) && plainer(case, kind).is_none();
        kinds.extend(dtype.filter(|kind| tensor.dtype != Some(DType::F32) && !is_forced(kind)));
        let views = program.tensors.iter().filter(|lowered| lowered.name == tensor.name);
        let placements = views.flat_map(|lowered| placements(tensor.layout, &lowered.view));
        kinds.extend(placements.map(|placement| Kind::Layout(tensor.name.into(), placement)));
    }
    kinds.extend(input_kinds(case).chain(step_kinds(case)));
    let is_plain_fill = matches!(case.fill, Fill::Exact | Fill::Normal);
    kinds.extend((!is_plain_fill).then_some(Kind::Fill(case.fill)));
    kinds.extend(case.reuse_memory.then_some(Kind::ReusedMemory));
    kinds.extend((case.passes > 1).then_some(Kind::Passes));
    kinds.into_iter().sorted().dedup().map(Feature).collect()
}

/// The features of a minimal case, less those that follow from the others.
pub fn cause(minimal: &Case) -> Vec<Feature> {
    let all = features(minimal);
    let needed = |feature: &&Feature| !all.iter().any(|other| other.0.explains(&feature.0));
    all.iter().filter(needed).cloned().collect()
}

fn input_kinds(case: &Case) -> impl Iterator<Item = Kind> {
    let usages = case.inputs.iter().filter_map(|input| match input.usage {
        Usage::Compute => None,
        Usage::Weights => Some(Kind::Weights(input.name.clone())),
        Usage::Repacked => Some(Kind::Repacked(input.name.clone())),
    });
    let sizes = [(2, 1), (3, 1)].into_iter().chain(iproduct!(0..4, THRESHOLDS));
    let passed =
        sizes.filter(|&(dim, above)| case.inputs.iter().any(|input| input.ne[dim] > above));
    usages.chain(passed.map(|(dim, above)| Kind::Size { dim, above }))
}

fn step_kinds(case: &Case) -> impl Iterator<Item = Kind> {
    case.steps.iter().flat_map(|step| match step {
        Statement::Op(used) => {
            let operands = used.op.operand_names().zip(&used.srcs).enumerate();
            let given = operands.filter(|(at, (_, src))| used.op.is_optional(*at) && src.is_some());
            let params = used.op.changed(&used.params).map(|(name, value)| {
                let is_one_of_few = matches!(value, Value::Bool(_) | Value::Choice(..));
                Kind::Param(name, is_one_of_few.then(|| value.to_string()))
            });
            let mut kinds =
                given.map(|(_, (name, _))| Kind::Operand(name)).chain(params).collect_vec();
            if let Destination::Over(tensor) = &used.dst {
                kinds.push(Kind::InPlace(tensor.clone()));
            }
            kinds
        }
        Statement::Upload(part) | Statement::Read(part) => match part.memory {
            HostMemory::Heap => Vec::new(),
            HostMemory::Pinned => vec![Kind::HostMemory("pinned")],
            HostMemory::Mapped => vec![Kind::HostMemory("mapped")],
        },
        Statement::Alias { .. } => Vec::new(),
    })
}

/// The same case without `feature`, if it has it and there is such a case.
pub fn without(case: &Case, feature: &Feature) -> Option<Case> {
    plainer(case, &feature.0)
}

fn plainer(case: &Case, kind: &Kind) -> Option<Case> {
    removals(case, kind).into_iter().find(|plainer| plainer != case && plainer.lower().is_ok())
}

/// The ways to take a feature away, the least invasive first.
fn removals(case: &Case, kind: &Kind) -> Vec<Case> {
    vec![match kind {
        Kind::Type(tensor, dtype) => {
            let types =
                [DType::F32].into_iter().chain((*dtype == DType::I64).then_some(DType::I32));
            return types.flat_map(|plain| edit::with_type(case, tensor, *dtype, plain)).collect();
        }
        Kind::Size { dim, above } => {
            return sizes::capped(case, *dim, *above).into_iter().collect();
        }
        Kind::Layout(tensor, _) => edit::with_layout(case, tensor, Layout::CONTIGUOUS),
        Kind::Weights(tensor) | Kind::Repacked(tensor) => {
            edit::with_input(case, tensor, |input| input.usage = Usage::Compute)
        }
        Kind::InPlace(tensor) => edit::with_uses(case, |used| {
            if matches!(&used.dst, Destination::Over(target) if target == tensor) {
                used.dst = Destination::default();
            }
        }),
        Kind::Operand(operand) => edit::without_operand(case, operand),
        Kind::Param(name, _) => edit::with_defaults(case, |param| param == *name),
        Kind::Fill(_) => Case { fill: Fill::Normal, ..case.clone() },
        Kind::HostMemory(_) => edit::edited(case, |case| {
            for step in &mut case.steps {
                if let Statement::Upload(part) | Statement::Read(part) = step {
                    part.memory = HostMemory::Heap;
                }
            }
        }),
        Kind::ReusedMemory => Case { reuse_memory: false, ..case.clone() },
        Kind::Passes => Case { passes: 1, ..case.clone() },
    }]
}

/// The case without each of its features in turn, sizes aside.
pub(crate) fn each_removed(case: &Case) -> Vec<Case> {
    let kinds = features(case).into_iter().map(|feature| feature.0);
    let kinds = kinds.filter(|kind| !matches!(kind, Kind::Size { .. }));
    kinds.flat_map(|kind| removals(case, &kind)).collect()
}
