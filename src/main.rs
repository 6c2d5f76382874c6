//! The `gpu-entsel` command.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    // Without this folder Mesa finds no Wayland socket and says so on the terminal, unless the socket
    // is named by its whole path. We need none.
    if cfg!(target_os = "linux") && env::var_os("XDG_RUNTIME_DIR").is_none_or(|folder| folder.is_empty()) {
        // SAFETY: no other thread exists yet.
        unsafe { env::set_var("WAYLAND_DISPLAY", "/dev/null") };
    }
    gpu_entsel::cli::run(env::args_os())
}
