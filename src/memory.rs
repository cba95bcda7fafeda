//! Hints to the CPU's caches. Reading a database is bound by memory traffic, not by arithmetic.

const LINE: usize = 64;
const PAGE: usize = 4096;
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

/// Writes `value` once on every page, so that the system supplies them now.
pub fn touch_pages<T: Copy>(memory: &mut [T], value: T) {
    memory.iter_mut().step_by(PAGE / size_of::<T>()).for_each(|place| *place = value);
    std::hint::black_box(memory);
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

/// Writes what each byte becomes, without first reading the target into the cache.
#[cfg(target_arch = "x86_64")]
pub fn map_past_cache(target: &mut [u8], source: &[u8], map: impl Fn(u8) -> u8 + Copy) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
    let (head, lines, tail) = bytemuck::pod_align_to_mut::<u8, [__m128i; 4]>(target);
    let (source_head, rest) = source.split_at(head.len());
    let (source_lines, source_tail) = rest.as_chunks::<LINE>();
    map_into(head, source_head, map);
    map_into(tail, source_tail, map);
    for (line, source) in lines.iter_mut().zip(source_lines) {
        prefetch_line::<FIRST_LEVEL>(source.as_ptr().wrapping_add(PAGE));
        let mut mapped = [0; LINE];
        map_into(&mut mapped, source, map);
        for (target, value) in line.iter_mut().zip(bytemuck::cast::<_, [__m128i; 4]>(mapped)) {
            // SAFETY: the target is a reference, and the fence below comes before anything reads it.
            unsafe { _mm_stream_si128(target, value) };
        }
    }
    // SAFETY: every x86-64 has the instruction.
    unsafe { _mm_sfence() };
}

#[cfg(not(target_arch = "x86_64"))]
pub use map_into as map_past_cache;

#[inline]
pub fn map_into(target: &mut [u8], source: &[u8], map: impl Fn(u8) -> u8) {
    assert_eq!(target.len(), source.len());
    target.iter_mut().zip(source).for_each(|(target, &byte)| *target = map(byte));
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_and_alignment_is_mapped_whole() {
        let (source, mapped): (Vec<u8>, Vec<u8>) = (0..255).map(|byte| (byte, byte + 1)).unzip();
        for (start, len) in (0..17).flat_map(|start| (0..200).map(move |len| (start, len))) {
            let mut target = [0; 256];
            super::map_past_cache(&mut target[start..start + len], &source[..len], |byte| byte + 1);
            assert_eq!(target[..], [&vec![0; start], &mapped[..len], &vec![0; 256 - start - len]].concat());
        }
    }
}
