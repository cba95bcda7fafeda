//! One query against a subject in each lane, in 16-bit cells (Rognes, BMC Bioinformatics 12:221, 2011).
//!
//! A traceback keeps the outcome of each comparison as one bit a lane. Past its subject's end a lane sees padding.

use crate::bio::alphabet::CODES;
use crate::bio::scoring::Scoring;
use crate::device::vector::{Algorithm, Scratch, Vector, Vectors};
use crate::pairwise::ends::End;
use crate::pairwise::{Alignment, Ends, Op, Run};
use std::cell::RefCell;

thread_local! {
    static SCRATCH: RefCell<[Scratch; 2]> = RefCell::default();
}

/// Masks of lanes, for one cell.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Moves {
    /// The cell's score is above that of a pair.
    unpaired: u32,
    above_deletion: u32,
    /// A gap that leaves the cell came from further back.
    deletion_goes_on: u32,
    insertion_goes_on: u32,
    /// The cell is above all before it. Only local alignments have this.
    record: u32,
}

pub struct Sweep<'a> {
    pub query: &'a [u8],
    /// Longest first.
    pub subjects: &'a [&'a [u8]],
    /// `[column][lane]`.
    pub codes: &'a [i16],
    pub scoring: &'a Scoring,
    pub ends: Ends,
    /// Otherwise the alignments have only their scores.
    pub traces: bool,
}

impl Algorithm for Sweep<'_> {
    type Output = Vec<Alignment>;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> Self::Output {
        let [mut cells, mut kept] = SCRATCH.take();
        let moves = kept.take(if self.traces { self.query.len() * self.subjects[0].len() } else { 0 });
        let found = match (self.ends == Ends::Local, self.traces) {
            (true, false) => self.fill::<Set::I16, true, false>(&mut cells, moves),
            (true, true) => self.fill::<Set::I16, true, true>(&mut cells, moves),
            (false, false) => self.fill::<Set::I16, false, false>(&mut cells, moves),
            (false, true) => self.fill::<Set::I16, false, true>(&mut cells, moves),
        };
        let finish = |(lane, end): (usize, End)| match self.traces {
            true => self.walk(self.subjects[lane], end, moves, Set::I16::mask_of(lane)),
            false => Alignment { score: end.score, ..Alignment::default() },
        };
        let alignments = found.into_iter().enumerate().map(finish).collect();
        SCRATCH.set([cells, kept]);
        alignments
    }
}

