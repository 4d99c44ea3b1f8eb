//! Times the engine against `oclgrind-kernel --data-races` on the same kernels and inputs, checks
//! that their results agree, and fails if the engine is less than 50 times as fast.
//!
//! Times are CPU time on one thread. The engine's include parsing and compiling. Oclgrind's leave
//! out its start-up, which is taken from a run of one work-group.

use std::error::Error;
use std::fmt::Write;
use std::process::{Command, ExitCode};

use opconform_spirv::{Argument, Launch, Limits, Memory, Module};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/oclgrind/kernels.cl");
const MODULE: &[u8] = include_bytes!("kernels.spv");
const GOAL: f64 = 50.0;

struct Case {
    kernel: &'static str,
    group_size: [u32; 3],
    group_count: [u32; 3],
    n: u32,
    outputs: usize,
    inputs: [Vec<u32>; 2],
}

/// Small integers, whose sums are exact in any order.
fn floats(count: usize) -> Vec<u32> {
    (0..count).map(|index| ((index * index % 13) as f32 - 6.0).to_bits()).collect()
}

fn q4_0_blocks(count: usize) -> Vec<u32> {
    let scale = half::f16::from_f32(0.5).to_le_bytes();
    let block =
        |block: usize| scale.into_iter().chain((0..16).map(move |j| (block * 31 + j * 57) as u8));
    bytemuck::pod_collect_to_vec(&(0..count).flat_map(block).collect::<Vec<u8>>())
}

#[rustfmt::skip]
fn cases() -> [Case; 3] {
    [
        Case { kernel: "reduction", group_size: [256, 1, 1], group_count: [128, 1, 1], n: 4096,
               outputs: 128, inputs: [floats(128 * 4096), floats(4096)] },
        Case { kernel: "tiled_product", group_size: [16, 16, 1], group_count: [6, 6, 1], n: 96,
               outputs: 96 * 96, inputs: [floats(96 * 96), floats(96 * 96)] },
        Case { kernel: "quantised_mat_vec", group_size: [64, 1, 1], group_count: [256, 1, 1], n: 4096,
               outputs: 256, inputs: [q4_0_blocks(256 * 128), floats(4096)] },
    ]
}

/// The CPU seconds of this process and its finished children.
fn cpu_time() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks = fields.skip(11).take(4).map(str::parse::<f64>);
    Ok(ticks.sum::<std::result::Result<f64, _>>()? / 100.0)
}

/// The mean time of enough runs to fill half a second, and the last one's result.
fn measure(mut run: impl FnMut() -> Result<Vec<u32>>) -> Result<(f64, Vec<u32>)> {
    let (start, mut runs) = (cpu_time()?, 0.0);
    loop {
        let (result, spent) = (run()?, cpu_time()? - start);
        runs += 1.0;
        if spent >= 0.5 {
            return Ok((spent / runs, result));
        }
    }
}

fn run_engine(case: &Case) -> Result<Vec<u32>> {
    let mut memory = Memory::default();
    let out = memory.allocate(4 * case.outputs as u64)?;
    let mut arguments = vec![Argument::Pointer(out)];
    for input in &case.inputs {
        let address = memory.allocate(4 * input.len() as u64)?;
        memory.write(address, bytemuck::cast_slice(input))?;
        arguments.push(Argument::Pointer(address));
    }
    arguments.push(Argument::Value(case.n.to_le_bytes().into()));
    let &Case { group_size, group_count, .. } = case;
    let launch = Launch {
        group_size,
        group_count,
        sub_group_size: 16,
        arguments: &arguments,
        limits: Limits::default(),
    };
    Module::parse(MODULE)?.compile(case.kernel, &[])?.launch(&mut memory, &launch)?;
    Ok(bytemuck::pod_collect_to_vec(memory.read(out, 4 * case.outputs as u64)?))
}

/// The launch, as a file for `oclgrind-kernel`.
fn simulation(case: &Case, group_count: [u32; 3]) -> Result<tempfile::NamedTempFile> {
    let words = |values: &[u32]| values.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
    let global_size = [0, 1, 2].map(|dim| case.group_size[dim] * group_count[dim]);
    let mut text = format!(
        "{SOURCE}\n{}\n{}\n{}\n",
        case.kernel,
        words(&global_size),
        words(&case.group_size)
    );
    writeln!(text, "<size={} uint fill=0 dump>", 4 * case.outputs)?;
    for values in [&case.inputs[0][..], &case.inputs[1], &[case.n]] {
        writeln!(text, "<size={} uint>\n{}", 4 * values.len(), words(values))?;
    }
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Ok(file)
}

fn measure_oclgrind(case: &Case, group_count: [u32; 3]) -> Result<(f64, Vec<u32>)> {
    let file = simulation(case, group_count)?;
    measure(|| {
        let output = Command::new("oclgrind-kernel")
            .args(["--data-races", "--num-threads", "1"])
            .arg(file.path())
            .output();
        let output = output.map_err(|error| format!("cannot run oclgrind-kernel: {error}"))?;
        if !output.status.success() || !output.stderr.is_empty() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        let dump = String::from_utf8(output.stdout)?;
        dump.lines()
            .filter_map(|line| line.split_once("] = "))
            .map(|(_, word)| Ok(word.parse()?))
            .collect()
    })
}

fn main() -> Result<ExitCode> {
    println!("{:<18} {:>10} {:>10} {:>7}", "kernel", "engine", "Oclgrind", "ratio");
    let mut worst = f64::INFINITY;
    for case in cases() {
        let (ours, result) = measure(|| run_engine(&case))?;
        let (start_up, _) = measure_oclgrind(&case, [1; 3])?;
        let (whole, expected) = measure_oclgrind(&case, case.group_count)?;
        if result != expected {
            return Err(format!("the results of {} differ", case.kernel).into());
        }
        let theirs = whole - start_up;
        println!(
            "{:<18} {:>7.2} ms {:>7.0} ms {:>6.0}x",
            case.kernel,
            ours * 1e3,
            theirs * 1e3,
            theirs / ours
        );
        worst = worst.min(theirs / ours);
    }
    Ok(if worst >= GOAL { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
