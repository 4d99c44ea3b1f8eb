//! The driver extension through which opconform's own driver says what it saw.
//!
//! It is found with `zeDriverGetExtensionFunctionAddress`, so it works through the stock loader,
//! and other drivers simply lack it. A host uses [`Inspector`]; the driver provides [`Extension`].

#![expect(unsafe_code, reason = "calls a driver's extension functions")]

use std::{
    collections::BTreeMap,
    ffi::{CStr, c_void},
    marker::PhantomData,
    ptr, slice,
};

use crate::{Api, CallError, ZE_RESULT_SUCCESS, ze_context_handle_t, ze_driver_handle_t};

/// The name of the [`GetExtension`] function. Its number changes with any type in this module.
pub const FUNCTION: &CStr = c"zexOpconformInspect1";

/// Returns the extension of the driver that it was looked up in.
pub type GetExtension = extern "C" fn() -> &'static Extension;

/// Borrowed text that can cross the C ABI.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text<'a>(*const u8, usize, PhantomData<&'a str>);

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(text.as_ptr(), text.len(), PhantomData)
    }
}

impl<'a> Text<'a> {
    /// The text.
    pub fn as_str(self) -> &'a str {
        // SAFETY: the only constructor takes the parts of a `&'a str`.
        unsafe { str::from_utf8_unchecked(slice::from_raw_parts(self.0, self.1)) }
    }
}

/// What executes kernels behind the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Executor {
    /// The checking SPIR-V engine.
    Emulator,
    /// An OpenCL runtime on the CPU.
    Cpu,
}

/// One entry of a [`Report`], as it crosses the C ABI.
#[repr(C, u32)]
pub enum Entry<'a> {
    /// A finding's kind and detail.
    Finding(Text<'a>, Text<'a>),
    /// A counter's name and value.
    Counter(Text<'a>, u64),
    /// A site, and whether it ordered anything.
    Wait(Text<'a>, bool),
    /// [`Stop::TooLarge`].
    TooLarge(Text<'a>),
    /// [`Stop::Endless`].
    Endless(Text<'a>),
}

/// Receives each entry of a report, with the pointer that was passed beside it.
pub type Receiver = unsafe extern "C" fn(*mut c_void, Entry<'_>);

/// The driver's side of the [`Inspector`] methods of the same names.
#[repr(C)]
#[expect(missing_docs, reason = "documented on `Inspector`")]
pub struct Extension {
    pub executor: extern "C" fn(ze_context_handle_t) -> Executor,
    pub declare: extern "C" fn(ze_context_handle_t, *const c_void, usize, Text<'_>),
    pub name_next_wait: extern "C" fn(ze_context_handle_t, Text<'_>),
    pub take_report: unsafe extern "C" fn(ze_context_handle_t, Receiver, *mut c_void),
}

/// Why the driver gave up. The call that met it returns an error. If that was a wait, the queued
/// work has been dropped, and the context is idle and usable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The work exceeds a fixed budget of the emulator. The text holds no sizes of the work.
    TooLarge(String),
    /// A kernel does not end.
    Endless(String),
}

/// A fault in a kernel or in the sequence of calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The kind of fault.
    pub kind: String,
    /// Where it happened.
    pub detail: String,
}

/// What the driver saw in a context since the last report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Faults.
    pub findings: Vec<Finding>,
    /// Instructions executed, bytes moved and the like.
    pub counters: BTreeMap<String, u64>,
    /// For each site that issued a barrier or a wait, whether it ordered anything.
    pub waits: BTreeMap<String, bool>,
    /// Why the driver gave up, if it did.
    pub stop: Option<Stop>,
}

impl Report {
    fn add(&mut self, entry: Entry<'_>) {
        let own = |text: Text<'_>| text.as_str().to_owned();
        match entry {
            Entry::Finding(kind, detail) => {
                self.findings.push(Finding { kind: own(kind), detail: own(detail) });
            }
            Entry::Counter(name, value) => *self.counters.entry(own(name)).or_default() += value,
            Entry::Wait(site, ordered) => *self.waits.entry(own(site)).or_default() |= ordered,
            Entry::TooLarge(reason) => self.stop = Some(Stop::TooLarge(own(reason))),
            Entry::Endless(detail) => self.stop = Some(Stop::Endless(own(detail))),
        }
    }
}

/// The extension, bound to one context.
#[derive(Clone, Copy)]
pub struct Inspector {
    extension: &'static Extension,
    context: ze_context_handle_t,
}

// SAFETY: the handle is only a name, and the driver locks the context that it names.
unsafe impl Send for Inspector {}

impl Inspector {
    /// The inspector of `context`, or `None` if the driver is not opconform's.
    ///
    /// # Safety
    /// `driver` is a driver of `api`, and `context` a live context of that driver.
    pub unsafe fn find(
        api: &Api,
        driver: ze_driver_handle_t,
        context: ze_context_handle_t,
    ) -> Result<Option<Self>, CallError> {
        let mut address = ptr::null_mut();
        // SAFETY: the driver is live, the name is terminated and `address` can be written.
        let result = unsafe {
            (api.zeDriverGetExtensionFunctionAddress)(driver, FUNCTION.as_ptr(), &mut address)
        };
        if result != ZE_RESULT_SUCCESS || address.is_null() {
            return Ok(None);
        }
        // SAFETY: a function of this name has this type.
        let get = unsafe { std::mem::transmute::<*mut c_void, GetExtension>(address) };
        // SAFETY: the caller vouches for the context.
        let context = unsafe { api.unwrap_context(context) }?;
        Ok(Some(Self { extension: get(), context }))
    }

    /// What executes this context's kernels. It is never a GPU.
    pub fn executor(&self) -> Executor {
        (self.extension.executor)(self.context)
    }

    /// Declares that the allocation around `start` now holds a new buffer, so that a pool hides no
    /// fault. All of it counts as uninitialised again. Kernels may touch only the `len` bytes from
    /// `start`, and findings give `label` and offsets from there. Copies may touch all of it.
    pub fn declare(&self, start: *const c_void, len: usize, label: &str) {
        (self.extension.declare)(self.context, start, len, label.into());
    }

    /// Names the site of the next barrier or wait, for [`Report::waits`]. One with no name goes by
    /// that of its function.
    pub fn name_next_wait(&self, site: &str) {
        (self.extension.name_next_wait)(self.context, site.into());
    }

    /// Takes what the driver saw. After `zeContextDestroy`, one more call gives the leaks.
    pub fn take_report(&self) -> Report {
        unsafe extern "C" fn receive(report: *mut c_void, entry: Entry<'_>) {
            // SAFETY: this is the pointer to the report below, which nothing else uses meanwhile.
            unsafe { &mut *report.cast::<Report>() }.add(entry);
        }
        let mut report = Report::default();
        // SAFETY: `receive` expects a pointer to a report.
        unsafe { (self.extension.take_report)(self.context, receive, (&raw mut report).cast()) };
        report
    }
}
