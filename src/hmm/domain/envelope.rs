//! One domain in its envelope: its score, its null2 model, and the alignment of optimal accuracy (Holmes and Durbin 1998).
//!
//! One sweep from the envelope's end runs Backward, decodes, and finds the most residues that the rest of an alignment
//! can be expected to place correctly. The alignment is then read from its start.

use super::matrix::Matrix;
use crate::bio::alphabet::code;
use crate::device::vector::{Algorithm, FloatLanes, Floats, Vectors, dispatch};
use crate::error::Result;
use crate::hmm::amino::LETTERS;
use crate::hmm::score::{Backward, Decoder, Flanks, Profile};
use crate::stop::Stop;
use bytemuck::{cast_slice, cast_slice_mut};
use std::ops::Range;

/// What stands for a probability of 1, so that the smallest are no denormal numbers.
const CERTAIN: f64 = (1u128 << 96) as f64;

pub struct Envelope {
    pub span: Range<usize>,
    pub bits: f64,
    /// The odds of each amino acid in the states that the domain uses.
    pub null2: [f64; 20],
    /// How many of the envelope's residues the alignment can be expected to place correctly.
    pub correct: f64,
    /// It begins and ends with a match.
    pub path: Vec<Step>,
}

/// A column of an alignment, with places from 0.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    pub node: Option<usize>,
    pub residue: Option<usize>,
    pub posterior: f32,
}

/// The sweep, between two residues.
#[derive(Clone)]
struct Edge {
    backward: Backward,
    /// The best that can follow from the later residue on: in each match state, in each insert state, and in any
    /// match state from each node on.
    ahead: Vec<[FloatLanes; 3]>,
    /// The same in the flank after the alignment.
    after: f64,
    /// How much each match state has been used.
    usage: Vec<FloatLanes>,
}

/// Of one residue: its chance to lie before the alignment, and the best from it on if it is the first or lies after.
#[derive(Clone, Copy, Default)]
struct Ends {
    before: f64,
    first: f32,
    after: f32,
}

/// Over the block in hand. Leaves in its rows the posteriors of the match and insert states, and what `ahead` held.
struct Sweep<'a> {
    profile: &'a Profile,
    residues: &'a [u8],
    decoder: Decoder,
    block: usize,
    matrix: &'a mut Matrix,
    edge: &'a mut Edge,
    ends: &'a mut [Ends],
}

impl Algorithm for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn run<Set: Vectors>(self) {
        let Self { profile: Profile { odds, .. }, residues, decoder, block, matrix, edge, ends } = self;
        let (span, vectors, splat) = (matrix.span(block), odds.vectors, Set::F32::splat);
        let (ahead, usage) = (cast_slice_mut::<_, [Set::F32; 3]>(&mut edge.ahead), cast_slice_mut(&mut edge.usage));
        for at in span.clone().rev() {
            let cells = (at - span.start) * vectors..(at + 1 - span.start) * vectors;
            let row = cast_slice_mut::<_, [Set::F32; 3]>(&mut matrix.rows[cells.clone()]);
            let kept = cast_slice_mut::<_, [Set::F32; 2]>(&mut matrix.accuracies[cells]);
            let backward = &cast_slice::<_, [Set::F32; 2]>(&edge.backward.row)[..vectors];
            let (ahead, usage): (_, &mut [Set::F32]) = (&mut ahead[..vectors], &mut usage[..vectors]);
            let factor = decoder.factor(&matrix.specials[at + 1], &edge.backward.specials) * CERTAIN;
            let (factor, after) = (splat(factor.min(f32::MAX.into()) as f32), splat(edge.after as f32));
            let (mut next_match, mut any_match, mut best) = (ahead[0][0].down(1), ahead[0][2].down(1), splat(0.0));
            for vector in (0..vectors).rev() {
                let matched = row[vector][0].mul(backward[vector][0]).mul(factor);
                let inserted = row[vector][1].mul(backward[vector][1]).mul(factor);
                let [own_match, own_insert, own_any] = ahead[vector];
                let from_match = matched.add(any_match.max(own_insert).max(after));
                let from_insert = inserted.add(next_match.max(own_insert));
                (next_match, any_match, best) = (own_match, own_any, best.max(from_match));
                (ahead[vector], kept[vector]) = ([from_match, from_insert, best], [from_match, from_insert]);
                (row[vector][0], row[vector][1], usage[vector]) = (matched, inserted, usage[vector].add(matched));
            }
            best = best.max(best.down(1));
            best = best.max(best.down(2));
            best = best.max(best.down(4));
            best = best.max(best.down(8));
            let of_later_lanes = best.down(1);
            for vector in 0..vectors {
                ahead[vector][2] = ahead[vector][2].max(of_later_lanes);
                row[vector][2] = ahead[vector][2];
            }
            let [before, _, after] = decoder.flanks(&matrix.specials[at], &edge.backward.specials);
            edge.after += after * CERTAIN;
            ends[at] = Ends { before: before * CERTAIN, first: best.first(), after: edge.after as f32 };
            edge.backward.step::<Set::F32>(odds, residues[at]);
        }
    }
}

