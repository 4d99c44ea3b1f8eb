//! Reads an id back into a case. Whether the case makes sense is for lowering to say.

use std::{collections::HashSet, str::FromStr};

use opconform_backend::{DType, HostMemory, Shape, UnknownName, Usage, syntax};

use super::{
    Alias, Case, DST, Destination, Input, Layout, OpUse, Part, Statement, id::HOST_MEMORY,
};
use crate::{Invalid, Op, op::require};

const MAX_ID_BYTES: usize = 1 << 16;

/// The keys of a case's settings, which therefore cannot name tensors.
pub(super) const SETTINGS: [&str; 6] = ["fill", "seed", "passes", "repeats", "memory", "wrt"];

fn number<T: FromStr>(text: &str) -> Result<T, Invalid> {
    text.trim().parse().map_err(|_| Invalid(format!("`{text}` is not a valid number here")))
}

/// The text between the two characters of `brackets`.
fn inside<'a>(text: &'a str, brackets: &str) -> Result<&'a str, Invalid> {
    let (open, close) = brackets.split_at(1);
    let inner = text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
    inner.ok_or_else(|| Invalid(format!("expected {open}...{close}, not `{text}`")))
}

/// Numbers with commas between, within `brackets`.
pub(crate) fn list<T: FromStr>(text: &str, brackets: &str) -> Result<Vec<T>, Invalid> {
    inside(text, brackets)?.split(',').map(number).collect()
}

fn exactly<T: FromStr, const N: usize>(text: &str, brackets: &str) -> Result<[T; N], Invalid> {
    list(text, brackets)?.try_into().map_err(|_| Invalid(format!("`{text}` needs {N} numbers")))
}

fn up_to_four(text: &str, brackets: &str, filler: usize) -> Result<Shape, Invalid> {
    let values = list(text, brackets)?;
    require!(values.len() <= 4, "`{text}` has more than 4 dims");
    Ok(std::array::from_fn(|dim| values.get(dim).copied().unwrap_or(filler)))
}

/// Splits `text` just before the first `mark`, or at its end.
fn before(text: &str, mark: char) -> (&str, &str) {
    text.split_at(text.find(mark).unwrap_or(text.len()))
}

fn once<'a>(seen: &mut HashSet<&'a str>, key: &'a str) -> Result<(), Invalid> {
    require!(seen.insert(key), "`{key}` is given twice");
    Ok(())
}

impl FromStr for Case {
    type Err = Invalid;

    fn from_str(id: &str) -> Result<Self, Invalid> {
        require!(id.len() <= MAX_ID_BYTES, "an id may be at most 64 KiB long");
        let mut words = id.split_whitespace();
        let label = words.next().ok_or_else(|| Invalid("the id is empty".into()))?;
        let mut case = Self::new(label.to_uppercase());
        let (mut seen, mut arguments) = (HashSet::new(), Vec::new());
        for word in words {
            let read = case.read_word(word, &mut seen, &mut arguments);
            read.map_err(|error| Invalid(format!("in `{word}`: {error}")))?;
        }
        if case.steps.is_empty() {
            case.imply_single_op(&arguments)?;
        } else if let Some((key, value)) = arguments.first() {
            return Err(Invalid(format!("`{key}={value}` is no tensor, step or setting")));
        }
        Ok(case)
    }
}

