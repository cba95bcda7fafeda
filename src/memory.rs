//! Hints to the CPU's caches. Reading a database is bound by memory traffic, not by arithmetic.

const LINE: usize = 64;

/// Asks for the `bytes` that lie `ahead` of the end of what is written so far. Nothing is read.
#[inline]
pub fn prefetch(written: &[u8], ahead: usize, bytes: usize) {
    for offset in (ahead..=ahead + bytes).step_by(LINE) {
        prefetch_line(written.as_ptr_range().end.wrapping_add(offset));
    }
}

#[inline]
#[allow(unused_variables)]
fn prefetch_line(address: *const u8) {
    // SAFETY: every x86-64 has the instruction, and it takes any address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}

/// Copies without first reading the target into the cache.
#[cfg(target_arch = "x86_64")]
pub fn copy_past_cache(target: &mut [u8], source: &[u8]) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
    const PAGE: usize = 4096;
    let (head, lines, tail) = bytemuck::pod_align_to_mut::<u8, [__m128i; 4]>(target);
    let (source_head, rest) = source.split_at(head.len());
    let (source_lines, source_tail) = rest.as_chunks::<LINE>();
    head.copy_from_slice(source_head);
    tail.copy_from_slice(source_tail);
    for (line, source) in lines.iter_mut().zip(source_lines) {
        prefetch_line(source.as_ptr().wrapping_add(PAGE));
        for (target, value) in line.iter_mut().zip(bytemuck::cast::<_, [__m128i; 4]>(*source)) {
            // SAFETY: the target is a reference, and the fence below comes before anything reads it.
            unsafe { _mm_stream_si128(target, value) };
        }
    }
    // SAFETY: every x86-64 has the instruction.
    unsafe { _mm_sfence() };
}

#[cfg(not(target_arch = "x86_64"))]
pub fn copy_past_cache(target: &mut [u8], source: &[u8]) {
    target.copy_from_slice(source);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_and_alignment_is_copied_whole() {
        let source: Vec<u8> = (1..=255).collect();
        for (start, len) in (0..17).flat_map(|start| (0..200).map(move |len| (start, len))) {
            let mut target = [0; 256];
            super::copy_past_cache(&mut target[start..start + len], &source[..len]);
            assert_eq!(target[..], [&vec![0; start], &source[..len], &vec![0; 256 - start - len]].concat());
        }
    }
}
