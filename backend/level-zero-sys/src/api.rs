//! The function table, and result codes as errors.

#![expect(unsafe_code, reason = "symbols are given their C types here")]

use std::{ffi::c_void, fmt};

use libloading::Library;

use crate::{LoadError, bindings::*, loader::TranslateHandle};

/// Names the function type inside one of bindgen's nullable pointers.
pub trait Nullable {
    type Function;
}

impl<F> Nullable for Option<F> {
    type Function = F;
}

/// A dispatch table through which the loader reaches a driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after the object that its functions work on")]
pub enum Table {
    Global,
    Driver,
    Device,
    Context,
    CommandQueue,
    CommandList,
    Fence,
    EventPool,
    Event,
    Module,
    ModuleBuildLog,
    Kernel,
    Mem,
}

macro_rules! functions {
    ($($name:ident: $pointer:ident = $table:ident[$slot:literal];)*) => {
        /// The Level Zero functions. They stay callable for the life of the process.
        #[derive(Clone, Copy)]
        #[expect(non_snake_case, reason = "these are the specification's names")]
        pub struct Api {
            $(
                #[doc = concat!("`", stringify!($name), "`")]
                pub $name: <$pointer as Nullable>::Function,
            )*
            /// The loader's map from its handles to a driver's. `None` with no loader between.
            pub zelLoaderTranslateHandle: Option<TranslateHandle>,
        }

        impl Api {
            /// # Safety
            /// `library` is a Level Zero loader, and is never unloaded.
            pub(crate) unsafe fn resolve(library: &Library) -> Result<Self, LoadError> {
                // SAFETY: each symbol is given the type that the headers declare for it.
                unsafe {
                    Ok(Self {
                        $($name: *library
                            .get(stringify!($name))
                            .map_err(|_| LoadError::TooOld(stringify!($name)))?,)*
                        zelLoaderTranslateHandle:
                            library.get("zelLoaderTranslateHandle").ok().map(|symbol| *symbol),
                    })
                }
            }

            /// The functions that belong in a driver's dispatch `table`, each with its slot.
            pub fn slots(&self, table: Table) -> impl Iterator<Item = (usize, *const c_void)> {
                [$((Table::$table, $slot, self.$name as *const c_void)),*]
                    .into_iter()
                    .filter(move |entry| entry.0 == table)
                    .map(|(_, slot, function)| (slot, function))
            }
        }
    };
}

macro_rules! results {
    ($($code:ident;)*) => {
        impl fmt::Display for ze_result_t {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $($code => f.write_str(stringify!($code)),)*
                    Self(code) => write!(f, "result {code:#x}"),
                }
            }
        }
    };
}

include!("functions.rs");

impl fmt::Debug for ze_result_t {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A call that did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{function} returned {code}")]
pub struct CallError {
    /// The function.
    pub function: &'static str,
    /// What it returned.
    pub code: ze_result_t,
}

impl ze_result_t {
    /// This result of a call of `function`, as a `Result`.
    pub fn check(self, function: &'static str) -> Result<(), CallError> {
        if self == ZE_RESULT_SUCCESS { Ok(()) } else { Err(CallError { function, code: self }) }
    }
}

/// Calls a function of an [`Api`], and gives a `Result<(), CallError>` that names it. The call is
/// unsafe: `unsafe { call!(api, zeInit(0)) }?`.
#[macro_export]
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        ($api.$function)($($argument),*).check(stringify!($function))
    };
}