impl Case {
    /// Takes in one word. Those that only the case's single op can explain go to `arguments`.
    fn read_word<'a>(
        &mut self,
        word: &'a str,
        seen: &mut HashSet<&'a str>,
        arguments: &mut Vec<(&'a str, &'a str)>,
    ) -> Result<(), Invalid> {
        let Some((key, value)) = word.split_once('=').filter(|(key, _)| !key.contains('(')) else {
            self.steps.push(word.parse()?);
            return Ok(());
        };
        once(seen, key)?;
        let head = value.trim_start_matches(syntax::is_name_char);
        match key {
            "fill" => self.fill = value.parse()?,
            "seed" => self.seed = number(value)?,
            "passes" => self.passes = number(value)?,
            "repeats" => self.repeats = number(value)?,
            "wrt" => self.wrt = Some(value.into()),
            "memory" => self.reuse_memory = UnknownName::find("memory", value, [("reuse", true)])?,
            _ if head.starts_with('(') => self.steps.push(word.parse()?),
            _ if head.starts_with('[') && head != value && key != DST => {
                self.inputs.push(word.parse()?);
            }
            _ => arguments.push((key, value)),
        }
        Ok(())
    }

    /// Adds the step that an id with no steps implies: its label's op, on the inputs.
    fn imply_single_op(&mut self, arguments: &[(&str, &str)]) -> Result<(), Invalid> {
        let op = Op::named(&self.label)?;
        let position = |name: &str| op.operand_names().position(|operand| operand == name);
        let mut srcs = vec![None; op.operands.len()];
        for Input { name, .. } in &self.inputs {
            let unknown = || UnknownName::new("operand", name, op.operand_names());
            srcs[position(name).ok_or_else(unknown)?] = Some(name.clone());
        }
        self.inputs.sort_by_key(|input| position(&input.name));
        let (mut params, mut dst) = (op.defaults(), Destination::default());
        for &(key, value) in arguments {
            match key {
                DST => dst = value.parse()?,
                _ => op.set_param(&mut params, key, value)?,
            }
        }
        self.steps.push(Statement::Op(OpUse { name: DST.into(), op, srcs, params, dst }));
        Ok(())
    }
}

/// Reads `:modifier` words into a layout. Those that it does not know go to `other`.
fn modifiers(
    text: &str,
    mut other: impl FnMut(&str, &str) -> Result<(), Invalid>,
) -> Result<Layout, Invalid> {
    require!(text.is_empty() || text.starts_with(':'), "expected `:` before `{text}`");
    let (mut layout, mut seen) = (Layout::CONTIGUOUS, HashSet::new());
    for modifier in text.split(':').skip(1) {
        let (name, values) = before(modifier, '(');
        once(&mut seen, name)?;
        match name {
            "order" => layout.order = exactly(values, "()")?,
            "pad" => layout.pad = up_to_four(values, "()", 0)?,
            "step" => [layout.step] = exactly(values, "()")?,
            "offset" => [layout.offset] = exactly(values, "()")?,
            "strides" => layout.strides = Some(exactly(values, "()")?),
            "view" if values.is_empty() => layout.view = true,
            "zero" => {
                for dim in list::<usize>(values, "()")? {
                    require!(dim < 4, "there is no dim {dim}");
                    layout.zero[dim] = true;
                }
            }
            _ => other(name, values)?,
        }
    }
    Ok(layout)
}

fn unknown_modifier(name: &str, also_valid: &[&str]) -> Invalid {
    let layout = ["order", "pad", "step", "offset", "strides", "view", "zero"];
    UnknownName::new("modifier", name, layout.iter().chain(also_valid).copied()).into()
}

impl FromStr for Layout {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        modifiers(text, |name, _| Err(unknown_modifier(name, &[])))
    }
}

impl FromStr for Input {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let expected = || Invalid(format!("expected NAME=TYPE[SHAPE], not `{text}`"));
        let (name, tensor) = text.split_once('=').ok_or_else(expected)?;
        let (typed_shape, rest) = before(tensor, ':');
        let (dtype, ne) = before(typed_shape, '[');
        let mut input = Self::new(name, dtype.parse()?, up_to_four(ne, "[]", 1)?);
        let layout = modifiers(rest, |modifier, values| {
            match (modifier, values, input.usage) {
                ("weights", "", Usage::Compute) => input.usage = Usage::Weights,
                ("repacked", "", Usage::Compute) => input.usage = Usage::Repacked,
                ("weights" | "repacked", "", _) => return Err(Invalid("two usages".into())),
                ("values", ..) => input.values = Some(exactly(values, "()")?),
                _ => return Err(unknown_modifier(modifier, &["weights", "repacked", "values"])),
            }
            Ok(())
        })?;
        Ok(Self { layout, ..input })
    }
}

impl FromStr for Destination {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if !text.contains(['[', ':']) && !DType::is_name(text) {
            return Ok(Self::Over(text.into()));
        }
        let (typed_shape, layout) = before(text, ':');
        let (dtype, ne) = before(typed_shape, '[');
        Ok(Self::Fresh {
            dtype: (!dtype.is_empty()).then(|| dtype.parse()).transpose()?,
            ne: (!ne.is_empty()).then(|| up_to_four(ne, "[]", 1)).transpose()?,
            layout: layout.parse()?,
        })
    }
}

/// What stands between the brackets of a step: tensors, and `key=value` pairs.
struct Arguments<'a> {
    tensors: Vec<&'a str>,
    named: Vec<(&'a str, &'a str)>,
}

