//! An error that knows its place in a file, but not yet the file.

use std::fmt::Display;

use opconform_backend::yaml::{Error, Place, Source};

#[derive(Debug)]
pub(crate) struct Fault {
    place: Place,
    cause: String,
}

impl Fault {
    pub(crate) fn new(place: &Place, cause: impl Display) -> Self {
        Self { place: place.clone(), cause: cause.to_string() }
    }

    pub(crate) fn within(self, source: &Source) -> Error {
        source.error_at(&self.place, self.cause)
    }
}

/// Gives any error a place.
pub(crate) trait At<T> {
    fn at(self, place: &Place) -> Result<T, Fault>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, place: &Place) -> Result<T, Fault> {
        self.map_err(|cause| Fault::new(place, cause))
    }
}

/// Returns a [`Fault`] at a place, with a formatted cause, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $place:expr, $($cause:tt)+) => {
        match $condition {
            true => (),
            false => return Err($crate::fault::Fault::new($place, format!($($cause)+))),
        }
    };
}
pub(crate) use ensure;
