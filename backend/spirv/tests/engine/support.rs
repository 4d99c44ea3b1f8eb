//! The launch that most test kernels share: 2 work-groups of 32, on `out` and `in`.

use opconform_spirv::{Argument, Launch, LaunchError, Limits, Memory, Module};

pub const ITEMS: usize = 64;

pub fn launch(arguments: &[Argument]) -> Launch<'_> {
    let limits = Limits { group_steps: 100_000, ..Limits::default() };
    Launch { group_size: [32, 1, 1], group_count: [2, 1, 1], sub_group_size: 16, arguments, limits }
}

pub fn upload<T: bytemuck::Pod>(memory: &mut Memory, values: &[T]) -> u64 {
    let address = memory.allocate(size_of_val(values) as u64).expect("a small allocation");
    memory.write(address, bytemuck::cast_slice(values)).expect("it fits");
    address
}

pub fn download<T: bytemuck::Pod>(memory: &Memory, address: u64, count: usize) -> Vec<T> {
    bytemuck::pod_collect_to_vec(
        memory.read(address, (count * size_of::<T>()) as u64).expect("it fits"),
    )
}

/// Runs a kernel with `count` uninitialised elements in `out`, and returns them.
pub fn run<T: bytemuck::Pod>(
    module: &Module,
    name: &str,
    count: usize,
    input: &[i32],
    more: &[Argument],
) -> Result<Vec<T>, LaunchError> {
    let kernel = module.compile(name, &[]).unwrap_or_else(|error| panic!("{name}: {error}"));
    let mut memory = Memory::default();
    let out = memory.allocate((count * size_of::<T>()) as u64)?;
    let arguments =
        [&[Argument::Pointer(out), Argument::Pointer(upload(&mut memory, input))], more].concat();
    kernel.launch(&mut memory, &launch(&arguments))?;
    Ok(download(&memory, out, count))
}
