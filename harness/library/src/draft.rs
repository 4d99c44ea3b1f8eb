//! Turns one choice on each axis into a case.

use opconform_backend::{DType, Program, Shape, Usage};
use opconform_oracle::{
    Case, Invalid, Layout, Op,
    case::{DST, Destination, Input, OpUse, Statement},
};

use crate::{
    choice::{BLOCK, Choice, OWN, Size},
    expr::Expr,
    format::Limits,
    space::{Key, RESULT, Space},
    template::Template,
};

/// What `block` means when no type is quantised.
const PLAIN_BLOCK: usize = 32;

/// Enough to bring any size that fits a tensor down to 1.
const MAX_HALVINGS: u32 = 36;

/// Why a point is no case.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// Its values do not go together. Other points may.
    Combination(Invalid),
    /// A step is misspelled.
    Step(String),
}

impl From<Invalid> for Refusal {
    fn from(invalid: Invalid) -> Self {
        Self::Combination(invalid)
    }
}

fn refusal(reason: impl Into<String>) -> Refusal {
    Invalid(reason.into()).into()
}

/// A valid case, and the program that shows it to be so.
pub(crate) type Built = Result<(Case, Program), Refusal>;

/// The case at `point`, which has the position of a choice for each axis.
pub(crate) fn build(space: &Space, point: &[usize], seed: u64) -> Built {
    let mut draft = Draft::new(space, seed);
    for (axis, &at) in space.axes.iter().zip(point) {
        if let Choice::Id(case) = &axis.choices[at] {
            return Ok((Case::clone(case), case.lower()?));
        }
        draft.take(&axis.key, &axis.choices[at]);
    }
    let goal = draft.sizes.iter().find_map(|size| match size {
        Some(Size::Beyond(elements)) => Some(*elements),
        _ => None,
    });
    let grown = goal.map_or(Ok(0), |goal| draft.size_beyond(goal))?;
    match space.fit_within {
        Some(most) => draft.fit(grown, most),
        None => draft.finish(grown),
    }
}

/// The elements of all tensors, over all runs.
pub(crate) fn elements(case: &Case, program: &Program) -> usize {
    let once: usize = program.tensors.iter().map(|tensor| tensor.view.elements()).sum();
    once.saturating_mul(case.passes * case.repeats)
}

struct Draft<'a> {
    space: &'a Space,
    sizes: Vec<Option<&'a Size>>,
    /// How often the sizes that are for any dim are halved.
    halvings: u32,
    tensors: Vec<TensorDraft<'a>>,
    params: Vec<Option<&'a Template>>,
    steps: &'a [Template],
    /// Everything but the inputs and the steps.
    settings: Case,
}

#[derive(Clone, Default)]
struct TensorDraft<'a> {
    shape: Option<&'a [Expr]>,
    dtype: Option<DType>,
    type_of: Option<usize>,
    layout: Layout,
    over: Option<usize>,
    usage: Usage,
    absent: bool,
    values: Option<[f64; 2]>,
}

/// The size of each dim.
struct Sizes<'a>(Vec<(&'a str, i64)>);

impl Sizes<'_> {
    fn get(&self, name: &str) -> Option<i64> {
        self.0.iter().rev().find(|(known, _)| *known == name).map(|&(_, size)| size)
    }

    fn eval(&self, expr: &Expr) -> Result<i64, Refusal> {
        expr.eval(&|name| self.get(name)).ok_or_else(|| refusal("a size overflows or divides by 0"))
    }

    fn shape(&self, exprs: &[Expr]) -> Result<Shape, Refusal> {
        let mut ne = [1; 4];
        for (size, expr) in ne.iter_mut().zip(exprs) {
            *size = self.eval(expr)?.try_into().map_err(|_| refusal("a size is negative"))?;
        }
        Ok(ne)
    }
}

fn round_up(size: i64, step: i64) -> i64 {
    size.saturating_add(step - 1) / step * step
}

fn within(Limits { min, max, step }: Limits, size: i64) -> i64 {
    let size = size.max(min.unwrap_or(0).into()).min(max.map_or(i64::MAX, i64::from));
    round_up(size, step.map_or(1, |step| step.get().into()))
}

impl<'a> Draft<'a> {
    fn new(space: &'a Space, seed: u64) -> Self {
        Self {
            space,
            sizes: vec![None; space.dims.len()],
            halvings: 0,
            tensors: vec![TensorDraft::default(); space.tensors.len()],
            params: vec![None; space.params.len()],
            steps: &[],
            settings: Case { seed, ..Case::new(&space.label) },
        }
    }

