//! Damaged modules give errors or findings, and never a panic or a hang.

use opconform_spirv::{Argument, Launch, Limits, Memory, Module, ModuleError, ParameterKind};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::support::{launch, upload};
use crate::{coverage, faults, interface};

/// Compiles and runs some of a module's kernels.
fn exercise(bytes: &[u8], choice: usize) -> Result<(), ModuleError> {
    let module = Module::parse(bytes)?;
    let entries = module.entry_points();
    for entry in entries.iter().cycle().skip(choice % entries.len().max(1)).take(2) {
        let kernel = module.compile(&entry.name, &[])?;
        let mut memory = Memory::default();
        let arguments = entry.parameters.iter().map(|parameter| match parameter.kind {
            ParameterKind::Pointer => Argument::Pointer(upload(&mut memory, &[3; 8192])),
            ParameterKind::Local => Argument::Local(64),
            _ => Argument::Value(vec![0; parameter.size.min(4096)]),
        });
        let arguments: Vec<_> = arguments.collect();
        let limits = Limits { group_steps: 20_000, ..Limits::default() };
        let (group_size, sub_group_size) =
            (entry.group_size.unwrap_or([32, 1, 1]), entry.sub_group_size.unwrap_or(16));
        _ = kernel.launch(
            &mut memory,
            &Launch { group_size, sub_group_size, limits, ..launch(&arguments) },
        );
    }
    Ok(())
}

/// Changes a few words, mostly to values that are plausible where they land.
fn mutate(words: &mut [u32], random: &mut impl Rng) {
    let mut below = |limit: usize| random.next_u64() as usize % limit;
    for _ in 0..1 + below(12) {
        let at = 5 + below(words.len() - 5);
        let is_opcode = (1..32).contains(&(words[at] >> 16));
        words[at] = match below(16) {
            0 => below(1 << 32) as u32,
            1 => words[at] ^ 1 << below(32),
            _ if is_opcode => words[at] & !0xffff | (words[at] + below(9) as u32 - 4) & 0xffff,
            2..8 => words[at].wrapping_add(below(9) as u32).wrapping_sub(4),
            _ => below(words[3] as usize) as u32,
        };
    }
}

#[test]
fn mutants_never_panic() {
    try_mutants(0..3000);
}

#[test]
#[ignore = "needs a quarter of a minute"]
fn many_more_mutants_never_panic() {
    try_mutants(3000..60_000);
}

fn try_mutants(seeds: std::ops::Range<u64>) {
    let (mut refused, mut ran) = (0, 0);
    for seed in seeds {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let original = [coverage::MODULE, faults::MODULE, interface::MODULE][seed as usize % 3];
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(original);
        mutate(&mut words, &mut random);
        match exercise(bytemuck::cast_slice(&words), random.next_u32() as usize) {
            Ok(()) => ran += 1,
            Err(_) => refused += 1,
        }
    }
    assert!(refused > ran / 10 && ran > refused / 10, "{refused} refused, {ran} ran");
}

#[test]
fn a_cut_off_module_is_refused() {
    let whole = interface::MODULE;
    for length in 0..whole.len() {
        match Module::parse(&whole[..length]) {
            // Before its first kernel is declared, a module is whole after any instruction.
            Ok(module) => assert!(module.entry_points().is_empty(), "{length} bytes"),
            Err(error) => {
                assert!(matches!(error, ModuleError::Invalid(_)), "{length} bytes: {error}")
            }
        }
    }
}

#[test]
fn either_byte_order_is_read() {
    let swapped: Vec<u8> =
        interface::MODULE.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(
        Module::parse(&swapped).unwrap().entry_points(),
        Module::parse(interface::MODULE).unwrap().entry_points()
    );
}
