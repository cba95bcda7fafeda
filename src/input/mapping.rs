//! A mapped file that is safe to read even if it is cut short meanwhile.
//!
//! Touching a page beyond the new end raises SIGBUS. The handler puts a page of zeros there and notes the fault, so
//! the read ends normally and then fails.

use memmap2::{Mmap, UncheckedAdvice};
use std::cell::Cell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

thread_local! {
    /// The addresses that this thread is reading.
    static READING: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static FAULTED: Cell<bool> = const { Cell::new(false) };
}

/// The page size, and what handled SIGBUS before.
static INSTALLED: OnceLock<(usize, libc::sigaction)> = OnceLock::new();

pub struct Mapping(Mmap);

impl Mapping {
    pub fn new(file: &File) -> io::Result<Self> {
        INSTALLED.get_or_init(install_handler);
        // SAFETY: the bytes are only ever read as text, so a concurrent writer cannot break an invariant.
        let map = unsafe { Mmap::map(file) }?;
        // Advice may be ignored, here and below.
        let _ = map.advise(memmap2::Advice::Sequential);
        Ok(Self(map))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn read<T>(&self, reader: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        let addresses = self.0.as_ptr_range();
        READING.set((addresses.start.addr(), addresses.end.addr()));
        compiler_fence(SeqCst);
        let value = std::hint::black_box(reader(&self.0));
        compiler_fence(SeqCst);
        READING.set((0, 0));
        if FAULTED.replace(false) { Err(io::Error::other("it was cut short, or its disk failed")) } else { Ok(value) }
    }

    /// Maps these pages, which a prefetch cannot do. Asking the system for it makes the threads queue at its locks.
    pub fn populate(&self, range: Range<usize>) -> io::Result<()> {
        const MAPPED_BY_A_FAULT: usize = 64 << 10;
        self.read(|text| text[range].iter().step_by(MAPPED_BY_A_FAULT).fold(0, |all, byte| all | byte)).map(drop)
    }

    /// For a reader that has come to `range`: unmaps earlier pages, which keeps the resident size flat and spreads
    /// the cost over the producers.
    pub fn release_behind(&self, range: Range<usize>) {
        let Some(range) = spent_by(range).filter(|spent| spent.start < self.len()) else { return };
        let len = range.end.min(self.len()) - range.start;
        // SAFETY: the mapping is shared and read-only, so a later read finds the same bytes in the file.
        let _ = unsafe { self.0.unchecked_advise_range(UncheckedAdvice::DontNeed, range.start, len) };
    }
}

fn install_handler() -> (usize, libc::sigaction) {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the form that `SA_SIGINFO` asks for.
    unsafe {
        let (mut ours, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        ours.sa_sigaction = on_bus_error as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &ours, &mut previous);
        (libc::sysconf(libc::_SC_PAGESIZE) as usize, previous)
    }
}

extern "C" fn on_bus_error(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    let Some((page, previous)) = INSTALLED.get() else { return };
    let (start, end) = READING.get();
    // SAFETY: the kernel passes a valid `info`. The page replaced belongs to a `Mapping` that this thread is reading,
    // and is unmapped with it. Any other fault happens again on return, and goes to the previous handler.
    unsafe {
        let address = (*info).si_addr();
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let patched = (start..end).contains(&address.addr())
            && libc::mmap(address.map_addr(|at| at - at % page), *page, libc::PROT_READ, flags, -1, 0)
                != libc::MAP_FAILED;
        if patched {
            FAULTED.set(true);
        } else {
            libc::sigaction(libc::SIGBUS, previous, std::ptr::null_mut());
        }
    }
}

/// Giving up pages interrupts every thread, so it is done seldom. It lags, since earlier slices are still being read,
/// and covers each page twice, for the sake of any that lag further.
pub(super) fn spent_by(slice: Range<usize>) -> Option<Range<usize>> {
    const STEP: usize = 16 << 20;
    let (before, after) = (slice.start / STEP, slice.end / STEP);
    (after > before.max(1)).then(|| before.saturating_sub(2) * STEP..(after - 1) * STEP)
}
