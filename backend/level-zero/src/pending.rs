//! Stands in for the built-in driver's interface until that crate has one.

pub const DEVICES: [&str; 5] = ["emu:lnl", "emu:bmg", "emu:pvc", "emu:a770", "intel-cpu"];

pub fn open(_: &str) -> Result<level_zero_sys::Api, &'static str> {
    Err("this build has no built-in driver")
}
