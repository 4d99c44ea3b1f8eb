//! An entry of the table for one op, read from the file and checked against its kernel.

use std::{collections::BTreeMap, fmt::Display, str::FromStr, sync::Arc};

use opconform_backend::UnknownName;
use opconform_spirv::{EntryPoint, Parameter, ParameterKind};

use super::{
    ModuleFile,
    argument::Source,
    file::{EntryFile, List},
    formula::{Formula, Number, Term},
    operand::Operand,
    rule::{Layout, Types},
};

/// One kernel, and the calls of one op that it takes.
pub struct Entry {
    /// Its place in the file's list of entries.
    pub position: usize,
    pub module: Arc<ModuleFile>,
    pub kernel: String,
    pub types: Types,
    pub layouts: Vec<(Operand, Layout)>,
    pub conditions: Vec<Formula>,
    /// One for each of the module's specialisation constants, or none to keep their defaults.
    pub constants: Vec<Formula>,
    pub arguments: Vec<(Source, Parameter)>,
    pub group_size: Vec<Formula>,
    pub group_count: Vec<Formula>,
}

/// What is wrong with an entry, and under which keys.
pub struct Flaw {
    pub keys: Vec<String>,
    pub cause: String,
}

impl Flaw {
    /// A flaw of the value under `key`.
    pub fn at(key: &str, cause: impl Display) -> Self {
        Self { keys: vec![key.to_owned()], cause: cause.to_string() }
    }

    fn within(mut self, key: &str) -> Self {
        self.keys.insert(0, key.to_owned());
        self
    }
}

impl Entry {
    /// The entry at `position` of a file, for one of its ops.
    pub fn new(
        file: &EntryFile,
        position: usize,
        op: &str,
        module: Arc<ModuleFile>,
    ) -> Result<Self, Flaw> {
        let kernel = file.kernel.as_deref().unwrap_or("$op").replace("$op", &op.to_lowercase());
        let Some(signature) = module.kernels.iter().find(|found| found.name == kernel) else {
            let names = module.kernels.iter().map(|found| &found.name);
            let key = if file.kernel.is_some() { "kernel" } else { "module" };
            return Err(Flaw::at(key, UnknownName::new("kernel", &kernel, names)));
        };
        let layouts: BTreeMap<_, Vec<Layout>> = by_operand("layout", &file.layout)?;
        let entry = Self {
            position,
            types: Types(by_operand("types", &file.types)?),
            layouts: layouts
                .into_iter()
                .flat_map(|(operand, rules)| rules.into_iter().map(move |rule| (operand, rule)))
                .collect(),
            conditions: parse_items("require", &file.require)?,
            constants: constants(&file.constants, &module)?,
            arguments: arguments(&file.args, signature)?,
            group_size: geometry("group_size", &file.group_size)?,
            group_count: geometry("group_count", &file.group_count)?,
            kernel,
            module: Arc::clone(&module),
        };
        entry.check_operands()?;
        entry.check_group_size(signature)?;
        Ok(entry)
    }

    /// Each formula, with the key that it is under.
    pub fn formulas(&self) -> impl Iterator<Item = (&'static str, &Formula)> {
        let arguments = self.arguments.iter().filter_map(|(source, _)| match source {
            Source::Local(formula) | Source::Value(formula) => Some(("args", formula)),
            Source::Address(_) | Source::Dims(..) => None,
        });
        [
            ("require", &self.conditions),
            ("constants", &self.constants),
            ("group_size", &self.group_size),
            ("group_count", &self.group_count),
        ]
        .into_iter()
        .flat_map(|(key, formulas)| formulas.iter().map(move |formula| (key, formula)))
        .chain(arguments)
    }

    /// An operand with no types is absent from every call, so any use of it is a mistake.
    fn check_operands(&self) -> Result<(), Flaw> {
        let in_layouts = self.layouts.iter().map(|&(operand, _)| ("layout", operand));
        let in_arguments = self.arguments.iter().filter_map(|(source, _)| match source {
            Source::Address(operand) | Source::Dims(operand, ..) => Some(("args", *operand)),
            Source::Local(_) | Source::Value(_) => None,
        });
        let in_formulas = self.formulas().flat_map(|(key, formula)| {
            formula.term.leaves().into_iter().filter_map(move |leaf| match leaf {
                Term::Field(operand, _) => Some((key, *operand)),
                _ => None,
            })
        });
        let mut used = [("types", Operand::Dst)]
            .into_iter()
            .chain(in_layouts)
            .chain(in_arguments)
            .chain(in_formulas);
        match used.find(|(_, operand)| !self.types.0.contains_key(operand)) {
            Some((key, operand)) => Err(Flaw::at(key, format!("`types` does not list {operand}"))),
            None => Ok(()),
        }
    }

