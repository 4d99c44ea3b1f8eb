//! Decodes and constructs the element and block formats of ggml.
//!
//! Every block format has one shape: an element is `scale * sub-scale * level - min * sub-min`,
//! with a small integer level. A table says where each format keeps those parts, and decoding,
//! offsets and random blocks are each written once against that table.

mod bits;
mod codebook;
mod decode;
mod layout;
mod levels;
mod plain;
mod quantization;
mod random;
mod requantizable;
mod scales;

pub use decode::{RUN, decode, offsets};
pub use plain::{encode, round};
pub use quantization::quantization_bounds;
pub use random::{BlockStyle, EXACT_GRID, exact_steps, random_blocks};
pub use requantizable::is_requantizable;

/// The generator behind every fill. Its stream is the same on every machine. Each draw is a hash of
/// a counter, so a loop of draws vectorises.
pub type Rng = rand_xoshiro::SplitMix64;

/// The traits that seed an [`Rng`] and draw from it.
pub mod rng {
    pub use rand_xoshiro::rand_core::{Rng, SeedableRng};
}
