//! A pair's alignments from the best downwards: after each, the best in what is left of the longer sequence.
//!
//! That sequence is cut into windows that overlap by the longest span of an alignment, so taking one alignment
//! costs only the windows that it touches.

use crate::bio::scoring::Scoring;
use crate::error::Result;
use crate::pairwise::{Alignment, Pair};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// Shorter windows would cost more to set up than to fill.
const LEAST_WINDOW: usize = 256;

/// Up to `most` alignments that score `least` or more. `in_query` says which of the two is the longer.
pub fn alignments(pair: Pair, in_query: bool, least: i32, most: usize) -> Result<Vec<Alignment>> {
    let (len, span) = match in_query {
        true => (pair.query.len(), query_span(pair.subject, pair.scoring)),
        false => (pair.subject.len(), pair.scoring.longest_span(pair.query)),
    };
    let span = span.unwrap_or(len).min(len);
    let step = (7 * span).max(LEAST_WINDOW);
    let starts = (0..len.saturating_sub(span).max(1)).step_by(step);
    let mut windows: Vec<_> = starts.map(|start| start..len.min(start + step + span)).collect();

    // Equal alignments come from the first window that holds their end, since only that one sees all that leads to it.
    let mut best_first = BTreeMap::new();
    let (mut found, mut taken) = (Vec::new(), BTreeMap::<usize, usize>::new());
    while found.len() < most {
        let aligned = windows.par_drain(..).map(|window| Ok((align_window(pair, in_query, &window)?, window)));
        for (alignment, window) in aligned.collect::<Result<Vec<_>>>()? {
            let rank = (Reverse(alignment.score), alignment.subject.end, alignment.query.end, window.start, window.end);
            if alignment.score >= least.max(1) {
                best_first.insert(rank, alignment);
            }
        }
        let Some(((.., start, end), alignment)) = best_first.pop_first() else { break };
        // A window is cut down only when it comes to the top: until then its score is still an upper bound.
        if free_parts(start..end, &taken).first() == Some(&(start..end)) {
            let used = if in_query { &alignment.query } else { &alignment.subject };
            taken.insert(used.start, used.end);
            found.push(alignment);
        }
        windows = free_parts(start..end, &taken);
    }
    Ok(found)
}

/// The most query residues that a positive alignment of this subject can cover.
fn query_span(subject: &[u8], scoring: &Scoring) -> Option<usize> {
    let gap_rows =
        (subject.len() * scoring.matrix.highest().max(0) as usize).checked_div(scoring.gap_extend as usize)?;
    Some(subject.len() + gap_rows)
}

fn align_window(pair: Pair, in_query: bool, window: &Range<usize>) -> Result<Alignment> {
    if in_query {
        let scoring = &pair.scoring.for_positions(window.clone());
        let mut alignment = Pair { query: &pair.query[window.clone()], scoring, ..pair }.align()?;
        alignment.shift_query(window.start);
        return Ok(alignment);
    }
    let mut alignment = Pair { subject: &pair.subject[window.clone()], ..pair }.align()?;
    alignment.shift_subject(window.start);
    Ok(alignment)
}

/// `taken` has the start and end of stretches that do not overlap.
fn free_parts(window: Range<usize>, taken: &BTreeMap<usize, usize>) -> Vec<Range<usize>> {
    let (mut parts, mut end) = (Vec::new(), window.end);
    for (&from, &to) in taken.range(..window.end).rev().take_while(|(_, to)| **to > window.start) {
        parts.push(to..end);
        end = from;
    }
    parts.push(window.start..end);
    parts.retain(|part| !part.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Simd;
    use crate::pairwise::{Ends, cases, reference};

    /// The definition, on whole sequences.
    fn by_recursion(pair: Pair, in_query: bool, part: Range<usize>, least: i32) -> Vec<Alignment> {
        let (query, subject) = if in_query {
            (&pair.query[part.clone()], pair.subject)
        } else {
            (pair.query, &pair.subject[part.clone()])
        };
        let mut best = reference::align(query, subject, pair.scoring, Ends::Local);
        if best.score < least {
            return Vec::new();
        }
        if in_query {
            best.shift_query(part.start)
        } else {
            best.shift_subject(part.start)
        }
        let used = if in_query { best.query.clone() } else { best.subject.clone() };
        let sides = [part.start..used.start, used.end..part.end].map(|side| by_recursion(pair, in_query, side, least));
        [sides.concat(), vec![best]].concat()
    }

    #[test]
    fn windows_give_what_recursion_on_the_whole_gives() {
        let random = &mut fastrand::Rng::with_seed(1);
        for (round, scoring) in cases::schemes(random).iter().cycle().take(40).enumerate() {
            let (short, in_query) = (cases::sequence(random, 3 + round % 9), round % 3 == 0);
            let long: Vec<_> = (0..150).flat_map(|k| cases::relative(random, &short, 1 + k % 17)).collect();
            let (query, subject) = if in_query { (&long, &short) } else { (&short, &long) };
            let pair = Pair { query, subject, scoring, ends: Ends::Local, simd: Simd::best(), stop: None };
            let least = (reference::local_score(query, subject, scoring) / 2).max(1);
            let mut expected = by_recursion(pair, in_query, 0..long.len(), least);
            expected.sort_by_key(|alignment| (-alignment.score, alignment.subject.end, alignment.query.end));
            assert_eq!(alignments(pair, in_query, least, usize::MAX).unwrap(), expected, "round {round}");
            assert_eq!(alignments(pair, in_query, least, 2).unwrap(), expected[..expected.len().min(2)]);
        }
    }
}
