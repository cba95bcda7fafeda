//! Draws alignments of a region at random, by their probability. All samples go back through the rows together.

use super::matrix::Matrix;
use crate::device::vector::{FLOAT_LANES, FloatLanes, Floats};
use crate::error::Result;
use crate::hmm::amino::{BACKGROUND, mean_odds};
use crate::hmm::model::{DD, DM, II, IM, MD, MI, MM};
use crate::hmm::score::{Flanks, Odds, Profile, Specials};
use crate::stop::Stop;

pub const SAMPLES: usize = 200;

/// One domain of one sample. Places count from 0, and both ends belong to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment {
    pub residues: [i32; 2],
    pub nodes: [i32; 2],
    pub sample: usize,
}

pub struct Samples {
    pub segments: Vec<Segment>,
    /// What null2 scores for each residue, in bits.
    pub null2: Vec<f64>,
}

/// Where a sample stands when it comes to a row. The nodes are those of the next residue.
#[derive(Clone, Copy)]
enum State {
    After,
    Between,
    Match(usize),
    Insert(usize),
    Done,
}

/// The domain that a sample is in.
#[derive(Clone, Copy, Default)]
struct Open {
    last_residue: usize,
    last_node: usize,
    /// The emissions of the nodes where it inserts, less those that it deletes.
    gaps: [f32; 20],
}

struct Sampler<'a> {
    profile: &'a Profile,
    flanks: Flanks,
    random: fastrand::Rng,
    open: Vec<Open>,
    segments: Vec<Segment>,
    /// The sums of the emissions before each node.
    emitted: Vec<[f64; 20]>,
    /// How the sum of the samples' null2 odds changes at each residue.
    changes: Vec<[f64; 20]>,
}

/// `target_len` is that of the whole target. Every region starts from the same seed, so their order does not matter.
pub fn sample(
    profile: &Profile,
    residues: &[u8],
    target_len: usize,
    seed: u32,
    matrix: &mut Matrix,
    stop: &Stop,
) -> Result<Samples> {
    let (flanks, vectors) = (Flanks::for_several(target_len), profile.odds.vectors);
    let sums = profile.model.emissions.iter().scan([0.0; 20], |sums: &mut [f64; 20], own| {
        (0..20).for_each(|acid| sums[acid] += f64::from(own[acid]));
        Some(*sums)
    });
    let mut sampler = Sampler {
        profile,
        flanks,
        random: fastrand::Rng::with_seed(seed.into()),
        open: vec![Open::default(); SAMPLES],
        segments: Vec::new(),
        emitted: [[0.0; 20]].into_iter().chain(sums).collect(),
        changes: vec![[0.0; 20]; residues.len() + 1],
    };
    let (mut states, blocks) = ([State::After; SAMPLES], matrix.fill(profile, flanks, residues, stop)?);
    for block in (0..blocks).rev() {
        if block + 1 < blocks {
            matrix.refill(block, profile, flanks, residues, stop)?;
        }
        let span = matrix.span(block);
        for (at, row) in span.zip(matrix.rows.chunks_exact(vectors)).rev() {
            sampler.row(&mut states, at, row, &matrix.specials[at + 1]);
        }
    }
    for (sample, state) in states.into_iter().enumerate() {
        if let State::Match(node) | State::Insert(node) = state {
            sampler.close(sample, 0, node);
        }
    }
    let mut odds = [1.0; 20];
    let null2 = residues.iter().zip(&sampler.changes).map(|(&code, change)| {
        (0..20).for_each(|acid| odds[acid] += change[acid] / SAMPLES as f64);
        libm::log2(mean_odds(code, &odds).max(1e-9))
    });
    Ok(Samples { null2: null2.collect(), segments: sampler.segments })
}

