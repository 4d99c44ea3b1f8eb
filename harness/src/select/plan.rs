//! The cases of one shard, with the long ones first.
//!
//! A short case goes to the shard that its id hashes to, so it stays there as the library grows.
//! The long ones are too few for chance to balance, and are dealt to even out the load.

use std::{cmp::Reverse, collections::BTreeMap};

use opconform_results::{self as results, Shard};
use xxhash_rust::xxh3::xxh3_64;

use super::spool::Spool;
use crate::{error::Error, job::Entry};

/// The cases to run.
pub struct Plan {
    /// The longest first, so that none is left running by itself at the end.
    long: Vec<Entry>,
    short: Spool,
    /// How many there are.
    pub cases: usize,
    /// The cases of all shards.
    pub whole: results::Plan,
}

impl Plan {
    /// Takes the share of `entries` that falls to `shard`.
    pub fn new(
        entries: impl Iterator<Item = Result<Entry, Error>>,
        shard: Option<Shard>,
    ) -> Result<Self, Error> {
        let Shard { index, count } = shard.unwrap_or(Shard { index: 1, count: 1 });
        let (mut long, mut short, mut cases) = (Vec::new(), Spool::new(), 0);
        let mut loads = Loads { count, costs: BTreeMap::new() };
        let ids = entries.map(|entry| {
            let entry = entry?;
            if entry.is_long() {
                long.push(entry.clone());
            } else if loads.place_by_hash(&entry) == index {
                short.push(&entry)?;
                cases += 1;
            }
            Ok::<_, Error>(entry.id)
        });
        let whole = itertools::process_results(ids, |ids| results::Plan::of(ids))?;
        long.sort_by(|a, b| (Reverse(a.cost), &a.id).cmp(&(Reverse(b.cost), &b.id)));
        long.retain(|entry| loads.place_in_lightest(entry) == index);
        Ok(Self { cases: cases + long.len(), long, short, whole })
    }

    /// The cases, in order.
    pub fn entries(&mut self) -> Result<impl Iterator<Item = Result<Entry, Error>>, Error> {
        Ok(self.long.iter().cloned().map(Ok).chain(self.short.read()?))
    }
}

/// The cost given to each shard so far, by its number from 1.
struct Loads {
    count: usize,
    costs: BTreeMap<usize, u64>,
}

impl Loads {
    fn place(&mut self, shard: usize, entry: &Entry) -> usize {
        let cost = self.costs.entry(shard).or_default();
        *cost = cost.saturating_add(entry.cost);
        shard
    }

    fn place_by_hash(&mut self, entry: &Entry) -> usize {
        self.place(1 + (xxh3_64(entry.id.as_bytes()) % self.count as u64) as usize, entry)
    }

    fn place_in_lightest(&mut self, entry: &Entry) -> usize {
        // Past this many there is sure to be an empty shard, however many the user asks for.
        let shards = 1..=self.count.min(self.costs.len() + 1);
        let lightest = shards.min_by_key(|shard| self.costs.get(shard));
        self.place(lightest.unwrap_or(1), entry)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// Many short cases, and a few that outweigh them all.
    fn shard(cases: u64, index: usize) -> Vec<Entry> {
        let entries = (0..cases).map(|n| {
            let cost = if n % 100 == 0 { 100_000_000 + n * 1_000_000 } else { 100_000 };
            Ok(Entry { id: format!("case {n}"), cost, memory: Default::default(), obstacle: None })
        });
        let mut plan = Plan::new(entries, Some(Shard { index, count: 4 })).unwrap();
        let entries: Vec<_> = plan.entries().unwrap().try_collect().unwrap();
        assert_eq!((plan.cases, plan.whole.cases), (entries.len(), cases as usize));
        entries
    }

    #[test]
    fn shards_partition_the_cases_evenly_by_cost_with_long_cases_first() {
        let shards = (1..=4).map(|index| shard(3000, index)).collect_vec();
        let ids = shards.iter().flatten().map(|entry| &entry.id).collect_vec();
        assert_eq!((ids.len(), ids.iter().unique().count()), (3000, 3000));

        let costs = shards.iter().map(|shard| shard.iter().map(|entry| entry.cost).sum::<u64>());
        let (least, most) = costs.minmax().into_option().unwrap();
        assert!(most - least < most / 20, "{least} to {most}");
        assert!(shards.iter().all(|shard| shard.is_sorted_by_key(|entry| Reverse(entry.cost))));
    }

    #[test]
    fn short_cases_keep_their_shard_as_the_library_grows() {
        let short = |cases| shard(cases, 2).into_iter().filter(|entry| !entry.is_long());
        assert!(short(1000).zip(short(3000)).all(|(before, after)| before.id == after.id));
    }
}
