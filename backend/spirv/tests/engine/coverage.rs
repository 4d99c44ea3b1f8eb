//! The results of `coverage.cl`, computed again in Rust.

use std::fmt::Debug;

use half::f16;
use opconform_spirv::Module;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::support::{ITEMS, run};

pub const MODULE: &[u8] = include_bytes!("../kernels/coverage.spv");

macro_rules! checks {
    ($($name:ident),*) => {
        pub const CHECKS: &[fn(&Module)] = &[$($name),*];

        mod unoptimised {$(
            #[test]
            fn $name() {
                super::$name(&super::Module::parse(super::MODULE).unwrap());
            }
        )*}
    };
}
checks!(integers, conversions, maths, vectors, aggregates, control_flow, collectives, atomics);

/// Values of mixed types, as a list of one type.
macro_rules! list {
    ($ty:ty: $($value:expr),* $(,)?) => { vec![$(($value) as $ty),*] };
}

/// Runs a kernel, and compares each work-item's results with what `expected` makes of the input.
fn compare<T: bytemuck::Pod + Debug>(
    module: &Module,
    name: &str,
    agree: fn(&T, &T) -> bool,
    expected: impl Fn(&[i32], usize) -> Vec<T>,
) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let input: Vec<i32> = (0..ITEMS).map(|_| random.next_u32() as i32).collect();
    let count = expected(&input, 0).len() * ITEMS;
    let out: Vec<T> =
        run(module, name, count, &input, &[]).unwrap_or_else(|error| panic!("{error}"));
    for id in 0..ITEMS {
        for (position, wanted) in expected(&input, id).iter().enumerate() {
            let got = &out[position * ITEMS + id];
            assert!(
                agree(got, wanted),
                "{name}, result {position} of work-item {id}: {got:?}, not {wanted:?}"
            );
        }
    }
}

#[rustfmt::skip]
fn integers(module: &Module) {
    compare(module, "integers", i64::eq, |input, id| {
        let (a, b) = (input[id], input[63 - id] >> 12 | 1);
        let (ua, ub, la, lb) = (a as u32, b as u32, i64::from(a), i64::from(b));
        let wide = la * 100_003;
        list![i64:
            a / b, a % b, ua / ub, ua % ub,
            wide / lb, wide as u64 % u64::from(ub), wide >> (b & 63), ua << (b & 31),
            a as i8 >> 2, ua.wrapping_mul(ub) as u16, (a as i16) < b as i16, !a ^ -b,
            a.unsigned_abs(), a.abs_diff(b), (a as i8).saturating_add(b as i8),
            ua.saturating_sub(ub), (la + lb) >> 1, (la + lb + 1) >> 1, a.clamp(-5, 1 << 20),
            (a as u16).leading_zeros(), a.trailing_zeros(), wide.count_ones(), (la * lb) >> 32,
            wide - 1, (la * lb + 3).clamp(i32::MIN.into(), i32::MAX.into()), ua.rotate_left(ub),
            a << 16 | b & 0xffff, (a >> 20) * (b >> 8) + 5, a & !0xff0 | b & 0xff0,
            (a as i8).min(b as i8), (wide as u64).max(7),
        ]
    });
}

#[rustfmt::skip]
fn conversions(module: &Module) {
    compare(module, "conversions", f64::eq, |input, id| {
        let a = input[id];
        let (x, third) = (a as f32 / (1 << 22) as f32, f64::from(a) / 3.0);
        let rounded_up = if f64::from(a as f32) < a.into() { (a as f32).next_up() } else { a as f32 };
        let towards_zero = f64::from_bits(third.to_bits() >> 29 << 29);
        let halves = (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f32());
        list![f64:
            x as i32, x.round_ties_even(), x.floor(), x.ceil(),
            x as u8, (a >> 14).clamp(-32768, 32767), a.max(0),
            a as u32 as f32, rounded_up, towards_zero,
            f16::from_f32(x).to_f32(), (f16::from_f32(x) * f16::from_f32(0.3)).to_f32(), (i64::from(a) << 20) as f32,
            halves.filter(|&half| half <= x).fold(f32::MIN, f32::max),
        ]
    });
}

#[rustfmt::skip]
fn maths(module: &Module) {
    // Within an ulp of the standard library's doubles, rounded.
    compare::<f32>(module, "maths", |got, wanted| (wanted.next_down()..=wanted.next_up()).contains(got), |input, id| {
        let x32 = input[id] as f32 / (1 << 29) as f32;
        let (x, y) = (f64::from(x32), f64::from(x32.abs() + 0.5));
        let (t, length, exponent) = ((x / 4.0).clamp(0.0, 1.0), (x * x + y * y + 4.0).sqrt(), y.log2().floor());
        list![f32:
            x / y, x * y + 1.0, y.sqrt(), 1.0 / y.sqrt(), x.floor(), x.round(),
            x.exp(), x.exp2(), y.ln(), y.ln_1p(), y.powf(x), x.powi(3),
            x.sin(), (x * std::f64::consts::PI).cos(), x.tanh(), x.atan2(y), x.cbrt(), x.cbrt(),
            x.hypot(y), x % y, y.copysign(x), x, x / 8.0,
            x.clamp(-1.0, 2.0), x + f64::from((y - x) as f32) * 0.25, u8::from(x >= 1.0), x.signum(),
            t * t * (3.0 - 2.0 * t), f32::from_bits(x32.to_bits() - 1) - x32, x.to_degrees(),
            x - x.floor(), x.floor(), x.sin(), x.cos(),
            y / (exponent + 1.0).exp2(), exponent + 1.0, exponent,
            u8::from(x < 0.0), u8::from((50.0 * x32).exp().is_infinite()), u8::from(!(0.0..1.0).contains(&x)), u8::from(x < 0.0),
            x + 6.0, length, ((x - 1.0).powi(2) + y * y + 1.0).sqrt(), y / length, 2.0 - 3.0 * x,
        ]
    });
}

