//! The case language, the embedded library and shrinking, through the crate's public interface.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod errors;
mod expansion;
mod files;
mod idle;
mod parsers;
mod shrinking;
mod stock;

use opconform_backend::yaml::Source;
use opconform_library::{Error, Library, Suite};

fn load(text: &str) -> Result<Library, Error> {
    Library::from_source(Source::new("test.yaml", text.to_owned()))
}

fn ids_in(library: &Library, suite: Suite, seed: u64) -> Vec<String> {
    library.cases(suite, seed, |_| true).map(|planned| planned.unwrap().case.to_string()).collect()
}

/// The ids of a file's standard suite, at seed 1.
fn ids(text: &str) -> Vec<String> {
    ids_in(&load(text).unwrap_or_else(|error| panic!("{error}")), Suite::Standard, 1)
}

/// A file for `op` with one entry, whose fields are in flow style.
fn entry(op: &str, fields: &str) -> String {
    format!("version: 1\nop: {op}\ncases:\n  - {{ name: e, {fields} }}\n")
}

/// A generator with the same values in every run.
fn seeded_runner(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift))
}
