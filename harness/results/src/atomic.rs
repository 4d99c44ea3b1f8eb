//! Replacing a file so that a reader, a kill or a full disk finds either the old or the new one.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::FileError;

/// The file that `path` leads to, so that a symbolic link stays one.
fn target(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A temporary file beside `target`, with the permissions that `target` has or would get.
fn stand_in(target: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder(target))?;
    let file = tempfile::Builder::new().make_in(folder(target), |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(target) {
        if !old.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}

fn cannot_write(path: &Path, error: io::Error) -> FileError {
    FileError::new(path, format!("cannot write the file, which is left as it was: {error}"))
}

/// Checks that [`replace`] is permitted, before time is spent on the contents.
pub fn check_writable(path: &Path) -> Result<(), FileError> {
    stand_in(&target(path)).map(drop).map_err(|error| cannot_write(path, error))
}

/// Makes `contents` the contents of `path`, creating its folder if need be.
pub fn replace(path: &Path, contents: &str) -> Result<(), FileError> {
    let target = target(path);
    let write = || {
        let mut file = stand_in(&target)?;
        file.as_file_mut().write_all(contents.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| cannot_write(path, error))
}

/// Keeps other processes from updating `path` until the result is dropped, where the system can
/// lock a folder. The file itself cannot carry the lock, since it is replaced.
pub fn lock(path: &Path) -> Option<File> {
    File::open(folder(&target(path))).ok().filter(|folder| folder.lock().is_ok())
}
