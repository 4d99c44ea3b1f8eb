//! One shared library of a build.

#![expect(unsafe_code, reason = "loads libraries and calls their entry points")]

use std::{
    error::Error,
    ffi::c_int,
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

use super::Handle;
use crate::OpenError;

/// A loaded library. It is never unloaded, since drivers leave threads and exit handlers in it.
pub struct Library {
    path: PathBuf,
    handle: ManuallyDrop<libloading::Library>,
}

impl Library {
    /// Loads the library at `path`.
    pub fn load(path: &Path) -> Result<Self, OpenError> {
        // SAFETY: running the code of this build is what the user asked for.
        let handle = unsafe { libloading::Library::new(path) }.map_err(|error| {
            let cause = error.source().unwrap_or(&error).to_string();
            OpenError::Load { library: path.to_owned(), cause }
        })?;
        Ok(Self { path: path.to_owned(), handle: ManuallyDrop::new(handle) })
    }

    /// The function called `name`.
    ///
    /// # Safety
    /// `F` is a function pointer, which may be called only if it has that function's signature.
    pub(super) unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, OpenError> {
        // SAFETY: the caller vouches for the type, and the library outlives every use.
        let symbol = unsafe { self.handle.get::<F>(name) };
        symbol
            .map(|symbol| *symbol)
            .map_err(|_| OpenError::Symbol { library: self.path.clone(), symbol: name.to_owned() })
    }

    /// How well a variant of a plug-in suits this machine. Zero means that it cannot run here.
    pub fn score(&self) -> c_int {
        // SAFETY: this is `ggml_backend_score_t`, which takes nothing.
        unsafe {
            self.function::<unsafe extern "C" fn() -> c_int>("ggml_backend_score")
                .map_or(1, |score| score())
        }
    }

    /// The registry of the backend in this library, if it has started. A plug-in has one fixed
    /// entry point; a linked library has `linked_entry`.
    pub(super) fn registry(&self, linked_entry: &str) -> Result<Option<Handle>, OpenError> {
        type Entry = unsafe extern "C" fn() -> Option<Handle>;
        // SAFETY: both entry points take nothing and return a registry or null.
        unsafe {
            let entry = self.function::<Entry>("ggml_backend_init");
            Ok(entry.or_else(|_| self.function::<Entry>(linked_entry))?())
        }
    }
}
