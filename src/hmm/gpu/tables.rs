//! The models of a pass, laid out for the kernels.

use crate::bio::alphabet::CODES;
use crate::hmm::filters::Filters;
use crate::hmm::score::{FLANK_BITS, Length, Scores};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

pub const RUNS: usize = 64;
/// The nodes in a run, for which there are kernels.
const RUN_LENGTHS: [usize; 3] = [4, 8, 16];
/// A model that is longer than a tile goes on in the next, which repeats so many nodes and does not count their scores.
/// It assumes that more flows in than any segment scores without passing, and by then that has nearly always faded.
const REPEATED: usize = 128;
const INFLOW: u32 = 160;
/// Nodes that a lane of the Viterbi kernel holds.
const GROUP: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Target {
    first_word: u32,
    len: u32,
    restart: i32,
    need: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    model: u32,
    restart: i32,
    need: i32,
    inflow: u32,
}

/// Rounded down, so that no target that passes is missed.
fn in_256ths(thirds: f64) -> i32 {
    (256.0 * thirds.clamp(-1e5, 1e5)).floor() as i32 - 1
}

impl Target {
    pub fn new(first_word: u32, len: u32) -> Self {
        let Length { null, msv_move, .. } = Length::of(len as usize);
        Self { first_word, len, restart: msv_move, need: in_256ths(2.0 * f64::from(msv_move) + 3.0 * null) }
    }
}

/// For each run of a tile: a model, and its first node there.
type Tile = Vec<(usize, usize)>;

/// Longest first, each in the first tile that has room. A node that scores the least follows each model.
fn pack(filters: &[Filters], run: usize) -> Vec<Tile> {
    let mut models: Vec<_> = filters.iter().map(|own| own.profile.model.len() + 1).enumerate().collect();
    models.sort_by_key(|&(_, len)| std::cmp::Reverse(len));
    let mut tiles: Vec<Tile> = Vec::new();
    for (model, len) in models {
        let runs = |first: usize| (first..len).step_by(run).take(RUNS).map(move |node| (model, node));
        match tiles.iter_mut().find(|tile| tile.len() + len.div_ceil(run) <= RUNS) {
            Some(tile) => tile.extend(runs(0)),
            None => {
                let starts = (0..len.saturating_sub(REPEATED).max(1)).step_by(RUNS * run - REPEATED);
                tiles.extend(starts.map(|first| runs(first).collect()));
            }
        }
    }
    tiles
}

pub struct Tables {
    pub run_length: usize,
    pub runs: Vec<Run>,
    pub scores: Vec<i16>,
    /// For each model, where it starts in `viterbi`, and its groups of nodes.
    pub models: Vec<[u32; 2]>,
    pub viterbi: Vec<[i16; GROUP]>,
}

impl Tables {
    pub fn new(filters: &[Filters]) -> Self {
        let packings = RUN_LENGTHS.map(|run| (run, pack(filters, run)));
        // Besides its nodes, a row costs as much as two more.
        let cheapest = packings.into_iter().min_by_key(|(run, tiles)| tiles.len() * (run + 2));
        let (run_length, tiles) = cheapest.expect("there are kernels");
        let mut scores = vec![i16::MIN; tiles.len() * CODES * RUNS * run_length];
        scores.par_chunks_mut(CODES * RUNS * run_length).zip(&tiles).for_each(|(scores, tile)| {
            for (run, &(model, first)) in tile.iter().enumerate() {
                let own = &filters[model].profile.scores;
                for (at, node) in (first..own.len()).take(run_length).enumerate() {
                    let place = at / 4 * 4 * RUNS + run % 32 * 8 + at % 4 * 2 + run / 32;
                    (1..CODES).for_each(|code| {
                        scores[code * RUNS * run_length + place] = own.msv_emission(node, code).into()
                    });
                }
            }
        });
        let run = |tile: &Tile, run: usize| {
            let inflow = if tile[0].1 > 0 { INFLOW } else { 0 };
            match tile.get(run).filter(|_| inflow == 0 || run * run_length >= REPEATED) {
                Some(&(model, _)) => {
                    let restart = filters[model].profile.scores.msv_restart(&Length::default());
                    let need = in_256ths(3.0 * (filters[model].msv + FLANK_BITS) + f64::from(restart));
                    Run { model: model as u32, restart, need, inflow }
                }
                None => Run { model: u32::MAX, restart: 0, need: 0, inflow },
            }
        };
        let runs = tiles.iter().flat_map(|tile| (0..RUNS).map(move |place| run(tile, place))).collect();
        let of_models: Vec<_> = filters.par_iter().map(|own| viterbi_table(&own.profile.scores)).collect();
        let places = of_models.iter().scan(0, |first, table| {
            Some(
                [std::mem::replace(first, *first + table.len()), table.len() / (GROUP + CODES)]
                    .map(|count| count as u32),
            )
        });
        Self { run_length, runs, scores, models: places.collect(), viterbi: of_models.concat() }
    }

    /// The ungapped kernel gives the exact score of a model that fits a tile, and for a longer one a bound.
    pub fn fits_a_tile(&self, nodes: usize) -> bool {
        nodes < RUNS * self.run_length
    }
}

fn viterbi_table(scores: &Scores) -> Vec<[i16; GROUP]> {
    let groups = scores.len().div_ceil(GROUP);
    let mut table = vec![[i16::MIN; GROUP]; (GROUP + CODES) * groups];
    for node in 0..scores.len() {
        table[node] = scores.viterbi_transitions(node);
        (0..CODES).for_each(|code| {
            table[(GROUP + code) * groups + node / GROUP][node % GROUP] = scores.viterbi_emission(node, code)
        });
    }
    table
}