    fn take(&mut self, key: &Key, choice: &'a Choice) {
        let settings = &mut self.settings;
        match (key, choice) {
            (Key::Dims(dims), Choice::Sizes(sizes)) => {
                dims.iter().zip(sizes).for_each(|(&dim, size)| self.sizes[dim] = Some(size));
            }
            (Key::Tensor(tensor, _), _) => self.tensors[*tensor].take(choice),
            (Key::Param(param), Choice::Param(value)) => self.params[*param] = Some(value),
            (_, Choice::Steps(steps)) => self.steps = steps,
            (_, Choice::Fill(fill)) => settings.fill = *fill,
            (_, Choice::ReuseMemory(reuse)) => settings.reuse_memory = *reuse,
            (_, Choice::Passes(passes)) => settings.passes = *passes,
            (_, Choice::Repeats(repeats)) => settings.repeats = *repeats,
            (_, Choice::Seed(more)) => settings.seed = settings.seed.wrapping_add(*more),
            _ => unreachable!("an axis holds only choices that suit its key"),
        }
    }

    /// The size of the growing dim at which a tensor passes `goal` elements, from two trials.
    fn size_beyond(&self, goal: i64) -> Result<i64, Refusal> {
        const TRIAL: i64 = 256;
        let elements = |size| -> Result<Vec<i64>, Refusal> {
            let tensors = self.finish(size)?.1.tensors;
            Ok(tensors.iter().map(|tensor| tensor.view.elements() as i64).collect())
        };
        let trials = elements(TRIAL)?.into_iter().zip(elements(2 * TRIAL)?);
        let growth = trials.map(|(small, large)| large - small).max().filter(|&growth| growth > 0);
        let growth = growth.ok_or_else(|| refusal("the dim makes no tensor larger"))?;
        Ok((goal.saturating_mul(TRIAL) / growth).saturating_add(3))
    }

    /// The first case with at most `most` elements, as all sizes are halved together. They are
    /// rounded up, so that powers of two stay aligned and most other sizes stay ragged.
    fn fit(mut self, grown: i64, most: usize) -> Built {
        loop {
            let built = self.finish(grown);
            match &built {
                Ok((case, program)) if elements(case, program) <= most => return built,
                _ if self.halvings < MAX_HALVINGS => self.halvings += 1,
                _ => return built.and(Err(refusal("it is too large however it is halved"))),
            }
        }
    }

    /// The case, with `grown` as the size of any dim that is to grow.
    fn finish(&self, grown: i64) -> Built {
        let types: Vec<_> = (0..self.tensors.len()).map(|tensor| self.type_of(tensor)).collect();
        let sizes = self.sizes(&types, grown)?;
        let mut case = self.settings.clone();
        for at in (RESULT + 1..self.tensors.len()).filter(|&at| !self.tensors[at].absent) {
            let name = &self.space.tensors[at].name;
            case.inputs.push(self.tensors[at].input(name, types[at], &sizes)?);
        }
        let dst = self.destination(types[RESULT], &sizes)?;
        match self.space.op.filter(|_| self.steps.is_empty()) {
            Some(op) => self.add_single_op(&mut case, op, dst, &sizes)?,
            None => self.add_steps(&mut case, dst, &sizes)?,
        }
        let program = case.lower()?;
        Ok((case, program))
    }

    /// Follows shared types, for no more hops than there are tensors in case they form a circle.
    fn type_of(&self, tensor: usize) -> Option<DType> {
        let sharers = std::iter::successors(Some(tensor), |&tensor| self.tensors[tensor].type_of);
        let owner = sharers.take(self.tensors.len()).last()?;
        self.tensors[owner].dtype.or((owner != RESULT).then_some(DType::F32))
    }

