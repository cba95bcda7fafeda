//! Extends the seeds of one probe in one record, from the best down, and passes over those that are explained.

use super::rule::SeedRule;
use crate::error::Result;
use crate::pairwise::Alignment;
use crate::search::paths::Paths;
use crate::search::xdrop::Extender;
use crate::stop::Stop;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

/// A seed this near to an alignment's path would only join it.
const NEAR_DIAGONALS: isize = 12;
/// A tandem repeat aligns with itself at every shift, which would take quadratic time. So a seed is passed over once
/// this many alignments span it in both sequences.
const MOST_SPANNING: usize = 16;
/// Alignments are listed by blocks of this many subject positions.
const BLOCK: usize = 1 << 11;

/// Each seed is its score and its cell. Gives the alignments that score `least` or more; no two share a pair.
pub fn alignments(
    [query, subject]: [&[u8]; 2],
    mut seeds: Vec<(i16, (usize, usize))>,
    (extender, rule): (&mut Extender, &SeedRule),
    least: i32,
    stop: &Stop,
) -> Result<Vec<Alignment>> {
    // Among equals, the longest diagonal goes first: that of a sequence against itself.
    let room = |(row, column): (usize, usize)| row.min(column) + (query.len() - row).min(subject.len() - column);
    seeds.sort_unstable_by_key(|&(score, cell)| (Reverse(score), Reverse(room(cell)), cell));
    let (mut paths, mut spans, mut found) =
        (Paths::default(), HashMap::<usize, Vec<[Range<usize>; 2]>>::new(), Vec::new());
    for (score, cell) in seeds {
        let spanning = spans.get(&(cell.1 / BLOCK)).into_iter().flatten();
        let mut spanning = spanning.filter(|[rows, columns]| rows.contains(&cell.0) && columns.contains(&cell.1));
        if paths.pass_near(cell, NEAR_DIAGONALS) || spanning.nth(MOST_SPANNING - 1).is_some() {
            continue;
        }
        let mut extend = |drop| extender.align(query, subject, cell, drop, &|cell, len| paths.shared(cell, len), stop);
        let doubtful = (i32::from(score) < rule.sure_score).then(|| extend(rule.first_drop)).transpose()?;
        let alignment = doubtful.filter(|first| first.score < rule.sure_score).map_or_else(|| extend(rule.drop), Ok)?;
        // The threshold depends on timing, so the alignments below it count here too.
        paths.add(&alignment);
        for block in alignment.subject.start / BLOCK..alignment.subject.end.div_ceil(BLOCK) {
            spans.entry(block).or_default().push([alignment.query.clone(), alignment.subject.clone()]);
        }
        found.extend(Some(alignment).filter(|alignment| alignment.score >= least.max(1)));
    }
    Ok(found)
}
