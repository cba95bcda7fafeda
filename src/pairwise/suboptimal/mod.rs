//! A pair's local alignments from the best down, of which each shares no pair of letters with a better one
//! (Waterman and Eggert, J Mol Biol 197:723, 1987).
//!
//! One backward pass over the matrix tells in which tiles an alignment can start. Only those tiles, and the ones that
//! a good enough path leads on to, are filled forwards. Taking an alignment fills again just the tiles that it changes.
//!
//! `starts` is the backward pass. The columns are cut into `sections`, each of which takes its alignments in `rounds`,
//! and a round holds its tiles in a `region`.

mod check;
mod region;
mod rounds;
mod sections;
mod starts;

pub use check::check;

use super::gpu::TileMaxima;
use super::taken::Taken;
use super::tile::MOST_ROWS;
use super::{Alignment, Pair};
use crate::device::Gpu;
use crate::error::{Error, Result};
use region::{Region, Round};
use rounds::Rounds;
use starts::Starts;
use std::sync::{Arc, Mutex};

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
    most_tiles: usize,
}

impl<'a> Suboptimal<'a> {
    /// Uses one of the GPUs if that pays.
    pub fn new(pair: Pair<'a>, gpus: &'a [Arc<Gpu>]) -> Self {
        let (rows, columns) = (pair.query.len(), pair.subject.len());
        let is_large = rows * columns >= LONG_PAIR / 4 && rows.min(columns) >= MOST_ROWS;
        let pays = is_large && pair.scoring.matrix.profile().is_none();
        let gpu = gpus.iter().cycle().nth(rayon::current_thread_index().unwrap_or(0)).filter(|_| pays);
        Self { pair, gpu, most_tiles: MOST_TILES }
    }

    /// Up to `most` that score `least` or more, from the best down. Runs on the current thread pool.
    pub fn alignments(&self, least: i32, most: usize) -> Result<Vec<Alignment>> {
        let (Self { pair, gpu, most_tiles }, least) = (*self, least.max(1));
        if pair.query.len().div_ceil(MOST_ROWS) * pair.subject.len().div_ceil(MOST_ROWS) <= FEW_TILES {
            if most == 1 {
                return Ok(Some(pair.align()?).filter(|best| best.score >= least).into_iter().collect());
            }
            let (starts, taken) = (&Starts::anywhere(&pair), &Taken(Default::default()));
            let mut region = Region::new(Round { pair, starts, taken, least, is_lazy: false }, 0);
            return region.grow(starts.across, usize::MAX).and_then(|_| region.alignments(most));
        }
        let gpu = match gpu.map(|gpu| TileMaxima::new(gpu, &pair)) {
            Some(Err(Error::DeviceMemory)) => None,
            made => made.transpose()?.map(Mutex::new),
        };
        let starts = &Starts::of(&pair, gpu.as_ref())?;
        let rounds =
            Rounds { pair, gpu: gpu.as_ref(), least, most, most_tiles: most_tiles * (MOST_ROWS / starts.side) };
        rounds.alignments(starts, rounds.sections(starts))
    }
}
