//! Prints a plan and its schedule as a stand-alone C program, for a bug report.
//!
//! The calls come first and the data last. Transfers all go through ordinary host memory.

use std::fmt::{self, Display, Formatter};

use opconform_backend::{Device, GUARD, Usage, View};

use crate::{
    plan::Plan,
    schedule::{Action, Piece, Schedule, Target},
    script::{Argument, Node, spell_double},
};

/// What a read-back has to hold.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    /// Exactly these bytes.
    Bytes {
        /// The read-back's slot.
        slot: usize,
        /// Where they start in the slot.
        offset: usize,
        /// The bytes.
        bytes: Vec<u8>,
    },
    /// Numbers, each within its bound. An infinite bound accepts anything.
    Values {
        /// The read-back's slot.
        slot: usize,
        /// Where they lie in the buffer's payload. The type is f32, f16 or bf16.
        view: View,
        /// The right values, in index order.
        expected: Vec<f64>,
        /// The largest error of each.
        bounds: Vec<f64>,
    },
}

impl Expectation {
    /// The slot of the read-back that it is about.
    pub(crate) fn slot(&self) -> usize {
        let (Self::Bytes { slot, .. } | Self::Values { slot, .. }) = self;
        *slot
    }
}

/// The C program, through [`Display`].
pub struct Reproducer<'a> {
    pub title: &'a str,
    pub device: &'a Device,
    pub threads: usize,
    /// Which of the device's extra buffer types holds repacked weights.
    pub repacking: Option<usize>,
    pub plan: &'a Plan<'a>,
    pub schedule: &'a Schedule<'a>,
    pub slots: &'a [Vec<u8>],
    pub expectations: Vec<&'a Expectation>,
}

impl Display for Reproducer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.header(f)?;
        writeln!(f, "{}", include_str!("prelude.c"))?;
        let arrays = self.arrays();
        for array in &arrays {
            writeln!(f, "extern const {} {}[];", array.element, array.name)?;
        }
        writeln!(f, "\nint main(int argc, char **argv) {{")?;
        let steps = self.schedule.steps.iter();
        let paragraphs = [
            self.start(),
            self.plan.script.spell().collect(),
            self.chunks().chain(self.schedule.setup.iter().flat_map(|a| self.action(a))).collect(),
            steps.flat_map(|action| self.action(action)).collect(),
            self.checks(),
        ];
        for (index, paragraph) in paragraphs.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            paragraph.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        writeln!(f, "}}")?;
        arrays.iter().try_for_each(|array| array.fmt(f))
    }
}

