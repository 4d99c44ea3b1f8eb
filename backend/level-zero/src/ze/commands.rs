//! A regular command list and the queue that runs it. Only barriers order its commands.

#![expect(unsafe_code, reason = "calls the driver")]

use std::{ffi::c_void, ptr::null_mut, sync::Arc, time::Duration};

use level_zero_sys::{inspect::Executor, *};

use super::{Context, Kernel, context::Owned, event::Timers};

/// The one list into which each case is recorded.
pub struct Commands {
    list: Owned<_ze_command_list_handle_t>,
    queue: Owned<_ze_command_queue_handle_t>,
    /// `None` on the emulator, whose times would say nothing of a GPU.
    timers: Option<Timers>,
}

impl Commands {
    /// An empty list on the device's compute engine.
    pub fn new(context: &Arc<Context>) -> Result<Self, CallError> {
        let Context { calls, handle, device, properties, inspector } = &**context;
        let queue = ze_command_queue_desc_t {
            stype: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: properties.compute_ordinal,
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            ..Default::default()
        };
        let list = ze_command_list_desc_t {
            stype: ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
            commandQueueGroupOrdinal: properties.compute_ordinal,
            ..Default::default()
        };
        let is_emulated = inspector.is_some_and(|it| it.executor() == Executor::Emulator);
        // SAFETY: the descriptors are complete, and each handle is given its own destructor.
        unsafe {
            Ok(Self {
                queue: Owned::new(
                    context,
                    |to| ze!(calls, zeCommandQueueCreate(*handle, *device, &queue, to)),
                    |it, queue| ze!(it.calls, zeCommandQueueDestroy(queue)),
                )?,
                list: Owned::new(
                    context,
                    |to| ze!(calls, zeCommandListCreate(*handle, *device, &list, to)),
                    |it, list| ze!(it.calls, zeCommandListDestroy(list)),
                )?,
                timers: (!is_emulated).then(|| Timers::new(context)),
            })
        }
    }

    /// Records a copy.
    ///
    /// # Safety
    /// Both ranges stay valid, and the host leaves them alone, until [`Self::wait`] has returned
    /// or the list has been reset without being submitted.
    pub unsafe fn copy(
        &mut self,
        to: *mut c_void,
        from: *const c_void,
        len: usize,
    ) -> Result<(), CallError> {
        let (calls, list) = (self.list.calls(), self.list.handle);
        // SAFETY: the list is live, and the caller vouches for the memory.
        unsafe {
            ze!(
                calls,
                zeCommandListAppendMemoryCopy(list, to, from, len, null_mut(), 0, null_mut())
            )
        }
    }

    /// Records a launch of `kernel` with its present arguments.
    ///
    /// # Safety
    /// The kernel and the memory that it is given stay valid for as long as [`Self::copy`] says.
    pub unsafe fn launch(&mut self, kernel: &Kernel, [x, y, z]: [u32; 3]) -> Result<(), CallError> {
        let groups = ze_group_count_t { groupCountX: x, groupCountY: y, groupCountZ: z };
        let timer = self.timers.as_mut().map_or(Ok(null_mut()), Timers::next)?;
        let (calls, list, kernel) = (self.list.calls(), self.list.handle, kernel.kernel.handle);
        // SAFETY: the list and the event are live, and the caller vouches for the rest.
        unsafe {
            ze!(calls, zeCommandListAppendLaunchKernel(list, kernel, &groups, timer, 0, null_mut()))
        }
    }

    /// Orders all later commands after all earlier ones. `site` says why.
    pub fn barrier(&mut self, site: &str) -> Result<(), CallError> {
        self.list.context.name_next_wait(site);
        let (calls, list) = (self.list.calls(), self.list.handle);
        // SAFETY: the list is live.
        unsafe { ze!(calls, zeCommandListAppendBarrier(list, null_mut(), 0, null_mut())) }
    }

    /// Starts the recorded commands.
    pub fn submit(&mut self) -> Result<(), CallError> {
        let (calls, queue, mut list) = (self.list.calls(), self.queue.handle, self.list.handle);
        // SAFETY: both are live, and whoever recorded the commands vouched for them.
        unsafe {
            ze!(calls, zeCommandListClose(list))?;
            ze!(calls, zeCommandQueueExecuteCommandLists(queue, 1, &mut list, null_mut()))
        }
    }

    /// Waits for them to end. There is no time limit here: the runner replaces a worker that hangs.
    pub fn wait(&mut self) -> Result<(), CallError> {
        self.queue.context.name_next_wait("wait for the end of the case");
        // SAFETY: the queue is live.
        unsafe { ze!(self.queue.calls(), zeCommandQueueSynchronize(self.queue.handle, u64::MAX)) }
    }

    /// The time that each launch took, once they have been waited for. Empty if none was timed.
    pub fn kernel_times(&self) -> Result<Vec<Duration>, CallError> {
        match self.timers.as_ref().map_or(Ok(Vec::new()), Timers::times) {
            // A driver that executes nothing signals no event.
            Err(error) if error.code == ZE_RESULT_NOT_READY => Ok(Vec::new()),
            times => times,
        }
    }

    /// Empties the list, which must not be running.
    pub fn reset(&mut self) -> Result<(), CallError> {
        // SAFETY: the list is live.
        unsafe { ze!(self.list.calls(), zeCommandListReset(self.list.handle)) }?;
        self.timers.as_mut().map_or(Ok(()), Timers::reset)
    }
}
