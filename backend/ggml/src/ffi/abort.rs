//! ggml's messages and aborts.
//!
//! A graph builder or a kernel's launcher aborts on a layout that it cannot take, before it has done any harm. A new
//! process costs a GPU context, far more than the case did, so such an abort can be survived: the
//! callback unwinds through ggml's frames, whose destructors release what they held.

#![expect(unsafe_code, reason = "reads the strings that ggml passes to its callbacks")]

use std::{
    cell::{Cell, RefCell},
    ffi::{c_char, c_int, c_void},
    io::{self, Write},
    panic::{self, AssertUnwindSafe},
    sync::atomic::{AtomicBool, Ordering},
};

use super::api::text;

thread_local! {
    /// Whether this thread is inside [`survive`].
    static SURVIVING: Cell<bool> = const { Cell::new(false) };
    /// The errors that this thread has logged since it last entered or left [`survive`].
    static ERRORS: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Calls `work`, and returns ggml's message if it aborts on this thread. An abort on another
/// thread, or one that follows a driver's error, still ends the process.
pub fn survive<V>(work: impl FnOnce() -> V) -> Result<V, String> {
    ERRORS.take();
    // Microsoft's compiler assumes that C functions do not unwind, and would skip destructors.
    SURVIVING.set(cfg!(unix));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    SURVIVING.set(false);
    ERRORS.take();
    outcome.map_err(|message| message.downcast().map_or_else(|_| "a panic".into(), |it| *it))
}

/// Passes on warnings and errors, and drops the banners that every new process would repeat.
pub(super) extern "C" fn log(level: c_int, message: *const c_char, _: *mut c_void) {
    const WARN: c_int = 3;
    const ERROR: c_int = 4;
    const CONTINUED: c_int = 5;
    static SHOWING: AtomicBool = AtomicBool::new(false);
    if level != CONTINUED {
        SHOWING.store(level >= WARN, Ordering::Relaxed);
    }
    if SHOWING.load(Ordering::Relaxed) {
        // SAFETY: ggml passes a terminated string.
        let message = unsafe { text(message) };
        let _ = io::stderr().write_all(message.as_bytes());
        if level == ERROR {
            // ggml also logs from exit handlers, when this thread's variables are gone.
            let _ = ERRORS.try_with(|errors| errors.borrow_mut().push_str(&message));
        }
    }
}

/// Prints why ggml is about to abort, in place of its own handler, which starts a debugger.
pub(super) extern "C-unwind" fn on_abort(message: *const c_char) {
    let logged = ERRORS.try_with(RefCell::take).unwrap_or_default();
    // SAFETY: ggml passes a terminated string.
    let message = explain(&unsafe { text(message) }, &logged);
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
    // An abort in a destructor, while this one unwinds, must not unwind again.
    if SURVIVING.replace(false) && logged.is_empty() && !blames_driver(&message) {
        panic::resume_unwind(Box::new(message));
    }
}

/// The message without the folder that ggml was built in, which would make the same fault read
/// differently everywhere. A bare "CUDA error" gets the cause that was `logged` before it.
fn explain(message: &str, logged: &str) -> String {
    let Some((place, what)) = message.trim_end().split_once(": ") else { return message.into() };
    let file = place.rsplit(['/', '\\']).next().unwrap_or(place);
    let what = logged.lines().find(|line| line.starts_with(what)).unwrap_or(what);
    format!("{file}: {what}")
}

/// Whether a process's last `message` comes from the functions that build graphs, which all
/// backends share. It then says that ggml has no such graph, and nothing of the backend.
pub fn is_builder_abort(message: &str) -> bool {
    message.starts_with("ggml.c:")
}

/// Backends abort with "SYCL error" and the like when a driver call fails. "fatal error" is ggml's
/// word for a type or mode that no branch takes.
fn blames_driver(message: &str) -> bool {
    message.ends_with(" error") && !message.ends_with(": fatal error")
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use super::*;

    #[cfg(unix)]
    #[test]
    fn an_assertion_unwinds_with_its_message() {
        let outcome = survive(|| on_abort(c"/src/pad.cu:84: GGML_ASSERT(n / 2) failed".as_ptr()));
        assert_eq!(outcome, Err("pad.cu:84: GGML_ASSERT(n / 2) failed".into()));
        assert!(survive(|| on_abort(c"cpy.cu:9: fatal error".as_ptr())).is_err());
    }

    /// ggml ends the process when the callback returns.
    #[test]
    fn a_drivers_error_does_not_unwind() {
        assert_eq!(survive(|| on_abort(c"common.hpp:9: SYCL error".as_ptr())), Ok(()));
        let after_a_log = || {
            log(4, c"out of memory\n".as_ptr(), ptr::null_mut());
            on_abort(c"pool.cu:9: GGML_ASSERT(ptr) failed".as_ptr());
        };
        assert_eq!(survive(after_a_log), Ok(()));
    }

    #[test]
    fn a_bare_error_gets_its_logged_cause() {
        let explained = |logged| explain("/src/ggml-cuda.cu:109: CUDA error", logged);
        assert_eq!(explained("PAD failed\nCUDA error: bad\n"), "ggml-cuda.cu:109: CUDA error: bad");
        assert_eq!(explained("something else\n"), "ggml-cuda.cu:109: CUDA error");
    }
}
