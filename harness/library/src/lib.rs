//! The YAML case language: loading, expansion and shrinking.