impl Sweep<'_> {
    /// Whether 16 bits hold every cell, and every sum on the way to it.
    pub fn fits(&self) -> bool {
        let (lowest, highest) = self.ends.bounds(self.query.len(), self.subjects[0].len(), self.scoring);
        let deepest_step = self.scoring.gap_cost(2).max((-self.scoring.matrix.lowest()).into());
        highest.max(deepest_step - lowest) <= i16::MAX.into()
    }

    /// Gives the end in each lane. That of a local alignment has only its score, unless `TRACES`.
    #[inline(always)]
    fn fill<V: Vector<Cell = i16>, const LOCAL: bool, const TRACES: bool>(
        &self,
        scratch: &mut Scratch,
        moves: &mut [Moves],
    ) -> Vec<End> {
        let Self { query, subjects, scoring, ends, .. } = *self;
        let (rows, first_gap) = (query.len(), scoring.gap_open + scoring.gap_extend);
        let (opening, extension) = (V::splat(first_gap), V::splat(scoring.gap_extend));
        // The last column: each cell's score, and that of a deletion into the next column.
        let cells = scratch.take::<[V; 2]>(rows);
        for (row, cell) in (1..).zip(&mut *cells) {
            let border = ends.left_border(row, scoring);
            *cell = [V::splat(border), V::splat(border - first_gap)];
        }
        let present = query.iter().fold(0u32, |present, &code| present | 1 << code);
        let letters: Vec<_> = (0..CODES).filter(|code| present & 1 << code != 0).collect();
        let mut profile = [V::zeroed(); 32];
        // The best of all cells if the alignment is local, or else of the last row; and where each lane's is.
        let (mut best, mut best_columns) = (cells[rows - 1][0], [0; 32]);
        let (mut found, mut unfinished) = (vec![End::default(); subjects.len()], subjects.len());

        for (column, codes) in (1..).zip(self.codes.chunks_exact(V::LANES)) {
            let codes: V = bytemuck::pod_read_unaligned(bytemuck::cast_slice(codes));
            for &letter in &letters {
                profile[letter] = codes.look_up(&scoring.matrix.rows()[letter]);
            }
            let (before, mut diagonal) = (best, V::splat(ends.top_border(column - 1, scoring)));
            let mut insertion = V::splat(ends.top_border(column, scoring) - first_gap);
            let kept = if TRACES { &mut moves[(column - 1) * rows..][..rows] } else { &mut [] };
            for (row, (cell, &letter)) in cells.iter_mut().zip(query).enumerate() {
                let ([left, deletion], paired) = (*cell, diagonal.add(profile[usize::from(letter & 31)]));
                // A local deletion is never below zero, which lifts every cell as well.
                let deletion = if LOCAL { deletion.max(V::zeroed()) } else { deletion };
                let any = paired.max(deletion).max(insertion);
                let (opened, across, down) = (any.sub(opening), deletion.sub(extension), insertion.sub(extension));
                if TRACES {
                    kept[row] = Moves {
                        unpaired: any.lanes_above(paired),
                        above_deletion: any.lanes_above(deletion),
                        deletion_goes_on: across.lanes_above(opened),
                        insertion_goes_on: down.lanes_above(opened),
                        record: if LOCAL { any.lanes_above(best) } else { 0 },
                    };
                }
                best = if LOCAL { best.max(any) } else { best };
                (*cell, insertion, diagonal) = ([any, across.max(opened)], down.max(opened), left);
            }
            best = if LOCAL { best } else { best.max(cells[rows - 1][0]) };
            let mut improved = if TRACES && ends != Ends::Global { best.lanes_above(before) } else { 0 };
            while improved != 0 {
                let lane = improved.trailing_zeros() as usize / V::MASK_BITS;
                (best_columns[lane], improved) = (column, improved & !V::mask_of(lane));
            }

            while unfinished > 0 && subjects[unfinished - 1].len() == column {
                unfinished -= 1;
                let (lane, best) = (unfinished, best);
                let last = |row: usize| End { score: cells[row - 1][0].lane(lane), row, column };
                let end = End { score: best.lane(lane), row: rows, column: best_columns[lane] };
                found[lane] = match ends {
                    Ends::Local if end.column > 0 => {
                        let kept = &moves[(end.column - 1) * rows..][..rows];
                        let row = kept.iter().rposition(|cell| cell.record & V::mask_of(lane) != 0);
                        End { row: row.map_or(0, |row| row + 1), ..end }
                    }
                    Ends::Local | Ends::Fit => end,
                    Ends::Global => last(rows),
                    Ends::Semiglobal => (1..=rows).map(last).fold(end, End::or),
                };
            }
        }
        found
    }

    fn walk(&self, subject: &[u8], end: End, moves: &[Moves], lane: u32) -> Alignment {
        let End { mut score, mut row, mut column } = end;
        let (mut ops, mut op, mut len) = (Vec::new(), Op::Pair, 0);
        while row > 0 && column > 0 {
            let cell = &moves[(column - 1) * self.query.len() + row - 1];
            let next = match op {
                Op::Deletion if cell.deletion_goes_on & lane != 0 => op,
                Op::Insertion if cell.insertion_goes_on & lane != 0 => op,
                _ => {
                    score += if op == Op::Pair { 0 } else { self.scoring.gap_open };
                    match (cell.unpaired & lane, cell.above_deletion & lane) {
                        _ if self.ends == Ends::Local && score == 0 => break,
                        (0, _) => Op::Pair,
                        (_, 0) => Op::Deletion,
                        _ => Op::Insertion,
                    }
                }
            };
            if next != op {
                Run::append(&mut ops, op, len);
                (op, len) = (next, 0);
            }
            len += 1;
            match op {
                Op::Pair => {
                    (row, column) = (row - 1, column - 1);
                    score -= self.scoring.matrix.score(self.query[row], subject[column]);
                }
                Op::Insertion => (row, score) = (row - 1, score + self.scoring.gap_extend),
                Op::Deletion => (column, score) = (column - 1, score + self.scoring.gap_extend),
            }
        }
        Run::append(&mut ops, op, len);
        Alignment::from_traceback(end, (row, column), ops, self.ends)
    }
}
