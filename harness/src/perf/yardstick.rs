//! A loop that never changes, and so shows what the host has to offer a kernel just now.

use std::{
    hint::{black_box, spin_loop},
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use opconform_results::{Yardstick, quantile};

/// The time for all tries. A backend's idle threads may spin through the first of it.
const TRYING: Duration = Duration::from_millis(15);
/// The bounds on one try. The longest is several of a scheduler's time slices.
const SHORTEST: Duration = Duration::from_millis(1);
const LONGEST: Duration = Duration::from_millis(30);

/// The best of several tries that each last as long as a `sample`, on all of the worker's threads.
pub fn measure(sample: Duration) -> Option<Yardstick> {
    let length = sample.clamp(SHORTEST, LONGEST);
    let tries = (TRYING.div_duration_f64(length) as usize).max(2);
    (0..tries).filter_map(|_| on_every_thread(length)).reduce(|a, b| Yardstick {
        time_us: a.time_us.min(b.time_us),
        contention: a.contention.min(b.contention),
    })
}

/// A kernel is as slow as its most delayed thread. Waking the threads is no part of the time.
fn on_every_thread(length: Duration) -> Option<Yardstick> {
    let (awake, start) = (AtomicUsize::new(0), OnceLock::new());
    let each = rayon::broadcast(|thread| {
        if awake.fetch_add(1, Relaxed) + 1 == thread.num_threads() {
            start.get_or_init(Instant::now);
        }
        while start.get().is_none() {
            spin_loop();
        }
        laps(*start.get()?, length)
    });
    each.into_iter().flatten().reduce(|a, b| Yardstick {
        time_us: a.time_us.min(b.time_us),
        contention: a.contention.max(b.contention),
    })
}

/// An interruption lengthens few laps, so the median lap tells what all should have taken.
fn laps(start: Instant, length: Duration) -> Option<Yardstick> {
    const FEWEST: usize = 3;
    const PASSES: usize = 128;
    let (mut values, mut laps) = ([1f32; 1 << 12], Vec::new());
    let mut now = Instant::now();
    while laps.len() < FEWEST || now - start < length {
        for _ in 0..PASSES {
            black_box(&mut values).iter_mut().for_each(|value| *value = *value * 0.5 + 1.0);
        }
        let before = std::mem::replace(&mut now, Instant::now());
        laps.push((now - before).as_secs_f64());
    }
    let (count, lap) = (laps.len() as f64, quantile(laps, 0.5).filter(|&lap| lap > 0.0)?);
    let contention = ((now - start).as_secs_f64() / (count * lap) - 1.0).max(0.0);
    Some(Yardstick { time_us: lap * 1e6, contention })
}
