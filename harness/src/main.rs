//! The `opconform` command.

fn main() -> std::process::ExitCode {
    opconform::cli::main()
}
