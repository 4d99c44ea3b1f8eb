//! Tests of the result format and of everything that is made from it.

mod baseline;
mod fixtures;
mod gate;
mod import;
mod properties;
mod run;
mod speeds;
