//! Modules and kernels, each created when it is first needed and then kept.

use std::{
    collections::{HashMap, hash_map::Entry},
    ffi::CStr,
    sync::Arc,
};

use crate::{
    error::{Failure, is_device_loss, is_out_of_memory},
    table::Launch,
    ze::{BuildError, Context, Kernel, Module},
};

/// How far kernels must be able to reach into a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// The compiler may use 32-bit offsets.
    Near,
    /// Past 4 GiB.
    Far,
}

impl Reach {
    fn build_flags(self) -> &'static CStr {
        match self {
            Self::Near => c"",
            Self::Far => c"-ze-opt-greater-than-4GB-buffer-required",
        }
    }
}

/// What tells one build of a module from another.
#[derive(PartialEq, Eq, Hash)]
struct Variant {
    file: String,
    constants: Vec<(u32, Vec<u8>)>,
    reach: Reach,
}

struct Built {
    /// A refusal is kept too, so that a bad module is not compiled again for every case.
    module: Result<Arc<Module>, BuildError>,
    kernels: HashMap<String, Kernel>,
}

/// The modules and kernels of one context.
pub struct KernelCache {
    context: Arc<Context>,
    built: HashMap<Variant, Built>,
}

impl KernelCache {
    /// An empty cache.
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: Arc::clone(context), built: HashMap::new() }
    }

    /// The kernel of `launch`.
    pub fn kernel(&mut self, launch: &Launch<'_>, reach: Reach) -> Result<&mut Kernel, Failure> {
        let Launch { module: file, constants, .. } = launch;
        let variant = Variant { file: file.name.clone(), constants: constants.clone(), reach };
        let built = match self.built.entry(variant) {
            Entry::Occupied(built) => built.into_mut(),
            Entry::Vacant(vacant) => {
                let module =
                    Module::new(&self.context, &file.bytes, constants, reach.build_flags());
                if let Err(error) = &module
                    && (is_out_of_memory(error.call) || is_device_loss(error.call))
                {
                    return Err(error.call.into());
                }
                vacant.insert(Built { module: module.map(Arc::new), kernels: HashMap::new() })
            }
        };
        let module = built.module.as_ref().map_err(|error| Failure::Build {
            file: file.name.clone(),
            log: if error.log.is_empty() { error.call.to_string() } else { error.log.clone() },
        })?;
        Ok(match built.kernels.entry(launch.kernel.to_owned()) {
            Entry::Occupied(kernel) => kernel.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(Kernel::new(module, launch.kernel)?),
        })
    }
}
