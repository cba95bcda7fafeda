#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Freed memory is kept: the next slice needs it at once, and giving it back costs a sixth of the reading speed.
    // SAFETY: no other thread exists yet.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, -1) };
    seqsweep::main()
}
