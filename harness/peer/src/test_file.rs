//! The lines of a `--test-file`, as llama.cpp's `test-export-graph-ops` writes them:
//! `op type ne*4 count words... count (type ne*4 nb*4)... name`, with ggml's own numbers.
//!
//! The numbers of the ops differ between versions of ggml. These are those of 0.25. A line from
//! another version is refused when its operands, words or result do not fit the op.

use std::str::{FromStr, SplitWhitespace};

use opconform_backend::{DType, Shape, View};
use opconform_oracle::{Case, Invalid, Op};

use crate::graph::{Graph, Tensor, tensor};

/// `enum ggml_op`, `enum ggml_unary_op` and `enum ggml_glu_op`.
const OPS: &str = "\
    NONE DUP ADD ADD_ID ADD1 ACC SUB MUL DIV SQR SQRT LOG SIN COS SUM SUM_ROWS CUMSUM MEAN ARGMAX \
    COUNT_EQUAL REPEAT REPEAT_BACK CONCAT SILU_BACK NORM RMS_NORM RMS_NORM_BACK GROUP_NORM L2_NORM \
    MUL_MAT MUL_MAT_ID OUT_PROD SCALE SET CPY CONT RESHAPE VIEW PERMUTE TRANSPOSE GET_ROWS GET_ROWS_BACK \
    SET_ROWS DIAG DIAG_MASK_INF DIAG_MASK_ZERO SOFT_MAX SOFT_MAX_BACK ROPE ROPE_BACK CLAMP \
    CONV_TRANSPOSE_1D IM2COL IM2COL_BACK IM2COL_3D COL2IM_1D CONV_2D CONV_3D CONV_2D_DW \
    CONV_TRANSPOSE_2D POOL_1D POOL_2D POOL_2D_BACK UPSCALE PAD PAD_REFLECT_1D ROLL ARANGE \
    TIMESTEP_EMBEDDING ARGSORT TOP_K LEAKY_RELU TRI FILL FLASH_ATTN_EXT FLASH_ATTN_BACK SSM_CONV \
    SSM_SCAN WIN_PART WIN_UNPART GET_REL_POS ADD_REL_POS RWKV_WKV6 GATED_LINEAR_ATTN RWKV_WKV7 SOLVE_TRI \
    GATED_DELTA_NET LIGHTNING_INDEXER DSV4_HC_COMB DSV4_HC_PRE DSV4_HC_POST UNARY MAP_CUSTOM1 \
    MAP_CUSTOM2 MAP_CUSTOM3 CUSTOM CROSS_ENTROPY_LOSS CROSS_ENTROPY_LOSS_BACK OPT_STEP_ADAMW \
    OPT_STEP_SGD GLU";
const UNARY_OPS: &str = "\
    ABS SGN NEG STEP TANH ELU RELU SIGMOID GELU GELU_QUICK SILU HARDSWISH HARDSIGMOID EXP EXPM1 SOFTPLUS \
    GELU_ERF XIELU FLOOR CEIL ROUND TRUNC";
const GLU_OPS: &str = "\
    REGLU GEGLU SWIGLU SWIGLU_OAI GEGLU_ERF GEGLU_QUICK SWIGLU_CLAMP";

/// The parameter that each word of an op's `op_params` holds, where that is not the order in which
/// the op declares them. A list takes several words, and `_` is a word that has to be zero.
fn word_order(op: &Op) -> Vec<&'static str> {
    let order = match op.name {
        "ROPE" | "ROPE_BACK" => {
            "_ n_dims mode _ n_ctx_orig freq_base freq_scale ext_factor attn_factor beta_fast beta_slow sections n_offs"
        }
        "MUL_MAT" => "prec hint _ src_prec",
        "MUL_MAT_ID" => "prec _ _ src_prec",
        "SWIGLU_CLAMP" => "swapped _ limit",
        "IM2COL" => "s0 s1 p0 p1 d0 d1 is_2d",
        "DSV4_HC_PRE" => "scale gated",
        // ggml stores these ops' parameters in another form than their builders take.
        "XIELU" | "PAD" | "UPSCALE" | "CONV_3D" | "ACC" | "SET" | "CONV_TRANSPOSE_1D" => "",
        _ => return op.params.iter().map(|param| param.name).collect(),
    };
    order.split_whitespace().collect()
}

struct Line<'a>(SplitWhitespace<'a>);