/// `None` if no alignment has any probability there.
pub fn decode_envelope(
    profile: &Profile,
    target: &[u8],
    span: Range<usize>,
    matrix: &mut Matrix,
    stop: &Stop,
) -> Result<Option<Envelope>> {
    let (odds, residues, flanks) = (&profile.odds, &target[span.clone()], Flanks::for_one(target.len()));
    let blocks = matrix.fill(profile, flanks, residues, stop)?;
    let last = matrix.specials[residues.len()];
    let (decoder, mut ends) = (Decoder::new(flanks, &last), vec![Ends::default(); residues.len()]);
    let (ahead, usage) = (vec![Default::default(); odds.vectors], vec![Default::default(); odds.vectors]);
    let (mut edge, mut edges) = (Edge { backward: Backward::new(odds, flanks), ahead, after: 0.0, usage }, Vec::new());
    for block in (0..blocks).rev() {
        if block + 1 < blocks {
            matrix.refill(block, profile, flanks, residues, stop)?;
        }
        edges.extend((block > 0).then(|| edge.clone()));
        dispatch(profile.simd, Sweep { profile, residues, decoder, block, matrix, edge: &mut edge, ends: &mut ends });
    }
    let (mut start, mut correct, mut skipped) = (0, 0.0, 0.0);
    for (at, own) in ends.iter().enumerate() {
        if skipped + f64::from(own.first) > correct {
            (start, correct) = (at, skipped + f64::from(own.first));
        }
        skipped += own.before;
    }
    if !correct.is_normal() {
        return Ok(None);
    }

    let mut walk = Walk { profile, path: Vec::new(), next_node: 0, is_inserting: false };
    'blocks: for block in 0..blocks {
        let own = matrix.span(block);
        if let Some(mut edge) = (block > 0).then(|| edges.pop()).flatten().filter(|_| own.end > start) {
            matrix.refill(block, profile, flanks, residues, stop)?;
            dispatch(
                profile.simd,
                Sweep { profile, residues, decoder, block, matrix, edge: &mut edge, ends: &mut ends },
            );
        }
        for (at, ends) in ends[..own.end].iter().enumerate().skip(own.start.max(start)) {
            let cells = (at - own.start) * odds.vectors..;
            if !walk.place(span.start + at, &matrix.rows[cells.clone()], &matrix.accuracies[cells], ends.after) {
                break 'blocks;
            }
        }
    }
    let (mut path, null2) = (walk.path, null2(profile, &edge.usage, residues.len()));
    path.truncate(path.iter().rposition(|step| step.node.is_some()).map_or(0, |last| last + 1));
    Ok((!path.is_empty()).then(|| Envelope { span, bits: flanks.bits(&last), null2, correct: correct / CERTAIN, path }))
}

struct Walk<'a> {
    profile: &'a Profile,
    path: Vec<Step>,
    next_node: usize,
    is_inserting: bool,
}

impl Walk<'_> {
    /// Takes the best state for a residue, given its row. False if that is the flank, which would give `after`.
    fn place(&mut self, at: usize, row: &[[FloatLanes; 3]], accuracies: &[[FloatLanes; 2]], after: f32) -> bool {
        let (odds, nodes, next) = (&self.profile.odds, self.profile.model.len(), self.next_node);
        if next == nodes {
            return false;
        }
        let from_match = |node| odds.cells(accuracies, node)[0];
        let matching = if self.is_inserting { from_match(next) } else { odds.cells(row, next)[2] };
        let inserting = if self.path.is_empty() { 0.0 } else { odds.cells(accuracies, next - 1)[1] };
        if !self.path.is_empty() && !self.is_inserting && after >= matching.max(inserting) {
            return false;
        }
        let step = |node, posterior: f32| Step { node, residue: Some(at), posterior: posterior / CERTAIN as f32 };
        self.is_inserting = inserting > matching;
        if self.is_inserting {
            self.path.push(step(None, odds.cells(row, next - 1)[1]));
            return true;
        }
        let Some(node) = (next..nodes).find(|&node| from_match(node) == matching) else { return false };
        if !self.path.is_empty() {
            self.path.extend((next..node).map(|node| Step { node: Some(node), residue: None, posterior: 0.0 }));
        }
        self.path.push(step(Some(node), odds.cells(row, node)[0]));
        self.next_node = node + 1;
        true
    }
}

/// Inserts and flanks emit the background, whose odds are 1.
fn null2(profile: &Profile, usage: &[FloatLanes], len: usize) -> [f64; 20] {
    let mean = |sum: FloatLanes| f64::from(sum.sum()) / CERTAIN / len as f64;
    let elsewhere = (1.0 - mean(usage.iter().fold(FloatLanes::default(), |sum, &used| sum.add(used)))).max(1e-9);
    LETTERS.map(|letter| {
        let pairs = usage.iter().zip(profile.odds.emissions(code(letter)));
        elsewhere + mean(pairs.fold(FloatLanes::default(), |sum, (&used, &odds)| sum.add(used.mul(odds))))
    })
}