impl Sampler<'_> {
    fn row(&mut self, states: &mut [State], at: usize, row: &[[FloatLanes; 3]], specials: &Specials) {
        let Profile { odds, scores, .. } = self.profile;
        let (again, begin) = (self.flanks.again, specials.begin as f32);
        let ends = [specials.end * (1.0 - again) / specials.after, specials.end * again / specials.between];
        let ends = ends.map(|chance| chance as f32);
        for (sample, state) in states.iter_mut().enumerate() {
            let roll = self.random.f32();
            *state = match *state {
                State::Done => continue,
                State::After if roll >= ends[0] => continue,
                State::Between if roll >= ends[1] => continue,
                State::After | State::Between => self.last_match(sample, at, row),
                State::Insert(node) => {
                    let ([m, i, _], from) = (odds.cells(row, node), &scores.transitions[node]);
                    self.count_gap(sample, node, 1.0);
                    let (matched, inserted) = (m * from[MI], i * from[II]);
                    if roll * (matched + inserted) < inserted { State::Insert(node) } else { State::Match(node) }
                }
                State::Match(next) => {
                    let node = next.saturating_sub(1);
                    let ([m, i, d], from) =
                        (if next > 0 { odds.cells(row, node) } else { [0.0; 3] }, &scores.transitions[node]);
                    let matched = m * from[MM];
                    let inserted = matched + i * from[IM];
                    let deleted = inserted + d * from[DM];
                    match roll * (deleted + begin * scores.entries[next]) {
                        roll if roll < matched => State::Match(node),
                        roll if roll < inserted => State::Insert(node),
                        roll if roll < deleted => self.match_before_deletion(sample, node, row),
                        _ => {
                            self.close(sample, at + 1, next);
                            match self.random.f64() * (specials.before + specials.between) < specials.before {
                                true => State::Done,
                                false if self.random.f32() < ends[1] => self.last_match(sample, at, row),
                                false => State::Between,
                            }
                        }
                    }
                }
            };
        }
    }

    /// Draws a lane, and then one of its nodes.
    fn last_match(&mut self, sample: usize, at: usize, row: &[[FloatLanes; 3]]) -> State {
        let odds = &self.profile.odds;
        let pairs = || row.iter().zip(&odds.transitions).map(|(cells, own)| (&cells[0], &own[Odds::EXIT]));
        let lanes = pairs().fold(FloatLanes::default(), |sum, (matched, exit)| sum.add(matched.mul(*exit)));
        let lane = self.draw(lanes.0.into_iter()) % FLOAT_LANES;
        let node = lane * odds.vectors + self.draw(pairs().map(|(matched, exit)| matched.0[lane] * exit.0[lane]));
        self.open[sample] = Open { last_residue: at, last_node: node, gaps: [0.0; 20] };
        State::Match(node)
    }

    /// Never one without weight, unless all are.
    fn draw(&mut self, weights: impl Iterator<Item = f32> + Clone) -> usize {
        let (mut left, mut chosen) = (self.random.f32() * weights.clone().sum::<f32>(), 0);
        for (place, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
            (left, chosen) = (left - weight, place);
            if left < 0.0 {
                break;
            }
        }
        chosen
    }

    fn match_before_deletion(&mut self, sample: usize, mut node: usize, row: &[[FloatLanes; 3]]) -> State {
        while node > 0 {
            self.count_gap(sample, node, -1.0);
            node -= 1;
            let ([m, _, d], from) = (self.profile.odds.cells(row, node), &self.profile.scores.transitions[node]);
            let (matched, deleted) = (m * from[MD], d * from[DD]);
            if self.random.f32() * (matched + deleted) >= deleted {
                break;
            }
        }
        State::Match(node)
    }

    fn count_gap(&mut self, sample: usize, node: usize, sign: f32) {
        let pairs = self.open[sample].gaps.iter_mut().zip(&self.profile.model.emissions[node]);
        pairs.for_each(|(sum, chance)| *sum += sign * chance);
    }

    /// As in HMMER, an inserted residue counts as its node's match for null2, and a domain's first residue is not corrected.
    fn close(&mut self, sample: usize, residue: usize, node: usize) {
        let Open { last_residue, last_node, gaps } = self.open[sample];
        let (from, to, len) = (&self.emitted[node], &self.emitted[last_node + 1], (last_residue + 1 - residue) as f64);
        for acid in 0..20 {
            let excess = (to[acid] - from[acid] + f64::from(gaps[acid])) / (len * f64::from(BACKGROUND[acid])) - 1.0;
            self.changes[residue + 1][acid] += excess;
            self.changes[last_residue + 1][acid] -= excess;
        }
        let (residues, nodes) = ([residue as i32, last_residue as i32], [node as i32, last_node as i32]);
        self.segments.push(Segment { residues, nodes, sample });
    }
}
