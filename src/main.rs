use std::process::ExitCode;

/// Parsing a lockfile makes many small values, for which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    charter::cli::main()
}
