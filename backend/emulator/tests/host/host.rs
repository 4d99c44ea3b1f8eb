//! A thin host. It guards against nothing, so that tests can make mistakes with it.

use std::{
    ffi::{CStr, c_void},
    ptr::{null, null_mut},
};

use level_zero_sys::{
    inspect::{Inspector, Report},
    *,
};

pub const KERNELS: &[u8] = include_bytes!("kernels.spv");

/// Elements, and bytes, in each buffer.
pub const LEN: usize = 16;
pub const BYTES: usize = 4 * LEN;

pub type Pointer = *mut c_void;
pub type Event = ze_event_handle_t;

/// Calls the driver, and gives the result code.
macro_rules! raw {
    ($host:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let function = $host.api.$function;
        // SAFETY: handles cannot dangle in this driver, and tests keep the memory that they lend.
        unsafe { function($($argument),*) }
    }};
}

/// Calls a function that must succeed.
macro_rules! ok {
    ($host:expr, $function:ident $arguments:tt) => {
        $crate::host::raw!($host, $function $arguments).check(stringify!($function)).unwrap()
    };
}

/// Calls a function that must succeed, and gives the handle that it writes to its last argument.
macro_rules! new {
    ($host:expr, $function:ident($($argument:expr),*)) => {{
        let mut handle = std::ptr::null_mut();
        $crate::host::ok!($host, $function($($argument,)* &mut handle));
        handle
    }};
}

/// A structure with its type, and the given fields, set.
macro_rules! desc {
    ($structure:ident, $stype:ident $(, $field:ident: $value:expr)*) => {
        $structure { stype: $stype, $($field: $value,)* ..Default::default() }
    };
}

pub(crate) use {desc, ok, raw};

#[derive(Clone, Copy)]
pub struct Host {
    pub api: Api,
    pub device: ze_device_handle_t,
    pub context: ze_context_handle_t,
    pub inspector: Inspector,
}

/// A queue and a list for it.
#[derive(Clone, Copy)]
pub struct Stream {
    host: Host,
    pub queue: ze_command_queue_handle_t,
    pub list: ze_command_list_handle_t,
    signal: Event,
}

impl Host {
    pub fn new(name: &str) -> Self {
        let api = opconform_emulator::open(name).unwrap();
        let (mut driver, mut device, mut context) = (null_mut(), null_mut(), null_mut());
        let desc = desc!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
        // SAFETY: each call has room for its one result.
        unsafe {
            call!(api, zeDriverGet(&mut 1, &mut driver)).unwrap();
            call!(api, zeDeviceGet(driver, &mut 1, &mut device)).unwrap();
            call!(api, zeContextCreate(driver, &desc, &mut context)).unwrap();
            let inspector = Inspector::find(&api, driver, context).unwrap().unwrap();
            Self { api, device, context, inspector }
        }
    }