    /// The first dim in the row length of a quantised tensor is rounded up to whole blocks.
    fn sizes(&self, types: &[Option<DType>], grown: i64) -> Result<Sizes<'a>, Refusal> {
        let quantized = self.tensors.iter().zip(types).filter_map(|(tensor, dtype)| {
            let dtype = dtype.filter(|dtype| dtype.is_quantized() && !tensor.absent)?;
            let row_dim = tensor.shape.and_then(|shape| shape[0].names().first().copied());
            Some((row_dim, dtype.block_len()))
        });
        let quantized: Vec<_> = quantized.collect();
        let block = quantized.iter().map(|&(_, block)| block).max().unwrap_or(PLAIN_BLOCK);
        let mut sizes = Sizes(vec![(BLOCK, block as i64), (OWN, 0)]);
        for (dim, size) in self.space.dims.iter().zip(&self.sizes) {
            let own = sizes.eval(&dim.own)?;
            sizes.0[1] = (OWN, own);
            let size = match size {
                None => own,
                Some(Size::Exactly(size)) => sizes.eval(size)?,
                Some(Size::Near(size)) => {
                    let halved = round_up(sizes.eval(size)?, 1 << self.halvings) >> self.halvings;
                    within(dim.limits, halved)
                }
                Some(Size::Beyond(_)) => within(dim.limits, grown),
            };
            let blocks = quantized.iter().filter(|(row_dim, _)| *row_dim == Some(&dim.name));
            let block = blocks.map(|&(_, block)| block as i64).max().unwrap_or(1);
            sizes.0.push((&dim.name, round_up(size, block)));
        }
        Ok(sizes)
    }

    fn destination(&self, dtype: Option<DType>, sizes: &Sizes) -> Result<Destination, Refusal> {
        let TensorDraft { shape, layout, over, .. } = self.tensors[RESULT];
        Ok(match over {
            Some(input) => Destination::Over(self.space.tensors[input].name.clone()),
            None => {
                let ne = shape.map(|shape| sizes.shape(shape)).transpose()?;
                Destination::Fresh { dtype, ne, layout }
            }
        })
    }

    /// The parameters that are set, with their values as an id spells them.
    fn params(&self, sizes: &Sizes) -> Result<Vec<(&'a str, String)>, Refusal> {
        let number = |hole: &Expr| sizes.eval(hole).map(|number| number.to_string());
        let named = self.space.params.iter().zip(&self.params);
        let set = named.filter_map(|(name, value)| Some((name.as_str(), (*value)?)));
        set.map(|(name, value)| Ok((name, value.render(number)?))).collect()
    }

    fn add_single_op(
        &self,
        case: &mut Case,
        op: &'static Op,
        dst: Destination,
        sizes: &Sizes,
    ) -> Result<(), Refusal> {
        case.inputs.sort_by_key(|input| op.operand_names().position(|name| name == input.name));
        let given = |name: &str| case.inputs.iter().any(|input| input.name == name);
        let srcs = op.operand_names().map(|name| given(name).then(|| name.into())).collect();
        let mut params = op.defaults();
        for (name, value) in self.params(sizes)? {
            op.set_param(&mut params, name, &value)?;
        }
        case.steps.push(Statement::Op(OpUse { name: DST.into(), op, srcs, params, dst }));
        Ok(())
    }

    /// An input that is absent leaves its operand out, and `dst` is the last op's result.
    fn add_steps(&self, case: &mut Case, dst: Destination, sizes: &Sizes) -> Result<(), Refusal> {
        let params = self.params(sizes)?;
        let fill = |hole: &Expr| {
            let param =
                params.iter().find(|param| matches!(hole, Expr::Name(name) if name == param.0));
            match param {
                Some((_, value)) => Ok(value.clone()),
                None => sizes.eval(hole).map(|number| number.to_string()),
            }
        };
        for step in self.steps {
            let text = step.render(fill)?;
            let misspelled = |error| Refusal::Step(format!("in the step `{text}`: {error}"));
            case.steps.push(text.parse().map_err(misspelled)?);
        }
        let is_absent = |src: &mut String| {
            self.space.tensor_names().zip(&self.tensors).any(|(name, at)| at.absent && name == src)
        };
        let mut last = None;
        for step in &mut case.steps {
            if let Statement::Op(used) = step {
                used.srcs.iter_mut().for_each(|src| drop(src.take_if(is_absent)));
                last = Some(&mut used.dst);
            }
        }
        if let Some(last) = last.filter(|last| **last == Destination::default()) {
            *last = dst;
        }
        Ok(())
    }
}

impl<'a> TensorDraft<'a> {
    fn take(&mut self, choice: &'a Choice) {
        match *choice {
            Choice::Shape(ref shape) => self.shape = Some(shape),
            Choice::Type(dtype) => self.dtype = Some(dtype),
            Choice::TypeOf(tensor) => self.type_of = Some(tensor),
            Choice::Layout(layout) => self.layout = layout,
            Choice::Over(input) => self.over = Some(input),
            Choice::Usage(usage) => self.usage = usage,
            Choice::Present(present) => self.absent = !present,
            Choice::Values(range) => self.values = Some(range),
            _ => unreachable!("an axis holds only choices that suit its key"),
        }
    }

    fn input(&self, name: &str, dtype: Option<DType>, sizes: &Sizes) -> Result<Input, Refusal> {
        if self.over.is_some() {
            return Err(refusal(format!("only `{DST}` can be in place, not `{name}`")));
        }
        let ne = sizes.shape(self.shape.unwrap_or_default())?;
        let plain = Input::new(name, dtype.unwrap_or(DType::F32), ne);
        Ok(Input { layout: self.layout, usage: self.usage, values: self.values, ..plain })
    }
}
