//! Finds the libraries of a build in a folder, and the devices in them.
//!
//! Each backend's library is opened directly, rather than through `libggml`, which would start
//! every backend, and which does not load at all if one of them lacks a dependency.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use opconform_backend::UnknownName;

use crate::{
    OpenError,
    ffi::{Api, Device, Library},
};

/// Backends whose presence does not mean that the build was made for a GPU.
const HOST_BACKENDS: [&str; 5] = ["cpu", "blas", "rpc", "zdnn", "zendnn"];

/// A build whose `ggml-base` is loaded.
pub struct Build {
    api: Rc<Api>,
    /// The libraries of each backend: one, or one for each kind of CPU.
    backends: BTreeMap<String, Vec<PathBuf>>,
}

/// What opening some of the backends gave.
#[derive(Default)]
pub struct Survey {
    /// The devices.
    pub devices: Vec<Device>,
    /// Each backend that gave no device, with the cause.
    problems: Vec<(String, String)>,
}

impl Build {
    /// Loads the build in `folder`, or in its `bin` or `lib`.
    pub fn load(folder: &Path) -> Result<Self, OpenError> {
        let unreadable = |cause| OpenError::Folder { folder: folder.to_owned(), cause };
        let root = std::path::absolute(folder).map_err(unreadable)?;
        let found = ggml_files(&root).map_err(unreadable)?;
        for folder in [root.clone(), root.join("bin"), root.join("lib")] {
            let mut backends = libraries(&folder, &ggml_files(&folder).unwrap_or_default());
            if let Some(base) = backends.remove("base").and_then(|paths| paths.into_iter().next()) {
                return Ok(Self { api: Rc::new(Api::new(Library::load(&base)?)?), backends });
            }
        }
        Err(OpenError::NoBase { folder: folder.to_owned(), found })
    }

    /// Starts every backend.
    pub fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        for backend in self.backends.keys() {
            match self.devices_of(backend) {
                Ok(devices) => survey.devices.extend(devices),
                Err(cause) => survey.problems.push((backend.clone(), cause)),
            }
        }
        survey
    }

    /// The device called `name`, in any letter case.
    pub fn named(&self, name: &str) -> Result<Device, OpenError> {
        let find = |devices: &[Device]| {
            let named = devices.iter().map(|device| (device.name.as_str(), device));
            UnknownName::find("device", name, named).cloned()
        };
        // Most devices are named after their backend, and then no other driver has to start.
        let is_owner = |backend: &str| name.to_lowercase().starts_with(device_prefix(backend));
        let owners = self.backends.keys().filter(|backend| is_owner(backend));
        let likely: Vec<_> =
            owners.flat_map(|backend| self.devices_of(backend)).flatten().collect();
        find(&likely).or_else(|_| {
            let survey = self.survey();
            find(&survey.devices).map_err(|unknown| {
                survey
                    .unavailable(&format!("the device {name}"), is_owner)
                    .unwrap_or(unknown.into())
            })
        })
    }

    /// The first GPU. Only a build with no GPU backend at all falls back on its CPU, so that a
    /// broken driver cannot turn a run green.
    pub fn default_device(&self) -> Result<Device, OpenError> {
        let survey = self.survey();
        if let Some(gpu) = survey.devices.iter().find(|device| device.is_gpu) {
            return Ok(gpu.clone());
        }
        match survey.unavailable("a GPU", |backend| !HOST_BACKENDS.contains(&backend)) {
            Some(error) => Err(error),
            None => self.named("CPU"),
        }
    }

    fn devices_of(&self, backend: &str) -> Result<Vec<Device>, String> {
        let (loaded, refused): (Vec<_>, Vec<_>) =
            self.backends[backend].iter().map(|path| Library::load(path)).partition(Result::is_ok);
        let usable = loaded.into_iter().flatten().filter(|library| library.score() > 0);
        let Some(library) = usable.max_by_key(Library::score) else {
            return Err(match refused.into_iter().find_map(Result::err) {
                Some(error) => error.to_string(),
                None => format!("no variant of ggml-{backend} suits this machine"),
            });
        };
        let entry = match backend {
            "vulkan" => "vk",
            "hip" | "musa" => "cuda",
            other => other,
        };
        match Device::all(&self.api, &library, &format!("ggml_backend_{entry}_reg")) {
            Ok(devices) if !devices.is_empty() => Ok(devices),
            Ok(_) if backend == "vulkan" => Err("ggml-vulkan finds no device (it takes a \
                software driver only with GGML_VK_VISIBLE_DEVICES=0)"
                .to_owned()),
            Ok(_) => Err(format!("ggml-{backend} finds no device")),
            Err(error) => Err(error.to_string()),
        }
    }
}

