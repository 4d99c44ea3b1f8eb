//! The functions of `ggml-base`, and what they tell about the build.

#![expect(unsafe_code, reason = "declares and calls ggml's C API")]

use std::{
    cell::RefCell,
    collections::HashMap,
    ffi::{CStr, c_char, c_int, c_void},
    ptr::{self, NonNull},
};

use opconform_backend::DType;

use super::{Library, abort};
use crate::{OpenError, version::Version};

/// A pointer to one of ggml's opaque objects. `Option<Handle>` is one that may be null.
pub type Handle = NonNull<c_void>;

/// A function whose signature only its caller knows.
pub type Untyped = unsafe extern "C-unwind" fn();

/// `struct ggml_init_params`.
#[repr(C)]
pub struct InitParams {
    pub mem_size: usize,
    pub mem_buffer: *mut c_void,
    pub no_alloc: bool,
}

macro_rules! functions {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// The functions that every supported version has, without their prefix `ggml_`.
        pub struct Functions {
            $(pub $name: unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            fn load(base: &Library) -> Result<Self, OpenError> {
                Ok(Self {
                    // SAFETY: the signatures are those of ggml.h and ggml-backend.h.
                    $($name: unsafe { base.function(concat!("ggml_", stringify!($name))) }?,)*
                })
            }
        }
    };
}

functions! {
    fn version() -> *const c_char;
    fn commit() -> *const c_char;
    fn log_set(extern "C" fn(c_int, *const c_char, *mut c_void), *mut c_void);
    fn set_abort_callback(extern "C-unwind" fn(*const c_char)) -> *mut c_void;
    fn status_to_string(c_int) -> *const c_char;
    fn type_name(c_int) -> *const c_char;
    fn blck_size(c_int) -> i64;
    fn type_size(c_int) -> usize;

    fn init(InitParams) -> Option<Handle>;
    fn free(Handle);
    fn tensor_overhead() -> usize;
    fn new_tensor_1d(Handle, c_int, i64) -> Handle;
    fn set_name(Handle, *const c_char) -> Handle;
    fn nbytes(Handle) -> usize;
    fn nelements(Handle) -> i64;
    fn graph_overhead_custom(usize, bool) -> usize;
    fn new_graph_custom(Handle, usize, bool) -> Handle;
    fn build_forward_expand(Handle, Handle);

    fn new_tensor(Handle, c_int, c_int, *const i64) -> Handle;
    fn mul(Handle, Handle, Handle) -> Handle;
    fn sum(Handle, Handle) -> Handle;
    fn cont(Handle, Handle) -> Handle;
    fn op_desc(Handle) -> *const c_char;
    fn set_param(Handle);
    fn set_loss(Handle);
    fn build_backward_expand(Handle, Handle, *mut Option<Handle>);
    fn graph_get_grad(Handle, Handle) -> Option<Handle>;
    fn graph_reset(Handle);
    fn graph_n_nodes(Handle) -> c_int;
    fn graph_node(Handle, c_int) -> Handle;

    fn backend_reg_name(Handle) -> *const c_char;
    fn backend_reg_dev_count(Handle) -> usize;
    fn backend_reg_dev_get(Handle, usize) -> Option<Handle>;
    fn backend_reg_get_proc_address(Handle, *const c_char) -> Option<Untyped>;
    fn backend_dev_name(Handle) -> *const c_char;
    fn backend_dev_description(Handle) -> *const c_char;
    fn backend_dev_memory(Handle, *mut usize, *mut usize);
    fn backend_dev_type(Handle) -> c_int;
    fn backend_dev_init(Handle, *const c_char) -> Option<Handle>;
    fn backend_dev_buffer_type(Handle) -> Handle;
    fn backend_dev_host_buffer_type(Handle) -> Option<Handle>;
    fn backend_dev_supports_op(Handle, Handle) -> bool;
    fn backend_free(Handle);
    fn backend_graph_compute_async(Handle, Handle) -> c_int;
    fn backend_synchronize(Handle);

    fn backend_buft_alloc_buffer(Handle, usize) -> Option<Handle>;
    fn backend_buft_get_alignment(Handle) -> usize;
    fn backend_buft_get_max_size(Handle) -> usize;
    fn backend_buft_get_alloc_size(Handle, Handle) -> usize;
    fn backend_alloc_ctx_tensors_from_buft(Handle, Handle) -> Option<Handle>;
    fn backend_buffer_free(Handle);
    fn backend_buffer_clear(Handle, u8);
    fn backend_buffer_get_size(Handle) -> usize;
    fn backend_buffer_get_base(Handle) -> *mut u8;
    fn backend_buffer_set_usage(Handle, c_int);
    fn backend_buffer_reset(Handle);
    fn backend_tensor_alloc(Handle, Handle, *mut u8) -> c_int;
    fn backend_view_init(Handle) -> c_int;
    fn backend_tensor_set(Handle, *const u8, usize, usize);
    fn backend_tensor_get(Handle, *mut u8, usize, usize);
}

