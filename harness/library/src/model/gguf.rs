//! Reads the header of one GGUF file: its numeric metadata and the table of its tensors.
//!
//! Every count is checked against a limit and the file's length before anything is read for it.

use std::{
    collections::BTreeMap,
    io::{self, BufReader, Read, Seek},
};

use opconform_backend::{DType, Shape};

/// The most tensors, or metadata keys, in one file. Models have a few thousand.
const MAX_ENTRIES: u64 = 1 << 20;
/// The most strings in one array. The largest vocabularies have under a million.
const MAX_STRINGS: u64 = 1 << 24;
/// The longest key that the format allows, which serves for tensors' names too.
const MAX_NAME: u64 = 65_535;
/// The most elements in one tensor, which keeps every size in bytes within 64 bits.
const MAX_ELEMENTS: u64 = 1 << 48;

const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// Why a header cannot be read.
#[derive(Debug, thiserror::Error)]
pub(super) enum HeaderError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is something else.
    #[error("not a GGUF file")]
    NotGguf,
    /// The version is not 2 or 3.
    #[error("GGUF version {0} is not supported; versions 2 and 3 are")]
    Version(u32),
    /// The file is for a big-endian machine.
    #[error("big-endian GGUF files are not supported")]
    BigEndian,
    /// The header runs past the end of the file.
    #[error("cut off or corrupt: the header at byte {at} runs past the end, at byte {len}")]
    CutOff {
        /// How far the header had been read.
        at: u64,
        /// The file's length.
        len: u64,
    },
    /// A field has an impossible value.
    #[error("corrupt header before byte {at}: {cause}")]
    Corrupt {
        /// How far the header had been read.
        at: u64,
        /// What is wrong.
        cause: String,
    },
    /// A tensor's type is unknown, perhaps because it is newer than this program.
    #[error("tensor {tensor:?} has type number {id}, which is not a type that opconform knows")]
    UnknownType {
        /// The tensor's name.
        tensor: String,
        /// ggml's number for the type.
        id: u32,
    },
}

type Result<T> = std::result::Result<T, HeaderError>;

/// One of a model's tensors.
#[derive(Debug)]
pub(super) struct Weight {
    /// Its name, such as `blk.0.attn_q.weight`.
    pub name: String,
    /// Its type.
    pub dtype: DType,
    /// Its shape.
    pub ne: Shape,
}

/// What a file says before its tensors' data.
#[derive(Debug)]
pub(super) struct Header {
    /// The metadata whose values are single numbers.
    pub numbers: BTreeMap<String, f64>,
    pub weights: Vec<Weight>,
}

impl Header {
    /// Reads the header at the start of a source of `len` bytes. The data may be absent.
    pub fn read(source: impl Read + Seek, len: u64) -> Result<Self> {
        let mut reader = Reader { source: BufReader::new(source), at: 0, len };
        reader.preamble()?;
        let tensors = reader.count("tensors", MAX_ENTRIES)?;
        let keys = reader.count("metadata keys", MAX_ENTRIES)?;
        let mut numbers = BTreeMap::new();
        for _ in 0..keys {
            let key = reader.name()?;
            numbers.extend(reader.value()?.map(|number| (key, number)));
        }
        let weights = (0..tensors).map(|_| reader.weight()).collect::<Result<_>>()?;
        Ok(Self { numbers, weights })
    }
}

struct Reader<R> {
    source: BufReader<R>,
    at: u64,
    len: u64,
}

impl<R: Read + Seek> Reader<R> {
    fn corrupt<T>(&self, cause: String) -> Result<T> {
        Err(HeaderError::Corrupt { at: self.at, cause })
    }

    /// Accounts for the next `size` bytes, if the file has them.
    fn claim(&mut self, size: u64) -> Result<()> {
        if size > self.len - self.at {
            return Err(HeaderError::CutOff { at: self.at, len: self.len });
        }
        self.at += size;
        Ok(())
    }

