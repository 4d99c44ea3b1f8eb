//! Handles, and the tables of the objects that they name.
//!
//! A handle is a number that is never reused rather than a pointer, so that a stale one is a
//! finding and not a crash.

use std::collections::BTreeMap;

use level_zero_sys::inspect::Finding;

use crate::error::{Check, Error, Result};

/// A context's number, above the number of an object within it. The context itself is object 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub usize);

impl Id {
    const OBJECT_BITS: u32 = 36;

    pub fn of_context(number: usize) -> Self {
        Self(number << Self::OBJECT_BITS)
    }

    pub fn context(self) -> Self {
        Self::of_context(self.0 >> Self::OBJECT_BITS)
    }

    /// Steps to the next object of the same context, and returns that.
    pub fn advance(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

/// The live objects of one type in one context.
pub struct Table<T> {
    noun: &'static str,
    context: Id,
    objects: BTreeMap<Id, T>,
}

impl<T> Table<T> {
    pub fn new(noun: &'static str, context: Id) -> Self {
        Self { noun, context, objects: BTreeMap::new() }
    }

    pub fn insert(&mut self, id: Id, object: T) -> Id {
        self.objects.insert(id, object);
        id
    }

    pub fn contains(&self, id: Id) -> bool {
        self.objects.contains_key(&id)
    }

    pub fn get(&self, id: Id) -> Result<&T> {
        self.objects.get(&id).ok_or_else(|| missing(self.noun, self.context, id))
    }

    pub fn get_mut(&mut self, id: Id) -> Result<&mut T> {
        self.objects.get_mut(&id).ok_or_else(|| missing(self.noun, self.context, id))
    }

    pub fn remove(&mut self, id: Id) -> Result<T> {
        self.objects.remove(&id).ok_or_else(|| missing(self.noun, self.context, id))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        self.objects.iter().map(|(&id, object)| (id, object))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.objects.values_mut()
    }

    /// Fails if any object here has to be destroyed before the one that is going.
    pub fn require_none(&self, is_child: impl Fn(&T) -> bool) -> Result<()> {
        if self.objects.values().any(is_child) {
            let detail = format!("some {} that was created from it still exists", self.noun);
            return Err(Error::Fault(Check::StillInUse, detail));
        }
        Ok(())
    }

    /// The finding for the objects that are left when the context goes.
    pub fn leak(&self) -> Option<Finding> {
        let count = self.objects.len();
        (count > 0)
            .then(|| Check::Leak.finding(format!("never destroyed: {count} x {}", self.noun)))
    }
}

fn missing(noun: &str, context: Id, id: Id) -> Error {
    if id.context() == context {
        Error::Fault(Check::UseAfterDestroy, format!("the {noun} has been destroyed"))
    } else {
        Error::Fault(Check::InvalidCall, format!("the {noun} belongs to another context"))
    }
}
