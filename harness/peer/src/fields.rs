//! The `key=value` fields of a case string. Each is taken once, so that none can be overlooked.

use std::str::FromStr;

use opconform_backend::{DType, Shape, syntax};
use opconform_oracle::Invalid;

/// Sizes are kept small enough that a product of a few cannot overflow.
type Size = u32;

pub struct Fields<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Fields<'a> {
    /// Splits at the commas outside brackets. A bare word is a flag that is set.
    pub fn parse(text: &'a str) -> Self {
        let pairs = syntax::items(text).map(|field| field.split_once('=').unwrap_or((field, "1")));
        Self(pairs.map(|(key, value)| (key.trim(), value.trim())).collect())
    }

    /// Fails if a field has not been taken.
    pub fn finish(self) -> Result<(), Invalid> {
        self.0.first().map_or(Ok(()), |(key, value)| {
            Err(Invalid(format!("the field `{key}={value}` is unknown or repeated")))
        })
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| *name == key)
    }

    /// Takes a field and reads it. `keys` lists its spellings, with `|` between.
    fn take<T>(
        &mut self,
        keys: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Invalid> {
        let Some(at) = self.0.iter().position(|(name, _)| keys.split('|').any(|key| key == *name))
        else {
            return Ok(None);
        };
        let (key, value) = self.0.remove(at);
        read(value)
            .map(Some)
            .ok_or_else(|| Invalid(format!("cannot read the field `{key}={value}`")))
    }

    fn required<T>(&mut self, keys: &str, read: impl Fn(&str) -> Option<T>) -> Result<T, Invalid> {
        let newest = keys.split('|').next().unwrap_or(keys);
        self.take(keys, read)?.ok_or_else(|| Invalid(format!("the field `{newest}` is missing")))
    }

    pub fn get<T: FromStr>(&mut self, keys: &str) -> Result<T, Invalid> {
        self.required(keys, |value| value.parse().ok())
    }

    /// A field that older strings lack, with the value that they implied.
    pub fn or<T: FromStr>(&mut self, keys: &str, default: T) -> Result<T, Invalid> {
        Ok(self.take(keys, |value| value.parse().ok())?.unwrap_or(default))
    }

    pub fn dtype(&mut self, keys: &str) -> Result<DType, Invalid> {
        self.get(keys)
    }

    pub fn size(&mut self, keys: &str) -> Result<usize, Invalid> {
        self.get::<Size>(keys).map(|size| size as usize)
    }

    pub fn sizes<const N: usize>(&mut self, keys: [&str; N]) -> Result<[usize; N], Invalid> {
        let mut sizes = [0; N];
        for (size, keys) in sizes.iter_mut().zip(keys) {
            *size = self.size(keys)?;
        }
        Ok(sizes)
    }

    pub fn size_or(&mut self, keys: &str, default: Size) -> Result<usize, Invalid> {
        self.or(keys, default).map(|size| size as usize)
    }

    /// A number below `count`, which is 0 in older strings.
    pub fn choice(&mut self, keys: &str, count: usize) -> Result<usize, Invalid> {
        Ok(self
            .take(keys, |value| value.parse().ok().filter(|&choice| choice < count))?
            .unwrap_or(0))
    }

    /// A flag, which is off in older strings.
    pub fn flag(&mut self, keys: &str) -> Result<bool, Invalid> {
        Ok(self.choice(keys, 2)? == 1)
    }

    pub fn shape(&mut self, keys: &str) -> Result<Shape, Invalid> {
        self.required(keys, sizes)
    }

    pub fn sizes_or<const N: usize>(
        &mut self,
        keys: &str,
        default: [usize; N],
    ) -> Result<[usize; N], Invalid> {
        Ok(self.take(keys, sizes)?.unwrap_or(default))
    }

    /// A permutation, where all zeros stand for none.
    pub fn axes(&mut self, keys: &str) -> Result<Option<[usize; 4]>, Invalid> {
        let is_valid = |axes: &Shape| *axes == [0; 4] || (0..4).all(|axis| axes.contains(&axis));
        Ok(self.take(keys, |value| sizes(value).filter(is_valid))?.filter(|&axes| axes != [0; 4]))
    }
}

fn sizes<const N: usize>(text: &str) -> Option<[usize; N]> {
    let items = text.strip_prefix('[')?.strip_suffix(']')?.split(',');
    let sizes: Option<Vec<usize>> =
        items.map(|item| Some(item.trim().parse::<Size>().ok()? as usize)).collect();
    sizes?.try_into().ok()
}