/// A loaded `ggml-base`.
pub struct Api {
    /// The functions that every version has.
    pub ggml: Functions,
    /// Its version.
    pub version: Version,
    /// Its version and commit, for people.
    pub description: String,
    base: Library,
    builders: RefCell<HashMap<String, Option<Untyped>>>,
    dtypes: Vec<DType>,
}

impl Api {
    /// Takes the functions from `base`, and routes its messages to standard error.
    pub fn new(base: Library) -> Result<Self, OpenError> {
        let ggml = Functions::load(&base)?;
        // SAFETY: the callbacks are plain functions, and the two strings are static.
        let (number, commit) = unsafe {
            (ggml.log_set)(abort::log, ptr::null_mut());
            (ggml.set_abort_callback)(abort::on_abort);
            (text((ggml.version)()), text((ggml.commit)()))
        };
        let description = match commit.as_str() {
            "unknown" | "" => format!("ggml {number}"),
            _ => format!("ggml {number} ({commit})"),
        };
        let version = Version::parse(&number)
            .filter(|&version| version >= Version::OLDEST)
            .ok_or(OpenError::Version(number))?;
        let builders = RefCell::default();
        let mut api = Self { ggml, version, description, base, builders, dtypes: Vec::new() };
        api.dtypes = DType::ALL.iter().copied().filter(|&dtype| api.confirms(dtype)).collect();
        Ok(api)
    }

    /// The function called `name`, if this build has it.
    pub fn lookup(&self, name: &str) -> Option<Untyped> {
        if let Some(&known) = self.builders.borrow().get(name) {
            return known;
        }
        // SAFETY: the pointer is cast to its real signature before it is called.
        let found = unsafe { self.base.function::<Untyped>(name) }.ok();
        self.builders.borrow_mut().insert(name.to_owned(), found);
        found
    }

    /// Whether the build has `dtype`, under the same number and with the same blocks.
    pub fn has_type(&self, dtype: DType) -> bool {
        self.dtypes.contains(&dtype)
    }

    fn confirms(&self, dtype: DType) -> bool {
        // ggml indexes a table with the number unchecked, and does not export the table's length.
        // A type that is newer than the oldest version shows itself by its decoder.
        if dtype > DType::MXFP4 && self.lookup(&format!("dequantize_row_{dtype}")).is_none() {
            return false;
        }
        let id = dtype.ggml_id();
        // SAFETY: `id` is within ggml's table, whose names are static or null.
        unsafe {
            text((self.ggml.type_name)(id)) == dtype.name()
                && (self.ggml.blck_size)(id) == dtype.block_len() as i64
                && (self.ggml.type_size)(id) == dtype.block_bytes()
        }
    }

    /// Turns an `enum ggml_status` that `function` returned into a result.
    pub fn check(&self, function: &str, status: c_int) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it takes any number, and returns a static string.
        Err(format!("{function}: {}", unsafe { text((self.ggml.status_to_string)(status)) }))
    }
}

/// Copies a C string.
///
/// # Safety
/// `pointer` is null or points to a terminated string.
pub unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}
