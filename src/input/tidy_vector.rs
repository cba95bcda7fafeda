//! [`Tidy`] on 64 bytes at a time, with one bit a byte for each class of character.
//!
//! Header and comment lines are found without a branch: adding a line's first bit to the mask of all that is not a
//! line end ripples a carry to that line's end.

use super::tidy::{Blocks, Line, Tidy};
use std::arch::is_x86_feature_detected as has;
use std::arch::x86_64::*;

const BLOCK: usize = 64;
/// A block, and room for copying a whole block from or to any place in it.
type Window = [u8; 2 * BLOCK];

pub fn available() -> impl Iterator<Item = Blocks> {
    let narrow = has!("avx2") && has!("bmi1") && has!("popcnt");
    let wide = narrow && has!("avx512bw") && has!("avx512vbmi2");
    [(narrow, avx2 as Blocks), (wide, avx512 as Blocks)].into_iter().filter_map(|(runs, form)| runs.then_some(form))
}

struct Classes {
    line_feed: u64,
    carriage_return: u64,
    angle: u64,
    semicolon: u64,
    residue: u64,
}

/// The bits from each of `firsts` through its line's end, and whether the last such line goes on after the block.
#[inline(always)]
fn through_line_end(firsts: u64, already_open: bool, line_feed: u64) -> (u64, bool) {
    let (sum, still_open) = (!line_feed).overflowing_add(firsts | u64::from(already_open));
    (sum ^ !line_feed, still_open)
}

/// `SHORT_CUT` spares blocks of residues alone most of the work, which is worth a branch where masks are dear.
#[inline(always)]
fn blocks<const SHORT_CUT: bool>(
    tidy: &mut Tidy,
    out: &mut [u8],
    classify: impl Fn(&Window) -> Classes,
    compact: impl Fn(&Window, u64, &mut Window),
) -> usize {
    let (mut text, mut lines, mut written) = (tidy.rest, tidy.lines, 0);
    let [mut at_start, mut in_header, mut in_comment] =
        [Line::Start, Line::Header, Line::Comment].map(|line| tidy.line == line);
    while let (Some(window), Some(target)) = (text.first_chunk(), out[written..].first_chunk_mut()) {
        let Classes { line_feed, carriage_return, angle, semicolon, residue } = classify(window);
        if SHORT_CUT && residue | line_feed == !0 && !(in_header | in_comment) && window[BLOCK] != b'>' {
            compact(window, residue, target);
            let line_ends = line_feed.count_ones() as usize;
            (written, lines) = (written + BLOCK - line_ends, lines + line_ends as u64);
            (at_start, text) = (line_feed >> 63 != 0, &text[BLOCK..]);
            continue;
        }
        let before = |class: u64, byte: u8| class >> 1 | u64::from(window[BLOCK] == byte) << 63;
        let starts = line_feed << 1 | u64::from(at_start);
        let (header, header_open) = through_line_end(angle & starts, in_header, line_feed);
        let (comment, comment_open) = through_line_end(semicolon & starts, in_comment, line_feed);
        let unexplained = !(header | comment | residue | line_feed | carriage_return);
        let bare_return = carriage_return & !before(line_feed, b'\n');
        if unexplained | bare_return != 0 {
            break;
        }
        let keep = (header & !carriage_return) | (residue & !comment) | (line_feed & before(angle, b'>'));
        compact(window, keep, target);
        written += keep.count_ones() as usize;
        lines += u64::from(line_feed.count_ones());
        (at_start, in_header, in_comment) = (line_feed >> 63 != 0, header_open, comment_open);
        text = &text[BLOCK..];
    }
    (tidy.rest, tidy.lines) = (text, lines);
    tidy.line = match (at_start, in_header, in_comment) {
        (true, ..) => Line::Start,
        (_, true, _) => Line::Header,
        (.., true) => Line::Comment,
        _ => Line::Residues,
    };
    written
}

/// Hardware prefetching stops at each page of the mapping.
#[inline]
#[target_feature(enable = "sse")]
fn fetch_ahead(window: &Window) {
    _mm_prefetch::<_MM_HINT_T0>(window.as_ptr().wrapping_add(2048).cast());
}

#[target_feature(enable = "avx512bw,avx512vbmi2,bmi1,popcnt")]
fn avx512(tidy: &mut Tidy, out: &mut [u8]) -> usize {
    // SAFETY: the window is longer than a vector.
    let vector = |window: &Window| unsafe { _mm512_loadu_si512(window.as_ptr().cast()) };
    let classify = |window: &Window| {
        fetch_ahead(window);
        let (bytes, all) = (vector(window), |byte: u8| _mm512_set1_epi8(byte as i8));
        let is = |byte: u8| _mm512_cmpeq_epi8_mask(bytes, all(byte));
        let letter = _mm512_cmplt_epu8_mask(_mm512_sub_epi8(_mm512_or_si512(bytes, all(0x20)), all(b'a')), all(26));
        Classes {
            line_feed: is(b'\n'),
            carriage_return: is(b'\r'),
            angle: is(b'>'),
            semicolon: is(b';'),
            residue: letter | is(b'*'),
        }
    };
    let compact = |window: &Window, keep: u64, target: &mut Window| {
        // SAFETY: the target is longer than a vector.
        unsafe { _mm512_storeu_si512(target.as_mut_ptr().cast(), _mm512_maskz_compress_epi8(keep, vector(window))) }
    };
    blocks::<false>(tidy, out, classify, compact)
}

#[target_feature(enable = "avx2,bmi1,popcnt")]
fn avx2(tidy: &mut Tidy, out: &mut [u8]) -> usize {
    let classify = |window: &Window| {
        fetch_ahead(window);
        let [low, high]: [__m256i; 2] = bytemuck::pod_read_unaligned(&window[..BLOCK]);
        let all = |byte: u8| _mm256_set1_epi8(byte as i8);
        let bits = |low, high| u64::from(_mm256_movemask_epi8(low) as u32) | (_mm256_movemask_epi8(high) as u64) << 32;
        let is = |byte: u8| bits(_mm256_cmpeq_epi8(low, all(byte)), _mm256_cmpeq_epi8(high, all(byte)));
        // Only signed bytes can be compared, so the letters are moved to the bottom of that range.
        let letter = |bytes| {
            _mm256_cmpgt_epi8(all(128 + 26), _mm256_add_epi8(_mm256_or_si256(bytes, all(0x20)), all(128 - b'a')))
        };
        Classes {
            line_feed: is(b'\n'),
            carriage_return: is(b'\r'),
            angle: is(b'>'),
            semicolon: is(b';'),
            residue: bits(letter(low), letter(high)) | is(b'*'),
        }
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
    blocks::<true>(tidy, out, classify, compact)
}
