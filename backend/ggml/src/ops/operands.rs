//! What an entry of the table may ask about a call, each answer in the type that C expects.

use opconform_backend::{Call, Program, View};

use crate::{ffi::Api, plan::Operand, script::Node, version::Version};

/// One call, with the nodes of its sources.
pub struct Operands<'a> {
    /// The build.
    pub api: &'a Api,
    /// The program that the call belongs to.
    pub program: &'a Program,
    /// The call.
    pub call: &'a Call,
    /// Its sources.
    pub srcs: &'a [Option<Operand>],
    /// A tensor over the destination's bytes, if the entry asked for one.
    pub given: Option<Operand>,
}

impl Operands<'_> {
    /// The builder that is named after the op, such as `ggml_silu`.
    pub fn namesake(&self) -> String {
        format!("ggml_{}", self.call.op.to_lowercase())
    }

    /// Source `index`, or null if it is left out.
    pub fn src(&self, index: usize) -> Option<Node> {
        self.operand(index).map(|operand| operand.node)
    }

    /// Whether source `index` is there.
    pub fn has(&self, index: usize) -> bool {
        self.operand(index).is_some()
    }

    pub(super) fn operand(&self, index: usize) -> Option<Operand> {
        self.srcs.get(index).copied().flatten()
    }

    /// The type, shape and layout of source `index`, which the op requires.
    pub fn src_view(&self, index: usize) -> View {
        self.operand(index).expect("a required operand").view
    }

    /// A tensor over the destination's bytes, in an entry made by `map_with_dst`.
    pub fn dst(&self) -> Option<Node> {
        self.given.map(|operand| operand.node)
    }

    /// The destination's type, shape and layout.
    pub fn dst_view(&self) -> &View {
        &self.program[self.call.dst].view
    }

    /// The destination's sizes, as `int64_t`.
    pub fn dst_ne(&self) -> [i64; 4] {
        self.dst_view().ne.map(|size| size as i64)
    }

    /// Whether the destination is exactly source `index`.
    pub(super) fn overwrites(&self, index: usize) -> bool {
        let dst = &self.program[self.call.dst];
        let src = self.call.srcs.get(index).copied().flatten().map(|id| &self.program[id]);
        src.is_some_and(|src| (src.buffer, src.view) == (dst.buffer, dst.view))
    }

    /// Whether the call needs the in-place form of its builder. ggml's allocator can put an
    /// ordinary result over a packed source, as it does in models, but not over any other.
    pub fn needs_in_place_builder(&self) -> bool {
        let dst = self.dst_view();
        self.overwrites(0) && !(dst.is_contiguous() && dst.offset == 0)
    }

    /// An integer or a choice, as `int` or an enum. Ops declare ranges that fit.
    pub fn int(&self, name: &str) -> i32 {
        self.call.params.int(name) as i32
    }

    /// A list of up to four integers, as `int[4]`.
    pub fn ints(&self, name: &str) -> [i32; 4] {
        let values = self.call.params.ints(name);
        std::array::from_fn(|index| values.get(index).map_or(0, |&value| value as i32))
    }

    /// A real number, as `float`.
    pub fn float(&self, name: &str) -> f32 {
        self.call.params.float(name)
    }

    /// A flag, as `bool`.
    pub fn flag(&self, name: &str) -> bool {
        self.call.params.flag(name)
    }

    /// The name of a choice.
    pub fn choice(&self, name: &str) -> &'static str {
        self.call.params.choice(name)
    }

    /// Whether the build has `function`. Where it serves, this is surer than the version.
    pub fn exports(&self, function: &str) -> bool {
        self.api.lookup(function).is_some()
    }

    /// Whether the build is `version` or newer.
    pub fn since(&self, version: Version) -> bool {
        self.api.version >= version
    }
}