impl Survey {
    /// The error that `wanted` is unavailable, if a backend that is `relevant` gave no device.
    pub fn unavailable(&self, wanted: &str, relevant: impl Fn(&str) -> bool) -> Option<OpenError> {
        let problems = self.problems.iter().filter(|(backend, _)| relevant(backend));
        let causes: Vec<_> = problems.map(|(_, cause)| cause.clone()).collect();
        let found = self.devices.iter().map(|device| device.name.clone()).collect();
        let wanted = wanted.to_owned();
        (!causes.is_empty()).then_some(OpenError::Unavailable { wanted, causes, found })
    }
}

/// How the names of a backend's devices start, in lower case.
fn device_prefix(backend: &str) -> &str {
    match backend {
        "hip" => "rocm",
        "metal" => "mtl",
        other => other,
    }
}

/// The files in `folder` that have `ggml` in their name, sorted.
fn ggml_files(folder: &Path) -> std::io::Result<Vec<String>> {
    let names = fs::read_dir(folder)?.flatten().flat_map(|entry| entry.file_name().into_string());
    let mut names: Vec<_> = names.filter(|name| name.contains("ggml")).collect();
    names.sort();
    Ok(names)
}

/// The shared libraries among the sorted `files`, by backend.
fn libraries(folder: &Path, files: &[String]) -> BTreeMap<String, Vec<PathBuf>> {
    // Old versions pile up in a build folder; the shortest name is the link to the current one.
    let mut variants = BTreeMap::<&str, &String>::new();
    for (variant, file) in files.iter().filter_map(|file| Some((variant(file)?, file))) {
        let chosen = variants.entry(variant).or_insert(file);
        if file.len() < chosen.len() {
            *chosen = file;
        }
    }
    let mut backends = BTreeMap::<_, Vec<_>>::new();
    for (variant, file) in variants {
        let backend = variant.split('-').next().unwrap_or(variant);
        backends.entry(backend.to_owned()).or_default().push(folder.join(file));
    }
    backends
}

/// What follows `ggml-` in the name of a shared library, such as `cpu-haswell`.
fn variant(file: &str) -> Option<&str> {
    let is_version = |text: &str| text.chars().all(|c| c == '.' || c.is_ascii_digit());
    let name = file.strip_prefix("lib").unwrap_or(file).strip_prefix("ggml-")?;
    let mut splits = [".so", ".dll", ".dylib"].into_iter().filter_map(|end| name.split_once(end));
    let (stem, _) = splits.find(|(_, rest)| is_version(rest))?;
    // macOS puts the version before the extension.
    Some(stem.split_once('.').filter(|(_, rest)| is_version(rest)).map_or(stem, |(bare, _)| bare))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variant_is_taken_once_by_its_current_name() {
        let files = [
            "ggml-cuda.dll",
            "ggml-cuda.lib",
            "libggml-base.a",
            "libggml-base.so",
            "libggml-base.so.0.9.4",
            "libggml-cpu-armv8.2_1.so",
            "libggml-cpu-haswell.so",
            "libggml-metal.0.9.5.dylib",
            "libggml-metal.dylib",
            "libggml-sycl.so.0",
            "libggml.so",
        ];
        let found = libraries(Path::new(""), &files.map(String::from));
        let found: Vec<_> = found.iter().map(|(name, paths)| format!("{name} {paths:?}")).collect();
        let expected = [
            r#"base ["libggml-base.so"]"#,
            r#"cpu ["libggml-cpu-armv8.2_1.so", "libggml-cpu-haswell.so"]"#,
            r#"cuda ["ggml-cuda.dll"]"#,
            r#"metal ["libggml-metal.dylib"]"#,
            r#"sycl ["libggml-sycl.so.0"]"#,
        ];
        assert_eq!(found, expected);
    }
}
