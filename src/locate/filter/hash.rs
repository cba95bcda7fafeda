//! The hash of a window of packed text.

use super::symbols::Symbols;
use bytemuck::{Pod, Zeroable};

/// Fibonacci hashing: the top bits of a product with this depend on the whole key.
pub const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// From the low symbols of a key to a place in a table. It has a twin in the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Hash {
    pub mask: u64,
    factor: u64,
    shift: u64,
}

impl Hash {
    /// For keys of `len` symbols and at least `places` places. Where every key can have its own, it gets it.
    pub fn new(len: usize, places: usize, symbols: &Symbols) -> Self {
        let (key_bits, table_bits) = (len * symbols.bits, places.max(2).next_power_of_two().ilog2() as usize);
        let factor = if key_bits <= table_bits { 1 << (64 - key_bits) } else { SCATTER };
        Self { mask: symbols.mask(len), factor, shift: 64 - table_bits.min(key_bits) as u64 }
    }

    pub fn places(&self) -> usize {
        1 << (64 - self.shift)
    }

    #[inline(always)]
    pub fn of(&self, key: u64) -> usize {
        ((key & self.mask).wrapping_mul(self.factor) >> self.shift) as usize
    }
}
