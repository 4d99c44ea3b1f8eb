//! Picks the points of a space: every combination, or proptest's draws.

use std::{iter, ops::Range, sync::Arc};

use itertools::Either;
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::{
    draft::{Built, build},
    space::{Axis, Space},
};

/// How many draws are tried for each valid one that is wanted.
const ATTEMPTS: usize = 20;

/// What to do with the axes that an entry does not mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vary {
    /// Keep their first choices.
    None,
    /// Also take each other choice, one at a time.
    Each,
    /// Take every combination.
    All,
    /// Also take this many draws.
    Draws(usize),
}

/// How to pick points.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Picking {
    pub vary: Vary,
    /// If there are more combinations than this, so many draws stand in for them.
    pub draws: Option<usize>,
}

/// For each axis, the positions of the choices that are open.
type Region = Vec<Range<usize>>;

impl Picking {
    fn crosses(self, axis: &Axis) -> bool {
        axis.crossed || self.vary == Vary::All
    }

    fn combinations(self, space: &Space) -> usize {
        let crossed = space.axes.iter().filter(|axis| self.crosses(axis));
        crossed.map(|axis| axis.choices.len()).fold(1, usize::saturating_mul)
    }

    /// The most cases that it can pick.
    pub(crate) fn most(self, space: &Space) -> usize {
        let others = space.axes.iter().filter(|axis| !axis.crossed);
        let variations = match self.vary {
            Vary::None | Vary::All => 0,
            Vary::Each => others.map(|axis| axis.choices.len() - 1).sum(),
            Vary::Draws(draws) => draws,
        };
        self.draws.unwrap_or(self.combinations(space).saturating_mul(variations.saturating_add(1)))
    }

    /// Each point's case or refusal. `stream` decides the draws, and `seed` the data.
    pub(crate) fn pick(self, space: Space, stream: u128, seed: u64) -> impl Iterator<Item = Built> {
        let picker = Picker { space: Arc::new(space), stream, seed };
        match self.draws.filter(|&draws| draws < self.combinations(&picker.space)) {
            Some(draws) => {
                let open = |axis: &Axis| 0..if self.crosses(axis) { axis.choices.len() } else { 1 };
                let region = picker.space.axes.iter().map(open).collect();
                Either::Left(picker.draws(region, draws))
            }
            None => Either::Right((0..self.combinations(&picker.space)).flat_map(move |number| {
                let stream = picker.stream.wrapping_mul(2 * number as u128 + 1);
                let point = self.combination(&picker.space, number);
                Picker { stream, ..picker.clone() }.around(point, self.vary)
            })),
        }
    }

    fn combination(self, space: &Space, mut number: usize) -> Vec<usize> {
        let digit = |axis: &Axis| {
            let base = if self.crosses(axis) { axis.choices.len() } else { 1 };
            let digit = number % base;
            number /= base;
            digit
        };
        space.axes.iter().map(digit).collect()
    }
}

#[derive(Clone)]
struct Picker {
    space: Arc<Space>,
    stream: u128,
    seed: u64,
}

impl Picker {
    fn at(&self, point: &[usize]) -> Built {
        build(&self.space, point, self.seed)
    }

    /// A point, and then its variations.
    fn around(self, point: Vec<usize>, vary: Vary) -> impl Iterator<Item = Built> {
        let open = |(axis, &at): (&Axis, &usize)| match vary {
            Vary::Each | Vary::Draws(_) if !axis.crossed => 0..axis.choices.len(),
            _ => at..at + 1,
        };
        let region: Region = self.space.axes.iter().zip(&point).map(open).collect();
        iter::once(self.at(&point)).chain(match vary {
            Vary::Draws(draws) => Either::Left(self.draws(region, draws)),
            _ => Either::Right(self.one_at_a_time(point, region)),
        })
    }

    fn one_at_a_time(self, point: Vec<usize>, region: Region) -> impl Iterator<Item = Built> {
        let others = |(axis, open): (usize, Range<usize>)| open.skip(1).map(move |at| (axis, at));
        region.into_iter().enumerate().flat_map(others).map(move |(axis, at)| {
            let mut point = point.clone();
            point[axis] = at;
            self.at(&point)
        })
    }

    /// Draws until `wanted` were valid, or too many were not.
    fn draws(self, region: Region, mut wanted: usize) -> impl Iterator<Item = Built> {
        // 32-bit ranges draw the same numbers whatever the width of `usize`.
        let strategy: Vec<_> = region.iter().map(|at| at.start as u32..at.end as u32).collect();
        let rng = TestRng::from_seed(RngAlgorithm::XorShift, &self.stream.to_le_bytes());
        let mut runner = TestRunner::new_with_rng(Config::default(), rng);
        (0..wanted * ATTEMPTS).map_while(move |_| {
            let drawn = strategy.new_tree(&mut runner).ok().filter(|_| wanted > 0)?.current();
            let built = self.at(&drawn.into_iter().map(|at| at as usize).collect::<Vec<_>>());
            wanted -= usize::from(built.is_ok());
            Some(built)
        })
    }
}
