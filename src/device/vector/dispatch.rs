//! Runs vector code with the instructions that a [`Simd`] vouches for.

use super::operations::{Algorithm, Cell};
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::x86;
use crate::device::simd::{InstructionSet, Simd};

pub fn dispatch<A: Algorithm>(simd: Simd, algorithm: A) -> A::Output {
    match simd.set() {
        // SAFETY: a `Simd` names only what this CPU has.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx2 => unsafe { x86::with_avx2(algorithm) },
        // SAFETY: likewise.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512 => unsafe { x86::with_avx512(algorithm) },
        _ => algorithm.run::<Portable>(),
    }
}

pub fn lanes<C: Cell>(simd: Simd) -> usize {
    let bytes = match simd.set() {
        InstructionSet::Portable => 16,
        InstructionSet::Avx2 => 32,
        InstructionSet::Avx512 => 64,
    };
    bytes / size_of::<C>()
}
