//! Opening the system's loader.

#![expect(unsafe_code, reason = "loads a shared library")]

use std::{error::Error, ffi::c_void};

use libloading::Library;

use crate::{Api, CallError, ze_context_handle_t, ze_result_t};

/// The loader's file name, which the system looks up on its library path.
pub const LOADER: &str = if cfg!(windows) { "ze_loader.dll" } else { "libze_loader.so.1" };

/// `ZEL_HANDLE_CONTEXT`, of the loader's own header.
const CONTEXT_HANDLE: u32 = 2;

pub type TranslateHandle = unsafe extern "C" fn(u32, *mut c_void, *mut *mut c_void) -> ze_result_t;

/// Why there is no [`Api`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// The loader is not installed, or cannot be loaded.
    #[error("cannot open the Level Zero loader: {0}")]
    Missing(String),
    /// It lacks a function.
    #[error("the Level Zero loader is too old: {LOADER} has no {0}")]
    TooOld(&'static str),
}

impl Api {
    /// The functions of the system's loader.
    pub fn from_loader() -> Result<Self, LoadError> {
        // SAFETY: the loader's initialisers have no preconditions.
        let library = unsafe { Library::new(LOADER) }
            .map_err(|error| LoadError::Missing(error.source().unwrap_or(&error).to_string()))?;
        // SAFETY: this is the loader. It is leaked, since drivers do not survive being unloaded.
        unsafe { Self::resolve(Box::leak(Box::new(library))) }
    }

    /// The driver's own handle for `context`. A loader may wrap handles, and does not unwrap them
    /// for a driver's extension functions.
    ///
    /// # Safety
    /// `context` is a live context of this table.
    pub(crate) unsafe fn unwrap_context(
        &self,
        context: ze_context_handle_t,
    ) -> Result<ze_context_handle_t, CallError> {
        let mut inner = context.cast();
        if let Some(translate) = self.zelLoaderTranslateHandle {
            // SAFETY: the handle is of the stated type, and `inner` can be written.
            unsafe { translate(CONTEXT_HANDLE, context.cast(), &mut inner) }
                .check("zelLoaderTranslateHandle")?;
        }
        Ok(inner.cast())
    }
}
