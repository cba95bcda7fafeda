//! Writes to memory without first reading it into the cache.

use crate::memory::{LINE, PAGE, prefetch_place};
use bytemuck::{Pod, Zeroable};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; LINE]);

/// Writes what each byte becomes.
pub fn map_past_cache(target: &mut [u8], source: &[u8], map: impl Fn(u8) -> u8 + Copy) {
    // CPUs from before VBMI2 slow down for wide vectors.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi2") {
        // SAFETY: the CPU has the instructions.
        return unsafe { with_wide_stores(target, source, map) };
    }
    with_narrow_stores(target, source, map);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw")]
fn with_wide_stores(target: &mut [u8], source: &[u8], map: impl Fn(u8) -> u8) {
    // SAFETY: the target is a reference, and the fence below comes before anything reads it.
    each_line(target, source, map, |target, line| unsafe { _mm512_stream_si512(target, line) });
    _mm_sfence();
}

#[cfg(target_arch = "x86_64")]
fn with_narrow_stores(target: &mut [u8], source: &[u8], map: impl Fn(u8) -> u8) {
    each_line(target, source, map, |target: &mut [__m128i; 4], line| {
        // SAFETY: the target is a reference, and the fence below comes before anything reads it.
        target.iter_mut().zip(line).for_each(|(target, part)| unsafe { _mm_stream_si128(target, part) });
    });
    // SAFETY: every x86-64 has the instruction.
    unsafe { _mm_sfence() };
}

#[cfg(not(target_arch = "x86_64"))]
fn with_narrow_stores(target: &mut [u8], source: &[u8], map: impl Fn(u8) -> u8) {
    each_line(target, source, map, |target: &mut Line, line| *target = line);
}

/// `store` gets each whole cache line of the target, as vectors.
#[inline(always)]
fn each_line<Vectors: Pod>(
    target: &mut [u8],
    source: &[u8],
    map: impl Fn(u8) -> u8,
    store: impl Fn(&mut Vectors, Vectors),
) {
    assert_eq!(target.len(), source.len());
    let (head, lines, tail) = bytemuck::pod_align_to_mut::<u8, Line>(target);
    let (source_head, rest) = source.split_at(head.len());
    let (source_lines, source_tail) = rest.as_chunks::<LINE>();
    map_into(head, source_head, &map);
    map_into(tail, source_tail, &map);
    for (line, source) in lines.iter_mut().zip(source_lines) {
        prefetch_place(source.as_ptr().wrapping_add(PAGE));
        let mut mapped = [0; LINE];
        map_into(&mut mapped, source, &map);
        store(bytemuck::cast_mut(line), bytemuck::cast(mapped));
    }
}

#[inline(always)]
fn map_into(target: &mut [u8], source: &[u8], map: impl Fn(u8) -> u8) {
    assert_eq!(target.len(), source.len());
    target.iter_mut().zip(source).for_each(|(target, &byte)| *target = map(byte));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_alignment_is_mapped_whole() {
        let (source, mapped): (Vec<u8>, Vec<u8>) = (0..255).map(|byte| (byte, byte + 1)).unzip();
        for (start, len) in (0..=LINE).flat_map(|start| (0..255).map(move |len| (start, len))) {
            for write in [map_past_cache, with_narrow_stores] {
                let mut target = [0; 320];
                write(&mut target[start..start + len], &source[..len], (|byte| byte + 1) as fn(u8) -> u8);
                assert_eq!(target[..], [&vec![0; start], &mapped[..len], &vec![0; 320 - start - len]].concat());
            }
        }
    }
}
