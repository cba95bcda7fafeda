//! Extends an anchor both ways, tile by tile, so that an alignment of any length takes the memory of one tile.

use super::tile::{Cell, Side, Tile};
use crate::bio::alphabet::SequenceType;
use crate::bio::composition::ungapped_lambda;
use crate::bio::scoring::Scoring;
use crate::device::Simd;
use crate::error::Result;
use crate::pairwise::{Alignment, Op, Run};
use crate::stop::Stop;
use std::ops::Range;

/// Antidiagonals before a tile's best cell that the next tile fills again, since the path there may yet change.
const OVERLAP: usize = 192;
const LARGEST_DROP: f64 = 4000.0;

pub struct Extender<'a> {
    scoring: &'a Scoring,
    tile: Tile,
}

/// Given a run of pairs as its first cell and its length, the part of its subject positions that is out of bounds.
pub type Taken<'a> = &'a dyn Fn(Cell, usize) -> Option<Range<usize>>;

impl<'a> Extender<'a> {
    /// Whether the scores are small enough for 16-bit tiles.
    pub fn suits(scoring: &Scoring) -> bool {
        scoring.matrix.profile().is_none() && scoring.matrix.highest() <= 127 && scoring.matrix.lowest() >= -128
    }

    /// The raw score that so many bits stand for, as a drop.
    pub fn drop_of(bits: f64, scoring: &Scoring, kind: SequenceType) -> i16 {
        (bits * std::f64::consts::LN_2 / ungapped_lambda(&scoring.matrix, kind)).min(LARGEST_DROP) as i16
    }

    pub fn new(scoring: &'a Scoring, kind: SequenceType, simd: Simd) -> Self {
        Self { scoring, tile: Tile::new(scoring, kind == SequenceType::Dna, simd) }
    }

    /// The alignment through the anchor, which lies between letters. It ends before any pair that is taken.
    pub fn align(
        &mut self,
        query: &[u8],
        subject: &[u8],
        anchor: Cell,
        drop: i16,
        taken: Taken,
        stop: &Stop,
    ) -> Result<Alignment> {
        let mut ops = self.extend(side(query, subject, anchor, true), anchor, drop, taken, stop)?;
        let start = moved(anchor, span(&ops), true);
        ops.reverse();
        for run in self.extend(side(query, subject, anchor, false), anchor, drop, taken, stop)? {
            Run::append(&mut ops, run.op, run.len as usize);
        }
        Ok(self.best_part(query, subject, start, &ops))
    }

    /// The runs outwards from `corner`.
    fn extend(&mut self, mut rest: Side, mut corner: Cell, drop: i16, taken: Taken, stop: &Stop) -> Result<Vec<Run>> {
        let (mut ops, backward) = (Vec::new(), rest.backward);
        loop {
            stop.check()?;
            let is_alive = self.tile.fill(rest, drop);
            let best = self.tile.best_cell();
            let mut runs = self.tile.trace(best);
            let goes_on = is_alive && best != (0, 0);
            if goes_on {
                keep_start(&mut runs, (best.0 + best.1).saturating_sub(OVERLAP).max((best.0 + best.1) / 2 + 1));
            }
            for run in &runs {
                let end = moved(corner, span(&[*run]), backward);
                let hit = (run.op == Op::Pair).then(|| taken(corner.min(end), run.len as usize)).flatten();
                if let Some(columns) = hit {
                    Run::append(
                        &mut ops,
                        Op::Pair,
                        if backward { corner.1 - columns.end } else { columns.start - corner.1 },
                    );
                    return Ok(ops);
                }
                Run::append(&mut ops, run.op, run.len as usize);
                corner = end;
            }
            if !goes_on {
                return Ok(ops);
            }
            let (rows, columns) = span(&runs);
            let from = if backward { (rest.query.len() - rows, rest.subject.len() - columns) } else { (rows, columns) };
            rest = side(rest.query, rest.subject, from, backward);
        }
    }

    /// The stretch of a path that scores most, by the scheme itself.
    fn best_part(&self, query: &[u8], subject: &[u8], mut at: Cell, ops: &[Run]) -> Alignment {
        let (mut score, mut start, mut best) = (0, at, (0, at, at));
        let first = at;
        for run in ops {
            let end = moved(at, span(&[*run]), false);
            if run.op != Op::Pair {
                score -= self.scoring.gap_cost(run.len as usize);
            }
            for (row, column) in (at.0..end.0).zip(at.1..end.1) {
                if score <= 0 {
                    (score, start) = (0, (row, column));
                }
                score += i64::from(self.scoring.matrix.score(query[row], subject[column]));
                if score > best.0 {
                    best = (score, start, (row + 1, column + 1));
                }
            }
            at = end;
        }
        let (score, start, end) = best;
        let mut ops = ops.to_vec();
        keep_start(&mut ops, end.0 + end.1 - first.0 - first.1);
        ops.reverse();
        keep_start(&mut ops, end.0 + end.1 - start.0 - start.1);
        ops.reverse();
        Alignment {
            score: score.min(i64::from(i32::MAX) - 1) as i32,
            query: start.0..end.0,
            subject: start.1..end.1,
            ops,
        }
    }
}

fn side<'a>(query: &'a [u8], subject: &'a [u8], (row, column): Cell, backward: bool) -> Side<'a> {
    let part = |all: &'a [u8], at| if backward { &all[..at] } else { &all[at..] };
    Side { query: part(query, row), subject: part(subject, column), backward }
}

/// The letters of the query and of the subject that runs cover.
fn span(runs: &[Run]) -> Cell {
    let covered = |gap: Op| runs.iter().filter(|run| run.op != gap).map(|run| run.len as usize).sum();
    (covered(Op::Deletion), covered(Op::Insertion))
}

fn moved((row, column): Cell, by: Cell, backward: bool) -> Cell {
    if backward { (row - by.0, column - by.1) } else { (row + by.0, column + by.1) }
}

/// Cuts a path after the first pair that completes so many letters of both sequences together.
fn keep_start(runs: &mut Vec<Run>, mut letters: usize) {
    let mut kept = 0;
    while letters > 0 && kept < runs.len() {
        let run = &mut runs[kept];
        kept += 1;
        if run.op == Op::Pair {
            run.len = run.len.min(letters.div_ceil(2) as u32);
            letters = letters.saturating_sub(2 * run.len as usize);
        } else {
            letters = letters.saturating_sub(run.len as usize).max(1);
        }
    }
    runs.truncate(kept);
}
