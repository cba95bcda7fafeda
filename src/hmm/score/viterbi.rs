//! The Viterbi filter: the best gapped alignments, in five-hundredths of a bit, with the nodes striped (Farrar 2007).

use super::scores::{BASE, Length, Scores};
use super::ungapped::highest;
use crate::bio::alphabet::CODES;
use crate::device::Simd;
use crate::device::vector::{Algorithm, FloatLanes, Scratch, Vector, Vectors, dispatch, lanes};
use crate::hmm::model::{DD, DM, IM, MM};
use bytemuck::{cast_slice, cast_slice_mut};

const NEVER: i32 = i16::MIN as i32;

pub struct Viterbi {
    simd: Simd,
    vectors: usize,
    /// Eight vectors of transitions for each vector of nodes, and then each code's emissions. The type only aligns them.
    table: Vec<FloatLanes>,
    /// A delete state that is this far below the begin state is of no use: entering the next node scores as much.
    useless_below: i32,
}

impl Viterbi {
    pub fn new(scores: &Scores, simd: Simd) -> Self {
        let lanes = lanes::<i16>(simd);
        let vectors = scores.len().div_ceil(lanes);
        let mut table = vec![FloatLanes::default(); ((8 + CODES) * vectors * lanes).div_ceil(32)];
        let cells: &mut [i16] = cast_slice_mut(&mut table);
        cells.fill(i16::MIN);
        let (mut useless_below, mut leave) = (0, NEVER);
        for node in 0..scores.len() {
            let (vector, lane, transitions) = (node % vectors, node / vectors, scores.viterbi_transitions(node));
            (0..8).for_each(|kind| cells[(8 * vector + kind) * lanes + lane] = transitions[kind]);
            for code in 0..CODES {
                cells[((8 + code) * vectors + vector) * lanes + lane] = scores.viterbi_emission(node, code);
            }
            useless_below = useless_below.max(leave - i32::from(transitions[7]));
            leave = transitions[DM].into();
        }
        Self { simd, vectors, table, useless_below }
    }

    /// Exact below the length's ceiling.
    pub fn best_alignments(&self, residues: &[u8], length: &Length, scratch: &mut Scratch) -> i32 {
        dispatch(self.simd, Sweep { filter: self, residues, length, scratch })
    }
}

struct Sweep<'a> {
    filter: &'a Viterbi,
    residues: &'a [u8],
    length: &'a Length,
    scratch: &'a mut Scratch,
}

/// The best way from a node's match, insert and delete state into the next match state.
#[inline(always)]
fn onward<V: Vector>([m, i, d]: [V; 3], transitions: &[V; 8]) -> V {
    let from_gaps = i.saturating_add(transitions[IM]).max(d.saturating_add(transitions[DM]));
    m.saturating_add(transitions[MM]).max(from_gaps)
}

impl Algorithm for Sweep<'_> {
    type Output = i32;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> i32 {
        let Self { filter: &Viterbi { vectors, ref table, useless_below, .. }, residues, length, scratch } = self;
        let (transitions, emissions) = cast_slice::<_, Set::I16>(table).split_at(8 * vectors);
        let (transitions, splat) = (transitions.as_chunks::<8>().0, Set::I16::splat);
        let (row, never) = (scratch.take::<[Set::I16; 3]>(vectors), splat(NEVER));
        row.fill([never; 3]);
        let (zero, restart) = (BASE - length.viterbi_move, length.viterbi_restart());
        let (mut begin, mut useless) = (splat(zero), splat(zero - useless_below));
        let (mut best, mut known) = (never, splat(zero + restart));
        for &code in residues {
            let emissions = &emissions[usize::from(code) * vectors..][..vectors];
            let (mut arriving, mut deleted) =
                (onward(row[vectors - 1], &transitions[vectors - 1]).shift_in(NEVER), never);
            for ((cells, own), &emission) in row.iter_mut().zip(transitions).zip(emissions) {
                let ([m, i, _], [_, mi, md, _, ii, _, dd, entry]) = (*cells, *own);
                let matched = arriving.max(begin.saturating_add(entry)).saturating_add(emission);
                arriving = onward(*cells, own);
                *cells = [matched, m.saturating_add(mi).max(i.saturating_add(ii)), deleted];
                deleted = matched.saturating_add(md).max(deleted.saturating_add(dd));
                best = best.max(matched);
            }
            if best.any_above(known) {
                let top = highest(best);
                if top == i32::from(i16::MAX) {
                    break;
                }
                (known, begin, useless) = (splat(top), splat(top - restart), splat(top - restart - useless_below));
            }
            // Deletions that cross into the next lane are followed only as long as they can matter.
            'lanes: loop {
                deleted = deleted.shift_in(NEVER);
                for (cells, own) in row.iter_mut().zip(transitions) {
                    if !deleted.any_above(cells[2].max(useless)) {
                        break 'lanes;
                    }
                    cells[2] = cells[2].max(deleted);
                    deleted = deleted.saturating_add(own[DD]);
                }
            }
        }
        highest(best) - zero
    }
}
