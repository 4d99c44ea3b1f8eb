//! What the operating system says of Intel GPUs, with no help from Level Zero. This tells a machine
//! that has none from one whose driver is broken.

use std::{
    env,
    fs::{self, OpenOptions},
    path::{Path, PathBuf},
    process::Command,
};

/// The cause when a driver works and shows nothing.
pub const NO_GPU: &str = "Level Zero shows no Intel GPU";

/// The loader's list of drivers to use in place of the installed ones.
const ALT_DRIVERS: &str = "ZE_ENABLE_ALT_DRIVERS";

/// A sign that Level Zero ought to work here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    /// The sign, such as the GPU's PCI address.
    pub sign: String,
    /// What is seen to be wrong, beside Level Zero itself.
    pub fault: Option<String>,
}

/// Why this machine should have an Intel GPU, if it should.
pub fn expectation() -> Option<Expectation> {
    if let Some(drivers) = env::var(ALT_DRIVERS).ok().filter(|drivers| !drivers.is_empty()) {
        let is_missing = |path: &&str| Path::new(path).is_absolute() && !Path::new(path).exists();
        let fault =
            drivers.split(',').find(is_missing).map(|path| format!("{path} does not exist"));
        return Some(Expectation { sign: format!("{ALT_DRIVERS} is set"), fault });
    }
    let mut found = if cfg!(windows) { on_windows() } else { on_linux(Path::new("/")) }?;
    if found.fault.is_none() && env::var_os("ZE_AFFINITY_MASK").is_some() {
        found.fault = Some("ZE_AFFINITY_MASK is set, and may hide it".to_owned());
    }
    Some(found)
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Looks in the file system under `root`.
fn on_linux(root: &Path) -> Option<Expectation> {
    let is_intel_display = |device: &&PathBuf| {
        let read = |file| fs::read_to_string(device.join(file)).unwrap_or_default();
        read("vendor").trim() == "0x8086" && read("class").starts_with("0x03")
    };
    if let Some(device) = children(&root.join("sys/bus/pci/devices")).iter().find(is_intel_display)
    {
        let sign = format!("there is an Intel GPU at PCI address {}", name_of(device));
        return Some(Expectation { sign, fault: access_fault(root, device) });
    }
    // WSL hides the PCI device, and shares the drivers of Windows.
    let drivers = children(&root.join("usr/lib/wsl/drivers"));
    drivers.iter().any(|driver| name_of(driver).starts_with("iigd")).then(|| Expectation {
        sign: "Windows shares an Intel graphics driver with WSL".to_owned(),
        fault: None,
    })
}

/// What keeps this process from the render node of a PCI `device`.
fn access_fault(root: &Path, device: &Path) -> Option<String> {
    let nodes = children(&device.join("drm"));
    let Some(node) = nodes.iter().map(|it| name_of(it)).find(|it| it.starts_with("renderD")) else {
        return Some("no kernel driver (i915 or xe) has taken it".to_owned());
    };
    let opened = OpenOptions::new().read(true).write(true).open(root.join("dev/dri").join(&node));
    opened.err().map(|error| format!("cannot open /dev/dri/{node}: {error}"))
}

/// A GPU with no driver of its own is listed too, as a basic display adapter.
fn on_windows() -> Option<Expectation> {
    let arguments = ["/enum-devices", "/class", "Display", "/connected"];
    let listing = Command::new("pnputil").args(arguments).output().ok()?.stdout;
    String::from_utf8_lossy(&listing).contains(r"PCI\VEN_8086").then(|| Expectation {
        sign: "Windows lists an Intel display adapter".to_owned(),
        fault: None,
    })
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn write(root: &Path, file: &str, text: &str) {
        let path = root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn add_device(root: &Path, address: &str, vendor: &str, class: &str) {
        write(root, &format!("sys/bus/pci/devices/{address}/vendor"), vendor);
        write(root, &format!("sys/bus/pci/devices/{address}/class"), class);
    }

    #[test]
    fn other_devices_are_not_intel_gpus() {
        let root = tempfile::tempdir().unwrap();
        add_device(root.path(), "0000:00:00.0", "0x8086\n", "0x060000\n");
        add_device(root.path(), "0000:01:00.0", "0x10de\n", "0x030000\n");
        assert_eq!(on_linux(root.path()), None);
    }

    #[test]
    fn each_missing_piece_of_a_gpu_is_named() {
        let root = tempfile::tempdir().unwrap();
        let fault = || on_linux(root.path()).unwrap().fault;
        add_device(root.path(), "0000:03:00.0", "0x8086\n", "0x038000\n");
        assert!(fault().unwrap().contains("no kernel driver"));
        write(root.path(), "sys/bus/pci/devices/0000:03:00.0/drm/renderD129/dev", "");
        assert!(fault().unwrap().starts_with("cannot open /dev/dri/renderD129"));
        write(root.path(), "dev/dri/renderD129", "");
        assert_eq!(fault(), None);
    }
}
