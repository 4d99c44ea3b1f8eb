//! Entry points for fences, event pools and events.

use level_zero_sys::*;

use super::arguments::*;
use crate::error::require;

entry_points! {
    fn zeFenceCreate(
        queue: ze_command_queue_handle_t,
        desc: *const ze_fence_desc_t,
        out: *mut ze_fence_handle_t,
    ) for context in queue {
        let desc = descriptor(desc, ZE_STRUCTURE_TYPE_FENCE_DESC)?;
        create(out, || context.create_fence(id(queue)?, desc))
    }

    fn zeFenceDestroy(fence: ze_fence_handle_t) for context in fence {
        context.destroy_fence(id(fence)?)
    }

    fn zeFenceHostSynchronize(fence: ze_fence_handle_t, timeout: u64) for context in fence {
        context.wait_for_fence(id(fence)?, timeout)
    }

    fn zeFenceQueryStatus(fence: ze_fence_handle_t) for context in fence {
        context.wait_for_fence(id(fence)?, 0)
    }

    fn zeFenceReset(fence: ze_fence_handle_t) for context in fence {
        context.reset_fence(id(fence)?)
    }

    fn zeEventPoolCreate(
        owner: ze_context_handle_t,
        desc: *const ze_event_pool_desc_t,
        count: u32,
        devices: *mut ze_device_handle_t,
        out: *mut ze_event_pool_handle_t,
    ) for context in owner {
        require(count == 0 || !devices.is_null(), ZE_RESULT_ERROR_INVALID_SIZE)?;
        array(devices, count as usize)?.iter().try_for_each(|&it| own_device(context, it))?;
        create(out, || context.create_pool(descriptor(desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC)?))
    }

    fn zeEventPoolDestroy(pool: ze_event_pool_handle_t) for context in pool {
        context.destroy_pool(id(pool)?)
    }

    fn zeEventCreate(
        pool: ze_event_pool_handle_t,
        desc: *const ze_event_desc_t,
        out: *mut ze_event_handle_t,
    ) for context in pool {
        let desc = descriptor(desc, ZE_STRUCTURE_TYPE_EVENT_DESC)?;
        create(out, || context.create_event(id(pool)?, desc))
    }

    fn zeEventDestroy(event: ze_event_handle_t) for context in event {
        context.destroy_event(id(event)?)
    }

    fn zeEventHostSignal(event: ze_event_handle_t) for context in event {
        context.signal_event(id(event)?)
    }

    fn zeEventHostSynchronize(event: ze_event_handle_t, timeout: u64) for context in event {
        context.wait_for_event(id(event)?, timeout)
    }

    fn zeEventQueryStatus(event: ze_event_handle_t) for context in event {
        context.wait_for_event(id(event)?, 0)
    }

    fn zeEventHostReset(event: ze_event_handle_t) for context in event {
        context.reset_event(id(event)?)
    }

    fn zeEventQueryKernelTimestamp(
        event: ze_event_handle_t,
        out: *mut ze_kernel_timestamp_result_t,
    ) for context in event {
        output(out, || context.kernel_timestamp(id(event)?))
    }
}
