use std::env;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Freed memory is kept: later slices need it at once, and giving it back slows the reading.
    // SAFETY: no other thread exists yet.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, -1) };
    for (name, value) in seqsweep::driver_settings(env::args_os().nth(1).as_deref()) {
        // SAFETY: no other thread exists yet.
        unsafe { env::set_var(name, value) };
    }
    seqsweep::main()
}
