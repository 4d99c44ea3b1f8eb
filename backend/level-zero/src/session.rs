//! Running programs on one device. A case is one command list, with one wait at its end.

#![expect(unsafe_code, reason = "lends memory to the device")]

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use level_zero_sys::CallError;
use opconform_backend::{BufferId, GUARD, GraphTime, Program, Step};

use crate::{
    cache::{KernelCache, Reach},
    error::Failure,
    hazards::Hazards,
    pool::Pool,
    staging::Staging,
    table::{Argument, Launch},
    ze::{Allocation, Commands, Context, Residence},
};

/// What lasts from one case to the next.
pub struct Session {
    commands: Commands,
    kernels: KernelCache,
    pool: Pool,
    /// The compiler's figures for the kernels that have been launched, as counters.
    figures: BTreeMap<String, u64>,
    context: Arc<Context>,
}

/// The memory that one case lends to the device.
#[derive(Default)]
struct Loan {
    /// By buffer.
    buffers: Vec<Allocation>,
    /// By transfer.
    stagings: Vec<Staging>,
}

impl Session {
    /// With nothing built or allocated yet.
    pub fn new(context: &Arc<Context>) -> Result<Self, CallError> {
        Ok(Self {
            commands: Commands::new(context)?,
            kernels: KernelCache::new(context),
            pool: Pool::new(context),
            figures: BTreeMap::new(),
            context: Arc::clone(context),
        })
    }

    /// Runs `program`, with one launch for each of its calls, and gives the time of each graph.
    pub fn run(
        &mut self,
        program: &Program,
        launches: &[Launch<'_>],
        slots: &mut [Vec<u8>],
    ) -> Result<Vec<GraphTime>, Failure> {
        let mut loan = Loan::default();
        let result = self
            .borrow(program, slots, &mut loan)
            .and_then(|()| self.record(program, launches, slots, &loan))
            .and_then(|host| {
                Ok(by_graph(program, &self.finish(program, slots, &mut loan)?, &host))
            });
        // A list that cannot be emptied would run its old commands on freed memory.
        let reset = self.commands.reset().map_err(Failure::Stuck);
        let pinned = loan.stagings.into_iter().filter_map(Staging::into_allocation);
        self.pool.give_back(loan.buffers.into_iter().chain(pinned));
        match (result, reset) {
            (Err(Failure::Wait(call)), Err(_)) => Err(Failure::Stuck(call)),
            (result, reset) => reset.and(result),
        }
    }

    /// The figures of the kernels that have been launched since the last call.
    pub fn take_figures(&mut self) -> BTreeMap<String, u64> {
        std::mem::take(&mut self.figures)
    }

    fn borrow(
        &mut self,
        program: &Program,
        slots: &[Vec<u8>],
        loan: &mut Loan,
    ) -> Result<(), Failure> {
        for (index, buffer) in program.buffers.iter().enumerate() {
            let allocation = self.pool.take(Residence::Device, buffer.image().len())?;
            if let Some(inspector) = &self.context.inspector {
                let tensor = program.tensors.iter().find(|it| it.buffer == BufferId(index));
                let label = tensor.map_or("a buffer", |tensor| &tensor.name);
                inspector.declare(allocation.address(GUARD), buffer.size, label);
            }
            loan.buffers.push(allocation);
        }
        for transfer in program.transfers() {
            let slot = &slots[transfer.slot];
            assert_eq!(slot.len(), transfer.range.len(), "a slot is as long as its transfer");
            loan.stagings.push(Staging::new(transfer.memory, slot, &mut self.pool)?);
        }
        Ok(())
    }

    /// Gives the time that the host spent on each launch.
    fn record(
        &mut self,
        program: &Program,
        launches: &[Launch<'_>],
        slots: &mut [Vec<u8>],
        loan: &Loan,
    ) -> Result<Vec<Duration>, Failure> {
        let (mut hazards, mut launches) = (Hazards::default(), launches.iter());
        let mut times = Vec::new();
        for step in &program.steps {
            if let Some(site) = hazards.admit(program, step) {
                self.commands.barrier(&site)?;
            }
            match step {
                Step::Upload(copy) | Step::ReadBack(copy) => {
                    let host = loan.stagings[copy.slot].address(&mut slots[copy.slot]);
                    let device = loan.buffers[copy.buffer.0].address(copy.range.start);
                    let is_upload = matches!(step, Step::Upload(_));
                    let (to, from) = if is_upload { (device, host) } else { (host, device) };
                    // SAFETY: `run` holds the slots and the loan until the list has been reset.
                    unsafe { self.commands.copy(to, from, copy.range.len()) }?;
                }
                Step::Call(_) => {
                    let launch = launches.next().expect("there is a launch for each call");
                    let start = Instant::now();
                    self.launch(launch, &loan.buffers)?;
                    times.push(start.elapsed());
                }
            }
        }
        Ok(times)
    }

    fn launch(&mut self, launch: &Launch<'_>, buffers: &[Allocation]) -> Result<(), Failure> {
        let near = self.context.properties.largest_allocation.min(u32::MAX.into());
        let is_far = |argument: &Argument| match argument {
            Argument::Address(buffer, _) => buffers[buffer.0].size as u64 > near,
            _ => false,
        };
        let reach = if launch.arguments.iter().any(is_far) { Reach::Far } else { Reach::Near };
        let kernel = self.kernels.kernel(launch, reach)?;
        for &(figure, value) in &kernel.figures {
            // One kernel may be built for several types, and a spill in any of them matters.
            let most =
                self.figures.entry(format!("kernel/{}/{figure}", launch.name())).or_default();
            *most = value.max(*most);
        }
        kernel.set_group_size(launch.group_size)?;
        for (index, argument) in (0..).zip(&launch.arguments) {
            match argument {
                Argument::Address(buffer, offset) => {
                    let address = buffers[buffer.0].address(GUARD + offset);
                    kernel.set_bytes(index, &address.expose_provenance().to_ne_bytes())
                }
                Argument::Null => kernel.set_size(index, size_of::<usize>()),
                Argument::Local(bytes) => kernel.set_size(index, *bytes),
                Argument::Bytes(bytes) => kernel.set_bytes(index, bytes),
            }?;
        }
        // SAFETY: the cache never drops a kernel, and `run` holds the buffers.
        Ok(unsafe { self.commands.launch(kernel, launch.group_count) }?)
    }

    fn finish(
        &mut self,
        program: &Program,
        slots: &mut [Vec<u8>],
        loan: &mut Loan,
    ) -> Result<Vec<Duration>, Failure> {
        self.commands.submit()?;
        self.commands.wait().map_err(Failure::Wait)?;
        for step in &program.steps {
            if let Step::ReadBack(copy) = step {
                loan.stagings[copy.slot].copy_to(&mut slots[copy.slot]);
            }
        }
        Ok(self.commands.kernel_times()?)
    }
}

/// Adds up the times of the launches of each graph. With no times from the device there are none.
fn by_graph(program: &Program, device: &[Duration], host: &[Duration]) -> Vec<GraphTime> {
    let is_call = |step: &Step| matches!(step, Step::Call(_));
    let runs = program.steps.chunk_by(|a, b| is_call(a) == is_call(b));
    let mut done = 0;
    let time = |graph: &[Step]| {
        let launches = done..done + graph.len();
        done = launches.end;
        let device = device.get(launches.clone())?.iter().sum();
        Some(GraphTime { device, host: Some(host[launches].iter().sum()) })
    };
    runs.filter(|run| is_call(&run[0])).map_while(time).collect()
}
