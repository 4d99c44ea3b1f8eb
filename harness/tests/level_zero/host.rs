//! The host path: what it reuses, what it waits for, and how it takes a driver's errors.

use level_zero_sys::*;
use opconform_backend::{Backend, Evidence};
use opconform_oracle::Verdict;

use crate::{
    check, pass,
    sabotage::{Sabotage, backend},
};

const PRODUCT: &str = "MUL_MAT a=q4_K[256,9] b=f32[256,5] fill=normal seed=1";

/// Every order in which two steps can meet on a buffer, and each kind of host memory.
const SEQUENCE: &str = "SEQUENCE a=f32[40,3] b=f32[40,3] \
    c=ADD(a,b) d=MUL(a,b) e=ADD(d,a) UPLOAD(a,host=pinned) f=ADD(a,e) READ(f,host=pinned) \
    READ(b) UPLOAD(b,host=mapped) UPLOAD(b,bytes=[4,8]) READ(b) g=MUL(f,b) fill=normal seed=1";

#[test]
fn the_emulator_is_never_taken_for_hardware() {
    let mut backend = backend();
    assert_eq!(backend.device().evidence, Evidence::Emulated);
    assert_eq!(pass(&mut backend, PRODUCT).times, []);
}

#[test]
fn a_repeated_case_creates_allocates_and_queries_nothing() {
    let mut backend = backend();
    for id in [PRODUCT, SEQUENCE] {
        let (first, again) = (pass(&mut backend, id).counters, pass(&mut backend, id).counters);
        for counter in ["module_creations", "kernel_creations", "allocations"] {
            assert!(first[counter] > 0 && again[counter] == 0, "{id}: {counter}");
        }
        assert_eq!((first["property_queries"], again["property_queries"]), (0, 0));
        assert_eq!(again["waits"], 1);
    }
    assert_eq!(Box::new(backend).close(), []);
}

#[test]
fn independent_calls_have_no_barrier_between_them() {
    let id = "PAIR a=f32[8] b=f32[8] c=ADD(a,b) d=MUL(a,b) fill=normal seed=1";
    assert_eq!(pass(&mut backend(), id).counters["barriers"], 2);
}

#[test]
fn every_barrier_and_wait_is_needed() {
    let execution = pass(&mut backend(), SEQUENCE);
    assert_eq!(execution.waits.len(), 8, "{:?}", execution.waits);
    assert!(execution.waits.values().all(|&ordered| ordered), "{:?}", execution.waits);
    for (function, counter) in
        [("zeCommandListAppendBarrier", "barriers"), ("zeCommandQueueSynchronize", "waits")]
    {
        for after in 0..execution.counters[counter] {
            let removal = Sabotage { function, after, result: ZE_RESULT_SUCCESS };
            let verdict = removal.during(|| check(&mut backend(), SEQUENCE).verdict);
            let is_caught = matches!(verdict, Verdict::Fail(_) | Verdict::DeviceLost(_));
            assert!(is_caught, "without call {after} of {function}: {verdict:?}");
        }
    }
}

#[test]
fn a_lost_device_stays_lost() {
    for function in
        ["zeMemAllocDevice", "zeCommandListAppendLaunchKernel", "zeCommandQueueSynchronize"]
    {
        let mut backend = backend();
        let loss = Sabotage { function, after: 0, result: ZE_RESULT_ERROR_DEVICE_LOST };
        let lost = Verdict::DeviceLost(format!("{function} returned ZE_RESULT_ERROR_DEVICE_LOST"));
        assert_eq!(loss.during(|| check(&mut backend, PRODUCT).verdict), lost);
        assert_eq!(check(&mut backend, PRODUCT).verdict, lost);
    }
}

#[test]
fn running_out_of_memory_costs_one_case() {
    let result = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    let shortage = Sabotage { function: "zeMemAllocDevice", after: 1, result };
    let mut backend = backend();
    let verdict = shortage.during(|| check(&mut backend, PRODUCT).verdict);
    assert!(matches!(&verdict, Verdict::Fail(it) if it.message.contains("OUT_OF_DEVICE_MEMORY")));
    pass(&mut backend, PRODUCT);
    // With idle allocations to free, a second try succeeds.
    let larger = "NEG a=f32[9000] fill=normal seed=1";
    Sabotage { after: 0, ..shortage }.during(|| pass(&mut backend, larger));
    assert_eq!(Box::new(backend).close(), []);
}

#[test]
fn a_refused_launch_fails_and_leaves_nothing_behind() {
    let result = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    let refusal = Sabotage { function: "zeCommandListAppendLaunchKernel", after: 2, result };
    let mut backend = backend();
    assert!(matches!(refusal.during(|| check(&mut backend, SEQUENCE).verdict), Verdict::Fail(_)));
    pass(&mut backend, PRODUCT);
    assert_eq!(Box::new(backend).close(), []);
}
