//! What is said about a folder or a device that cannot be used.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fs,
    path::Path,
};

use opconform_backend::{Backend, Evidence};
use opconform_ggml::{OpenError, open};

fn refusal(folder: &Path, device: Option<&str>) -> OpenError {
    open(folder, device, 1).err().expect("it must not open")
}

fn library(name: &str) -> String {
    format!("{DLL_PREFIX}ggml-{name}{DLL_SUFFIX}")
}

#[test]
fn a_missing_folder_is_named() {
    let error = refusal(Path::new("no/such/build"), None);
    assert!(error.is_usage() && error.to_string().contains("no/such/build"), "{error}");
}

#[test]
fn a_static_build_is_told_what_was_found() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libggml-base.a"), "").unwrap();
    let message = refusal(folder.path(), None).to_string();
    assert!(message.contains("BUILD_SHARED_LIBS") && message.ends_with("libggml-base.a"));
}

#[test]
fn a_library_that_does_not_load_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(library("base")), "not a library").unwrap();
    let error = refusal(folder.path(), None);
    assert!(!error.is_usage() && error.to_string().contains(&library("base")), "{error}");
}

#[test]
#[ignore = "needs a ggml build"]
fn a_misspelt_device_gets_a_suggestion() {
    let error = refusal(&crate::build(), Some("CUP"));
    assert!(error.is_usage() && error.to_string().contains("did you mean `CPU`"), "{error}");
}

#[test]
#[ignore = "needs a ggml build"]
fn a_build_for_the_cpu_alone_opens_its_cpu() {
    let backend = open(&crate::build(), None, 1).unwrap();
    assert_eq!((backend.device().name.as_str(), backend.device().evidence), ("CPU", Evidence::Cpu));
}

#[cfg(unix)]
#[test]
#[ignore = "needs a ggml build"]
fn a_broken_gpu_backend_does_not_fall_back_on_the_cpu() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["base", "cpu"].map(library) {
        std::os::unix::fs::symlink(crate::build().join(&name), folder.path().join(&name)).unwrap();
    }
    fs::write(folder.path().join(library("sycl")), "not a library").unwrap();
    for device in [None, Some("SYCL0")] {
        let error = refusal(folder.path(), device);
        let message = error.to_string();
        assert!(!error.is_usage() && message.contains(&library("sycl")), "{message}");
        assert!(message.ends_with("devices found: CPU"), "{message}");
    }
    assert!(open(folder.path(), Some("cpu"), 1).is_ok());
}
