//! Lays what a file, a variant or an entry says over a space.

use opconform_backend::{UnknownName, yaml::Place};
use opconform_oracle::case::DST;

use crate::{
    choice::{self, BLOCK, Choice, OWN, Size},
    expr::Expr,
    fault::{At, Fault, ensure},
    format::{Axes, Limits, TensorAxes, Values},
    space::{Axis, Dim, Key, RESULT, Space, Tensor, Trait},
};

type Reader = fn(&Values, &Space, &Place) -> Result<Vec<Choice>, Fault>;

/// Who is speaking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A file or a variant. It may bring new names, and its first values stand.
    Declaration,
    /// An entry. It uses known names only, and all its values are crossed.
    Entry,
}

pub(crate) struct Overlay<'a> {
    pub space: &'a mut Space,
    pub role: Role,
}

impl Overlay<'_> {
    pub(crate) fn apply(&mut self, axes: Axes, place: &Place) -> Result<(), Fault> {
        for (names, values) in axes.dims.iter() {
            self.dims(names, values, &place.key("dims").key(names))?;
        }
        let is_graph = axes.steps.is_some() || self.space.axis(&Key::Steps).is_some();
        let place_of = |name| place.key("tensors").key(name);
        // All tensors are known before any is read, since one may name a later one.
        let known =
            axes.tensors.iter().map(|(name, _)| self.tensor_at(name, is_graph, &place_of(name)));
        let known: Vec<_> = known.collect::<Result<_, _>>()?;
        for (tensor, (name, traits)) in known.into_iter().zip(axes.tensors.iter()) {
            self.tensor(tensor, traits, &place_of(name))?;
            let shaped = self.space.axis(&Key::Tensor(tensor, Trait::Shape)).is_some();
            ensure!(shaped || tensor == RESULT, &place_of(name), "`{name}` needs a `shape`");
        }
        for (name, values) in axes.params.iter() {
            self.param(name, values, is_graph, &place.key("params").key(name))?;
        }
        let settings: [(_, _, _, Reader); 6] = [
            (Key::Steps, "steps", axes.steps, choice::steps),
            (Key::Fill, "fill", axes.fill, choice::fills),
            (Key::Memory, "memory", axes.memory, choice::memories),
            (Key::Passes, "passes", axes.passes, |values, _, place| {
                choice::counts(values, |count| Choice::Passes(count as usize), place)
            }),
            (Key::Repeats, "repeats", axes.repeats, |values, _, place| {
                choice::counts(values, |count| Choice::Repeats(count as usize), place)
            }),
            (Key::Seed, "seeds", axes.seeds, |values, _, place| {
                choice::counts(values, |count| Choice::Seed(count.into()), place)
            }),
        ];
        settings.into_iter().try_for_each(|(key, field, values, read)| {
            values.map_or(Ok(()), |values| self.axis(key, values, &place.key(field), read))
        })
    }

    /// Sets an axis from `values`, or from the axis that is there if they say `listed` or `first`.
    fn axis(
        &mut self,
        key: Key,
        values: &Values,
        place: &Place,
        read: impl FnOnce(&Values, &Space, &Place) -> Result<Vec<Choice>, Fault>,
    ) -> Result<(), Fault> {
        let choices = if is_keyword(values) {
            let Some(Axis { choices, .. }) = self.space.axis(&key) else { return Ok(()) };
            if values.is("first") { choices[..1].into() } else { choices.clone() }
        } else {
            read(values, self.space, place)?.into()
        };
        ensure!(!choices.is_empty(), place, "there is nothing to choose from");
        self.space.set(Axis { key, choices, crossed: self.role == Role::Entry });
        Ok(())
    }

    fn dim_at(&self, name: &str, place: &Place) -> Result<usize, Fault> {
        let dims = self.space.dim_names().zip(0..);
        UnknownName::find("dim", name.trim(), dims).at(&place.its_key())
    }

    fn dims(&mut self, names: &str, values: &Values, place: &Place) -> Result<(), Fault> {
        if names.contains(',') {
            let dims = names.split(',').map(|name| self.dim_at(name, place));
            let dims: Vec<_> = dims.collect::<Result<_, _>>()?;
            let len = dims.len();
            let read = |values: &_, _: &_, place: &_| {
                choice::size_tuples(values, len, Size::Exactly, place)
            };
            return self.axis(Key::Dims(dims), values, place, read);
        }
        let dim = match self.role {
            Role::Declaration if !is_keyword(values) => self.declare_dim(names, values, place)?,
            _ => self.dim_at(names, place)?,
        };
        self.axis(Key::Dims(vec![dim]), values, place, |values, space, place| {
            let earlier: Vec<_> = space.dim_names().take(dim).collect();
            let sizes = choice::sizes(values, &earlier, place)?.into_iter();
            Ok(sizes.map(|size| Choice::Sizes(vec![Size::Exactly(size)])).collect())
        })
    }

    /// A dim that is written in terms of others follows them, so it is fixed.
    fn declare_dim(&mut self, name: &str, values: &Values, place: &Place) -> Result<usize, Fault> {
        let is_name = name.parse() == Ok(Expr::Name(name.into())) && ![BLOCK, OWN].contains(&name);
        ensure!(is_name, &place.its_key(), "`{name}` cannot name a dim");
        let earlier: Vec<_> = self.space.dim_names().take_while(|known| *known != name).collect();
        let mut sizes = choice::sizes(values, &earlier, place)?;
        let names: Vec<_> = sizes.iter().flat_map(Expr::names).collect();
        ensure!(!names.contains(&OWN), place, "only an entry can use `{OWN}`");
        let fixed = names.iter().any(|name| *name != BLOCK);
        let dim =
            Dim { name: name.into(), own: sizes.swap_remove(0), limits: Limits::default(), fixed };
        let at = earlier.len();
        match self.space.dims.get_mut(at) {
            Some(known) => *known = dim,
            None => self.space.dims.push(dim),
        }
        Ok(at)
    }

    fn tensor_at(&mut self, name: &str, is_graph: bool, place: &Place) -> Result<usize, Fault> {
        if let Some(known) = self.space.tensor_names().position(|known| known == name) {
            return Ok(known);
        }
        let unknown = match (self.role, self.space.op.filter(|_| !is_graph)) {
            (Role::Entry, _) => Some(UnknownName::new("tensor", name, self.space.tensor_names())),
            (_, Some(op)) if op.operand_names().all(|operand| operand != name) => {
                Some(UnknownName::new("operand", name, op.operand_names().chain([DST])))
            }
            _ => None,
        };
        unknown.map_or(Ok(()), Err).at(&place.its_key())?;
        self.space.tensors.push(Tensor { name: name.into(), fixed: false });
        Ok(self.space.tensors.len() - 1)
    }

    pub(crate) fn tensor(
        &mut self,
        at: usize,
        axes: &TensorAxes,
        place: &Place,
    ) -> Result<(), Fault> {
        let traits: [(_, _, _, Reader); 6] = [
            (Trait::Shape, "shape", &axes.shape, choice::shapes),
            (Trait::Type, "type", &axes.dtype, choice::types),
            (Trait::Layout, "layout", &axes.layout, choice::layouts),
            (Trait::Usage, "usage", &axes.usage, choice::usages),
            (Trait::Present, "present", &axes.present, choice::presences),
            (Trait::Values, "values", &axes.values, choice::value_ranges),
        ];
        traits.into_iter().try_for_each(|(what, field, values, read)| match values {
            Some(values) => self.axis(Key::Tensor(at, what), values, &place.key(field), read),
            None => Ok(()),
        })
    }

    fn param(
        &mut self,
        name: &str,
        values: &Values,
        is_graph: bool,
        place: &Place,
    ) -> Result<(), Fault> {
        let declared = self.space.op.filter(|_| !is_graph).map(|op| {
            UnknownName::find("parameter", name, op.params.iter().map(|param| (param.name, param)))
        });
        let declared = declared.transpose().at(&place.its_key())?;
        let name = declared.map_or(name, |param| param.name);
        let params = &mut self.space.params;
        let at = params.iter().position(|known| known == name).unwrap_or(params.len());
        if at == params.len() {
            if declared.is_none() && self.role == Role::Entry {
                return Err(UnknownName::new("parameter", name, params.iter()))
                    .at(&place.its_key());
            }
            params.push(name.into());
        }
        let read =
            |values: &_, space: &_, place: &_| choice::params(values, declared, space, place);
        self.axis(Key::Param(at), values, place, read)
    }
}

fn is_keyword(values: &Values) -> bool {
    values.is("listed") || values.is("first")
}
