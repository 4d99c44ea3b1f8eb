//! Compiled binaries on disk. The runtime has no cache, and takes seconds over a module.
//!
//! The cache is only ever a short cut: an entry that is damaged or cannot be written is ignored.

use std::{env, fs, io::Write, path::PathBuf};

use xxhash_rust::xxh3::xxh3_128;

/// One file of the cache: a checksum, then the binary.
pub struct Entry(PathBuf);

impl Entry {
    /// The entry for a binary that depends on nothing but `inputs`, if the user has a cache folder.
    pub fn new(inputs: &[u8]) -> Option<Self> {
        let var = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = var("XDG_CACHE_HOME")
            .or_else(|| var("LOCALAPPDATA"))
            .or_else(|| Some(var("HOME")?.join(".cache")))?;
        Some(Self(root.join(format!("opconform/intel-cpu-v1/{:032x}", xxh3_128(inputs)))))
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let file = fs::read(&self.0).ok()?;
        let (checksum, binary) = file.split_first_chunk()?;
        (u128::from_le_bytes(*checksum) == xxh3_128(binary)).then(|| binary.to_vec())
    }

    /// Writes the entry in one step, since other workers may be reading it.
    pub fn store(&self, binary: &[u8]) -> Option<()> {
        let folder = self.0.parent()?;
        fs::create_dir_all(folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
        file.write_all(&[&xxh3_128(binary).to_le_bytes(), binary].concat()).ok()?;
        file.persist(&self.0).ok().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_ignored() {
        let folder = tempfile::tempdir().unwrap();
        let entry = Entry(folder.path().join("new/entry"));
        assert_eq!(entry.load(), None);
        entry.store(b"machine code").unwrap();
        assert_eq!(entry.load().unwrap(), b"machine code");

        let whole = fs::read(&entry.0).unwrap();
        fs::write(&entry.0, &whole[..whole.len() - 1]).unwrap();
        assert_eq!(entry.load(), None);
    }
}
