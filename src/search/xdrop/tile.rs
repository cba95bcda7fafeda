//! One tile of an extension: the matrix from a corner on, filled along its antidiagonals within a band.
//!
//! The band has one width for a phase of 16 antidiagonals, in which it follows the diagonal. Between phases it is
//! fitted round the cells that are still within the drop of the best, with room for all that those can lead to.
//! Every score is kept, so the traceback needs nothing else. The loops are over arrays that the compiler vectorises.

use crate::bio::alphabet::{CODES, PAD, code};
use crate::bio::nucleotide::bases;
use crate::bio::scoring::Scoring;
use crate::device::Simd;
use crate::device::vector::{Algorithm, Vectors, dispatch};
use crate::pairwise::{Op, Run};
use std::array::from_fn;

const LANES: usize = 32;
const PHASE: usize = 16;
/// How far the live cells can spread to either side in a phase.
const MARGIN: isize = PHASE as isize / 2;
const MOST_PHASES: usize = 256;
/// The most that a tile may gain, so that no path from outside the band can pass for a real one.
const MOST_GAIN: usize = 16_000;
const OUTSIDE: i16 = i16::MIN;
/// Letters before the first and after the last that a band may reach.
const SLACK: usize = 128;
const LETTERS: usize = MOST_PHASES * PHASE + 2 * SLACK;

/// The letters that lie on one side of a corner.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub query: &'a [u8],
    pub subject: &'a [u8],
    /// They are read from their ends.
    pub backward: bool,
}

/// Letters of the query and of the subject, counted from the corner.
pub type Cell = (usize, usize);

struct Phase {
    /// The row of the band's first cell, on the two antidiagonals before the phase.
    first_row: isize,
    width: usize,
    /// Where those two start among the scores. The phase's own follow them.
    at: usize,
}

pub struct Tile {
    /// Scores of equal and of unequal bases. Ambiguous ones count as unequal here.
    plain: Option<(i16, i16)>,
    table: Box<[i16; 32 * 32]>,
    /// What each code becomes in the query, and in the subject.
    recode: [[u8; 32]; 2],
    first_gap: i16,
    extend: i16,
    simd: Simd,
    most_phases: usize,
    query: Vec<u8>,
    /// Reversed, so that an antidiagonal reads both forwards.
    subject: Vec<u8>,
    phases: Vec<Phase>,
    scores: Vec<i16>,
    /// What a gap would bring to the next antidiagonal, from the left and from above, each with a spare list.
    gaps: [Vec<i16>; 4],
    best: (i16, usize),
}

impl Tile {
    /// `is_dna` allows for comparing letters instead of looking their scores up.
    pub fn new(scoring: &Scoring, is_dna: bool, simd: Simd) -> Self {
        let (matrix, four) = (&scoring.matrix, b"ACGT".map(code));
        let (equal, unequal) = (matrix.score(four[0], four[0]), matrix.score(four[0], four[1]));
        let is_plain = |a| four.iter().all(|&b| matrix.score(a, b) == if a == b { equal } else { unequal });
        let plain = (is_dna && unequal < 0 && four.into_iter().all(is_plain)).then_some((equal as i16, unequal as i16));
        let recode = [30, 31].map(|ambiguous| {
            from_fn(|letter| match (plain, letter as u8) {
                (_, letter) if usize::from(letter) >= CODES => PAD,
                (Some(_), letter) if letter != PAD && bases(letter).is_power_of_two() => bases(letter),
                (Some(_), _) => ambiguous,
                (None, letter) => letter,
            })
        });
        let cost = |cost: i32| cost.min(MOST_GAIN as i32) as i16;
        Self {
            plain,
            table: Box::new(from_fn(|cell| matrix.rows()[(cell / 32) % CODES][cell % 32])),
            first_gap: cost(scoring.gap_open + scoring.gap_extend),
            extend: cost(scoring.gap_extend),
            simd,
            most_phases: (2 * MOST_GAIN / (PHASE * matrix.highest().max(1) as usize)).min(MOST_PHASES),
            query: vec![recode[0][0]; LETTERS],
            subject: vec![recode[1][0]; LETTERS],
            recode,
            phases: Vec::new(),
            scores: Vec::new(),
            gaps: Default::default(),
            best: (0, 0),
        }
    }

