//! Stands in for the library's shrinker until it exists: no case has features, and none shrinks.

use opconform_oracle::Case;

pub type Realism = ();

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Feature {}

impl Feature {
    pub fn realism(&self) -> Realism {}
}

pub fn features(_: &Case) -> Vec<Feature> {
    Vec::new()
}

pub fn layout_names(_: &Case) -> Vec<&'static str> {
    Vec::new()
}

pub fn without(_: &Case, _: &Feature) -> Option<Case> {
    None
}

pub fn shrink(case: &Case, _: usize, _: impl FnMut(&Case) -> bool) -> Case {
    case.clone()
}
