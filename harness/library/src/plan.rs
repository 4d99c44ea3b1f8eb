//! An entry, applied to one op: the spaces that it narrows the op's down to, and their cases.

use std::sync::Arc;

use itertools::{Itertools, iproduct};
use opconform_backend::{UnknownName, yaml::Place};
use opconform_oracle::Case;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::{
    Suite,
    choice::{self, Choice, Size},
    draft::{Refusal, elements},
    expand::{Picking, Vary},
    fault::{At, Fault, ensure},
    file::Form,
    format::{Entry, Values},
    overlay::{Overlay, Role},
    space::{Axis, Key, RESULT, Space, Trait},
};

/// The most cases that one entry may make for one op.
const MAX_CASES: usize = 1_000_000;

/// Where a case comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryInfo {
    /// The entry's name, or that of a shared kind.
    pub name: String,
    /// The fault that it would find.
    pub why: String,
    /// The op's file.
    pub file: String,
    /// Whether a result of all zeros is its point.
    pub zero_result: bool,
}

pub(crate) struct Plan {
    /// Each space, with a name that is the same whatever else the file holds.
    spaces: Vec<(String, Space)>,
    picking: Picking,
    suite: Suite,
    defer_above: usize,
}

impl Plan {
    pub(crate) fn new(entry: &Entry, forms: &[Form], place: &Place) -> Result<Self, Fault> {
        let narrowing = Narrowing::new(entry, place)?;
        let mut spaces = Vec::new();
        let picking = picking(entry, place)?;
        let mut most = 0_usize;
        for (form, space) in chosen_forms(entry, forms, place)? {
            for (dims, tensor) in narrowing.foci(space) {
                let dim_names = dims.iter().map(|&dim| &space.dims[dim].name).join(",");
                let tensor_name = tensor.map_or("", |tensor| &space.tensors[tensor].name);
                let name = [&space.label, &entry.name, form, &dim_names, tensor_name].join("/");
                let narrowed = narrowing.apply(space.clone(), &dims, tensor)?;
                most = most.saturating_add(picking.most(&narrowed));
                let advice = "list fewer values, or take some with `draw`";
                ensure!(most <= MAX_CASES, place, "an entry may make {MAX_CASES} cases; {advice}");
                spaces.push((name, narrowed));
            }
        }
        let defer_above =
            entry.defer_above.as_ref().map(|most| number(most, &place.key("defer_above")));
        let defer_above = defer_above.transpose()?.unwrap_or(usize::MAX);
        Ok(Self { spaces, picking, suite: entry.suite, defer_above })
    }

    /// For each point that is picked, its case with the smallest suite that has it.
    pub(crate) fn cases(self, seed: u64) -> impl Iterator<Item = Result<(Case, Suite), Refusal>> {
        let Self { spaces, picking, suite, defer_above } = self;
        let built = spaces.into_iter().flat_map(move |(name, space)| {
            picking.pick(space, xxh3_128_with_seed(name.as_bytes(), seed), seed)
        });
        built.map_ok(move |(case, program)| {
            let deferred = elements(&case, &program) > defer_above;
            (case, if deferred { Suite::Full } else { suite })
        })
    }
}

fn number(value: &Values, place: &Place) -> Result<usize, Fault> {
    choice::constant(value.word(place)?).at(place)?.try_into().at(place)
}

fn picking(entry: &Entry, place: &Place) -> Result<Picking, Fault> {
    let draws = entry.draw.map(|draws| draws as usize);
    let place = place.key("vary");
    let vary = match &entry.vary {
        None if draws.is_some() => Vary::All,
        None => Vary::None,
        Some(vary) if vary.word(&place)?.starts_with(|first: char| first.is_ascii_digit()) => {
            Vary::Draws(number(vary, &place)?)
        }
        Some(vary) => {
            let names = [("none", Vary::None), ("each", Vary::Each), ("all", Vary::All)];
            UnknownName::find("value", vary.word(&place)?, names).at(&place)?
        }
    };
    let suits_draws = draws.is_none() || matches!(vary, Vary::None | Vary::All);
    ensure!(suits_draws, &place, "with `draw`, `vary` is `all` or `none`");
    Ok(Picking { vary, draws })
}

fn chosen_forms<'a>(
    entry: &Entry,
    forms: &'a [Form],
    place: &Place,
) -> Result<Vec<&'a Form>, Fault> {
    let named = forms.iter().map(|form| (form.0.as_str(), form));
    match &entry.variants {
        None => Ok(vec![&forms[0]]),
        Some(names) if names.is("any") => Ok(forms.iter().collect()),
        Some(names) => names
            .read(&place.key("variants"), |name| UnknownName::find("variant", name, named.clone())),
    }
}

