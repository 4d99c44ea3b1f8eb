//! The commands that have run, the check that any two which touch the same bytes were ordered, and
//! the record of which barriers and waits that took.

use std::{ops::Range, sync::Arc};

use level_zero_sys::inspect::Finding;

use crate::{
    command::Command,
    error::Check,
    memory::Memory,
    object::Id,
    order::{Order, Path, Site},
};

/// The addresses that a command touched. Each list is sorted, and its ranges are disjoint.
#[derive(Default)]
pub struct Accesses {
    pub reads: Vec<Range<u64>>,
    pub writes: Vec<Range<u64>>,
}

impl Accesses {
    /// An address at which the order of the two matters, with what each does there.
    fn conflict(&self, later: &Self) -> Option<(u64, &'static str, &'static str)> {
        let pairs = [
            (&self.writes, &later.reads, "writes", "reads"),
            (&self.writes, &later.writes, "writes", "writes"),
            (&self.reads, &later.writes, "reads", "writes"),
        ];
        pairs.into_iter().find_map(|(a, b, first, second)| Some((common(a, b)?, first, second)))
    }
}

/// The lowest address that is in both of two sorted lists.
pub fn common(a: &[Range<u64>], b: &[Range<u64>]) -> Option<u64> {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    short.iter().find_map(|range| {
        let other = long.get(long.partition_point(|other| other.end <= range.start))?;
        let start = other.start.max(range.start);
        (start < other.end.min(range.end)).then_some(start)
    })
}

/// A command that has run.
pub struct Record {
    pub command: Arc<Command>,
    pub accesses: Accesses,
}

impl Record {
    fn host_visible(ranges: &[Range<u64>], memory: &Memory) -> bool {
        ranges.iter().any(|range| memory.is_host_visible(range.start))
    }
}

#[derive(Default)]
pub struct History {
    records: Vec<Record>,
    /// What the host knows to be complete.
    pub host: Order,
    /// Each site's name, and whether it has been used since the last report.
    sites: Vec<(String, bool)>,
    /// The sites without which something would have been unordered.
    needed: Path,
}

impl History {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn site(&mut self, name: &str) -> Site {
        Site(self.sites.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.sites.push((name.to_owned(), false));
            self.sites.len() - 1
        }))
    }

    /// Notes that a site has come into play, and gives the step through it.
    pub fn pass(&mut self, site: Site) -> Path {
        self.sites[site.0].1 = true;
        Path::through(site)
    }

    /// Adds a command that started at `start`, and gives the first hazard that it is part of.
    pub fn add(&mut self, new: Record, start: &Order, memory: &Memory) -> Option<Finding> {
        let mut hazard = None;
        for (index, old) in self.records.iter().enumerate().rev() {
            let path = start.path_from(index);
            if path.is_some_and(|path| self.needed.contains(path) && !path.contains(Path::UNSCOPED))
            {
                continue;
            }
            let Some((address, first, second)) = old.accesses.conflict(&new.accesses) else {
                continue;
            };
            self.needed = self.needed.then(path.unwrap_or_default());
            let (check, cause) = match path {
                None => (Check::MissingBarrier, "nothing orders the two"),
                Some(path) if path.contains(Path::UNSCOPED) && first == "writes" => {
                    (Check::MissingScope, "the event between them does not make writes visible")
                }
                Some(_) => continue,
            };
            hazard.get_or_insert_with(|| {
                let [old, new] = [old, &new].map(|record| record.command.describe(memory));
                let place = memory.place(address);
                check.finding(format!("{new} {second} {place}, which {old} {first}, and {cause}"))
            });
        }
        self.records.push(new);
        hazard
    }

    /// Notes that the host has waited, by way of `step`, for the point `end`.
    pub fn wait(&mut self, end: &Order, step: Path, memory: &Memory) {
        self.host.follow(end, step);
        // The host's own reads and writes cannot be seen, so it is taken to use all that it can.
        self.need(|Record { accesses, .. }| {
            Record::host_visible(&accesses.reads, memory)
                || Record::host_visible(&accesses.writes, memory)
        });
    }

    /// Notes that the host relies on all commands that use an object being complete.
    pub fn release(&mut self, object: Id) {
        self.need(|record| record.command.uses.contains(&object));
    }

    fn need(&mut self, matters: impl Fn(&Record) -> bool) {
        for (index, record) in self.records.iter().enumerate() {
            let path = self.host.path_from(index).unwrap_or_default();
            if !self.needed.contains(path) && matters(record) {
                self.needed = self.needed.then(path);
            }
        }
    }

    /// Forgets the commands. Gives a finding if a result for the host never became visible to it.
    pub fn clear(&mut self, memory: &Memory) -> Option<Finding> {
        let unseen = self.records.iter().enumerate().find(|(index, record)| {
            self.host.path_from(*index).is_some_and(|path| path.contains(Path::UNSCOPED))
                && Record::host_visible(&record.accesses.writes, memory)
        });
        let finding = unseen.map(|(_, record)| {
            let command = record.command.describe(memory);
            Check::MissingScope.finding(format!(
                "the host waits for {command} only on an event with no host scope"
            ))
        });
        self.records.clear();
        self.host.clear();
        finding
    }

    /// Each site that has been used since the last call, and whether it ordered anything.
    pub fn take_waits(&mut self) -> impl Iterator<Item = (&str, bool)> {
        let needed = std::mem::take(&mut self.needed);
        self.sites.iter_mut().enumerate().filter_map(move |(index, (name, used))| {
            std::mem::take(used).then(|| (&**name, needed.contains(Path::through(Site(index)))))
        })
    }
}
