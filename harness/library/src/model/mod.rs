//! Cases for the weights of a real model, from the headers of its GGUF files.

mod cases;
mod gguf;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
};

pub use cases::ModelCases;
use gguf::{Header, HeaderError, Weight};

/// Why a model cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct ModelError {
    file: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Header(#[from] HeaderError),
    #[error("not a regular file")]
    NotAFile,
    #[error("the model has no tensors")]
    Empty,
    #[error("this is one of {0} parts, so its name must end like `-00001-of-{0:05}.gguf`")]
    PartRenamed(usize),
    #[error("its header does not say that it is part {0} of this model")]
    WrongPart(usize),
    #[error("its parts hold {found} tensors, and should hold {stated}")]
    TensorsMissing { found: usize, stated: usize },
}

/// The tensors and the numeric settings of a model.
#[derive(Debug)]
pub struct Model {
    numbers: BTreeMap<String, f64>,
    weights: Vec<Weight>,
}

impl Model {
    /// Reads the header of `path`, and those of the other parts if the model is split. The tensors'
    /// data is never read, and need not be there.
    pub fn read(path: &Path) -> Result<Self, ModelError> {
        let failure = |cause| ModelError { file: path.into(), cause };
        let given = Self::read_file(path)?;
        let model = match given.count("split.count") {
            None | Some(0 | 1) => given,
            Some(parts) => Self::read_parts(path, parts)?,
        };
        let found = model.weights.len();
        match model.count("split.tensors.count") {
            Some(stated) if stated != found => {
                Err(failure(Cause::TensorsMissing { found, stated }))
            }
            _ if found == 0 => Err(failure(Cause::Empty)),
            _ => Ok(model),
        }
    }

    fn read_file(path: &Path) -> Result<Self, ModelError> {
        let read = || {
            // Checked before opening, which on a named pipe would wait for a writer.
            let metadata = path.metadata().map_err(HeaderError::from)?;
            if !metadata.is_file() {
                return Err(Cause::NotAFile);
            }
            let file = File::open(path).map_err(HeaderError::from)?;
            let Header { numbers, weights } = Header::read(file, metadata.len())?;
            Ok(Self { numbers, weights })
        };
        read().map_err(|cause| ModelError { file: path.into(), cause })
    }

    /// Joins all the parts, given the path of any one.
    fn read_parts(path: &Path, parts: usize) -> Result<Self, ModelError> {
        let mut model = Self { numbers: BTreeMap::new(), weights: Vec::new() };
        for number in 1..=parts {
            let renamed = || ModelError { file: path.into(), cause: Cause::PartRenamed(parts) };
            let file = part_path(path, number, parts).ok_or_else(renamed)?;
            let part = Self::read_file(&file)?;
            if (part.count("split.no"), part.count("split.count"))
                != (Some(number - 1), Some(parts))
            {
                return Err(ModelError { file, cause: Cause::WrongPart(number) });
            }
            model.numbers.extend(part.numbers);
            model.weights.extend(part.weights);
        }
        Ok(model)
    }

    fn count(&self, key: &str) -> Option<usize> {
        self.numbers.get(key).map(|&number| number as usize)
    }

    /// A setting whose key is the architecture's name, a dot and `name`.
    fn setting(&self, name: &str) -> Option<f64> {
        let is_named = |key: &str| key.split_once('.').is_some_and(|(_, rest)| rest == name);
        self.numbers.iter().find(|(key, _)| is_named(key)).map(|(_, &number)| number)
    }
}

/// `path` with its part's number replaced, if it is named as llama.cpp names the parts of a model.
fn part_path(path: &Path, number: usize, parts: usize) -> Option<PathBuf> {
    let (numbered, extension) =
        path.file_name()?.to_str()?.rsplit_once(&format!("-of-{parts:05}."))?;
    let (stem, _) = numbered.rsplit_once('-')?;
    Some(path.with_file_name(format!("{stem}-{number:05}-of-{parts:05}.{extension}")))
}
