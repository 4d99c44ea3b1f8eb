//! Why a build or one of its devices cannot be opened.

use std::{io, path::PathBuf};

use opconform_backend::UnknownName;

/// Why a build or one of its devices cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The folder cannot be listed.
    #[error("cannot read the ggml folder {}: {cause}", folder.display())]
    Folder {
        /// The folder.
        folder: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The folder holds no shared build of ggml.
    #[error(
        "{} has no shared library ggml-base (build ggml with -DBUILD_SHARED_LIBS=ON); \
         ggml files found there: {}", folder.display(), list(found)
    )]
    NoBase {
        /// The folder.
        folder: PathBuf,
        /// The files in it that have `ggml` in their name.
        found: Vec<String>,
    },
    /// The system's loader refused a library.
    #[error("cannot load {}: {cause}", library.display())]
    Load {
        /// The library.
        library: PathBuf,
        /// What the loader said.
        cause: String,
    },
    /// A library lacks a function that every supported version has.
    #[error("{} does not export {symbol}; ggml 0.9 or newer is needed", library.display())]
    Symbol {
        /// The library.
        library: PathBuf,
        /// The function.
        symbol: String,
    },
    /// The build is too old, or does not say how old it is.
    #[error("this build is ggml `{0}`; 0.9 or newer is needed")]
    Version(String),
    /// No backend of the build has a device of that name.
    #[error(transparent)]
    UnknownDevice(#[from] UnknownName),
    /// The build has the backend, but it offers no such device here.
    #[error("{wanted} is unavailable: {}; devices found: {}", causes.join("; "), list(found))]
    Unavailable {
        /// The device that was asked for.
        wanted: String,
        /// What is wrong with each backend that might have had it.
        causes: Vec<String>,
        /// The devices that there are.
        found: Vec<String>,
    },
    /// The device is listed, but does not start.
    #[error("ggml could not initialise the device {0}")]
    Init(String),
}

impl OpenError {
    /// Whether the user named a wrong folder or device, as opposed to one that does not work here.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Load { .. } | Self::Unavailable { .. } | Self::Init(_))
    }
}

fn list(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
