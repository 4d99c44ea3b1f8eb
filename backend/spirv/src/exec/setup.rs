//! A launch from start to end: arguments in, every work-group in turn, and the report out.

use std::cell::Cell;

use super::geometry::{Geometry, unravel};
use super::lanes::{CHUNK, MAX_CHUNKS, Mask};
use super::taint::{Origin, Taint};
use super::{Clock, Halt, Machine, Outcome, Regions, Registers, control};
use crate::ir::{Input, Source};
use crate::memory::little_endian;
use crate::program::Program;
use crate::{
    Argument, Counters, EntryPoint, Finding, Launch, LaunchError, Memory, ParameterKind, Report,
};

thread_local! {
    /// The last launch's register file. Allocating one costs more than a small launch.
    static SPARE: Cell<Option<Registers>> = const { Cell::new(None) };
}

pub(crate) fn launch(
    entry: &EntryPoint,
    program: &Program,
    memory: &mut Memory,
    launch: &Launch,
) -> Result<Report, LaunchError> {
    let geometry = Geometry::new(entry, launch)?;
    check_arguments(entry, launch.arguments)?;
    if geometry.groups.saturating_mul(geometry.everyone.chunks().len() as u64)
        > launch.limits.launch_steps
    {
        return Err(LaunchError::OverBudget(launch.limits.launch_steps));
    }
    let mut registers = SPARE.take().unwrap_or_default();
    registers.prepare(program.registers, geometry.lanes)?;
    let mut machine = Machine {
        program,
        geometry,
        limits: launch.limits,
        registers,
        regions: Regions::new(memory, entry, program, launch)?,
        clock: Clock::new(geometry.sub_group_size),
        counters: Counters::default(),
        group: 0,
        active: geometry.everyone,
        live: 0,
        waiting: Vec::new(),
        line: None,
        offsets: [[0; CHUNK]; MAX_CHUNKS],
        staged: [[0; CHUNK]; MAX_CHUNKS],
        notes: Default::default(),
    };
    machine.preset(launch.arguments);
    let result = match machine.run_groups().map_err(|halt| *halt) {
        Ok(()) => {
            Ok(Report { footprints: machine.regions.footprints(), counters: machine.counters })
        }
        Err(Halt::Error(error)) => Err(error),
        Err(Halt::Fault(lane, fault)) => Err(LaunchError::Finding(Box::new(Finding {
            kernel: entry.name.clone(),
            work_item: geometry.work_item(machine.group, lane),
            line: machine.line.map(|line| program.lines[line as usize].clone()),
            fault,
        }))),
    };
    SPARE.set(Some(machine.registers));
    result
}

fn check_arguments(entry: &EntryPoint, arguments: &[Argument]) -> Result<(), LaunchError> {
    let (name, count) = (&entry.name, entry.parameters.len());
    if arguments.len() != count {
        return Err(LaunchError::Argument(format!(
            "`{name}` takes {count} arguments, not {}",
            arguments.len()
        )));
    }
    for (index, (parameter, argument)) in entry.parameters.iter().zip(arguments).enumerate() {
        let wanted = match (parameter.kind, argument) {
            (ParameterKind::Pointer, Argument::Pointer(_))
            | (ParameterKind::Local, Argument::Local(1..)) => continue,
            (ParameterKind::Pointer, _) => "a pointer".into(),
            (ParameterKind::Local, _) => "a size of local memory above 0".into(),
            (_, Argument::Value(bytes)) if bytes.len() == parameter.size => continue,
            _ => format!("a value of {} bytes", parameter.size),
        };
        return Err(LaunchError::Argument(format!(
            "argument {index} of `{name}` must be {wanted}"
        )));
    }
    Ok(())
}

impl Machine<'_> {
    /// Fills the registers that are the same for every work-group.
    fn preset(&mut self, arguments: &[Argument]) {
        let Geometry { group_size, group_count, lanes, sub_group_size, .. } = self.geometry;
        for &(operand, source) in &self.program.presets {
            let mut by_lane = |value: &dyn Fn(usize) -> u64| {
                self.registers.define(operand.reg, false);
                (0..lanes).for_each(|lane| self.registers.set(operand, lane, value(lane)));
            };
            let value = match source {
                Source::Input(Input::LocalIndex) => {
                    by_lane(&|lane| lane as u64);
                    continue;
                }
                Source::Input(Input::LocalId(dim)) if group_size[dim] > 1 => {
                    let inner: u32 = group_size[..dim].iter().product();
                    by_lane(&|lane| (lane as u32 / inner % group_size[dim]).into());
                    continue;
                }
                Source::Constant(bits) => bits,
                Source::Input(Input::GroupCount(dim)) => group_count[dim].into(),
                Source::Input(Input::GroupSize(dim)) => group_size[dim].into(),
                Source::Input(Input::SubGroupSize) => sub_group_size as u64,
                Source::Input(Input::Argument { index, offset, bytes }) => {
                    match &arguments[index] {
                        Argument::Value(value) => {
                            value.get(offset..offset + bytes).map_or(0, little_endian)
                        }
                        Argument::Pointer(word) | Argument::Local(word) => *word,
                    }
                }
                _ => 0,
            };
            self.registers.set_uniform(operand, value);
            if let Source::Undefined(address) = source {
                let taint = Taint { lanes: Mask::ALL, origin: Origin::Variable(address) };
                self.registers.merge_taint(operand.reg, Some(taint), &Mask::ALL);
            }
        }
    }

    fn run_groups(&mut self) -> Outcome {
        let group_ids: Vec<_> = (self.program.presets.iter())
            .filter_map(|&(operand, source)| {
                if let Source::Input(Input::GroupId(dim)) = source {
                    Some((operand, dim))
                } else {
                    None
                }
            })
            .collect();
        for group in 0..self.geometry.groups {
            let id = unravel(group, self.geometry.group_count);
            group_ids
                .iter()
                .for_each(|&(operand, dim)| self.registers.set_uniform(operand, id[dim].into()));
            (self.group, self.active, self.live) =
                (group, self.geometry.everyone, self.geometry.lanes);
            self.clock.start_group(group);
            self.regions.start_group();
            control::run_group(self)?;
        }
        Ok(())
    }
}
