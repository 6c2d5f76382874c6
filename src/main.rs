//! The `gpu-entsel` command.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    // Mesa looks for a Wayland socket there, and complains on the terminal if the variable is unset.
    if cfg!(target_os = "linux") && env::var_os("XDG_RUNTIME_DIR").is_none_or(|folder| folder.is_empty()) {
        // SAFETY: no other thread exists yet.
        unsafe { env::set_var("XDG_RUNTIME_DIR", "/dev/null") };
    }
    gpu_entsel::cli::run(env::args_os())
}
