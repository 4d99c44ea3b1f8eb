//! The work of expanding a file: one job for each op and each entry, shared kinds included.

use std::sync::Arc;

use opconform_backend::{
    UnknownName,
    yaml::{Error, Place, Source},
};
use opconform_oracle::{Case, Invalid};

use crate::{
    EntryInfo, Suite,
    draft::{Refusal, build},
    fault::{At, Fault},
    file::{File, Form, check_entries},
    format::{Entry, Item, KindsFile},
    plan::Plan,
    stock,
};

/// The entries that every op shares.
pub(crate) struct Kinds {
    source: Source,
    entries: Vec<Entry>,
}

impl Kinds {
    pub(crate) fn parse(source: Source) -> Result<Self, Error> {
        let mut entries = source.parse::<KindsFile>()?.kinds;
        let checked = check_entries(&entries, &Place::root().key("kinds"));
        checked.map_err(|fault| fault.within(&source))?;
        for entry in &mut entries {
            entry.variants.get_or_insert_with(|| Item::Word("any".into()));
        }
        Ok(Self { source, entries })
    }

    /// The positions of the kinds that `file` gets.
    fn chosen_by(&self, file: &File) -> Result<Vec<usize>, Fault> {
        let Some(names) = &file.content.kinds else {
            return Ok((0..self.entries.len()).filter(|_| file.declares_inputs()).collect());
        };
        let known = self.entries.iter().map(|entry| entry.name.as_str()).zip(0..);
        let find = |(at, name): (usize, &String)| {
            UnknownName::find("kind", name, known.clone()).at(&Place::root().key("kinds").index(at))
        };
        names.iter().enumerate().map(find).collect()
    }
}

#[derive(Clone, Copy)]
enum Origin {
    Kind(usize),
    Own(usize),
}

/// One entry for one op.
#[derive(Clone)]
pub(crate) struct Job {
    file: Arc<File>,
    kinds: Arc<Kinds>,
    forms: Arc<[Form]>,
    origin: Origin,
}

/// What a point of an entry comes to: a case and its suite, or why its values do not go together.
pub(crate) type Outcome = Result<(Case, Suite), Invalid>;

/// The jobs of `op` in `file`: the shared kinds, then the file's own entries.
pub(crate) fn jobs(file: &Arc<File>, op: &str, kinds: &Arc<Kinds>) -> Result<Vec<Job>, Error> {
    let declaration = if file.declares_inputs() { None } else { stock::declaration(op)? };
    let inherited = declaration.map(|declaration| declaration.forms(op, None)).transpose()?;
    let forms: Arc<[_]> = file.forms(op, inherited)?.into();
    let shared = kinds.chosen_by(file).map_err(|fault| fault.within(&file.source))?;
    let is_for_op = |entry: &Entry| {
        entry
            .op
            .as_ref()
            .is_none_or(|ops| ops.items(&Place::root()).iter().any(|(item, _)| item.is(op)))
    };
    let own = (0..file.content.cases.len()).filter(|&at| is_for_op(&file.content.cases[at]));
    let origins = shared.into_iter().map(Origin::Kind).chain(own.map(Origin::Own));
    let job =
        |origin| Job { file: file.clone(), kinds: kinds.clone(), forms: forms.clone(), origin };
    Ok(origins.map(job).collect())
}

impl Job {
    pub(crate) fn entry(&self) -> &Entry {
        match self.origin {
            Origin::Kind(at) => &self.kinds.entries[at],
            Origin::Own(at) => &self.file.content.cases[at],
        }
    }

    fn written_at(&self) -> (&Source, Place) {
        match self.origin {
            Origin::Kind(at) => (&self.kinds.source, Place::root().key("kinds").index(at)),
            Origin::Own(at) => (&self.file.source, Place::root().key("cases").index(at)),
        }
    }

    pub(crate) fn info(&self) -> EntryInfo {
        let Entry { name, why, zero_result, .. } = self.entry();
        let file = self.file.source.name().into();
        EntryInfo { name: name.clone(), why: why.trim().into(), file, zero_result: *zero_result }
    }

    /// Expands the entry, lazily.
    pub(crate) fn run(
        self,
        seed: u64,
    ) -> Result<impl Iterator<Item = Result<Outcome, Error>>, Error> {
        let (source, place) = self.written_at();
        let plan =
            Plan::new(self.entry(), &self.forms, &place).map_err(|fault| fault.within(source))?;
        Ok(plan.cases(seed).map(move |built| match built {
            Ok(case) => Ok(Ok(case)),
            Err(Refusal::Combination(invalid)) => Ok(Err(invalid)),
            Err(Refusal::Step(cause)) => {
                let place = match self.origin {
                    Origin::Own(_) if self.entry().axes().steps.is_some() => place.key("steps"),
                    _ => Place::root().key("steps"),
                };
                Err(self.file.source.error_at(&place, cause))
            }
        }))
    }

    /// Fails if an entry of the file's own makes no case. A shared kind need not suit every op.
    pub(crate) fn require_a_case(&self) -> Result<(), Error> {
        let mut first_refusal = None;
        for outcome in self.clone().run(0)? {
            match outcome? {
                Ok(_) => return Ok(()),
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        let Origin::Own(_) = self.origin else { return Ok(()) };
        let (source, place) = self.written_at();
        let reason = first_refusal.map_or_else(|| "it picks nothing".into(), |refusal| refusal.0);
        Err(source.error_at(&place, format!("`{}` makes no case: {reason}", self.entry().name)))
    }

    /// Fails unless the file's first values go together, in its base and in each variant. Nearly
    /// every case of the shared kinds would otherwise be dropped.
    pub(crate) fn require_valid_baselines(&self) -> Result<(), Error> {
        for (at, (name, space)) in self.forms.iter().enumerate() {
            let place = if at == 0 {
                Place::root().key("tensors")
            } else {
                Place::root().key("variants").key(name)
            };
            let cause = match build(space, &vec![0; space.axes.len()], 0) {
                Ok(_) => continue,
                Err(Refusal::Combination(invalid)) => {
                    format!("the first values make no case: {invalid}")
                }
                Err(Refusal::Step(cause)) => {
                    return Err(self.file.source.error_at(&Place::root().key("steps"), cause));
                }
            };
            return Err(self.file.source.error_at(&place.its_key(), cause));
        }
        Ok(())
    }
}
