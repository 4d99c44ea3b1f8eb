//! Prints a case as its id. Whatever has its default is left out, except the fill and the seed.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use opconform_backend::{HostMemory, Usage};

use super::{Alias, Case, DST, Destination, Input, Layout, OpUse, Part, Statement};

/// The names of the kinds of host memory.
pub(super) const HOST_MEMORY: [(&str, HostMemory); 3] =
    [("heap", HostMemory::Heap), ("pinned", HostMemory::Pinned), ("mapped", HostMemory::Mapped)];

/// The values with commas between, less any trailing ones that equal `filler`.
fn trimmed(values: &[usize], filler: usize) -> impl Display {
    let kept = values.iter().rposition(|&value| value != filler).unwrap_or(0);
    values[..=kept].iter().format(",")
}

impl Case {
    /// The one use of an op, if the case is just that op on inputs named after its operands.
    pub fn single_op(&self) -> Option<&OpUse> {
        let [Statement::Op(used)] = self.steps.as_slice() else { return None };
        let mut operands = used.srcs.iter().zip(used.op.operand_names());
        let plain = used.name == DST
            && used.op.name == self.label
            && operands.all(|(src, name)| src.as_ref().is_none_or(|src| src == name))
            && used.srcs.iter().flatten().eq(self.inputs.iter().map(|input| &input.name));
        plain.then_some(used)
    }
}

impl Display for Case {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)?;
        self.inputs.iter().try_for_each(|input| write!(f, " {input}"))?;
        if let Some(used) = self.single_op() {
            if used.dst != Destination::default() {
                write!(f, " {DST}={}", used.dst)?;
            }
            let mut params = used.op.changed(&used.params);
            params.try_for_each(|(name, value)| write!(f, " {name}={value}"))?;
        } else {
            self.steps.iter().try_for_each(|step| write!(f, " {step}"))?;
        }
        if self.reuse_memory {
            f.write_str(" memory=reuse")?;
        }
        if let Some(input) = &self.wrt {
            write!(f, " wrt={input}")?;
        }
        for (name, count) in [("passes", self.passes), ("repeats", self.repeats)] {
            if count != 1 {
                write!(f, " {name}={count}")?;
            }
        }
        write!(f, " fill={} seed={}", self.fill, self.seed)
    }
}

impl Display for Input {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}[{}]{}", self.name, self.dtype, trimmed(&self.ne, 1), self.layout)?;
        f.write_str(match self.usage {
            Usage::Compute => "",
            Usage::Weights => ":weights",
            Usage::Repacked => ":repacked",
        })?;
        self.values.map_or(Ok(()), |[low, high]| write!(f, ":values({low},{high})"))
    }
}

impl Display for Layout {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let plain = Self::CONTIGUOUS;
        if self.order != plain.order {
            write!(f, ":order({})", self.order.iter().format(","))?;
        }
        if self.pad != plain.pad {
            write!(f, ":pad({})", trimmed(&self.pad, 0))?;
        }
        if self.step != plain.step {
            write!(f, ":step({})", self.step)?;
        }
        if self.zero != plain.zero {
            write!(f, ":zero({})", self.zero.iter().positions(|&zero| zero).format(","))?;
        }
        if let Some(strides) = self.strides {
            write!(f, ":strides({})", strides.iter().format(","))?;
        }
        if self.offset != plain.offset {
            write!(f, ":offset({})", self.offset)?;
        }
        if self.view { f.write_str(":view") } else { Ok(()) }
    }
}

impl Display for Destination {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Over(name) => f.write_str(name),
            Self::Fresh { dtype, ne, layout } => {
                dtype.map_or(Ok(()), |dtype| write!(f, "{dtype}"))?;
                ne.map_or(Ok(()), |ne| write!(f, "[{}]", trimmed(&ne, 1)))?;
                write!(f, "{layout}")
            }
        }
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Op(used) => write!(f, "{used}"),
            Self::Alias { name, of, how: Alias::Reshape(ne) } => {
                write!(f, "{name}=RESHAPE({of},ne=[{}])", trimmed(ne, 1))
            }
            Self::Alias { name, of, how: Alias::Permute(axes) } => {
                write!(f, "{name}=PERMUTE({of},axes=[{}])", axes.iter().format(","))
            }
            Self::Alias { name, of, how: Alias::View { ne, strides, offset } } => {
                write!(f, "{name}=VIEW({of},ne=[{}]", trimmed(ne, 1))?;
                if let Some(strides) = strides {
                    write!(f, ",strides=[{}]", strides.iter().format(","))?;
                }
                if *offset != 0 { write!(f, ",offset={offset})") } else { f.write_str(")") }
            }
            Self::Upload(part) => write!(f, "UPLOAD({part})"),
            Self::Read(part) => write!(f, "READ({part})"),
        }
    }
}

impl Display for OpUse {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let given = self.srcs.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let srcs = self.srcs[..given].iter().map(|src| src.as_deref().unwrap_or("_").to_owned());
        let params = self.op.changed(&self.params).map(|(name, value)| format!("{name}={value}"));
        write!(f, "{}={}({})", self.name, self.op.name, srcs.chain(params).format(","))?;
        if self.dst == Destination::default() { Ok(()) } else { write!(f, "->{}", self.dst) }
    }
}

impl Display for Part {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tensor)?;
        if let Some([offset, size]) = self.bytes {
            write!(f, ",bytes=[{offset},{size}]")?;
        }
        let named = HOST_MEMORY[1..].iter().find(|(_, memory)| *memory == self.memory);
        named.map_or(Ok(()), |(name, _)| write!(f, ",host={name}"))
    }
}
