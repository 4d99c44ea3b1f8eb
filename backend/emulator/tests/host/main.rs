//! The driver, through its C interface.

#![expect(unsafe_code, reason = "calls the driver as a C host would")]

mod host;
mod lifetimes;
mod limits;
mod ordering;
mod waits;
