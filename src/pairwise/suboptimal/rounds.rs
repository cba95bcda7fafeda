//! Takes a pair's alignments in bounded memory.
//!
//! The cells that an alignment raises spread as far as its score pays for a gap, which for a genome is most of the
//! matrix. Then a round takes only the alignments above a higher threshold, and the next round sweeps without them.

use super::region::{Region, Round};
use super::starts::Starts;
use crate::device::Gpu;
use crate::error::{Error, Result};
use crate::pairwise::gpu::TileMaxima;
use crate::pairwise::taken::Taken;
use crate::pairwise::tile::MOST_ROWS;
use crate::pairwise::{Alignment, Pair};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::sync::Arc;

/// From so many cells on, a pair is worth all threads or a whole GPU.
pub const LONG_PAIR: usize = 1 << 30;
/// Of the largest size, whose borders take 8 KiB.
const MOST_TILES: usize = 1 << 15;
const FEW_TILES: usize = 4;

#[derive(Clone, Copy)]
pub struct Suboptimal<'a> {
    /// Its ends are local.
    pub pair: Pair<'a>,
    pub gpu: Option<&'a Arc<Gpu>>,
    pub(super) most_tiles: usize,
}

/// What a round found, and whether that is all above its threshold.
type Found = (Vec<Alignment>, bool);

impl<'a> Suboptimal<'a> {
    /// Uses one of the GPUs if that pays.
    pub fn new(pair: Pair<'a>, gpus: &'a [Arc<Gpu>]) -> Self {
        let (rows, columns) = (pair.query.len(), pair.subject.len());
        let pays = rows * columns >= LONG_PAIR / 4
            && rows.min(columns) >= MOST_ROWS
            && pair.scoring.matrix.profile().is_none();
        let gpu = gpus.iter().cycle().nth(rayon::current_thread_index().unwrap_or(0)).filter(|_| pays);
        Self { pair, gpu, most_tiles: MOST_TILES }
    }

    /// Up to `most` that score `least` or more, from the best down. Runs on the current thread pool.
    pub fn alignments(&self, least: i32, most: usize) -> Result<Vec<Alignment>> {
        let (Self { pair, gpu, .. }, least, mut found) = (*self, least.max(1), Vec::new());
        if pair.query.len().div_ceil(MOST_ROWS) * pair.subject.len().div_ceil(MOST_ROWS) <= FEW_TILES {
            if most == 1 {
                return Ok(Some(pair.align()?).filter(|best| best.score >= least).into_iter().collect());
            }
            let (starts, taken) = (&Starts::anywhere(&pair), &Taken(Default::default()));
            let mut region = Region::new(Round { pair, starts, taken, least }, 0);
            return region.grow(starts.across, usize::MAX).and_then(|_| region.alignments(most));
        }
        let mut gpu = match gpu.map(|gpu| TileMaxima::new(gpu, &pair)) {
            Some(Err(Error::DeviceMemory)) => None,
            made => made.transpose()?,
        };
        let mut starts = Starts::of(&pair, gpu.as_mut())?;
        while let Some(&highest) = starts.scores.iter().max().filter(|&&highest| highest >= least) {
            let (earlier, taken) = (found.len(), &Taken::of(&found, starts.side));
            // So high a score spreads over whole tiles. If those are many, the best alignments go first.
            let spreads = least + 2 * MOST_ROWS as i32 * pair.scoring.gap_extend;
            let is_crowded =
                starts.scores.iter().filter(|&&score| score >= spreads).count() > self.most_tiles(&starts) / 8;
            // Often that is the fault of one alignment, such as that of a query with its own copy.
            let takes_one = found.len() + 1 == most || (is_crowded && found.is_empty());
            let mut range = if takes_one { 0 } else { (highest - least) / if is_crowded { 8 } else { 1 } };
            let (more, is_all) = loop {
                match self.round(
                    Round { pair, starts: &starts, taken, least: highest - range },
                    range == 0,
                    most - found.len(),
                )? {
                    Some(found) => break found,
                    None => range /= 4,
                }
            };
            found.extend(more);
            if found.len() == most || (is_all && range == highest - least) {
                break;
            }
            starts.leave_out(&pair, &found, earlier, gpu.as_mut())?;
        }
        Ok(found)
    }

    fn most_tiles(&self, starts: &Starts) -> usize {
        self.most_tiles * (MOST_ROWS / starts.side)
    }

    /// Goes through the columns, and holds only the tiles that later ones may still join. `None` if those are too
    /// many, unless the threshold is the highest score: alignments with equal scores come in the order of their columns.
    fn round(&self, round: Round, is_highest: bool, most: usize) -> Result<Option<Found>> {
        let (Round { starts, least, .. }, mut found, mut column) = (round, Vec::new(), 0);
        let (mut region, mut is_all, most_tiles) = (Region::new(round, 0), true, self.most_tiles(starts));
        while column < starts.across && is_all {
            let mut tiles = 0;
            while column < starts.across && tiles <= most_tiles / 4 {
                (tiles, column) = (tiles + starts.reaching(column, least).count(), column + 1);
            }
            if !region.grow(column, if is_highest { usize::MAX } else { most_tiles })? {
                return Ok(None);
            }
            let mut parts = region.split_off_complete();
            if region.len() > most_tiles && region.has_alignments() {
                parts.push(std::mem::replace(&mut region, Region::new(round, column)));
                is_all = false;
            }
            parts.sort_unstable_by_key(|part| Reverse(part.len()));
            let of_parts = parts.into_par_iter().with_max_len(1).map(|part| part.alignments(most));
            found.extend(of_parts.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            if found.len() > most || !is_all || column == starts.across {
                found.sort_by_key(|found: &Alignment| (Reverse(found.score), found.subject.end, found.query.end));
                found.truncate(most);
            }
        }
        Ok(Some((found, is_all)))
    }
}
