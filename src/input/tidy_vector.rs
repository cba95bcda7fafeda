//! [`Tidy`] on 64 bytes at a time, with one bit a byte for each class of character.
//!
//! Header lines are found without a branch: adding a line's first bit to the mask of all that is not a line end
//! ripples a carry to that line's end.

use super::tidy::{BLOCK, Blocks, LEAST_ROOM, Line, Tidy};
use std::arch::is_x86_feature_detected as has;
use std::arch::x86_64::*;

/// A block, and room for copying a whole block from or to any place in it.
type Window = [u8; LEAST_ROOM];

pub fn available() -> impl Iterator<Item = Blocks> {
    let narrow = has!("avx2") && has!("bmi1") && has!("popcnt");
    let wide = narrow && has!("avx512bw") && has!("avx512vbmi2");
    [(narrow, avx2 as Blocks), (wide, avx512 as Blocks)].into_iter().filter_map(|(runs, form)| runs.then_some(form))
}

struct Classes {
    line_feed: u64,
    /// Line feeds before a `>`.
    opening: u64,
    carriage_return: u64,
    /// Carriage returns with no line feed after them.
    bare_return: u64,
    residue: u64,
}

/// The bits from each of `firsts` through its line's end, and whether the last such line goes on after the block.
#[inline(always)]
fn through_line_end(firsts: u64, line_feed: u64) -> (u64, bool) {
    let (sum, still_open) = (!line_feed).overflowing_add(firsts);
    (sum ^ !line_feed, still_open)
}

/// `plain` gives the residues of a block, if it can tell quickly that the rest are line feeds before more residues.
#[inline(always)]
fn blocks(
    tidy: &mut Tidy,
    out: &mut [u8],
    plain: impl Fn(&Window) -> Option<u64>,
    classify: impl Fn(&Window) -> Classes,
    compact: impl Fn(&Window, u64, &mut Window),
) -> usize {
    let mut in_header = match tidy.line {
        Line::Comment => return 0,
        Line::Start => u64::from(tidy.rest.starts_with(b">")),
        line => u64::from(line == Line::Header),
    };
    let (mut text, mut lines, capacity, mut room) = (tidy.rest, tidy.lines, out.len(), out);
    while let (Some(window), Some(target)) = (text.first_chunk(), room.first_chunk_mut()) {
        let (keep, line_feed) = match plain(window).filter(|_| in_header == 0) {
            Some(residue) => (residue, !residue),
            None => {
                let Classes { line_feed, opening, carriage_return, bare_return, residue } = classify(window);
                let (header, still_open) = through_line_end(opening << 1 | in_header, line_feed);
                if (header | residue | line_feed | carriage_return) & !bare_return != !0 {
                    break;
                }
                in_header = u64::from(still_open) | opening >> 63;
                ((header & !carriage_return) | residue | opening, line_feed)
            }
        };
        compact(window, keep, target);
        lines += u64::from(line_feed.count_ones());
        (text, room) = (&text[BLOCK..], &mut room[keep.count_ones() as usize..]);
    }
    tidy.line = match tidy.rest[..tidy.rest.len() - text.len()].last() {
        None => tidy.line,
        Some(b'\n') => Line::Start,
        Some(_) if in_header != 0 => Line::Header,
        Some(_) => Line::Residues,
    };
    (tidy.rest, tidy.lines) = (text, lines);
    capacity - room.len()
}

/// Hardware prefetching stops at each page of the mapping.
#[inline]
#[target_feature(enable = "sse")]
fn fetch_ahead(window: &Window) {
    _mm_prefetch::<_MM_HINT_T0>(window.as_ptr().wrapping_add(2048).cast());
}

/// Left to itself, the compiler moves masks back and forth between the two kinds of register.
#[inline(always)]
fn in_general_register(mut mask: u64) -> u64 {
    // SAFETY: there is no instruction.
    unsafe { std::arch::asm!("/* {} */", inout(reg) mask, options(pure, nomem, nostack, preserves_flags)) };
    mask
}

