//! Takes the alignments of one section in bounded memory.
//!
//! The cells that an alignment raises spread as far as its score pays for a gap, which for a genome is most of the
//! matrix. Then a round takes only the alignments above a higher threshold, and the next round sweeps without them.

use super::region::{Region, Round};
use super::starts::{SharedGpu, Starts};
use crate::error::{Error, Result};
use crate::pairwise::taken::Taken;
use crate::pairwise::tile::MOST_ROWS;
use crate::pairwise::{Alignment, Pair};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

/// A round that starts from no more tiles than this is lazy. Larger ones need their parts, to share out among threads.
const MOST_LAZY: usize = 512;

/// Up to `most` alignments that score `least` or more.
#[derive(Clone, Copy)]
pub struct Rounds<'a> {
    pub pair: Pair<'a>,
    pub gpu: SharedGpu<'a>,
    pub least: i32,
    pub most: usize,
    /// That a round may hold, of the size in use.
    pub most_tiles: usize,
}

enum Outcome {
    /// Some alignments, and whether those are all above the round's threshold.
    Found(Vec<Alignment>, bool),
    TooManyTiles,
    LeavesSection,
}

/// Keeps the best, in the order of the tie rule.
pub fn in_order(found: &mut Vec<Alignment>, most: usize) {
    found.sort_by_key(|found| (Reverse(found.score), found.subject.end, found.query.end));
    found.truncate(most);
}

impl Rounds<'_> {
    /// From the best down. `None` if one of them might go on beyond the section.
    pub fn of_section(&self, mut starts: Starts) -> Result<Option<Vec<Alignment>>> {
        let (Self { pair, gpu, least, most, .. }, mut found) = (*self, Vec::new());
        while let highest = starts.of_columns(starts.columns.clone()).iter().copied().fold(0, i32::max)
            && highest >= least
        {
            let (earlier, taken) = (found.len(), &Taken::of(&found, starts.side));
            let mut range = match self.is_crowded(&starts, starts.columns.clone()) {
                _ if earlier + 1 == most => 0,
                // Often one alignment is the cause, such as that of a query with its own copy.
                true if earlier == 0 => 0,
                true => (highest - least) / 8,
                false => highest - least,
            };
            let is_all = loop {
                let reaching = starts.columns.clone().flat_map(|column| starts.reaching(column, highest - range));
                let is_lazy = reaching.count() <= MOST_LAZY.min(self.most_tiles / 16);
                let round = Round { pair, starts: &starts, taken, least: highest - range, is_lazy };
                let wanted = most - earlier;
                match if is_lazy { Self::lazy_round(round, wanted) } else { self.round(round, range == 0, wanted) }? {
                    Outcome::Found(more, is_all) => {
                        found.extend(more);
                        break is_all;
                    }
                    Outcome::TooManyTiles => range /= 4,
                    Outcome::LeavesSection => return Ok(None),
                }
            };
            if found.len() == most || (is_all && range == highest - least) {
                break;
            }
            if found.len() == earlier {
                // The highest score belongs to an alignment that starts after the section, unless there is none.
                let fault = || Error::Check(format!("no alignment has the score {highest}; run `seqsweep doctor`"));
                return (starts.columns.end < starts.across).then_some(None).ok_or_else(fault);
            }
            starts.leave_out(&pair, &found, earlier, gpu)?;
        }
        Ok(Some(found))
    }

    /// Whether many tiles have a score so high that it spreads over whole tiles. Then the best alignments go first.
    pub fn is_crowded(&self, starts: &Starts, columns: Range<usize>) -> bool {
        let spreads = self.least + 2 * MOST_ROWS as i32 * self.pair.scoring.gap_extend;
        starts.of_columns(columns).iter().filter(|&&score| score >= spreads).count() > self.most_tiles / 8
    }

    fn lazy_round(round: Round, most: usize) -> Result<Outcome> {
        let mut region = Region::new(round, round.starts.columns.start);
        region.grow(round.starts.columns.end, usize::MAX)?;
        let found = if region.leads_on() { Vec::new() } else { region.alignments(most)? };
        Ok(if region.leads_on() { Outcome::LeavesSection } else { Outcome::Found(found, true) })
    }

    /// Goes through the columns, and holds only the tiles that later ones may still join. Those are never too many if
    /// the threshold is the highest score: alignments with equal scores come in the order of their columns.
    fn round(&self, round: Round, is_highest: bool, most: usize) -> Result<Outcome> {
        let (Round { starts, least, .. }, mut found, mut is_all) = (round, Vec::new(), true);
        let Range { start: mut column, end } = starts.columns;
        let mut region = Region::new(round, column);
        while column < end && is_all {
            let mut tiles = 0;
            while column < end && tiles <= self.most_tiles / 4 {
                (tiles, column) = (tiles + starts.reaching(column, least).count(), column + 1);
            }
            if !region.grow(column, if is_highest { usize::MAX } else { self.most_tiles })? {
                return Ok(Outcome::TooManyTiles);
            }
            if column == end && region.leads_on() {
                return Ok(Outcome::LeavesSection);
            }
            let mut parts = region.split_off_complete();
            if region.len() > self.most_tiles && region.has_alignments() {
                parts.push(std::mem::replace(&mut region, Region::new(round, column)));
                is_all = false;
            }
            parts.sort_unstable_by_key(|part| Reverse(part.len()));
            let of_parts = parts.into_par_iter().with_max_len(1).map(|mut part| part.alignments(most));
            found.extend(of_parts.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            if found.len() > most || !is_all || column == end {
                in_order(&mut found, most);
            }
        }
        Ok(Outcome::Found(found, is_all))
    }
}