    /// Gives whether any cell is still alive where the tile ends.
    pub fn fill(&mut self, side: Side, drop: i16) -> bool {
        struct Fill<'a>(&'a mut Tile, Side<'a>, i16);

        impl Algorithm for Fill<'_> {
            type Output = bool;

            #[inline(always)]
            fn run<Set: Vectors>(self) -> bool {
                self.0.fill_phases(self.1, self.2)
            }
        }
        dispatch(self.simd, Fill(self, side, drop))
    }

    #[inline(always)]
    fn fill_phases(&mut self, side: Side, drop: i16) -> bool {
        self.start();
        let mut copied = [0; 2];
        for done in (0..self.most_phases).map(|phase| phase * PHASE) {
            let &Phase { first_row, width, .. } = self.phases.last().expect("a phase has been laid out");
            let needed = [first_row + width as isize, done as isize - first_row].map(|len| (len + MARGIN) as usize);
            self.copy_letters(side, &mut copied, needed);
            let highest = match self.plain {
                Some((equal, unequal)) => self.fill_phase(done, |_, a, b| if a == b { equal } else { unequal }),
                None => self.fill_phase(done, |table, a, b| table[usize::from(a & 31) * 32 + usize::from(b & 31)]),
            };
            if highest > self.best.0 {
                self.best = (highest, self.phases.len() - 1);
            }
            if !self.lay_out_next(side, done + PHASE, self.best.0 - drop) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn start(&mut self) {
        const CORNER: usize = LANES / 2;
        self.best = (0, 0);
        self.phases.clear();
        self.phases.push(Phase { first_row: -(CORNER as isize), width: LANES, at: 0 });
        self.make_room(0, LANES);
        self.scores[..2 * LANES].fill(OUTSIDE);
        self.scores[LANES + CORNER] = 0;
        for gaps in &mut self.gaps {
            gaps[..LANES + 2].fill(OUTSIDE);
        }
        (self.gaps[0][1 + CORNER], self.gaps[1][1 + CORNER]) = (-self.first_gap, -self.first_gap);
    }

    #[inline(always)]
    fn make_room(&mut self, at: usize, width: usize) {
        let grow = |list: &mut Vec<i16>, len: usize| list.resize(len.max(list.len()), OUTSIDE);
        grow(&mut self.scores, at + (PHASE + 2) * width);
        self.gaps.iter_mut().for_each(|gaps| grow(gaps, width + 2));
    }

    #[inline(always)]
    fn copy_letters(&mut self, side: Side, copied: &mut [usize; 2], needed: [usize; 2]) {
        let letter = |all: &[u8], at: usize| {
            usize::from(
                all.get(if side.backward { all.len().wrapping_sub(at + 1) } else { at }).map_or(PAD, |code| code & 31),
            )
        };
        (copied[0]..needed[0]).for_each(|at| self.query[SLACK + 1 + at] = self.recode[0][letter(side.query, at)]);
        (copied[1]..needed[1])
            .for_each(|at| self.subject[LETTERS - SLACK - 1 - at] = self.recode[1][letter(side.subject, at)]);
        *copied = [copied[0].max(needed[0]), copied[1].max(needed[1])];
    }

    /// `done` antidiagonals come before it. Gives its highest score.
    #[inline(always)]
    fn fill_phase(&mut self, done: usize, score: impl Fn(&[i16; 1024], u8, u8) -> i16) -> i16 {
        let &Phase { first_row, width, at } = self.phases.last().expect("a phase has been laid out");
        let (first_gap, extend, mut highest) = (self.first_gap, self.extend, [OUTSIDE; LANES]);
        let [left, above, next_left, next_above] = &mut self.gaps;
        let (mut left, mut above) = (&mut left[..width + 2], &mut above[..width + 2]);
        let (mut next_left, mut next_above) = (&mut next_left[..width + 2], &mut next_above[..width + 2]);
        for step in 0..PHASE {
            // The band moves down a row on every other antidiagonal.
            let (row, moved) = (first_row + 1 + step as isize / 2, 1 - step % 2);
            let query = &self.query[(SLACK as isize + row) as usize..][..width];
            let subject = &self.subject[((LETTERS - SLACK - done - step - 1) as isize + row) as usize..][..width];
            let (earlier, own) = self.scores[at + step * width..].split_at_mut(2 * width);
            for first in (0..width).step_by(LANES) {
                let (a, b, diagonal) = (lanes(query, first), lanes(subject, first), lanes(earlier, first));
                let (from_left, from_above) = (lanes(left, first + 1 + moved), lanes(above, first + moved));
                let (mut cells, mut to_right, mut to_below) = ([0; LANES], [0; LANES], [0; LANES]);
                for lane in 0..LANES {
                    let paired = diagonal[lane].saturating_add(score(&self.table, a[lane], b[lane]));
                    cells[lane] = paired.max(from_left[lane]).max(from_above[lane]);
                    let opened = cells[lane].saturating_sub(first_gap);
                    to_right[lane] = opened.max(from_left[lane].saturating_sub(extend));
                    to_below[lane] = opened.max(from_above[lane].saturating_sub(extend));
                    highest[lane] = highest[lane].max(cells[lane]);
                }
                own[first..first + LANES].copy_from_slice(&cells);
                next_left[first + 1..first + 1 + LANES].copy_from_slice(&to_right);
                next_above[first + 1..first + 1 + LANES].copy_from_slice(&to_below);
            }
            std::mem::swap(&mut left, &mut next_left);
            std::mem::swap(&mut above, &mut next_above);
        }
        highest.into_iter().fold(OUTSIDE, i16::max)
    }

    /// Fits the next band round the cells that score `least` or more. Gives whether there are any.
    #[inline(always)]
    fn lay_out_next(&mut self, side: Side, done: usize, least: i16) -> bool {
        let &Phase { first_row, width, at } = self.phases.last().expect("a phase has been laid out");
        let (first_row, last_two) = (first_row + MARGIN, at + PHASE * width);
        let (mut first, mut last) = (isize::MAX, -1);
        for start in (0..width).step_by(LANES) {
            let (older, newer) = (lanes(&self.scores, last_two + start), lanes(&self.scores, last_two + width + start));
            let alive =
                (0..LANES).fold(0u32, |alive, lane| alive | u32::from(older[lane].max(newer[lane]) >= least) << lane);
            if alive != 0 {
                first = first.min((start + alive.trailing_zeros() as usize) as isize);
                last = (start + alive.ilog2() as usize) as isize;
            }
        }
        // No cell beyond the end of either sequence matters.
        let first = first.max(done as isize - 1 - side.subject.len() as isize - first_row);
        let last = last.min(side.query.len() as isize - first_row);
        if first > last {
            return false;
        }
        let new_width = ((last - first + 1 + 2 * MARGIN) as usize).next_multiple_of(LANES);
        let (shift, new_at) = ((first + last + 1 - new_width as isize) / 2, last_two + 2 * width);
        self.phases.push(Phase { first_row: first_row + shift, width: new_width, at: new_at });
        self.make_room(new_at, new_width);
        let (old, new) = self.scores.split_at_mut(new_at);
        for row in 0..2 {
            shifted(&old[last_two + row * width..][..width], shift, &mut new[row * new_width..][..new_width]);
        }
        let [left, above, spare_left, spare_above] = &mut self.gaps;
        for (gaps, spare) in [(left, spare_left), (above, spare_above)] {
            shifted(&gaps[1..=width], shift, &mut spare[1..=new_width]);
            (gaps[new_width + 1], spare[new_width + 1]) = (OUTSIDE, OUTSIDE);
            std::mem::swap(gaps, spare);
        }
        true
    }

    fn score_at(&self, (row, column): Cell) -> i32 {
        let Some(before) = (row + column).checked_sub(1) else { return 0 };
        let (Phase { first_row, width, at }, step) = (&self.phases[before / PHASE], before % PHASE);
        let lane = (row as isize - first_row - 1 - step as isize / 2) as usize;
        if lane < *width { self.scores[at + (2 + step) * width + lane].into() } else { OUTSIDE.into() }
    }

    /// The first cell that has the best score.
    pub fn best_cell(&self) -> Cell {
        let (score @ 1.., phase) = self.best else { return (0, 0) };
        let Phase { first_row, width, at } = self.phases[phase];
        let place = self.scores[at + 2 * width..].iter().position(|&other| other == score).expect("the phase has it");
        let (step, lane) = (place / width, place % width);
        let row = (first_row + (1 + step / 2 + lane) as isize) as usize;
        (row, phase * PHASE + 1 + step - row)
    }

    /// The runs from the corner to this cell.
    pub fn trace(&self, (mut row, mut column): Cell) -> Vec<Run> {
        let (mut runs, mut score) = (Vec::new(), self.score_at((row, column)));
        while (row, column) != (0, 0) {
            let (a, b) = (self.query[SLACK + row], self.subject[LETTERS - SLACK - column]);
            let looked_up = || self.table[usize::from(a) * 32 + usize::from(b)];
            let pair = self.plain.map_or_else(looked_up, |(equal, unequal)| if a == b { equal } else { unequal });
            if row > 0 && column > 0 && self.score_at((row - 1, column - 1)) == score - i32::from(pair) {
                Run::append(&mut runs, Op::Pair, 1);
                (row, column, score) = (row - 1, column - 1, score - i32::from(pair));
                continue;
            }
            let gap = (1..=row.max(column)).find_map(|len| {
                let before = score + i32::from(self.first_gap) + (len as i32 - 1) * i32::from(self.extend);
                let starts = [
                    (Op::Deletion, Some(row), column.checked_sub(len)),
                    (Op::Insertion, row.checked_sub(len), Some(column)),
                ];
                let mut starts =
                    starts.into_iter().filter_map(|(op, row, column)| Some((op, len, (row?, column?), before)));
                starts.find(|&(.., cell, before)| self.score_at(cell) == before)
            });
            let (op, len, cell, before) = gap.expect("every score comes from some cell");
            Run::append(&mut runs, op, len);
            ((row, column), score) = (cell, before);
        }
        runs.reverse();
        runs
    }
}

#[inline(always)]
fn lanes<T: Copy>(all: &[T], first: usize) -> [T; LANES] {
    all[first..first + LANES].try_into().expect("that many")
}

/// `target[k]` becomes `source[k + by]`.
#[inline(always)]
fn shifted(source: &[i16], by: isize, target: &mut [i16]) {
    let (skipped, from) = ((-by).max(0) as usize, by.max(0) as usize);
    let len = (source.len() - from).min(target.len() - skipped);
    target.fill(OUTSIDE);
    target[skipped..skipped + len].copy_from_slice(&source[from..from + len]);
}