    fn skip(&mut self, size: u64) -> Result<()> {
        self.claim(size)?;
        Ok(self.source.seek_relative(size.cast_signed())?)
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.claim(N as u64)?;
        let mut bytes = [0; N];
        self.source.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn count(&mut self, what: &str, limit: u64) -> Result<u64> {
        match self.u64()? {
            count if count <= limit => Ok(count),
            count => self.corrupt(format!("{count} {what}, where the limit is {limit}")),
        }
    }

    fn preamble(&mut self) -> Result<()> {
        if self.len < 4 || self.bytes()? != *b"GGUF" {
            return Err(HeaderError::NotGguf);
        }
        match self.u32()? {
            2 | 3 => Ok(()),
            version if matches!(version.swap_bytes(), 1..=3) => Err(HeaderError::BigEndian),
            version => Err(HeaderError::Version(version)),
        }
    }

    fn name(&mut self) -> Result<String> {
        let len = self.count("bytes in a name", MAX_NAME)?;
        self.claim(len)?;
        let mut bytes = vec![0; len as usize];
        self.source.read_exact(&mut bytes)?;
        String::from_utf8(bytes).or_else(|_| self.corrupt("a name is not UTF-8".into()))
    }

    /// Reads a metadata value, and returns it if it is a number.
    fn value(&mut self) -> Result<Option<f64>> {
        match self.u32()? {
            STRING => self.skip_string().map(|()| None),
            ARRAY => self.skip_array().map(|()| None),
            kind => self.number(kind).map(Some),
        }
    }

    fn number(&mut self, kind: u32) -> Result<f64> {
        Ok(match kind {
            // 7 is a flag.
            0 | 7 => u8::from_le_bytes(self.bytes()?).into(),
            1 => i8::from_le_bytes(self.bytes()?).into(),
            2 => u16::from_le_bytes(self.bytes()?).into(),
            3 => i16::from_le_bytes(self.bytes()?).into(),
            4 => self.u32()?.into(),
            5 => i32::from_le_bytes(self.bytes()?).into(),
            6 => f32::from_le_bytes(self.bytes()?).into(),
            10 => self.u64()? as f64,
            11 => i64::from_le_bytes(self.bytes()?) as f64,
            12 => f64::from_le_bytes(self.bytes()?),
            _ => return self.corrupt(format!("a metadata value cannot have type {kind} here")),
        })
    }

    fn skip_string(&mut self) -> Result<()> {
        let len = self.u64()?;
        self.skip(len)
    }

    fn skip_array(&mut self) -> Result<()> {
        let kind = self.u32()?;
        if kind == STRING {
            let count = self.count("strings in an array", MAX_STRINGS)?;
            return (0..count).try_for_each(|_| self.skip_string());
        }
        let Some(further) = self.u64()?.checked_sub(1) else { return Ok(()) };
        let start = self.at;
        self.number(kind)?;
        self.skip(further.saturating_mul(self.at - start))
    }

    fn weight(&mut self) -> Result<Weight> {
        let name = self.name()?;
        let dims = self.u32()?;
        if dims > 4 {
            return self.corrupt(format!("tensor {name:?} has {dims} dims, where the limit is 4"));
        }
        let mut sizes = [1; 4];
        for size in &mut sizes[..dims as usize] {
            *size = self.u64()?;
        }
        let id = self.u32()?;
        let _data_offset = self.u64()?;

        let elements = sizes.iter().fold(1u64, |total, &size| total.saturating_mul(size.max(1)));
        if elements > MAX_ELEMENTS {
            return self.corrupt(format!("tensor {name:?} has the impossible shape {sizes:?}"));
        }
        let known = DType::ALL.iter().find(|dtype| dtype.ggml_id().cast_unsigned() == id);
        let Some(&dtype) = known else { return Err(HeaderError::UnknownType { tensor: name, id }) };
        let ne = sizes.map(|size| size as usize);
        if !ne[0].is_multiple_of(dtype.block_len()) {
            let row = ne[0];
            return self.corrupt(format!("tensor {name:?}: {row} is not whole blocks of {dtype}"));
        }
        Ok(Weight { name, dtype, ne })
    }
}
