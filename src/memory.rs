//! Hints to the CPU's caches. Reading a database is bound by memory traffic, not by arithmetic.

pub const LINE: usize = 64;
/// Caches, as the prefetch instruction numbers them.
const FIRST_LEVEL: i32 = 3;
const SECOND_LEVEL: i32 = 2;

/// Asks for lines that lie `ahead` of the end of what is written so far. Nothing is read.
/// Their number is fixed, since a loop whose end cannot be predicted costs more than it gains.
#[inline]
pub fn prefetch<const LINES: usize>(written: &[u8], ahead: usize) {
    (0..LINES).for_each(|line| prefetch_place(written.as_ptr_range().end.wrapping_add(ahead + line * LINE)));
}

#[inline]
pub fn prefetch_place<T>(place: *const T) {
    prefetch_line::<FIRST_LEVEL>(place.cast());
}

/// Asks for a text bit by bit, ahead of its reader.
pub struct Lookahead<'a> {
    rest: &'a [u8],
    owed: usize,
}

impl<'a> Lookahead<'a> {
    pub fn new(text: &'a [u8], ahead: usize) -> Self {
        Self { rest: text.get(ahead..).unwrap_or_default(), owed: 0 }
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        const STEP: usize = 8 * LINE;
        self.owed += bytes;
        while self.owed >= STEP
            && let Some((step, rest)) = self.rest.split_first_chunk::<STEP>()
        {
            step.chunks(LINE).for_each(|line| prefetch_line::<SECOND_LEVEL>(line.as_ptr()));
            (self.rest, self.owed) = (rest, self.owed - STEP);
        }
    }
}

#[inline]
#[allow(unused_variables)]
fn prefetch_line<const CACHE: i32>(address: *const u8) {
    // SAFETY: every x86-64 has the instruction, and it takes any address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<CACHE>(address.cast());
    }
}
