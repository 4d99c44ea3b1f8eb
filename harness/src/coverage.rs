//! `--show-coverage`: the types and layouts of each op that the selected cases exercise, and those
//! that the backend claims and no case exercises. It runs no kernel.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{self, Write},
    iter,
};

use itertools::{Itertools, iproduct};
use opconform_backend::DType;
use opconform_library::{layout_names, sample_layouts};
use opconform_oracle::{Case, Layout};
use opconform_results::Outcome;

use crate::{
    console::Table, error::Error, job::Entry, select::Plan, task::Action, workers::Workers,
};

/// An operand's type, with the name of its layout.
type Cell = (DType, &'static str);

#[derive(Default)]
struct OpCoverage {
    /// The claimed cases with an operand in each cell. 0 if all that have one are skipped.
    claimed: BTreeMap<Cell, usize>,
    /// A claimed case, whose first operand is varied to ask about other cells.
    template: Option<Case>,
    /// The cells that the backend claims, and that no claimed case has.
    gaps: BTreeSet<Cell>,
}

/// The coverage of each op.
pub struct Coverage(BTreeMap<String, OpCoverage>);

impl Coverage {
    /// Asks the backend about each case in `plan`, and then about the cells that those leave empty.
    pub fn survey<'a>(
        ops: impl Iterator<Item = &'a str>,
        plan: &mut Plan,
        workers: &mut Workers,
    ) -> Result<Self, Error> {
        let mut ops: BTreeMap<_, _> =
            ops.map(|op| (op.to_owned(), OpCoverage::default())).collect();
        itertools::process_results(plan.entries()?, |entries| {
            let entries = entries.filter(|entry| entry.obstacle.is_none());
            workers.run(&Action::Claim, entries, |entry, report| {
                let is_claimed = report.result.outcome() == Outcome::Claimed;
                let case = entry.id.parse().map_err(Error::usage)?;
                ops.entry(report.result.op).or_default().add(case, is_claimed);
                Ok(())
            })
        })??;
        ops.values_mut().try_for_each(|op| op.find_gaps(workers))?;
        Ok(Self(ops))
    }

    /// Writes a grid of types by layouts for each op.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let used = self.0.values().flat_map(|op| op.claimed.keys().map(|&(_, layout)| layout));
        let layouts =
            sample_layouts().map(|(name, _)| name).chain(used.sorted()).unique().collect_vec();
        writeln!(
            out,
            "\nA cell counts the claimed cases with an operand of that type in that layout."
        )?;
        writeln!(
            out,
            "0: every such case is skipped. ?: claimed, and no case exercises it. Layouts:"
        )?;
        for row in &(1..).zip(&layouts).chunks(4) {
            writeln!(
                out,
                "{}",
                row.map(|(n, name)| format!("{n:>4} {name:<20}")).join("").trim_end()
            )?;
        }
        let (without, with): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, op)| op.claimed.is_empty());
        for (name, op) in with {
            writeln!(out)?;
            op.table(name, &layouts).write(out, "")?;
        }
        let gaps: usize = self.0.values().map(|op| op.gaps.len()).sum();
        writeln!(out, "\nCells that are claimed and not exercised: {gaps}")?;
        if !without.is_empty() {
            writeln!(
                out,
                "Ops with no case: {}",
                without.iter().map(|(name, _)| name).format(", ")
            )?;
        }
        out.flush()
    }
}

impl OpCoverage {
    fn add(&mut self, case: Case, is_claimed: bool) {
        let cells = case.inputs.iter().map(|input| input.dtype).zip(layout_names(&case));
        for cell in cells.unique() {
            *self.claimed.entry(cell).or_default() += usize::from(is_claimed);
        }
        if is_claimed && self.template.as_ref().is_none_or(|best| fitness(&case) > fitness(best)) {
            self.template = Some(case);
        }
    }

    fn find_gaps(&mut self, workers: &mut Workers) -> Result<(), Error> {
        let Some(template) = &self.template else { return Ok(()) };
        let (mut cells, mut entries) = (HashMap::new(), Vec::new());
        for (&dtype, (name, layout)) in iproduct!(DType::ALL, sample_layouts().collect_vec()) {
            if self.claimed.get(&(dtype, name)).is_none_or(|&cases| cases == 0) {
                for entry in
                    variants(template, dtype, layout).filter_map(|case| Entry::new(&case).ok())
                {
                    cells.insert(entry.id.clone(), (dtype, name));
                    entries.push(entry);
                }
            }
        }
        workers.run(&Action::Claim, entries.into_iter(), |entry, report| {
            if report.result.outcome() == Outcome::Claimed {
                self.gaps.extend(cells.get(&entry.id));
            }
            Ok(())
        })
    }

    fn table(&self, name: &str, layouts: &[&'static str]) -> Table {
        let numbers = (1..=layouts.len()).map(|number| number.to_string());
        let mut table = Table::new(1, iter::once(name.to_owned()).chain(numbers));
        for dtype in self.claimed.keys().chain(&self.gaps).map(|&(dtype, _)| dtype).sorted().dedup()
        {
            let cells = layouts.iter().map(|&layout| match self.claimed.get(&(dtype, layout)) {
                _ if self.gaps.contains(&(dtype, layout)) => "?".into(),
                Some(cases) => cases.to_string(),
                None => ".".into(),
            });
            table.row(iter::once(dtype.to_string()).chain(cells));
        }
        table
    }
}

/// A good template is plain, has rows that suit every block length, and has dims that make layouts
/// differ. The id makes the choice the same at any `-j`.
fn fitness(case: &Case) -> impl Ord + use<> {
    let ne = case.inputs.first().map_or([1; 4], |input| input.ne);
    let is_plain =
        case.inputs.iter().all(|it| it.layout == Layout::CONTIGUOUS && !it.dtype.is_quantized());
    let dims = ne.iter().filter(|&&size| size > 1).count();
    (case.single_op().is_some(), is_plain, ne[0].is_multiple_of(256), dims, case.to_string())
}

/// `template` with its first operand in `dtype` and `layout`: alone, and with every operand that
/// had its type following it, as some ops require.
fn variants(template: &Case, dtype: DType, layout: Layout) -> impl Iterator<Item = Case> {
    let variant = move |together: bool| {
        let mut case = template.clone();
        let (first, rest) = case.inputs.split_first_mut()?;
        rest.iter_mut()
            .filter(|it| together && it.dtype == first.dtype)
            .for_each(|it| it.dtype = dtype);
        (first.dtype, first.layout) = (dtype, layout);
        Some(case)
    };
    [false, true].into_iter().filter_map(variant).dedup()
}
