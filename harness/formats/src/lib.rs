//! Decodes and constructs the element and block formats of ggml.