#[rustfmt::skip]
fn vectors(module: &Module) {
    compare(module, "vectors", i64::eq, |input, id| {
        let (v, bytes) = (&input[id / 4 * 4..][..4], bytemuck::cast_slice::<_, u8>(input));
        list![i64:
            v[3] >> 4, (v[1] >> 16) as u8, i64::from(v[3]) << 32 | i64::from(v[2] as u32), v[0] >> 16,
            -i32::from(v[2] > 0), v.iter().any(|&x| x < 0), v.iter().all(|&x| x < 0), if v[1] < 0 { 9 } else { v[1] },
            v[id % 4], if id % 8 < 4 { v[id % 4] } else { !v[id % 4] }, v[id % 4],
            bytes[id + 5], if id % 4 == 1 { 5 } else { v[1] }, input[(id ^ 4) / 4 * 4 + 2] as i16,
        ]
    });
}

#[rustfmt::skip]
fn aggregates(module: &Module) {
    compare(module, "aggregates", i64::eq, |input, id| {
        let (value, history) = [(-5, 2), (1i64 << 40, 5)][id % 2];
        let packed = &bytemuck::cast_slice::<_, u8>(input)[id % 8 * 5 + 1..][..4];
        let pun = (id as f32).to_le_bytes();
        list![i64:
            value + if id % 3 == 1 { id as i64 } else { history }, value, bytemuck::pod_read_unaligned::<i32>(packed),
            pun[2], pun[id % 4], (0..id).filter(|i| i * i % 40 == id % 40).count(),
            [100 + id as i32, -7, input[id]][id % 3], id % 3 == 1,
        ]
    });
}

fn control_flow(module: &Module) {
    compare(module, "control_flow", i64::eq, |_, id| {
        let collatz =
            std::iter::successors(Some(id), |n| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 }));
        let (mut a, mut b, mut sum) = (0, 1, 0);
        'outer: for i in 0..id % 11 {
            (a, b) = (b, a);
            for j in (0..9).filter(|_| i % 3 != id % 3) {
                if i * j > id {
                    break 'outer;
                } else if j > i {
                    break;
                }
                sum += j as i32 + a;
            }
        }
        list![i64: collatz.take_while(|&n| n > 1).count(), sum, b, [11, sum + 1, -sum, -1, -sum][id % 5], 16]
    });
}

#[rustfmt::skip]
fn collectives(module: &Module) {
    compare(module, "collectives", i64::eq, |input, id| {
        let x: Vec<i32> = input.iter().map(|value| value >> 8).collect();
        let (lane, sub, group) = (id % 16, &x[id / 16 * 16..][..16], &x[id / 32 * 32..][..32]);
        let greatest = |values: &[i32]| values.iter().copied().fold(i32::MIN, i32::max);
        let total = |values: &[i32]| values.iter().sum::<i32>();
        list![i64:
            total(sub), sub.iter().copied().fold(i32::MAX, i32::min), greatest(sub),
            total(&sub[..=lane]), greatest(&sub[..lane]),
            sub[3], id / 16 == 1, id / 16 != 1,
            group.iter().map(|&x| x as u32).fold(0, u32::max), total(&group[..id % 32]), group[17],
            sub[15 - lane], sub[lane ^ 5],
            if lane < 13 { sub[lane + 3] } else { -sub[lane - 13] }, if lane >= 3 { sub[lane - 3] } else { -sub[lane + 13] },
            input[4 + 16 + lane], id / 16 % 2 + 1620, input[3 * lane],
        ]
    });
}

#[rustfmt::skip]
fn atomics(module: &Module) {
    compare(module, "atomics", i64::eq, |input, id| {
        let x = || input[id / 32 * 32..][..32].iter().map(|value| value >> 8);
        list![i64:
            x().sum::<i32>(), x().fold(0, i32::min), x().map(|x| x as u32).fold(0, u32::max) as i32,
            x().fold(0, |a, b| a ^ b), -32, 16, i64::from(x().sum::<i32>()) << 20,
        ]
    });
}

#[rustfmt::skip]
pub fn non_uniform(module: &Module) {
    compare(module, "non_uniform", i64::eq, |_, id| {
        let lane = id % 16;
        let odd = list![i64: lane == 1, 0xaaa0, id - lane + 1, 2_027_025, id ^ 2, 1, 0, (lane / 2).pow(2)];
        odd.into_iter().map(|value| value * (id % 2) as i64).collect()
    });
}