impl Line<'_> {
    fn number<T: FromStr>(&mut self, what: &str) -> Result<T, Invalid> {
        let word = self.0.next().ok_or_else(|| Invalid(format!("the line ends before {what}")))?;
        word.parse().map_err(|_| Invalid(format!("expected {what}, not `{word:.40}`")))
    }

    fn four(&mut self, what: &str) -> Result<Shape, Invalid> {
        Ok([self.number(what)?, self.number(what)?, self.number(what)?, self.number(what)?])
    }

    fn tensor(&mut self) -> Result<Tensor, Invalid> {
        let id: i32 = self.number("a type")?;
        let dtype = DType::ALL.iter().find(|dtype| dtype.ggml_id() == id);
        Ok(tensor(
            *dtype.ok_or_else(|| Invalid(format!("there is no type number {id}")))?,
            self.four("a size")?,
        ))
    }

    fn source(&mut self) -> Result<Tensor, Invalid> {
        let (source, nb) = (self.tensor()?, self.four("a stride")?);
        let (size, (View { nb: packed, .. }, _)) =
            (source.dtype.block_bytes(), source.layout.place(source.dtype, source.ne)?);
        if nb.iter().any(|stride| stride % size != 0) {
            return Err(Invalid(format!(
                "the strides {nb:?} are not whole elements of {}",
                source.dtype
            )));
        }
        Ok(if nb == packed { source } else { source.strided(nb.map(|stride| stride / size)) })
    }

    /// A count of at most `most`, and then that many items.
    fn counted<T>(
        &mut self,
        most: u8,
        item: impl Fn(&mut Self) -> Result<T, Invalid>,
    ) -> Result<Vec<T>, Invalid> {
        match self.number::<u8>("a count")? {
            count if count <= most => (0..count).map(|_| item(self)).collect(),
            count => Err(Invalid(format!("a count of {count} exceeds ggml's {most}"))),
        }
    }
}

fn numbered(names: &'static str, number: i32) -> Result<&'static str, Invalid> {
    let name = usize::try_from(number).ok().and_then(|number| names.split_whitespace().nth(number));
    name.ok_or_else(|| Invalid(format!("ggml 0.25 has no op number {number}")))
}

/// What a line says.
struct Record {
    op: &'static str,
    dst: Tensor,
    /// The words of the parameters, after any that names the op.
    words: std::vec::IntoIter<i32>,
    sources: Vec<Tensor>,
}

fn read(line: &str) -> Result<Record, Invalid> {
    let mut line = Line(line.split_whitespace());
    let (number, dst) = (line.number("an op's number")?, line.tensor()?);
    let mut words = line.counted(16, |line| line.number("a word of the parameters"))?.into_iter();
    let op = match numbered(OPS, number)? {
        "UNARY" => numbered(UNARY_OPS, words.next().unwrap_or(0))?,
        "GLU" => numbered(GLU_OPS, words.next().unwrap_or(0))?,
        name => name,
    };
    Ok(Record { op, dst, words, sources: line.counted(10, Line::source)? })
}

/// The op on one line of a test file.
pub fn op_of_line(line: &str) -> Result<&'static str, Invalid> {
    read(line).map(|record| record.op)
}

/// The case on one line of a test file.
pub fn case_from_line(line: &str) -> Result<Case, Invalid> {
    let Record { op, mut dst, mut words, mut sources } = read(line)?;
    let op = Op::named(op)?;
    match op.name {
        // The destination is the last source of these two.
        "CPY" => dst = sources.pop().unwrap_or(dst),
        "SET_ROWS" if sources.len() == 3 => sources.rotate_right(1),
        _ => {}
    }
    if sources.len() > op.operands.len() {
        return Err(Invalid(format!("{} takes at most {} sources", op.name, op.operands.len())));
    }

    let mut graph = Graph::new(op.name);
    op.operand_names().zip(sources).for_each(|(name, source)| drop(graph.input(name, source)));
    if op.in_place.updated().is_empty() {
        graph.destination(dst);
    }
    let unhonoured = || Invalid(format!("{} has parameters here that cannot be honoured", op.name));
    for name in word_order(op) {
        match op.params.iter().find(|param| param.name == name) {
            Some(param) => graph.set(name, param.decode(&mut words)?),
            None if words.next().unwrap_or(0) == 0 => {}
            None => return Err(unhonoured()),
        }
    }
    if words.any(|word| word != 0) || word_order(op).len() < op.params.len() {
        return Err(unhonoured());
    }
    graph.finish()
}
