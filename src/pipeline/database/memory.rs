//! How much memory there is to keep databases in.

pub fn usable_memory() -> usize {
    // SAFETY: `sysconf` touches no memory.
    (unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) }) as usize
}
