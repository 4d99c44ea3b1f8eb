//! A list of calls to ggml's builders, which can be either run or printed as C.
//!
//! The arguments of a call are a Rust tuple, whose type fixes the C signature: `i32` is `int` or an
//! enum, `i64` is `int64_t`, `usize` is `size_t`, and a [`Node`] is a `struct ggml_tensor *`.

#![expect(unsafe_code, reason = "calls ggml's builders by name")]

use std::{borrow::Cow, fmt, mem};

use opconform_backend::{DType, Unsupported};

use crate::ffi::{Api, Context, Handle, Untyped};

/// A tensor that the script makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(pub usize);

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

/// A value that can be passed to a builder.
pub trait Argument: 'static {
    /// Its type in C.
    type C;

    /// Its value, given the tensors made so far.
    fn value(&self, tensors: &[Handle]) -> Self::C;

    /// Its spelling in C.
    fn spell(&self) -> String;
}

macro_rules! literal_arguments {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            type C = Self;

            fn value(&self, _: &[Handle]) -> Self {
                *self
            }

            fn spell(&self) -> String {
                self.to_string()
            }
        }
    )*};
}
literal_arguments!(bool, i32, i64, usize);

impl Argument for f32 {
    type C = Self;

    fn value(&self, _: &[Handle]) -> Self {
        *self
    }

    fn spell(&self) -> String {
        if self.is_finite() { format!("{self:?}f") } else { spell_double((*self).into()) }
    }
}

/// A `double` as C spells it.
pub fn spell_double(value: f64) -> String {
    match value {
        f64::INFINITY => "INFINITY".to_owned(),
        f64::NEG_INFINITY => "-INFINITY".to_owned(),
        _ if value.is_nan() => "NAN".to_owned(),
        _ => format!("{value:?}"),
    }
}

impl Argument for DType {
    type C = i32;

    fn value(&self, _: &[Handle]) -> i32 {
        self.ggml_id()
    }

    fn spell(&self) -> String {
        format!("GGML_TYPE_{}", self.name().to_uppercase())
    }
}

impl Argument for Node {
    type C = Option<Handle>;

    fn value(&self, tensors: &[Handle]) -> Option<Handle> {
        Some(tensors[self.0])
    }

    fn spell(&self) -> String {
        self.to_string()
    }
}

impl Argument for Option<Node> {
    type C = Option<Handle>;

    fn value(&self, tensors: &[Handle]) -> Option<Handle> {
        self.and_then(|node| node.value(tensors))
    }

    fn spell(&self) -> String {
        self.map_or_else(|| "NULL".to_owned(), |node| node.spell())
    }
}

macro_rules! array_arguments {
    ($($type:ty = $name:literal),*) => {$(
        impl Argument for [$type; 4] {
            type C = *const $type;

            fn value(&self, _: &[Handle]) -> Self::C {
                self.as_ptr()
            }

            fn spell(&self) -> String {
                format!("({}[]){{{}}}", $name, self.map(|item| item.to_string()).join(", "))
            }
        }
    )*};
}
array_arguments!(i32 = "int", i64 = "int64_t");

/// The arguments that follow a function's first, which is a context or a tensor.
pub trait Arguments: 'static {
    /// Calls a function that returns a tensor.
    ///
    /// # Safety
    /// `function` takes `first` and then these arguments, and `tensors` are live.
    unsafe fn build(&self, function: Untyped, first: Handle, tensors: &[Handle]) -> Option<Handle>;

    /// Calls a function that returns nothing, or a scalar that is of no use.
    ///
    /// # Safety
    /// As for `build`.
    unsafe fn set(&self, function: Untyped, first: Handle, tensors: &[Handle]);

    /// Their spellings in C.
    fn spell(&self) -> Vec<String>;

    /// The types that they are passed as.
    #[cfg(test)]
    fn types(&self) -> Vec<&'static str>;
}

