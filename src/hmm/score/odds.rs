//! A model's probabilities, striped over sixteen lanes: a lane holds consecutive nodes, one in each vector.

use super::scores::Scores;
use crate::bio::alphabet::CODES;
use crate::device::vector::{FLOAT_LANES, FloatLanes};
use crate::hmm::amino::{BACKGROUND, members};
use crate::hmm::model::{DD, MD, Model};

/// A run of deletions that is less likely counts as impossible. That keeps denormal numbers, which are slow, away.
const LEAST_RUN: f32 = 1.0 / (1u64 << 60) as f32;

pub struct Odds {
    pub vectors: usize,
    /// The seven transitions out of a node; then its entry; the ways from its match state to the end, deletions
    /// included; and the deletions from its lane's first node up to it.
    pub transitions: Vec<[FloatLanes; 10]>,
    emissions: Vec<FloatLanes>,
    /// The deletions through the 1, 2, 4 and 8 lanes below each lane, and through those above it.
    pub runs_below: [FloatLanes; 4],
    pub runs_above: [FloatLanes; 4],
    /// Each node's vector and lane.
    pub places: Vec<(u32, u8)>,
}

impl Odds {
    pub const ENTRY: usize = 7;
    pub const EXIT: usize = 8;
    pub const RUN: usize = 9;

    pub fn new(model: &Model, scores: &Scores) -> Self {
        let (nodes, vectors) = (scores.len(), scores.len().div_ceil(FLOAT_LANES));
        let mut transitions = vec![[FloatLanes::default(); 10]; vectors];
        let mut emissions = vec![FloatLanes::default(); CODES * vectors];
        let mut exits_of_next_delete = 0.0;
        for node in (0..nodes).rev() {
            let (vector, lane, own) = (node % vectors, node / vectors, scores.transitions[node]);
            let others = [scores.entries[node], 1.0 + own[MD] * exits_of_next_delete];
            transitions[vector].iter_mut().zip(own.iter().chain(&others)).for_each(|(to, &chance)| to.0[lane] = chance);
            exits_of_next_delete = 1.0 + own[DD] * exits_of_next_delete;
            for code in 0..CODES {
                emissions[code * vectors + vector].0[lane] = match members(code as u8) {
                    [acid] => model.emissions[node][*acid] / BACKGROUND[*acid],
                    _ => libm::exp2f(scores.emissions[node][code]),
                };
            }
        }
        let longer = |run: f32, by: f32| Some(run * by).filter(|&run| run >= LEAST_RUN).unwrap_or(0.0);
        let mut through = [1.0; FLOAT_LANES];
        for own in &mut transitions {
            own[Self::RUN].0 = through;
            through = std::array::from_fn(|lane| longer(through[lane], own[DD].0[lane]));
        }
        let runs = |first: fn(usize, usize) -> usize| {
            [1, 2, 4, 8].map(|count| {
                let lanes = |lane| through.get(first(lane, count)..).and_then(|rest| rest.get(..count));
                FloatLanes(std::array::from_fn(|lane| {
                    lanes(lane).map_or(0.0, |all| all.iter().copied().fold(1.0, longer))
                }))
            })
        };
        Self {
            vectors,
            transitions,
            emissions,
            runs_below: runs(|lane, count| lane.wrapping_sub(count)),
            runs_above: runs(|lane, _| lane + 1),
            places: (0..nodes).map(|node| ((node % vectors) as u32, (node / vectors) as u8)).collect(),
        }
    }

    #[inline(always)]
    pub fn emissions(&self, code: u8) -> &[FloatLanes] {
        &self.emissions[usize::from(code) * self.vectors..][..self.vectors]
    }

    /// One node's cells in a row.
    #[inline(always)]
    pub fn cells<const N: usize>(&self, row: &[[FloatLanes; N]], node: usize) -> [f32; N] {
        let (vector, lane) = self.places[node];
        let vectors = &row[vector as usize];
        std::array::from_fn(|state| vectors[state].0[usize::from(lane) % FLOAT_LANES])
    }
}