#[target_feature(enable = "avx512bw,avx512vbmi2,bmi1,popcnt")]
fn avx512(tidy: &mut Tidy, out: &mut [u8]) -> usize {
    let vector = |window: &Window, at: usize| bytemuck::pod_read_unaligned::<__m512i>(&window[at..][..BLOCK]);
    let classify = |window: &Window| {
        fetch_ahead(window);
        let (bytes, next, all) = (vector(window, 0), vector(window, 1), |byte: u8| _mm512_set1_epi8(byte as i8));
        let is = |bytes, byte: u8| _mm512_cmpeq_epi8_mask(bytes, all(byte));
        let letter = _mm512_cmplt_epu8_mask(_mm512_sub_epi8(_mm512_or_si512(bytes, all(0x20)), all(b'a')), all(26));
        Classes {
            line_feed: in_general_register(is(bytes, b'\n')),
            opening: in_general_register(is(bytes, b'\n') & is(next, b'>')),
            carriage_return: in_general_register(is(bytes, b'\r')),
            bare_return: in_general_register(is(bytes, b'\r') & !is(next, b'\n')),
            residue: in_general_register(letter | is(bytes, b'*')),
        }
    };
    let compact = |window: &Window, keep: u64, target: &mut Window| {
        target[..BLOCK].copy_from_slice(bytemuck::bytes_of(&_mm512_maskz_compress_epi8(keep, vector(window, 0))));
    };
    blocks(tidy, out, |_| None, classify, compact)
}

#[target_feature(enable = "avx2,bmi1,popcnt")]
fn avx2(tidy: &mut Tidy, out: &mut [u8]) -> usize {
    let all = |byte: u8| _mm256_set1_epi8(byte as i8);
    let bits = |window: &Window, test: &dyn Fn(__m256i) -> __m256i| {
        let [low, high] = bytemuck::pod_read_unaligned::<[__m256i; 2]>(&window[..BLOCK]);
        u64::from(_mm256_movemask_epi8(test(low)) as u32) | (_mm256_movemask_epi8(test(high)) as u64) << 32
    };
    let is = |window: &Window, byte: u8| bits(window, &|bytes| _mm256_cmpeq_epi8(bytes, all(byte)));
    let residue = |window: &Window| {
        bits(window, &|bytes| {
            // Only signed bytes can be compared, so the letters are moved to the bottom of that range.
            let moved = _mm256_add_epi8(_mm256_or_si256(bytes, all(0x20)), all(128 - b'a'));
            _mm256_or_si256(_mm256_cmpgt_epi8(all(128 + 26), moved), _mm256_cmpeq_epi8(bytes, all(b'*')))
        })
    };
    let plain = |window: &Window| {
        fetch_ahead(window);
        Some(residue(window)).filter(|residue| residue | is(window, b'\n') == !0 && window[BLOCK] != b'>')
    };
    let classify = |window: &Window| {
        let before = |byte: u8| is(window, byte) >> 1 | u64::from(window[BLOCK] == byte) << 63;
        let (line_feed, carriage_return) = (is(window, b'\n'), is(window, b'\r'));
        let (opening, bare_return) = (line_feed & before(b'>'), carriage_return & !before(b'\n'));
        Classes { line_feed, opening, carriage_return, bare_return, residue: residue(window) }
    };
    // Each run of kept bytes is copied as a whole block, and the next run overwrites the excess.
    let compact = |window: &Window, keep: u64, target: &mut Window| {
        let mut firsts = keep & !(keep << 1);
        while firsts != 0 {
            let to = (keep & (firsts ^ (firsts - 1)) >> 1).count_ones() as usize;
            target[to..][..BLOCK].copy_from_slice(&window[firsts.trailing_zeros() as usize..][..BLOCK]);
            firsts &= firsts - 1;
        }
    };
    blocks(tidy, out, plain, classify, compact)
}