    fn check_group_size(&self, signature: &EntryPoint) -> Result<(), Flaw> {
        let Some(required) = signature.group_size else { return Ok(()) };
        let differs = |dim: usize| match self.group_size.get(dim).map(|formula| &formula.term) {
            Some(Term::Number(size)) => *size != Number::Int(required[dim].into()),
            Some(_) => false,
            None => required[dim] != 1,
        };
        if (0..3).any(differs) {
            let cause = format!("`{}` requires a work-group of {required:?}", self.kernel);
            return Err(Flaw::at("group_size", cause));
        }
        Ok(())
    }
}

fn parse_items<T: FromStr<Err: Display>>(key: &str, list: &List) -> Result<Vec<T>, Flaw> {
    list.items().map(|item| item.parse().map_err(|error| Flaw::at(key, error))).collect()
}

fn by_operand<T: FromStr<Err: Display>>(
    key: &str,
    lists: &BTreeMap<String, List>,
) -> Result<BTreeMap<Operand, Vec<T>>, Flaw> {
    let mut parsed = BTreeMap::new();
    for (name, list) in lists {
        let flaw = |cause: &dyn Display| Flaw::at(name, cause).within(key);
        let operand = name.parse().map_err(|error| flaw(&error))?;
        let items = parse_items(name, list).map_err(|flaw| flaw.within(key))?;
        if items.is_empty() {
            return Err(flaw(&"the list is empty"));
        }
        if parsed.insert(operand, items).is_some() {
            return Err(flaw(&format_args!("{operand} is given twice")));
        }
    }
    Ok(parsed)
}

fn geometry(key: &str, list: &List) -> Result<Vec<Formula>, Flaw> {
    let dims = parse_items(key, list)?;
    match dims.len() {
        1..=3 => Ok(dims),
        count => Err(Flaw::at(key, format!("expected 1 to 3 dims, and found {count}"))),
    }
}

fn constants(list: &List, module: &ModuleFile) -> Result<Vec<Formula>, Flaw> {
    let constants = parse_items("constants", list)?;
    let (given, wanted) = (constants.len(), module.constants.len());
    if given != 0 && given != wanted {
        let cause = format!("the module has {wanted} specialisation constants, not {given}");
        return Err(Flaw::at("constants", cause));
    }
    Ok(constants)
}

fn arguments(list: &List, kernel: &EntryPoint) -> Result<Vec<(Source, Parameter)>, Flaw> {
    let mut sources = Vec::new();
    for item in list.items() {
        sources.extend(Source::parse(item).map_err(|error| Flaw::at("args", error))?);
    }
    let EntryPoint { name, parameters, .. } = kernel;
    let label = |index: usize| match &parameters[index].name {
        Some(name) => format!("`{name}`"),
        None => format!("parameter {index}"),
    };
    if let Some(index) = sources.iter().zip(parameters).position(|(source, p)| !source.suits(p)) {
        let (wanted, given) = (describe(&parameters[index]), sources[index].describe());
        let cause = format!("{} of `{name}` takes {wanted}, and is given {given}", label(index));
        return Err(Flaw::at("args", cause));
    }
    if sources.len() != parameters.len() {
        let (given, wanted) = (sources.len(), parameters.len());
        let labels = (0..wanted).map(label).collect::<Vec<_>>().join(", ");
        let cause = format!("`{name}` takes {wanted} arguments ({labels}), and is given {given}");
        return Err(Flaw::at("args", cause));
    }
    Ok(sources.into_iter().zip(parameters.iter().cloned()).collect())
}

fn describe(parameter: &Parameter) -> String {
    match parameter.kind {
        ParameterKind::Pointer => "a pointer".to_owned(),
        ParameterKind::Local => "local memory".to_owned(),
        ParameterKind::Int => "an integer".to_owned(),
        ParameterKind::Float => "a float".to_owned(),
        ParameterKind::Composite => format!("a vector or struct of {} bytes", parameter.size),
    }
}
