//! The driver, through its C interface.

#![expect(unsafe_code, reason = "calls the driver as a C host would")]
#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod host;
mod lifetimes;
mod limits;
mod ordering;
mod waits;
