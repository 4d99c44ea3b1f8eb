//! The supports-op table: which kernel runs each op, on which types and layouts, and how it is
//! launched. It is data beside the kernels, and users' tables have the same format as ours.

mod argument;
mod dispatch;
mod entry;
mod file;
mod formula;
mod operand;
mod parse;
mod rule;
mod signature;

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use include_dir::{Dir, include_dir};
use opconform_backend::yaml::{self, Place};
use opconform_spirv::{EntryPoint, Module, SpecConstant};

pub use self::signature::OpSignature;
pub(crate) use self::{
    argument::Argument,
    dispatch::{Launch, Refusal},
};
use self::{
    entry::{Entry, Flaw},
    file::{EntryFile, TableFile},
};

/// A fault in a table or in a module that it names, with its file, line and cause.
pub type TableError = yaml::Error;

const VERSION: u32 = 1;
const MOST_MODULE_BYTES: u64 = 64 << 20;

static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/kernels");

/// Gives the bytes of a module from its name in the table.
type ReadModule<'a> = &'a dyn Fn(&str) -> io::Result<Cow<'static, [u8]>>;

/// A table whose entries match the signatures of their kernels.
pub struct Table {
    source: yaml::Source,
    /// By op, in the file's order.
    entries: BTreeMap<String, Vec<Entry>>,
}

/// A SPIR-V file.
pub(crate) struct ModuleFile {
    /// As the table spells it.
    pub name: String,
    pub bytes: Cow<'static, [u8]>,
    kernels: Vec<EntryPoint>,
    constants: Vec<SpecConstant>,
}

impl Table {
    /// The name of the table in a folder of kernels.
    pub const FILE: &str = "table.yaml";

    /// The table of the kernels that come with opconform.
    pub fn bundled() -> Result<Self, TableError> {
        let source = yaml::Source::new(Self::FILE, include_str!("../../kernels/table.yaml"));
        Self::new(source, &bundled_module)
    }

    /// The table that `path` is, or that the folder `path` holds.
    pub fn read(path: &Path) -> Result<Self, TableError> {
        let folder = path.parent().filter(|_| path.ends_with(Self::FILE)).unwrap_or(path);
        let source = yaml::Source::read(&folder.join(Self::FILE))?;
        Self::new(source, &|name| read_module(&folder.join(name)).map(Cow::Owned))
    }

    /// The JSON Schema of the format.
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(TableFile)
    }

    /// The ops that have an entry.
    pub fn ops(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The table's text, and then the module of each entry: all that decides what runs.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        let modules = self.entries.values().flatten().map(|entry| &*entry.module.bytes);
        [self.source.text().as_bytes()].into_iter().chain(modules)
    }

    fn new(source: yaml::Source, read: ReadModule<'_>) -> Result<Self, TableError> {
        let file: TableFile = source.parse()?;
        if file.version != VERSION {
            let cause = format!("this opconform reads version {VERSION} of the table's format");
            return Err(source.error_at(&Place::root().key("version"), cause));
        }
        if file.entries.is_empty() {
            return Err(source.error_at(&Place::root().key("entries"), "there are no entries"));
        }
        let mut table = Self { source, entries: BTreeMap::new() };
        let mut modules = BTreeMap::new();
        for (position, entry) in file.entries.iter().enumerate() {
            ModuleFile::load(&entry.module, &mut modules, read)
                .and_then(|module| table.add(entry, position, &module))
                .map_err(|flaw| table.error(position, flaw))?;
        }
        Ok(table)
    }

    fn add(
        &mut self,
        file: &EntryFile,
        position: usize,
        module: &Arc<ModuleFile>,
    ) -> Result<(), Flaw> {
        if file.op.items().next().is_none() {
            return Err(Flaw::at("op", "the entry names no op"));
        }
        for op in file.op.items() {
            let entry = Entry::new(file, position, op, Arc::clone(module))?;
            self.entries.entry(op.to_uppercase()).or_default().push(entry);
        }
        Ok(())
    }

    fn error(&self, position: usize, flaw: Flaw) -> TableError {
        let entry = Place::root().key("entries").index(position);
        self.source.error_at(&flaw.keys.iter().fold(entry, |place, key| place.key(key)), flaw.cause)
    }
}

impl ModuleFile {
    /// The module called `name`, which is read only if it is not among those `loaded`.
    fn load(
        name: &str,
        loaded: &mut BTreeMap<String, Arc<Self>>,
        read: ReadModule<'_>,
    ) -> Result<Arc<Self>, Flaw> {
        if let Some(module) = loaded.get(name) {
            return Ok(Arc::clone(module));
        }
        let unreadable = |cause: String| Flaw::at("module", format!("cannot read {name}: {cause}"));
        let bytes = read(name).map_err(|error| unreadable(error.to_string()))?;
        let parsed = Module::parse(&bytes).map_err(|error| unreadable(error.to_string()))?;
        let (kernels, mut constants) = (parsed.entry_points().to_vec(), parsed.spec_constants());
        // A compiler may declare a constant again in each kernel that uses it.
        constants.dedup();
        let module = Arc::new(Self { name: name.to_owned(), bytes, kernels, constants });
        loaded.insert(name.to_owned(), Arc::clone(&module));
        Ok(module)
    }
}

fn bundled_module(name: &str) -> io::Result<Cow<'static, [u8]>> {
    Ok(BUNDLED.get_file(name).ok_or(io::ErrorKind::NotFound)?.contents().into())
}

fn read_module(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_MODULE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_MODULE_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB", MOST_MODULE_BYTES >> 20)));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests;
