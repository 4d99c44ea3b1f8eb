//! Entry points for command queues and command lists.

use std::ffi::c_void;

use level_zero_sys::*;

use super::arguments::*;
use crate::{command::Action, list::Events};

entry_points! {
    fn zeCommandQueueCreate(
        owner: ze_context_handle_t,
        device: ze_device_handle_t,
        desc: *const ze_command_queue_desc_t,
        out: *mut ze_command_queue_handle_t,
    ) for context in owner {
        own_device(context, device)?;
        create(out, || context.create_queue(descriptor(desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC)?))
    }

    fn zeCommandQueueDestroy(queue: ze_command_queue_handle_t) for context in queue {
        context.destroy_queue(id(queue)?)
    }

    fn zeCommandQueueExecuteCommandLists(
        queue: ze_command_queue_handle_t,
        count: u32,
        lists: *mut ze_command_list_handle_t,
        fence: ze_fence_handle_t,
    ) for context in queue {
        context.submit(id(queue)?, &ids(lists, count)?, optional_id(fence))
    }

    fn zeCommandQueueSynchronize(
        queue: ze_command_queue_handle_t,
        timeout: u64,
    ) for context in queue {
        context.wait_for_queue(id(queue)?, timeout)
    }

    fn zeCommandListCreate(
        owner: ze_context_handle_t,
        device: ze_device_handle_t,
        desc: *const ze_command_list_desc_t,
        out: *mut ze_command_list_handle_t,
    ) for context in owner {
        own_device(context, device)?;
        create(out, || context.create_list(descriptor(desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC)?))
    }

    fn zeCommandListDestroy(list: ze_command_list_handle_t) for context in list {
        context.destroy_list(id(list)?)
    }

    fn zeCommandListClose(list: ze_command_list_handle_t) for context in list {
        context.close_list(id(list)?)
    }

    fn zeCommandListReset(list: ze_command_list_handle_t) for context in list {
        context.reset_list(id(list)?)
    }

    fn zeCommandListAppendBarrier(
        list: ze_command_list_handle_t,
        signal: ze_event_handle_t,
        count: u32,
        waits: *mut ze_event_handle_t,
    ) for context in list {
        context.append(id(list)?, Action::Barrier, Vec::new(), events(signal, count, waits)?)
    }

    fn zeCommandListAppendMemoryCopy(
        list: ze_command_list_handle_t,
        to: *mut c_void,
        from: *const c_void,
        size: usize,
        signal: ze_event_handle_t,
        count: u32,
        waits: *mut ze_event_handle_t,
    ) for context in list {
        let events = events(signal, count, waits)?;
        context.append_copy(id(list)?, span(to, size)?, span(from, size)?, events)
    }

    fn zeCommandListAppendMemoryFill(
        list: ze_command_list_handle_t,
        to: *mut c_void,
        pattern: *const c_void,
        pattern_size: usize,
        size: usize,
        signal: ze_event_handle_t,
        count: u32,
        waits: *mut ze_event_handle_t,
    ) for context in list {
        let pattern = array(pattern.cast(), pattern_size)?;
        context.append_fill(id(list)?, span(to, size)?, pattern, events(signal, count, waits)?)
    }

    fn zeCommandListAppendSignalEvent(
        list: ze_command_list_handle_t,
        event: ze_event_handle_t,
    ) for context in list {
        let events = Events { signal: Some(id(event)?), waits: Vec::new() };
        context.append(id(list)?, Action::Marker, Vec::new(), events)
    }

    fn zeCommandListAppendWaitOnEvents(
        list: ze_command_list_handle_t,
        count: u32,
        waits: *mut ze_event_handle_t,
    ) for context in list {
        non_null(waits)?;
        let events = Events { signal: None, waits: ids(waits, count)? };
        context.append(id(list)?, Action::Marker, Vec::new(), events)
    }

    fn zeCommandListAppendEventReset(
        list: ze_command_list_handle_t,
        event: ze_event_handle_t,
    ) for context in list {
        context.append_event_reset(id(list)?, id(event)?)
    }

    fn zeCommandListAppendLaunchKernel(
        list: ze_command_list_handle_t,
        kernel: ze_kernel_handle_t,
        groups: *const ze_group_count_t,
        signal: ze_event_handle_t,
        count: u32,
        waits: *mut ze_event_handle_t,
    ) for context in list {
        let groups = read(groups)?;
        let groups = [groups.groupCountX, groups.groupCountY, groups.groupCountZ];
        context.append_launch(id(list)?, id(kernel)?, groups, events(signal, count, waits)?)
    }
}
