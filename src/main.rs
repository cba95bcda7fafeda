use std::env;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The driver takes milliseconds to make and to remove each of its queues, and a search is as quick with these few.
const SEARCH_QUEUES: [(&str, &str); 2] =
    [("CUDA_DEVICE_MAX_CONNECTIONS", "3"), ("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1")];

fn main() -> std::process::ExitCode {
    // Freed memory is kept: later slices need it at once, and giving it back slows the reading.
    // SAFETY: no other thread exists yet.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, -1) };
    let is_search = env::args_os().nth(1).is_some_and(|word| word == "search");
    if is_search && SEARCH_QUEUES.iter().all(|(name, _)| env::var_os(name).is_none()) {
        // SAFETY: no other thread exists yet.
        SEARCH_QUEUES.iter().for_each(|(name, count)| unsafe { env::set_var(name, count) });
    }
    seqsweep::main()
}
