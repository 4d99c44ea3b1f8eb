//! The ops that llama.cpp applies to each of a model's weights, told from the weight's name.

use std::collections::{BTreeSet, HashSet};

use itertools::{Itertools, iproduct};
use opconform_oracle::{Case, Fill, Invalid};

use super::{Model, gguf::Weight};
use crate::Suite;

/// Tokens at a time when generating: one, and a few for a draft or parallel sequences.
const DECODE: [usize; 2] = [1, 4];
/// Tokens at a time when reading a prompt: llama.cpp's default micro-batch.
const PROMPT: usize = 512;

const EMBEDDING: &str = "token_embd.weight";
const HEAD: &str = "output.weight";

/// The cases of a model.
#[derive(Debug)]
pub struct ModelCases {
    /// The cases, each once.
    pub cases: Vec<Case>,
    /// The weights that have no case, by name with `N` for a layer's number, and why if their op is
    /// known.
    pub untested: BTreeSet<String>,
}

/// What is done with a weight.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Table,
    Matrix,
    /// The matrix that gives the logits, which a prompt needs only for its last token.
    Head,
    /// Experts that all read the token's one row.
    ExpertsUp,
    /// Experts that each read a row of their own.
    ExpertsDown,
    ExpertBias,
    Norm,
    Bias,
    ShortConvolution,
}

impl Role {
    /// With no head of its own, a model multiplies by its embedding.
    fn all(weight: &Weight, has_head: bool) -> &'static [Self] {
        let Some((stem, kind)) = weight.name.rsplit_once('.') else { return &[] };
        let has = |part: &str| stem.contains(part);
        let dims = weight.ne.iter().rposition(|&size| size != 1).map_or(1, |last| last + 1);
        match (kind, dims) {
            _ if weight.name == EMBEDDING && !has_head => &[Self::Table, Self::Head],
            _ if weight.name == HEAD => &[Self::Head],
            ("bias", 1) => &[Self::Bias],
            ("bias", 2) if has("_exps") => &[Self::ExpertBias],
            ("weight", 1 | 2) if has("norm") => &[Self::Norm],
            ("weight", 2) if has("embd") || has("token_types") => &[Self::Table],
            ("weight", 2) if has("ssm_conv1d") || has("shortconv.conv") => {
                &[Self::ShortConvolution]
            }
            ("weight", _) if has("conv") && !has("proj") => &[],
            ("weight", 3) if has("down_exps") => &[Self::ExpertsDown],
            ("weight", 3) if has("_exps") => &[Self::ExpertsUp],
            ("weight", 2 | 3) => &[Self::Matrix],
            _ => &[],
        }
    }

    fn batches(self, suite: Suite) -> impl Iterator<Item = usize> {
        let least = if self == Self::Head { Suite::Full } else { Suite::Standard };
        DECODE.into_iter().chain((suite >= least).then_some(PROMPT))
    }
}

/// What the cases need to know besides the weights.
struct Settings {
    norm: &'static str,
    eps: f32,
    experts_used: Option<usize>,
}

impl Settings {
    fn of(model: &Model) -> Self {
        let rms = model.setting("attention.layer_norm_rms_epsilon").map(|eps| ("RMS_NORM", eps));
        let layer = model.setting("attention.layer_norm_epsilon").map(|eps| ("NORM", eps));
        let (norm, eps) = rms.or(layer).unwrap_or(("RMS_NORM", 1e-6));
        let experts_used = model.setting("expert_used_count").map(|count| count as usize);
        Self { norm, eps: eps as f32, experts_used }
    }

    /// The case that uses `weight` on `tokens` tokens.
    fn case(&self, role: Role, weight: &Weight, tokens: usize) -> Result<Case, Invalid> {
        let Self { norm, eps, experts_used } = self;
        let [k, m, planes, _] = weight.ne;
        let w = format!("{}[{k},{m},{planes}]:weights", weight.dtype);
        let used =
            || experts_used.ok_or_else(|| Invalid("the model has no expert_used_count".into()));
        let experts = |rows: usize, used: usize| {
            format!("MUL_MAT_ID a={w} b=f32[{k},{rows},{tokens}] ids=i32[{used},{tokens}]")
        };
        let id = match role {
            Role::Table => format!("GET_ROWS a={w} ids=i32[{tokens}]"),
            Role::Matrix | Role::Head => format!("MUL_MAT a={w} b=f32[{k},{tokens},{planes}]"),
            Role::ExpertsUp => experts(1, used()?),
            Role::ExpertsDown => experts(used()?, used()?),
            Role::ExpertBias => {
                format!("ADD_ID a=f32[{k},{0},{tokens}] b={w} ids=i32[{0},{tokens}]", used()?)
            }
            // One graph, since backends fuse the two.
            Role::Norm => {
                let rows = if m == 1 { tokens.to_string() } else { format!("{m},{tokens}") };
                format!("{norm} x=f32[{k},{rows}] w={w} n={norm}(x,eps={eps}) y=MUL(n,w)")
            }
            Role::Bias => format!("ADD a=f32[{k},{tokens}] b={w}"),
            Role::ShortConvolution => {
                format!("SSM_CONV x=f32[{},{m}] kernel={w}", k + tokens - 1)
            }
        };
        let case: Case = id.parse()?;
        case.lower().map(|_| case)
    }
}

impl Model {
    /// For each distinct use, type and shape of a weight: its op at decode and prompt batch sizes,
    /// on exact and on realistic data.
    pub fn cases(&self, suite: Suite, seed: u64) -> ModelCases {
        let settings = Settings::of(self);
        let has_head = self.weights.iter().any(|weight| weight.name == HEAD);
        let (mut cases, mut untested, mut seen) = (Vec::new(), BTreeSet::new(), HashSet::new());
        for weight in &self.weights {
            let roles = Role::all(weight, has_head);
            if roles.is_empty() {
                untested.insert(family(&weight.name));
            }
            let fresh = roles.iter().filter(|&&role| seen.insert((role, weight.dtype, weight.ne)));
            let uses =
                fresh.flat_map(|&role| role.batches(suite).map(move |tokens| (role, tokens)));
            for ((role, tokens), fill) in iproduct!(uses, [Fill::Exact, Fill::Normal]) {
                match settings.case(role, weight, tokens) {
                    Ok(case) => cases.push(Case { fill, seed, ..case }),
                    Err(cause) => {
                        _ = untested.insert(format!("{} ({cause})", family(&weight.name)))
                    }
                }
            }
        }
        ModelCases { cases: cases.into_iter().unique_by(Case::to_string).collect(), untested }
    }
}

/// A name with `N` for each number in it, and safe to print.
fn family(name: &str) -> String {
    let parts = name.split('.').map(|part| if part.parse::<u64>().is_ok() { "N" } else { part });
    parts.format(".").to_string().escape_debug().to_string()
}