/// An entry, with its sizes for any dim already read.
struct Narrowing<'a> {
    entry: &'a Entry,
    place: &'a Place,
    /// How many dims are singled out at a time, and their sizes.
    each: Option<(usize, Arc<[Choice]>)>,
    first_dim: Option<Arc<[Choice]>>,
    every_dim: Option<Arc<[Choice]>>,
}

impl<'a> Narrowing<'a> {
    fn new(entry: &'a Entry, place: &'a Place) -> Result<Self, Fault> {
        let near = |values: &Option<Values>, field| -> Result<Vec<Size>, Fault> {
            let sizes = values.as_ref().map(|values| choice::sizes(values, &[], &place.key(field)));
            Ok(sizes.transpose()?.into_iter().flatten().map(Size::Near).collect())
        };
        let choices = |sizes: Vec<Size>| {
            let choices: Arc<[_]> =
                sizes.into_iter().map(|size| Choice::Sizes(vec![size])).collect();
            Some(choices).filter(|choices| !choices.is_empty())
        };
        let mut each_dim = near(&entry.each_dim, "each_dim")?;
        if let Some(goals) = &entry.grow_to {
            let goals = goals.read(&place.key("grow_to"), choice::constant)?;
            each_dim.extend(goals.into_iter().map(Size::Beyond));
        }
        let every_dim = choices(near(&entry.every_dim, "every_dim")?);
        let first_dim = choices(near(&entry.first_dim, "first_dim")?);
        let mut each = choices(each_dim).map(|sizes| (1, sizes));
        if let Some(pairs) = &entry.each_pair {
            let place = place.key("each_pair");
            ensure!(each.is_none(), &place, "`each_pair` excludes `each_dim` and `grow_to`");
            each = Some((2, choice::size_tuples(pairs, 2, Size::Near, &place)?.into()));
        }
        Ok(Self { entry, place, each, first_dim, every_dim })
    }

    /// The dims and the tensor that `each_dim`, `each_pair` and `each_tensor` single out in turn.
    fn foci(&self, space: &Space) -> Vec<(Vec<usize>, Option<usize>)> {
        let leading = self.entry.among_first.map_or(usize::MAX, |count| count as usize);
        let at_a_time = self.each.as_ref().map_or(0, |&(count, _)| count);
        let dims = space.free_dims().into_iter().take(leading).combinations(at_a_time);
        let tensors = match self.entry.each_tensor {
            Some(_) => space.free_tensors().into_iter().map(Some).collect(),
            None => vec![None],
        };
        iproduct!(dims, tensors).collect()
    }

    /// What is said of a dim or a tensor by name wins over what is said of any.
    fn apply(
        &self,
        mut space: Space,
        dims: &[usize],
        tensor: Option<usize>,
    ) -> Result<Space, Fault> {
        let Self { entry, place, .. } = *self;
        for free in space.free_dims() {
            let first = self.first_dim.as_ref().filter(|_| free == 0);
            let (key, sizes) = match &self.each {
                Some((_, sizes)) if dims.contains(&free) => (dims.to_vec(), Some(sizes)),
                _ => (vec![free], first.or(self.every_dim.as_ref())),
            };
            if let Some(sizes) = sizes {
                space.set(Axis { key: Key::Dims(key), choices: sizes.clone(), crossed: true });
            }
        }
        let fit = entry.fit_within.as_ref().map(|most| number(most, &place.key("fit_within")));
        space.fit_within = fit.transpose()?;
        let inputs = space.free_tensors().into_iter().filter(|&tensor| tensor != RESULT);
        let mut overlay = Overlay { space: &mut space, role: Role::Entry };
        if let Some(axes) = &entry.every_tensor {
            for input in inputs {
                overlay.tensor(input, axes, &place.key("every_tensor"))?;
            }
        }
        if let (Some(tensor), Some(axes)) = (tensor, &entry.each_tensor) {
            keep_present(overlay.space, tensor);
            overlay.tensor(tensor, axes, &place.key("each_tensor"))?;
        }
        overlay.apply(entry.axes(), place)?;
        if let Some(ids) = &entry.id {
            let place = place.key("id");
            let alone = space.axes.iter().all(|axis| !axis.crossed) && entry.vary.is_none();
            ensure!(
                alone && entry.draw.is_none(),
                &place,
                "an entry with `id` can set nothing else"
            );
            let choices = choice::ids(ids, &space, &place)?.into();
            space.set(Axis { key: Key::Id, choices, crossed: true });
        }
        Ok(space)
    }
}

/// Changing an optional tensor is pointless in the cases that leave it out.
fn keep_present(space: &mut Space, tensor: usize) {
    let key = Key::Tensor(tensor, Trait::Present);
    let can_be_present =
        |axis: &Axis| axis.choices.iter().any(|c| matches!(c, Choice::Present(true)));
    if space.axis(&key).is_some_and(can_be_present) {
        space.set(Axis { key, choices: [Choice::Present(true)].into(), crossed: true });
    }
}