impl Reproducer<'_> {
    fn header(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Device { name, description, driver, .. } = self.device;
        let text = format!("{}\n\nSeen on {name} ({description}) with {driver}.", self.title);
        writeln!(f, "/*")?;
        for line in text.replace("*/", "* /").replace("/*", "/ *").lines() {
            writeln!(f, "{}", format!(" * {line}").trim_end())?;
        }
        writeln!(
            f,
            " *\n *   cc repro.c -I ggml/include -L build/bin -lggml -lggml-base -o repro"
        )?;
        writeln!(f, " *   LD_LIBRARY_PATH=build/bin ./repro [DEVICE]")?;
        writeln!(f, " *\n * Exits with 0 if the results are right, and with 1 if they are wrong.")?;
        writeln!(f, " */")
    }

    fn start(&self) -> Vec<String> {
        let (nodes, graphs) = (self.plan.script.nodes(), self.plan.graphs());
        let tensors = nodes + self.schedule.chunks.len();
        let (name, threads) = (self.device.name.escape_default(), self.threads);
        let text = format!(
            r#"ggml_backend_load_all();
ggml_backend_dev_t device = ggml_backend_dev_by_name(argc > 1 ? argv[1] : "{name}");
CHECK(device);
ggml_backend_t backend = ggml_backend_dev_init(device, NULL);
CHECK(backend);
ggml_backend_reg_t reg = ggml_backend_dev_backend_reg(device);
void *set_threads = ggml_backend_reg_get_proc_address(reg, "ggml_backend_set_n_threads");
if (set_threads) ((ggml_backend_set_n_threads_t)set_threads)(backend, {threads});
size_t room = {tensors} * ggml_tensor_overhead() + {graphs} * ggml_graph_overhead_custom({nodes}, false);
struct ggml_context *ctx = ggml_init((struct ggml_init_params){{room, NULL, true}});
struct ggml_cgraph *graph;"#
        );
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        if let Some(index) = self.repacking {
            let list =
                r#"ggml_backend_reg_get_proc_address(reg, "ggml_backend_dev_get_extra_bufts")"#;
            lines.push(format!("ggml_backend_dev_get_extra_bufts_t extra_types = {list};"));
            lines.push(format!(
                "ggml_backend_buffer_type_t repacking = extra_types(device)[{index}];"
            ));
        }
        lines
    }

    fn chunks(&self) -> impl Iterator<Item = String> {
        self.schedule.chunks.iter().enumerate().map(|(index, chunk)| {
            let (kind, usage) = match chunk.usage {
                Usage::Compute => ("ggml_backend_dev_buffer_type(device)", "COMPUTE"),
                Usage::Weights => ("ggml_backend_dev_buffer_type(device)", "WEIGHTS"),
                Usage::Repacked => ("repacking", "WEIGHTS"),
            };
            let arguments = format!("{kind}, GGML_BACKEND_BUFFER_USAGE_{usage}, {}", chunk.size);
            format!("struct ggml_tensor *chunk{index} = new_chunk(ctx, {arguments});")
        })
    }

    fn action(&self, action: &Action) -> Vec<String> {
        match action {
            Action::Place { node, chunk, offset } => {
                vec![format!("place({node}, chunk{chunk}, {offset});")]
            }
            Action::InitView(node) => vec![format!("CHECK(ggml_backend_view_init({node}) == 0);")],
            Action::Clear { chunk, offset, len } => {
                let zeros = format!("(uint8_t[{len}]){{0}}");
                vec![format!("ggml_backend_tensor_set(chunk{chunk}, {zeros}, {offset}, {len});")]
            }
            Action::Upload { slot, pieces, .. } => {
                pieces.iter().map(|piece| copy("set", &format!("input{slot}"), piece)).collect()
            }
            Action::ReadBack { slot, pieces, .. } if self.is_checked(*slot) => {
                let len = pieces.last().map_or(0, |piece| piece.range.end);
                let copies =
                    pieces.iter().map(|piece| copy("get", &format!("output{slot}"), piece));
                [format!("uint8_t *output{slot} = malloc({len});")]
                    .into_iter()
                    .chain(copies)
                    .collect()
            }
            Action::ReadBack { .. } => Vec::new(),
            Action::Compute(nodes) => self.graph(nodes),
        }
    }

    fn graph(&self, nodes: &[Node]) -> Vec<String> {
        let size = self.plan.script.nodes();
        let mut lines = vec![format!("graph = ggml_new_graph_custom(ctx, {size}, false);")];
        for node in nodes {
            lines.push(format!("CHECK(ggml_backend_dev_supports_op(device, {node}));"));
            lines.push(format!("ggml_build_forward_expand(graph, {node});"));
        }
        lines.push("CHECK(ggml_backend_graph_compute(backend, graph) == 0);".to_owned());
        lines
    }

    fn is_checked(&self, slot: usize) -> bool {
        self.expectations.iter().any(|expectation| expectation.slot() == slot)
    }

    fn checks(&self) -> Vec<String> {
        let mut lines = vec!["size_t wrong = 0;".to_owned()];
        for (index, expectation) in self.expectations.iter().enumerate() {
            lines.push(match expectation {
                Expectation::Bytes { slot, offset, bytes } => {
                    let (data, len) = (format!("output{slot} + {offset}"), bytes.len());
                    format!(r#"wrong += wrong_bytes("{data}", {data}, expected{index}, {len});"#)
                }
                Expectation::Values { slot, view, .. } => {
                    let transfer = self.plan.program.transfers().find(|t| t.slot == *slot);
                    let start = GUARD + view.offset - transfer.map_or(0, |t| t.range.start);
                    let [ne, nb] =
                        [view.ne, view.nb].map(|list| list.map(|n| n.spell()).join(", "));
                    format!(
                        "wrong += wrong_values(\"output{slot}\", output{slot} + {start}, {}, \
                         (size_t[]){{{ne}}}, (size_t[]){{{nb}}}, expected{index}, bounds{index});",
                        view.dtype.spell()
                    )
                }
            });
        }
        lines.push(r#"puts(wrong ? "WRONG" : "OK");"#.to_owned());
        lines.push("return wrong != 0;".to_owned());
        lines
    }

    fn arrays(&self) -> Vec<Array<'_>> {
        let uploads = self.schedule.steps.iter().filter_map(|action| match action {
            Action::Upload { slot, .. } => Some(*slot),
            _ => None,
        });
        let mut arrays: Vec<_> =
            uploads.map(|slot| Array::bytes(format!("input{slot}"), &self.slots[slot])).collect();
        for (index, expectation) in self.expectations.iter().enumerate() {
            let name = format!("expected{index}");
            match expectation {
                Expectation::Bytes { bytes, .. } => arrays.push(Array::bytes(name, bytes)),
                Expectation::Values { expected, bounds, .. } => {
                    arrays.push(Array::doubles(name, expected));
                    arrays.push(Array::doubles(format!("bounds{index}"), bounds));
                }
            }
        }
        arrays
    }
}

fn copy(verb: &str, host: &str, Piece { target, offset, range }: &Piece) -> String {
    let tensor = match target {
        Target::Chunk(chunk) => format!("chunk{chunk}"),
        Target::Node(node) => node.to_string(),
    };
    let (start, len) = (range.start, range.len());
    format!("ggml_backend_tensor_{verb}({tensor}, {host} + {start}, {offset}, {len});")
}

/// A constant array of the program.
struct Array<'a> {
    element: &'static str,
    name: String,
    rows: Box<dyn Fn(&mut Formatter<'_>) -> fmt::Result + 'a>,
}

impl<'a> Array<'a> {
    fn bytes(name: String, bytes: &'a [u8]) -> Self {
        let rows = move |f: &mut Formatter<'_>| rows(f, bytes, 32, |byte| byte);
        Self { element: "uint8_t", name, rows: Box::new(rows) }
    }

    fn doubles(name: String, values: &'a [f64]) -> Self {
        let rows = move |f: &mut Formatter<'_>| rows(f, values, 6, spell_double);
        Self { element: "double", name, rows: Box::new(rows) }
    }
}

impl Display for Array<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nconst {} {}[] = {{", self.element, self.name)?;
        (self.rows)(f)?;
        writeln!(f, "}};")
    }
}

fn rows<T: Copy, S: Display>(
    f: &mut Formatter<'_>,
    items: &[T],
    per_row: usize,
    spell: impl Fn(T) -> S,
) -> fmt::Result {
    items.chunks(per_row).try_for_each(|row| {
        row.iter().try_for_each(|&item| write!(f, "{},", spell(item)))?;
        writeln!(f)
    })
}