    pub fn stream(self) -> Stream {
        let queue = desc!(ze_command_queue_desc_t, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
        let list = desc!(ze_command_list_desc_t, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
        let queue = new!(self, zeCommandQueueCreate(self.context, self.device, &queue));
        let list = new!(self, zeCommandListCreate(self.context, self.device, &list));
        Stream { host: self, queue, list, signal: null_mut() }
    }

    pub fn allocate(self, size: usize, next: *const c_void) -> Result<Pointer, ze_result_t> {
        let desc =
            desc!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, pNext: next);
        let mut pointer = null_mut();
        match raw!(self, zeMemAllocDevice(self.context, &desc, size, 0, self.device, &mut pointer))
        {
            ZE_RESULT_SUCCESS => Ok(pointer),
            code => Err(code),
        }
    }

    /// Device memory that holds zeros.
    pub fn buffer(self, label: &str) -> Pointer {
        let buffer = self.allocate(BYTES, null()).unwrap();
        self.inspector.declare(buffer, BYTES, label);
        let stream = self.stream();
        stream.fill(buffer, 0).run().destroy();
        buffer
    }

    /// Host memory from the driver.
    pub fn pinned(self) -> Pointer {
        let desc = desc!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
        new!(self, zeMemAllocHost(self.context, &desc, BYTES, 0))
    }

    pub fn pool(self) -> ze_event_pool_handle_t {
        let flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
        let desc =
            desc!(ze_event_pool_desc_t, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, flags: flags, count: 1);
        new!(self, zeEventPoolCreate(self.context, &desc, 0, null_mut()))
    }

    pub fn event_in(self, pool: ze_event_pool_handle_t, scope: u32) -> Event {
        let desc = desc!(ze_event_desc_t, ZE_STRUCTURE_TYPE_EVENT_DESC, signal: scope);
        new!(self, zeEventCreate(pool, &desc))
    }

    pub fn event(self) -> Event {
        self.event_in(self.pool(), ZE_EVENT_SCOPE_FLAG_HOST)
    }

    /// The module, or its build log.
    pub fn module(self, spirv: &[u8], flags: &CStr) -> Result<ze_module_handle_t, String> {
        let desc = desc!(ze_module_desc_t, ZE_STRUCTURE_TYPE_MODULE_DESC,
            inputSize: spirv.len(), pInputModule: spirv.as_ptr(), pBuildFlags: flags.as_ptr());
        let (mut module, mut log, mut text) = (null_mut(), null_mut(), [0_u8; 1024]);
        let code =
            raw!(self, zeModuleCreate(self.context, self.device, &desc, &mut module, &mut log));
        ok!(self, zeModuleBuildLogGetString(log, &mut text.len(), text.as_mut_ptr().cast()));
        ok!(self, zeModuleBuildLogDestroy(log));
        let log = CStr::from_bytes_until_nul(&text).unwrap().to_string_lossy().into_owned();
        if code == ZE_RESULT_SUCCESS { Ok(module) } else { Err(log) }
    }

    /// A kernel of `module` with a group size of [`LEN`], and its first arguments set.
    pub fn kernel_in(
        self,
        module: ze_module_handle_t,
        name: &CStr,
        arguments: &[Pointer],
    ) -> ze_kernel_handle_t {
        let desc =
            desc!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name.as_ptr());
        let kernel = new!(self, zeKernelCreate(module, &desc));
        ok!(self, zeKernelSetGroupSize(kernel, LEN as u32, 1, 1));
        for (index, argument) in (0..).zip(arguments) {
            ok!(self, zeKernelSetArgumentValue(kernel, index, 8, (&raw const *argument).cast()));
        }
        kernel
    }

    pub fn kernel(self, name: &CStr, arguments: &[Pointer]) -> ze_kernel_handle_t {
        self.kernel_in(self.module(KERNELS, c"").unwrap(), name, arguments)
    }

    pub fn read(self, buffer: Pointer) -> [i32; LEN] {
        let mut values = [0; LEN];
        self.stream().copy(values.as_mut_ptr().cast(), buffer).run().destroy();
        values
    }

    pub fn report(self) -> Report {
        self.inspector.take_report()
    }
}

impl Stream {
    /// The stream, with its next command signalling `event`.
    pub fn signalling(self, event: Event) -> Self {
        Self { signal: event, ..self }
    }

    fn appended(self, code: ze_result_t) -> Self {
        assert_eq!(code, ZE_RESULT_SUCCESS, "{:?}", self.host.report());
        self.signalling(null_mut())
    }

    pub fn try_copy(self, to: Pointer, from: Pointer, len: usize) -> ze_result_t {
        let Self { host, list, signal, .. } = self;
        raw!(host, zeCommandListAppendMemoryCopy(list, to, from, len, signal, 0, null_mut()))
    }

    pub fn copy(self, to: Pointer, from: Pointer) -> Self {
        self.appended(self.try_copy(to, from, BYTES))
    }

