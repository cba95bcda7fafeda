//! A short list on the stack, for the items that pass a test which loads from a large table.

use std::ops::Range;

pub const CAPACITY: usize = 512;

pub struct Shortlist<T> {
    items: [T; CAPACITY],
    len: usize,
}

impl<T: Copy + Default> Shortlist<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { items: [T::default(); CAPACITY], len: 0 }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }

    /// Adds the item of each index that passes. Outcomes gather in a word first, so that none costs a branch.
    #[inline(always)]
    pub fn add_passing(&mut self, indices: Range<usize>, passes: impl Fn(usize) -> bool, item: impl Fn(usize) -> T) {
        let mut first = indices.start;
        while first < indices.end {
            let (end, mut outcomes) = (indices.end.min(first + 64), 0u64);
            for index in (first..end).rev() {
                outcomes = outcomes << 1 | u64::from(passes(index));
            }
            while outcomes != 0 {
                self.push(item(first + outcomes.trailing_zeros() as usize));
                outcomes &= outcomes - 1;
            }
            first = end;
        }
    }
}

impl<T> std::ops::Deref for Shortlist<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

/// Asks for an entry of a table that is about to be read. Many such requests overlap, where as many loads would not.
#[inline(always)]
pub fn prefetch<T>(table: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, whatever its address, and every x86-64 has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(table.as_ptr().wrapping_add(index).cast())
    };
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (table, index);
}