macro_rules! tuple_arguments {
    (@one $($T:ident $item:ident)*) => {
        impl<$($T: Argument),*> Arguments for ($($T,)*) {
            unsafe fn build(&self, f: Untyped, first: Handle, _t: &[Handle]) -> Option<Handle> {
                let ($($item,)*) = self;
                // SAFETY: the caller vouches for the signature and the tensors.
                unsafe {
                    mem::transmute::<Untyped, unsafe extern "C-unwind" fn(Handle, $($T::C),*) -> _>(f)(
                        first, $($item.value(_t)),*
                    )
                }
            }

            unsafe fn set(&self, f: Untyped, first: Handle, _t: &[Handle]) {
                let ($($item,)*) = self;
                // SAFETY: the caller vouches for the signature and the tensors.
                unsafe {
                    mem::transmute::<Untyped, unsafe extern "C-unwind" fn(Handle, $($T::C),*)>(f)(
                        first, $($item.value(_t)),*
                    )
                }
            }

            fn spell(&self) -> Vec<String> {
                let ($($item,)*) = self;
                vec![$($item.spell()),*]
            }

            #[cfg(test)]
            fn types(&self) -> Vec<&'static str> {
                vec![$(std::any::type_name::<$T::C>()),*]
            }
        }
    };
    () => { tuple_arguments!(@one); };
    ($Head:ident $head:ident $($rest:ident)*) => {
        tuple_arguments!(@one $Head $head $($rest)*);
        tuple_arguments!($($rest)*);
    };
}
tuple_arguments!(A a B b C c D d E e F g G h H i I j J k K l L m M n N o);

/// A function of ggml, with all its arguments but the first.
pub struct Invocation {
    /// The function's name.
    pub function: Cow<'static, str>,
    arguments: Box<dyn Arguments>,
}

impl Invocation {
    /// The call of `function`. The types of `arguments` have to be those of its declaration in
    /// ggml.h, which a test checks.
    pub fn new(function: impl Into<Cow<'static, str>>, arguments: impl Arguments) -> Self {
        Self { function: function.into(), arguments: Box::new(arguments) }
    }

    fn spell(&self, first: String) -> String {
        let arguments = [vec![first], self.arguments.spell()].concat();
        format!("{}({});", self.function, arguments.join(", "))
    }

    fn address(&self, api: &Api) -> Result<Untyped, Unsupported> {
        let name = &self.function;
        api.lookup(name).ok_or_else(|| Unsupported(format!("this build of ggml has no {name}")))
    }
}

enum Statement {
    /// Takes the context, and returns a new tensor.
    Build(Node, Invocation),
    /// Takes a tensor, and changes it.
    Set(Node, Invocation),
}

/// Calls that make the tensors of a program.
#[derive(Default)]
pub struct Script {
    statements: Vec<Statement>,
    nodes: usize,
}

impl Script {
    /// Adds a call that takes the context and makes exactly one tensor.
    pub fn build(&mut self, builder: Invocation) -> Node {
        let node = Node(self.nodes);
        self.nodes += 1;
        self.statements.push(Statement::Build(node, builder));
        node
    }

    /// Adds a call that takes `node` and changes it.
    pub fn set(&mut self, node: Node, setter: Invocation) {
        self.statements.push(Statement::Set(node, setter));
    }

    /// How many tensors it makes.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// Makes the tensors, in the order of their nodes. They live as long as `context`.
    pub fn run(&self, api: &Api, context: &Context) -> Result<Vec<Handle>, Unsupported> {
        let mut tensors = Vec::with_capacity(self.nodes);
        for statement in &self.statements {
            match statement {
                Statement::Build(_, call) => {
                    let function = call.address(api)?;
                    // SAFETY: see `Invocation::new`; the tensors live in `context`.
                    let made = unsafe { call.arguments.build(function, context.handle, &tensors) };
                    let refused = || Unsupported(format!("{} returns no tensor", call.function));
                    tensors.push(made.ok_or_else(refused)?);
                }
                Statement::Set(node, call) => {
                    let function = call.address(api)?;
                    // SAFETY: as above.
                    unsafe { call.arguments.set(function, tensors[node.0], &tensors) }
                }
            }
        }
        Ok(tensors)
    }

    /// Each function, with the types that its arguments after the first are passed as.
    #[cfg(test)]
    pub fn signatures(&self) -> impl Iterator<Item = (String, Vec<&'static str>)> {
        self.statements.iter().map(|(Statement::Build(_, call) | Statement::Set(_, call))| {
            (call.function.to_string(), call.arguments.types())
        })
    }

    /// The statements in C, where the context is `ctx`.
    pub fn spell(&self) -> impl Iterator<Item = String> {
        self.statements.iter().map(|statement| match statement {
            Statement::Build(node, call) => {
                format!("struct ggml_tensor *{node} = {}", call.spell("ctx".to_owned()))
            }
            Statement::Set(node, call) => call.spell(node.spell()),
        })
    }
}