    pub fn try_fill(self, to: Pointer, pattern: &[u8], len: usize) -> ze_result_t {
        let (Self { host, list, signal, .. }, from, n) = (self, pattern.as_ptr(), pattern.len());
        raw!(
            host,
            zeCommandListAppendMemoryFill(list, to, from.cast(), n, len, signal, 0, null_mut())
        )
    }

    pub fn fill(self, to: Pointer, value: i32) -> Self {
        self.appended(self.try_fill(to, &value.to_ne_bytes(), BYTES))
    }

    pub fn try_launch(self, kernel: ze_kernel_handle_t) -> ze_result_t {
        let Self { host, list, signal, .. } = self;
        let one = ze_group_count_t { groupCountX: 1, groupCountY: 1, groupCountZ: 1 };
        raw!(host, zeCommandListAppendLaunchKernel(list, kernel, &one, signal, 0, null_mut()))
    }

    pub fn launch(self, kernel: ze_kernel_handle_t) -> Self {
        self.appended(self.try_launch(kernel))
    }

    pub fn increment(self, dst: Pointer, src: Pointer) -> Self {
        self.launch(self.host.kernel(c"increment", &[dst, src]))
    }

    /// A barrier that waits for `events`, or for everything if there are none.
    pub fn barrier_on(self, events: &mut [Event]) -> Self {
        let (Self { host, list, signal, .. }, count) = (self, events.len() as u32);
        self.appended(raw!(
            host,
            zeCommandListAppendBarrier(list, signal, count, events.as_mut_ptr())
        ))
    }

    pub fn barrier(self) -> Self {
        self.barrier_on(&mut [])
    }

    pub fn after(self, mut event: Event) -> Self {
        self.appended(raw!(self.host, zeCommandListAppendWaitOnEvents(self.list, 1, &mut event)))
    }

    /// Takes a step only if `condition` holds.
    pub fn when(self, condition: bool, step: impl FnOnce(Self) -> Self) -> Self {
        if condition { step(self) } else { self }
    }

    /// Names the next barrier or wait.
    pub fn at(self, site: &str) -> Self {
        self.host.inspector.name_next_wait(site);
        self
    }

    pub fn try_submit(mut self, fence: ze_fence_handle_t) -> ze_result_t {
        ok!(self.host, zeCommandListClose(self.list));
        raw!(self.host, zeCommandQueueExecuteCommandLists(self.queue, 1, &mut self.list, fence))
    }

    pub fn submit(self) -> Self {
        self.appended(self.try_submit(null_mut()))
    }

    pub fn try_wait(self, timeout: u64) -> ze_result_t {
        raw!(self.host, zeCommandQueueSynchronize(self.queue, timeout))
    }

    pub fn wait(self) -> Self {
        self.appended(self.try_wait(u64::MAX))
    }

    pub fn run(self) -> Self {
        self.submit().wait()
    }

    pub fn reset(self) -> Self {
        self.appended(raw!(self.host, zeCommandListReset(self.list)))
    }

    /// The same queue with a new list.
    pub fn next_list(self) -> Self {
        Self { list: self.host.stream().list, ..self }
    }

    pub fn fence(self) -> ze_fence_handle_t {
        let desc = desc!(ze_fence_desc_t, ZE_STRUCTURE_TYPE_FENCE_DESC);
        new!(self.host, zeFenceCreate(self.queue, &desc))
    }

    pub fn destroy(self) {
        ok!(self.host, zeCommandListDestroy(self.list));
        ok!(self.host, zeCommandQueueDestroy(self.queue));
    }
}

/// Runs a sequence twice. Told to be correct, it must raise nothing. Told not to be, it must raise
/// one finding, of `kind`, that mentions `detail`.
#[track_caller]
pub fn twins(kind: &str, detail: &str, sequence: impl Fn(Host, bool)) {
    let findings = |correct| {
        let host = Host::new("emu:a770");
        sequence(host, correct);
        host.report().findings
    };
    assert_eq!(findings(true), []);
    let found = findings(false);
    assert!(
        matches!(&found[..], [only] if only.kind == kind && only.detail.contains(detail)),
        "{found:#?}"
    );
}
