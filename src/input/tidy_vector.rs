//! [`Tidy`] on 64 bytes at a time, with one bit a byte for each class of character.
//!
//! Header lines are found without a branch: adding a line's first bit to the mask of all that is not a line end
//! ripples a carry to that line's end.

use super::tidy::{BLOCK, Blocks, LEAST_ROOM, Line, Tidy};
use std::arch::is_x86_feature_detected as has;
use std::arch::x86_64::*;

/// A block, and room for copying a whole block from or to any place in it.
type Window = [u8; LEAST_ROOM];

/// The usual byte with each value of the low six bits. The rare `J` and `j` have lost their places to `\n` and `*`.
const USUAL: [u8; 64] = *b"AABCDEFGHI\nKLMNOPQRSTUVWXYZAAAAAAabcdefghi*klmnopqrstuvwxyzAAAAA";

pub fn available() -> impl Iterator<Item = Blocks> {
    let narrow = has!("avx2") && has!("bmi1") && has!("popcnt");
    let wide = narrow && has!("avx512bw") && has!("avx512vbmi") && has!("avx512vbmi2");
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

/// `None` in a comment, which is left to the scalar form.
#[inline(always)]
fn starts_in_header(tidy: &Tidy) -> Option<bool> {
    match tidy.line {
        Line::Comment => None,
        Line::Start => Some(tidy.rest.starts_with(b">")),
        line => Some(line == Line::Header),
    }
}

#[inline(always)]
fn advance<'a>(tidy: &mut Tidy<'a>, text: &'a [u8], lines: u64, in_header: bool) {
    tidy.line = match tidy.rest[..tidy.rest.len() - text.len()].last() {
        None => tidy.line,
        Some(b'\n') => Line::Start,
        Some(_) if in_header => Line::Header,
        Some(_) => Line::Residues,
    };
    (tidy.rest, tidy.lines) = (text, lines);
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
    let Some(mut in_header) = starts_in_header(tidy).map(u64::from) else { return 0 };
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
    advance(tidy, text, lines, in_header != 0);
    capacity - room.len()
}

/// The classes of a block that has only line feeds for line ends, and usual residues outside its headers.
struct UsualClasses {
    /// Line feeds and carriage returns, and any bytes that are quicker to include.
    line_end: u64,
    /// Those before a `>`.
    opening: u64,
    /// Line feeds, and residues: all, or all but a few rare ones.
    usual: u64,
}

/// As [`blocks`] with fewer instructions. It stops at the first block that is not usual.
#[inline(always)]
fn usual_blocks(
    tidy: &mut Tidy,
    out: &mut [u8],
    classify: impl Fn(&Window) -> UsualClasses,
    compact: impl Fn(&Window, u64, &mut Window),
) -> usize {
    let Some(mut in_header) = starts_in_header(tidy).map(u64::from) else { return 0 };
    let (mut text, mut lines, capacity, mut room) = (tidy.rest, tidy.lines, out.len(), out);
    while let (Some(window), Some(target)) = (text.first_chunk(), room.first_chunk_mut()) {
        let UsualClasses { line_end, opening, usual } = classify(window);
        // The carry starts at the line feed before a header, and runs through any headers that follow at once.
        let carrying = !line_end | opening;
        let (sum, still_open) = carrying.overflowing_add(opening | in_header);
        if (line_end | sum) & !usual != 0 {
            break;
        }
        let keep = carrying | sum;
        compact(window, keep, target);
        lines += u64::from(line_end.count_ones());
        (text, room, in_header) = (&text[BLOCK..], &mut room[keep.count_ones() as usize..], still_open.into());
    }
    advance(tidy, text, lines, in_header != 0);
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

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,bmi1,popcnt")]
fn avx512(tidy: &mut Tidy, out: &mut [u8]) -> usize {
    let vector = |window: &Window, at: usize| bytemuck::pod_read_unaligned::<__m512i>(&window[at..][..BLOCK]);
    let all = |byte: u8| _mm512_set1_epi8(byte as i8);
    let classify = |window: &Window| {
        fetch_ahead(window);
        let (bytes, next) = (vector(window, 0), vector(window, 1));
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
    let classify_usual = |window: &Window| {
        fetch_ahead(window);
        let (bytes, next) = (vector(window, 0), vector(window, 1));
        let line_end = _mm512_cmple_epu8_mask(_mm512_sub_epi8(bytes, all(b'\n')), all(b'\r' - b'\n'));
        let usual = _mm512_cmpeq_epi8_mask(bytes, _mm512_permutexvar_epi8(bytes, bytemuck::cast(USUAL)));
        UsualClasses {
            opening: in_general_register(_mm512_mask_cmpeq_epi8_mask(line_end, next, all(b'>'))),
            line_end: in_general_register(line_end),
            usual: in_general_register(usual),
        }
    };
    let written = usual_blocks(tidy, out, classify_usual, compact);
    written + blocks(tidy, &mut out[written..], |_| None, classify, compact)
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

/// The steps of the AVX-512 form's usual blocks in plain code, so that tests cover them on any CPU.
#[cfg(test)]
pub fn usual_without_vectors(tidy: &mut Tidy, out: &mut [u8]) -> usize {
    let classify = |window: &Window| {
        let bits = |test: &dyn Fn(usize) -> bool| (0..BLOCK).map(|at| u64::from(test(at)) << at).sum::<u64>();
        let line_end = bits(&|at| (b'\n'..=b'\r').contains(&window[at]));
        let usual = bits(&|at| window[at] == USUAL[usize::from(window[at]) % USUAL.len()]);
        UsualClasses { line_end, opening: line_end & bits(&|at| window[at + 1] == b'>'), usual }
    };
    let compact = |window: &Window, keep: u64, target: &mut Window| {
        (0..BLOCK).filter(|at| keep >> at & 1 != 0).zip(target).for_each(|(at, target)| *target = window[at]);
    };
    usual_blocks(tidy, out, classify, compact)
}
