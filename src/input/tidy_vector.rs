//! [`Tidy`] on 64 bytes at a time, with one bit a byte for each class of character.
//!
//! Header lines are found without a branch: adding a line's first bit to the mask of all that is not a line end
//! ripples a carry to that line's end.

use super::tidy::{BLOCK, Blocks, Form, LEAST_ROOM, Line, Tidy};
use std::arch::is_x86_feature_detected as has;
use std::arch::x86_64::*;

/// A block, and room for copying a whole block from or to any place in it.
type Window = [u8; LEAST_ROOM];

/// The usual byte with each value of the low six bits. The rare `J` and `j` have lost their places to `\n` and `*`.
const USUAL: [u8; 64] = *b"AABCDEFGHI\nKLMNOPQRSTUVWXYZAAAAAAabcdefghi*klmnopqrstuvwxyzAAAAA";

/// Slowest first.
pub fn available() -> impl Iterator<Item = Form> {
    let narrow = has!("avx2") && has!("bmi1") && has!("popcnt");
    let wide = narrow && has!("avx512bw") && has!("avx512vbmi") && has!("avx512vbmi2");
    let forms = [(narrow, avx2 as Blocks), (wide, avx512 as Blocks)].into_iter();
    #[cfg(test)]
    let forms = [(true, usual_without_vectors as Blocks)].into_iter().chain(forms);
    // SAFETY: each form stands beside the test for its instructions.
    forms.filter(|(runs, _)| *runs).map(|(_, blocks)| unsafe { Form::new(blocks) })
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

/// What becomes of a block.
struct Verdict {
    keep: u64,
    line_feed: u64,
    /// 1 if the next block starts in a header.
    in_header: u64,
}

/// Tidies blocks until `judge`, which is told whether each starts in a header, refuses one.
#[inline(always)]
fn each_block(
    tidy: &mut Tidy,
    out: &mut [u8],
    judge: impl Fn(&Window, u64) -> Option<Verdict>,
    compact: impl Fn(&Window, u64, &mut Window),
) -> usize {
    let mut in_header = match tidy.line {
        Line::Comment => return 0,
        Line::Start => u64::from(tidy.rest.starts_with(b">")),
        line => u64::from(line == Line::Header),
    };
    let (mut text, mut lines, capacity, mut room) = (tidy.rest, tidy.lines, out.len(), out);
    while let (Some(window), Some(target)) = (text.first_chunk(), room.first_chunk_mut()) {
        let Some(verdict) = judge(window, in_header) else { break };
        compact(window, verdict.keep, target);
        lines += u64::from(verdict.line_feed.count_ones());
        (text, room, in_header) = (&text[BLOCK..], &mut room[verdict.keep.count_ones() as usize..], verdict.in_header);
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

impl Classes {
    #[inline(always)]
    fn judge(self, in_header: u64) -> Option<Verdict> {
        let Self { line_feed, opening, carriage_return, bare_return, residue } = self;
        let (header, still_open) = through_line_end(opening << 1 | in_header, line_feed);
        if (header | residue | line_feed | carriage_return) & !bare_return != !0 {
            return None;
        }
        let keep = (header & !carriage_return) | residue | opening;
        Some(Verdict { keep, line_feed, in_header: u64::from(still_open) | opening >> 63 })
    }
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

impl UsualClasses {
    /// As [`Classes::judge`] with fewer instructions. It refuses any block that is not usual.
    #[inline(always)]
    fn judge(self, in_header: u64) -> Option<Verdict> {
        let Self { line_end, opening, usual } = self;
        // The carry starts at the line feed before a header, and runs through any headers that follow at once.
        let carrying = !line_end | opening;
        let (sum, still_open) = carrying.overflowing_add(opening | in_header);
        if (line_end | sum) & !usual != 0 {
            return None;
        }
        Some(Verdict { keep: carrying | sum, line_feed: line_end, in_header: still_open.into() })
    }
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
    let written = each_block(tidy, out, |window, in_header| classify_usual(window).judge(in_header), compact);
    written + each_block(tidy, &mut out[written..], |window, in_header| classify(window).judge(in_header), compact)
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
    // The residues of a block, if the rest are line feeds before more residues.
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
    let judge = |window: &Window, in_header| match plain(window).filter(|_| in_header == 0) {
        Some(residue) => Some(Verdict { keep: residue, line_feed: !residue, in_header }),
        None => classify(window).judge(in_header),
    };
    each_block(tidy, out, judge, compact)
}

/// The steps of the AVX-512 form's usual blocks in plain code, so that tests cover them on any CPU.
#[cfg(test)]
fn usual_without_vectors(tidy: &mut Tidy, out: &mut [u8]) -> usize {
    let classify = |window: &Window| {
        let bits = |test: &dyn Fn(usize) -> bool| (0..BLOCK).map(|at| u64::from(test(at)) << at).sum::<u64>();
        let line_end = bits(&|at| (b'\n'..=b'\r').contains(&window[at]));
        let usual = bits(&|at| window[at] == USUAL[usize::from(window[at]) % USUAL.len()]);
        UsualClasses { line_end, opening: line_end & bits(&|at| window[at + 1] == b'>'), usual }
    };
    let compact = |window: &Window, keep: u64, target: &mut Window| {
        (0..BLOCK).filter(|at| keep >> at & 1 != 0).zip(target).for_each(|(at, target)| *target = window[at]);
    };
    each_block(tidy, out, |window, in_header| classify(window).judge(in_header), compact)
}
