//! Events, their pools, and fences.

use level_zero_sys::*;

use crate::{
    context::Context,
    error::{Result, at_most, require, rule},
    object::Id,
    order::{Order, Path},
};

/// The state of an event or fence that is signalled.
pub struct Signal {
    /// What was complete by then.
    pub order: Order,
    /// The timer at the start and at the end of the command that gave the signal.
    pub ticks: [u64; 2],
}

pub struct Fence {
    pub queue: Id,
}

pub struct EventPool {
    flags: ze_event_pool_flags_t,
    count: u32,
}

pub struct Event {
    pool: Id,
    index: u32,
    /// How far memory is made coherent, whether on the signal or on the wait.
    scope: ze_event_scope_flags_t,
}

impl Event {
    /// What a command's wait for this event adds to a path.
    pub fn step_on_device(&self) -> Path {
        if self.scope == 0 { Path::UNSCOPED } else { Path::DIRECT }
    }

    fn step_on_host(&self) -> Path {
        if self.scope & ZE_EVENT_SCOPE_FLAG_HOST == 0 { Path::UNSCOPED } else { Path::DIRECT }
    }
}

impl Context {
    pub fn create_fence(&mut self, queue: Id, desc: &ze_fence_desc_t) -> Result<Id> {
        at_most(desc.flags, ZE_FENCE_FLAG_SIGNALED)?;
        self.queues.get(queue)?;
        let fence = self.fences.insert(self.last_id.advance(), Fence { queue });
        if desc.flags == ZE_FENCE_FLAG_SIGNALED {
            self.signal_from_host(fence);
        }
        Ok(fence)
    }

    pub fn destroy_fence(&mut self, fence: Id) -> Result<()> {
        self.release(fence);
        self.signals.remove(&fence);
        self.fences.remove(fence).map(drop)
    }

    pub fn reset_fence(&mut self, fence: Id) -> Result<()> {
        self.fences.get(fence)?;
        self.signals.remove(&fence);
        Ok(())
    }

    pub fn wait_for_fence(&mut self, fence: Id, timeout: u64) -> Result<()> {
        self.fences.get(fence)?;
        self.wait_for_signal(fence, Path::DIRECT, timeout)
    }

    pub fn create_pool(&mut self, desc: &ze_event_pool_desc_t) -> Result<Id> {
        at_most(desc.flags, 0x7)?;
        require(desc.count > 0, ZE_RESULT_ERROR_INVALID_SIZE)?;
        let pool = EventPool { flags: desc.flags, count: desc.count };
        Ok(self.pools.insert(self.last_id.advance(), pool))
    }

    pub fn destroy_pool(&mut self, pool: Id) -> Result<()> {
        self.events.require_none(|event| event.pool == pool)?;
        self.pools.remove(pool).map(drop)
    }

    pub fn create_event(&mut self, pool: Id, desc: &ze_event_desc_t) -> Result<Id> {
        let (index, scope) = (desc.index, desc.signal | desc.wait);
        at_most(scope, 0x7)?;
        rule(index < self.pools.get(pool)?.count, "the index is past the end of the pool")?;
        let taken = self.events.iter().any(|(_, event)| (event.pool, event.index) == (pool, index));
        rule(!taken, "another event has the same index in the pool")?;
        Ok(self.events.insert(self.last_id.advance(), Event { pool, index, scope }))
    }

    pub fn destroy_event(&mut self, event: Id) -> Result<()> {
        self.release(event);
        self.signals.remove(&event);
        self.events.remove(event).map(drop)
    }

    pub fn signal_event(&mut self, event: Id) -> Result<()> {
        self.events.get(event)?;
        self.signal_from_host(event);
        // A host may prepare a copy's memory until it lets the copy go.
        self.refresh_fingerprints(|_| true);
        Ok(())
    }

    pub fn reset_event(&mut self, event: Id) -> Result<()> {
        self.events.get(event)?;
        self.release(event);
        self.signals.remove(&event);
        Ok(())
    }

    pub fn wait_for_event(&mut self, event: Id, timeout: u64) -> Result<()> {
        let step = self.events.get(event)?.step_on_host();
        self.wait_for_signal(event, step, timeout)
    }

    pub fn kernel_timestamp(&mut self, event: Id) -> Result<ze_kernel_timestamp_result_t> {
        let flags = self.pools.get(self.events.get(event)?.pool)?.flags;
        rule(flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP != 0, "the pool has no timestamps")?;
        self.history.release(event);
        let mask = u64::MAX >> (64 - self.device.profile.kernel_timestamp_bits);
        let [start, end] = self.signals.get(&event).ok_or(ZE_RESULT_NOT_READY)?.ticks;
        let data = ze_kernel_timestamp_data_t { kernelStart: start & mask, kernelEnd: end & mask };
        Ok(ze_kernel_timestamp_result_t { global: data, context: data })
    }

    fn signal_from_host(&mut self, id: Id) {
        let signal = Signal { order: self.history.host.clone(), ticks: [self.ticks; 2] };
        self.signals.entry(id).or_insert(signal);
    }
}
