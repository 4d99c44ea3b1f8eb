//! The emulator, behind a function table in which one chosen call does nothing.

#![expect(unsafe_code, reason = "stands between the backend and the driver")]

use std::{cell::Cell, ffi::c_void};

use level_zero_sys::*;
use opconform_level_zero::{LevelZero, Table};

const DEVICE: &str = "emu:bmg";

/// A call that will not reach the driver.
#[derive(Clone, Copy)]
pub struct Sabotage {
    pub function: &'static str,
    /// How many calls of the function go through before it.
    pub after: u64,
    /// What the backend is told.
    pub result: ze_result_t,
}

thread_local! {
    static DRIVER: Api = opconform_emulator::open(DEVICE).unwrap();
    static PLANNED: Cell<Option<Sabotage>> = const { Cell::new(None) };
}

impl Sabotage {
    /// Does it to the backend of this thread, in the course of `run`.
    pub fn during<T>(self, run: impl FnOnce() -> T) -> T {
        PLANNED.set(Some(self));
        let result = run();
        assert!(PLANNED.take().is_none(), "there was no such call of {}", self.function);
        result
    }
}

fn intercept(function: &str) -> Option<ze_result_t> {
    let planned = PLANNED.get().filter(|planned| planned.function == function)?;
    PLANNED.set(planned.after.checked_sub(1).map(|after| Sabotage { after, ..planned }));
    (planned.after == 0).then_some(planned.result)
}

macro_rules! wrapped {
    ($($function:ident($($argument:ident: $kind:ty),*);)*) => {
        Api {
            $($function: {
                unsafe extern "C" fn wrapper($($argument: $kind),*) -> ze_result_t {
                    // SAFETY: the backend's arguments go to the function that it meant them for.
                    let forward = |api: &Api| unsafe { (api.$function)($($argument),*) };
                    intercept(stringify!($function)).unwrap_or_else(|| DRIVER.with(forward))
                }
                wrapper
            },)*
            ..DRIVER.with(|api| *api)
        }
    };
}

/// A backend that can be sabotaged.
pub fn backend() -> LevelZero {
    let api = wrapped! {
        zeCommandListAppendBarrier(
            list: ze_command_list_handle_t, signal: ze_event_handle_t, count: u32,
            waits: *mut ze_event_handle_t
        );
        zeCommandListAppendLaunchKernel(
            list: ze_command_list_handle_t, kernel: ze_kernel_handle_t,
            groups: *const ze_group_count_t, signal: ze_event_handle_t, count: u32,
            waits: *mut ze_event_handle_t
        );
        zeCommandQueueSynchronize(queue: ze_command_queue_handle_t, timeout: u64);
        zeMemAllocDevice(
            context: ze_context_handle_t, desc: *const ze_device_mem_alloc_desc_t, size: usize,
            alignment: usize, device: ze_device_handle_t, memory: *mut *mut c_void
        );
    };
    LevelZero::with_api(api, DEVICE, Table::bundled().unwrap()).unwrap()
}
