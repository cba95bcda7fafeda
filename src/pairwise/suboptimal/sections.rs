//! Cuts the columns into sections that no alignment crosses, so that each can take its alignments by itself.
//!
//! The cuts are guesses. A section in which a path leads over the cut is joined to the next, and they start again.

use super::rounds::{Rounds, in_order};
use super::starts::Starts;
use crate::error::Result;
use crate::pairwise::Alignment;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

/// Enough to keep many threads busy to the end.
const SECTIONS: usize = 256;

impl Rounds<'_> {
    /// In columns of tiles. Each ends where the cells that its alignments raise have probably fallen back.
    pub fn sections(&self, starts: &Starts) -> Vec<Range<usize>> {
        let (mut sections, mut first, mut reach) = (Vec::new(), 0, 0);
        let per_tile = starts.side * self.pair.scoring.gap_extend.max(1) as usize;
        let farthest = starts.down + starts.down / 8 + 8;
        for (column, scores) in starts.scores.chunks(starts.down).enumerate() {
            let highest = scores.iter().copied().fold(0, i32::max);
            if highest < self.least {
                continue;
            }
            if column > reach && column - first > starts.across / SECTIONS && self.most > 1 {
                sections.push(std::mem::replace(&mut first, column)..column);
            }
            reach = reach.max(column + 1 + (6 * highest as usize / per_tile).min(farthest));
        }
        sections.push(first..starts.across);
        // Those that need several sweeps should share them.
        let is_crowded = |section: &Range<usize>| self.is_crowded(starts, section.clone());
        let crowded = sections.par_iter().positions(is_crowded).collect::<Vec<_>>();
        if let [first, .., last] = crowded[..] {
            let joined = sections[first].start..sections[last].end;
            sections.splice(first..=last, [joined]);
        }
        sections
    }

    /// From the best down. Any sections that cover the columns give the same alignments.
    pub fn alignments(&self, starts: &Starts, sections: Vec<Range<usize>>) -> Result<Vec<Alignment>> {
        let mut sections: Vec<(_, Option<Vec<_>>)> = sections.into_iter().map(|columns| (columns, None)).collect();
        // Twice as many are joined each time, which bounds the work that is lost.
        for joined in (0..).map(|attempt| 1 << attempt) {
            let mut open = Vec::from_iter(sections.iter_mut().filter(|(_, found)| found.is_none()));
            open.sort_by_key(|(columns, _)| Reverse(columns.len()));
            let open = open.into_par_iter().with_max_len(1);
            open.try_for_each(|(columns, found)| {
                self.of_section(starts.section(columns.clone())).map(|own| *found = own)
            })?;
            if sections.iter().all(|(_, found)| found.is_some()) {
                break;
            }
            let mut to_join = 0;
            for (columns, found) in std::mem::take(&mut sections) {
                let next_to_join = if found.is_none() { joined } else { to_join.max(1) - 1 };
                match sections.last_mut().filter(|_| to_join > 0) {
                    Some((before, _)) => before.end = columns.end,
                    None => sections.push((columns, found)),
                }
                to_join = next_to_join;
            }
        }
        let mut found = sections.into_iter().flat_map(|(_, found)| found).flatten().collect();
        in_order(&mut found, self.most);
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Simd;
    use crate::pairwise::{Ends, Pair, cases, reference};

    #[test]
    fn any_sections_give_the_reference_s_alignments() {
        let random = &mut fastrand::Rng::with_seed(1);
        for scoring in &cases::schemes(random) {
            let len = random.usize(20..150);
            let (query, mut subject) = (&cases::sequence(random, len), Vec::new());
            // Copies lie before, across and after the borders of tiles.
            for tile in 1..8 {
                let between = 512 * tile - random.usize(..2 * len) - subject.len();
                subject.extend(cases::sequence(random, between));
                subject.extend(cases::relative(random, query, len));
            }
            let pair = Pair { query, subject: &subject, scoring, ends: Ends::Local, simd: Simd::best(), stop: None };
            let (expected, starts) =
                (reference::suboptimal(query, &subject, scoring, 9), Starts::of(&pair, None).unwrap());
            let above_last = expected.last().map_or(1, |last| last.score + 1);
            for (least, most, most_tiles) in [(above_last, usize::MAX, 100), (above_last, usize::MAX, 1), (1, 4, 2)] {
                let each_column = (0..starts.across).map(|column| column..column + 1).collect();
                let found =
                    Rounds { pair, gpu: None, least, most, most_tiles }.alignments(&starts, each_column).unwrap();
                let wanted = expected.iter().filter(|alignment| alignment.score >= least).take(most);
                assert_eq!(found, Vec::from_iter(wanted.cloned()));
            }
        }
    }
}
