//! A parsed case file, and the spaces that it declares for each of its ops.

use std::collections::HashSet;

use opconform_backend::{
    UnknownName,
    yaml::{Error, Place, Source},
};
use opconform_oracle::Op;

use crate::{
    fault::{At, Fault, ensure},
    format::{CaseFile, Entry, Values},
    overlay::{Overlay, Role},
    space::Space,
};

/// The name of the space that a file declares outside its variants.
pub(crate) const BASE: &str = "base";
/// The most entries in a file.
const MAX_ENTRIES: usize = 2_000;

pub(crate) struct File {
    pub source: Source,
    pub content: CaseFile,
    /// Its ops, in upper case.
    pub ops: Vec<String>,
}

/// The base space or a variant, with its name.
pub(crate) type Form = (String, Space);

pub(crate) fn op_names(op: &Values, place: &Place) -> Result<Vec<String>, Fault> {
    op.read(place, |name| Ok::<_, UnknownName>(name.to_uppercase()))
}

/// Checks that no two entries share a name, which would give them the same draws.
pub(crate) fn check_entries(entries: &[Entry], place: &Place) -> Result<(), Fault> {
    ensure!(entries.len() <= MAX_ENTRIES, place, "a file may have at most {MAX_ENTRIES} entries");
    let mut seen = HashSet::new();
    for (at, Entry { name, .. }) in entries.iter().enumerate() {
        ensure!(seen.insert(name), &place.index(at).key("name"), "two entries are named `{name}`");
    }
    Ok(())
}

impl File {
    pub(crate) fn parse(source: Source) -> Result<Self, Error> {
        let content: CaseFile = source.parse()?;
        let ops = checked_ops(&content).map_err(|fault| fault.within(&source))?;
        Ok(Self { source, content, ops })
    }

    /// Whether it says how its op's operands are shaped, rather than building on another file.
    pub(crate) fn declares_inputs(&self) -> bool {
        self.content.axes().tensors.iter().any(|(_, tensor)| tensor.shape.is_some())
    }

    pub(crate) fn is_graph(&self) -> bool {
        let changes = self.content.for_op.iter().map(|(_, changes)| changes.axes());
        changes.chain([self.content.axes()]).any(|axes| axes.steps.is_some())
    }

    /// The base space of `op` and its variants, on top of those that are `inherited`.
    pub(crate) fn forms(&self, op: &str, inherited: Option<Vec<Form>>) -> Result<Vec<Form>, Error> {
        self.declare(op, inherited).map_err(|fault| fault.within(&self.source))
    }

    fn declare(&self, op: &str, inherited: Option<Vec<Form>>) -> Result<Vec<Form>, Fault> {
        let (root, content) = (Place::root(), &self.content);
        let declare = |space: &mut Space, axes, place: &Place| {
            Overlay { space, role: Role::Declaration }.apply(axes, place)
        };
        let only_ids =
            content.cases.iter().all(|entry| entry.id.is_some()) && !self.declares_inputs();
        if inherited.is_none() && !self.is_graph() && !only_ids {
            let at = self.ops.iter().position(|known| known == op).unwrap_or_default();
            Op::named(op).at(&root.key("op").index(at))?;
        }
        let mut forms = inherited.unwrap_or_else(|| vec![(BASE.into(), Space::new(op))]);
        for (_, space) in &mut forms {
            declare(space, content.axes(), &root)?;
            for (name, changes) in
                content.for_op.iter().filter(|(name, _)| name.eq_ignore_ascii_case(op))
            {
                declare(space, changes.axes(), &root.key("for_op").key(name))?;
            }
        }
        for (name, changes) in content.variants.iter() {
            let (mut space, place) = (forms[0].1.clone(), root.key("variants").key(name));
            let is_new = forms.iter().all(|(known, _)| known != name);
            ensure!(is_new, &place.its_key(), "there already is a variant named `{name}`");
            declare(&mut space, changes.axes(), &place)?;
            forms.push((name.into(), space));
        }
        self.restrict(&mut forms)?;
        Ok(forms)
    }

    /// Applies `fixed` and `limits`, each name of which some form must have.
    fn restrict(&self, forms: &mut [Form]) -> Result<(), Fault> {
        let names = |of: fn(&Space) -> Vec<&str>| -> Vec<String> {
            forms.iter().flat_map(|(_, space)| of(space)).map(String::from).collect()
        };
        let dims = names(|space| space.dim_names().collect());
        let both = names(|space| space.dim_names().chain(space.tensor_names()).collect());
        for (at, name) in self.content.fixed.iter().enumerate() {
            let unknown = || UnknownName::new("dim or tensor", name, &both);
            ensure!(both.contains(name), &Place::root().key("fixed").index(at), "{}", unknown());
        }
        for (name, _) in self.content.limits.iter() {
            let place = Place::root().key("limits").key(name).its_key();
            ensure!(
                dims.iter().any(|dim| dim == name),
                &place,
                "{}",
                UnknownName::new("dim", name, &dims)
            );
        }
        let fixed = &self.content.fixed;
        for (_, space) in forms {
            space
                .tensors
                .iter_mut()
                .for_each(|tensor| tensor.fixed |= fixed.contains(&tensor.name));
            for dim in &mut space.dims {
                dim.fixed |= fixed.contains(&dim.name);
                let limits = self.content.limits.iter().find(|(name, _)| *name == dim.name);
                dim.limits = limits.map_or(dim.limits, |(_, limits)| *limits);
            }
        }
        Ok(())
    }
}

/// The file's ops, once every other mention of an op is known to be among them.
fn checked_ops(content: &CaseFile) -> Result<Vec<String>, Fault> {
    let (root, cases) = (Place::root(), Place::root().key("cases"));
    let ops = op_names(&content.op, &root.key("op"))?;
    let known = |name: &str| UnknownName::find("op", name, ops.iter().map(|op| (op.as_str(), ())));
    for (name, _) in content.for_op.iter() {
        known(name).at(&root.key("for_op").key(name).its_key())?;
    }
    check_entries(&content.cases, &cases)?;
    for (at, entry) in content.cases.iter().enumerate() {
        if let Some(op) = &entry.op {
            op.read(&cases.index(at).key("op"), known)?;
        }
    }
    Ok(ops)
}
