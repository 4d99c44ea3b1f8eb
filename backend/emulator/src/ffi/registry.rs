//! The live contexts, each behind its own lock, so that any handle leads to its owner.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, PoisonError, RwLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use level_zero_sys::*;

use super::arguments::id;
use crate::{
    context::Context,
    error::{Check, Error, Result},
    object::Id,
    profile::Device,
};

static CONTEXTS: RwLock<BTreeMap<Id, Arc<Mutex<Context>>>> = RwLock::new(BTreeMap::new());

pub fn create(device: Device) -> Id {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    let id = Id::of_context(NEXT.fetch_add(1, Ordering::Relaxed));
    let context = Arc::new(Mutex::new(Context::new(id, device)));
    CONTEXTS.write().unwrap_or_else(PoisonError::into_inner).insert(id, context);
    id
}

/// Drops what is left of a destroyed context.
pub fn remove(context: Id) {
    CONTEXTS.write().unwrap_or_else(PoisonError::into_inner).remove(&context);
}

/// Locks the context that owns an object, even one that has been destroyed.
pub fn with_owner<T>(object: Id, body: impl FnOnce(&mut Context) -> T) -> Option<T> {
    let contexts = || CONTEXTS.read().unwrap_or_else(PoisonError::into_inner);
    let context = Arc::clone(contexts().get(&object.context())?);
    Some(body(&mut context.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// Runs the body of the function `call` in the context that owns `handle`.
pub fn enter<H>(
    call: &'static str,
    handle: *mut H,
    body: impl FnOnce(&mut Context) -> Result<()>,
) -> ze_result_t {
    let run = |context: &mut Context| {
        context.call = call;
        let result = if context.destroyed {
            Err(Error::Fault(Check::UseAfterDestroy, "the context has been destroyed".into()))
        } else {
            body(context)
        };
        result.map_or_else(|error| context.fail(&error), |()| ZE_RESULT_SUCCESS)
    };
    id(handle)
        .ok()
        .and_then(|id| with_owner(id, run))
        .unwrap_or(ZE_RESULT_ERROR_INVALID_NULL_HANDLE)
}

/// The result of a call that has no context to record a finding in.
pub fn code(result: Result<()>) -> ze_result_t {
    result.map_or_else(|error| error.code(), |()| ZE_RESULT_SUCCESS)
}
