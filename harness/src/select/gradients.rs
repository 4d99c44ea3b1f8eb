//! What `grad` makes of the selected cases.

use std::iter;

use itertools::Itertools;
use opconform_oracle::Case;

use crate::{console, error::Error};

/// Each case once for each input that it can be differentiated by. Says how many have none.
pub fn of(
    mut cases: impl Iterator<Item = Result<Case, Error>>,
) -> impl Iterator<Item = Result<Case, Error>> {
    let mut barren = 0;
    let next = move || {
        let gradients = cases.next().map(|case| case.map(Case::gradients));
        match &gradients {
            Some(Ok(gradients)) if gradients.is_empty() => barren += 1,
            None if barren > 0 => console::note(format_args!(
                "left out {} with no gradient to check; that takes one graph, a plain f32 input \
                 and an f32 result",
                console::counted(barren, "case")
            )),
            _ => {}
        }
        gradients
    };
    iter::from_fn(next).fuse().flatten_ok()
}
