//! Events that time kernels on the device's own clock.

#![expect(unsafe_code, reason = "calls the driver")]

use std::{ptr::null, sync::Arc, time::Duration};

use level_zero_sys::*;

use super::{Context, context::Owned};

const EVENTS_PER_POOL: usize = 64;

/// One event for each launch of a case. They are made as needed, and reused by later cases.
pub struct Timers {
    /// Dropped before their pools, as Level Zero requires.
    events: Vec<Owned<_ze_event_handle_t>>,
    pools: Vec<Owned<_ze_event_pool_handle_t>>,
    in_use: usize,
    context: Arc<Context>,
}

impl Timers {
    /// With no events yet.
    pub fn new(context: &Arc<Context>) -> Self {
        Self { events: Vec::new(), pools: Vec::new(), in_use: 0, context: Arc::clone(context) }
    }

    /// An event that is not signalled, for the next launch.
    pub(super) fn next(&mut self) -> Result<ze_event_handle_t, CallError> {
        if self.in_use == self.events.len() {
            self.add_event()?;
        }
        self.in_use += 1;
        Ok(self.events[self.in_use - 1].handle)
    }

    fn add_event(&mut self) -> Result<(), CallError> {
        let (pool, index) =
            (self.events.len() / EVENTS_PER_POOL, self.events.len() % EVENTS_PER_POOL);
        if pool == self.pools.len() {
            self.pools.push(self.new_pool()?);
        }
        let desc = ze_event_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_DESC,
            index: index as u32,
            ..Default::default()
        };
        // SAFETY: the pool is live, and no other event of it has this index.
        let event = unsafe {
            Owned::new(
                &self.context,
                |to| ze!(self.context.calls, zeEventCreate(self.pools[pool].handle, &desc, to)),
                |it, event| ze!(it.calls, zeEventDestroy(event)),
            )
        }?;
        self.events.push(event);
        Ok(())
    }

    fn new_pool(&self) -> Result<Owned<_ze_event_pool_handle_t>, CallError> {
        let desc = ze_event_pool_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            pNext: null(),
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
            count: EVENTS_PER_POOL as u32,
        };
        let Context { ref calls, handle, mut device, .. } = *self.context;
        // SAFETY: the descriptor is complete, and the list of devices has one.
        unsafe {
            Owned::new(
                &self.context,
                |to| ze!(calls, zeEventPoolCreate(handle, &desc, 1, &mut device, to)),
                |it, pool| ze!(it.calls, zeEventPoolDestroy(pool)),
            )
        }
    }

    /// The time of each launch since the last reset. They have all ended.
    pub fn times(&self) -> Result<Vec<Duration>, CallError> {
        let time = |event: &Owned<_ze_event_handle_t>| {
            let mut stamps = ze_kernel_timestamp_result_t::default();
            // SAFETY: the event is live, and from a pool for timestamps.
            unsafe { ze!(event.calls(), zeEventQueryKernelTimestamp(event.handle, &mut stamps)) }?;
            let ze_kernel_timestamp_data_t { kernelStart, kernelEnd } = stamps.global;
            Ok(self.context.properties.clock.between(kernelStart, kernelEnd))
        };
        self.events[..self.in_use].iter().map(time).collect()
    }

    /// Makes the events available again. The device must be idle.
    pub(super) fn reset(&mut self) -> Result<(), CallError> {
        self.events[..std::mem::take(&mut self.in_use)].iter().try_for_each(|event| {
            // SAFETY: the event is live.
            unsafe { ze!(event.calls(), zeEventHostReset(event.handle)) }
        })
    }
}