impl<'a> Arguments<'a> {
    fn parse(text: &'a str) -> Result<Self, Invalid> {
        let (mut tensors, mut named, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for argument in syntax::items(inside(text, "()")?) {
            match argument.split_once('=') {
                Some(pair) => named.push(once(&mut seen, pair.0).map(|()| pair)?),
                None => tensors.push(argument),
            }
        }
        Ok(Self { tensors, named })
    }

    /// The only tensor, and the values of `keys`, which are all the keys allowed.
    fn one_tensor<const N: usize>(
        &self,
        keys: [&str; N],
    ) -> Result<(String, [Option<&'a str>; N]), Invalid> {
        require!(self.tensors.len() == 1, "this step takes one tensor");
        let mut values = [None; N];
        for &(key, value) in &self.named {
            values[UnknownName::find("argument", key, keys.into_iter().zip(0..))?] = Some(value);
        }
        Ok((self.tensors[0].into(), values))
    }

    fn part(&self) -> Result<Part, Invalid> {
        let (tensor, [bytes, host]) = self.one_tensor(["bytes", "host"])?;
        let memory = host.map(|host| UnknownName::find("host memory", host, HOST_MEMORY));
        Ok(Part {
            tensor,
            bytes: bytes.map(|bytes| exactly(bytes, "[]")).transpose()?,
            memory: memory.transpose()?.unwrap_or(HostMemory::Heap),
        })
    }

    /// The alias that `verb` makes of a tensor, if it is one of the verbs that do.
    fn alias(&self, verb: &str) -> Result<Option<(String, Alias)>, Invalid> {
        let needs = |key: &str| Invalid(format!("{verb} needs `{key}`"));
        let shape = |ne: Option<&str>| up_to_four(ne.ok_or_else(|| needs("ne"))?, "[]", 1);
        Ok(Some(match verb {
            "RESHAPE" => {
                let (of, [ne]) = self.one_tensor(["ne"])?;
                (of, Alias::Reshape(shape(ne)?))
            }
            "PERMUTE" => {
                let (of, [axes]) = self.one_tensor(["axes"])?;
                (of, Alias::Permute(exactly(axes.ok_or_else(|| needs("axes"))?, "[]")?))
            }
            "VIEW" => {
                let (of, [ne, strides, offset]) = self.one_tensor(["ne", "strides", "offset"])?;
                let strides = strides.map(|strides| exactly(strides, "[]")).transpose()?;
                (of, Alias::View { ne: shape(ne)?, strides, offset: offset.map_or(Ok(0), number)? })
            }
            _ => return Ok(None),
        }))
    }

    fn op_use(&self, name: &str, op: &'static Op, dst: Destination) -> Result<OpUse, Invalid> {
        let most = op.operands.len();
        require!(self.tensors.len() <= most, "{} takes at most {most} tensors", op.name);
        let given =
            |at: usize| self.tensors.get(at).filter(|&&src| src != "_").map(|&src| src.into());
        let mut params = op.defaults();
        self.named.iter().try_for_each(|(key, value)| op.set_param(&mut params, key, value))?;
        Ok(OpUse { name: name.into(), op, srcs: (0..most).map(given).collect(), params, dst })
    }
}

impl FromStr for Statement {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (call, dst) = text.split_once("->").map_or((text, None), |(l, r)| (l, Some(r.trim())));
        let (head, arguments) = before(call.trim(), '(');
        let (name, verb) = head.split_once('=').unwrap_or(("", head));
        let (name, verb) = (name.trim(), verb.trim().to_uppercase());
        let arguments = Arguments::parse(arguments)?;
        let statement = match (name, verb.as_str()) {
            ("", "UPLOAD") => Self::Upload(arguments.part()?),
            ("", "READ") => Self::Read(arguments.part()?),
            ("", _) => return Err(Invalid(format!("name the result, as in `y={verb}(...)`"))),
            _ => match arguments.alias(&verb)? {
                Some((of, how)) => Self::Alias { name: name.into(), of, how },
                None => {
                    let dst = dst.map(str::parse).transpose()?.unwrap_or_default();
                    return Ok(Self::Op(arguments.op_use(name, Op::named(&verb)?, dst)?));
                }
            },
        };
        require!(dst.is_none(), "only an op has a destination");
        Ok(statement)
    }
}
