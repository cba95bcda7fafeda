//! Gotoh's recurrence, written plainly. It defines what is right, and everything else is checked against it.

use super::ends::End;
use super::{Alignment, Ends, Op, Run};
use crate::bio::scoring::Scoring;

const IMPOSSIBLE: i64 = i64::MIN / 2;

/// The best scores of paths to one cell: of all, and of those that end in each kind of gap.
#[derive(Clone, Copy)]
struct Cell {
    any: i64,
    deletion: i64,
    insertion: i64,
}

pub fn local_score(query: &[u8], subject: &[u8], scoring: &Scoring) -> i32 {
    score(query, subject, scoring, Ends::Local)
}

pub fn score(query: &[u8], subject: &[u8], scoring: &Scoring, ends: Ends) -> i32 {
    fill(query, subject, scoring, ends, |_, _| false, |_| {}).score
}

/// Holds the whole matrix.
pub fn align(query: &[u8], subject: &[u8], scoring: &Scoring, ends: Ends) -> Alignment {
    align_without(query, subject, scoring, ends, |_, _| false)
}

/// Up to `most` local alignments, each the best that shares no pair of letters with an earlier one.
pub fn suboptimal(query: &[u8], subject: &[u8], scoring: &Scoring, most: usize) -> Vec<Alignment> {
    let mut taken = vec![vec![false; query.len()]; subject.len()];
    let next = || {
        let best = align_without(query, subject, scoring, Ends::Local, |row, column| taken[column][row]);
        take(&mut taken, &best);
        Some(best).filter(|best| best.score > 0)
    };
    std::iter::from_fn(next).take(most).collect()
}

fn take(taken: &mut [Vec<bool>], alignment: &Alignment) {
    for ((row, column), len) in alignment.pair_runs() {
        (0..len).for_each(|at| taken[column + at][row + at] = true);
    }
}

/// The highest local cell of each tile, column by column, without the pairs of letters of `found`.
pub fn tile_maxima(query: &[u8], subject: &[u8], scoring: &Scoring, found: &[Alignment], side: usize) -> Vec<i32> {
    let mut taken = vec![vec![false; query.len()]; subject.len()];
    found.iter().for_each(|alignment| take(&mut taken, alignment));
    let highest = |cells: &[Cell]| cells.iter().map(|cell| cell.any as i32).fold(0, i32::max);
    let mut columns: Vec<Vec<_>> = Vec::new();
    let keep = |column: &[Cell]| columns.push(column[1..].chunks(side).map(highest).collect());
    fill(query, subject, scoring, Ends::Local, |row, column| taken[column][row], keep);
    let tiles = columns[1..].chunks(side).flat_map(|some| (0..some[0].len()).map(move |row| (some, row)));
    tiles.map(|(some, row)| some.iter().map(|column| column[row]).fold(0, i32::max)).collect()
}

fn align_without(
    query: &[u8],
    subject: &[u8],
    scoring: &Scoring,
    ends: Ends,
    is_taken: impl Fn(usize, usize) -> bool,
) -> Alignment {
    let mut columns = Vec::new();
    let end = fill(query, subject, scoring, ends, &is_taken, |column| columns.push(column.to_vec()));
    let first_gap = scoring.gap_cost(1);
    let (mut row, mut column, mut gap, mut ops) = (end.row, end.column, None, Vec::new());
    while row > 0 && column > 0 {
        let cell = columns[column][row];
        let paired = columns[column - 1][row - 1].any
            + i64::from(scoring.matrix.score_at(row - 1, query[row - 1], subject[column - 1]));
        let op = match gap {
            Some(op) => op,
            None if ends == Ends::Local && cell.any == 0 => break,
            None if cell.any == paired && !is_taken(row - 1, column - 1) => Op::Pair,
            None if cell.any == cell.deletion => Op::Deletion,
            None => Op::Insertion,
        };
        Run::append(&mut ops, op, 1);
        row -= usize::from(op != Op::Deletion);
        column -= usize::from(op != Op::Insertion);
        let opened = columns[column][row].any - first_gap;
        gap = match op {
            Op::Deletion if cell.deletion != opened => Some(op),
            Op::Insertion if cell.insertion != opened => Some(op),
            _ => None,
        };
    }
    Alignment::from_traceback(end, (row, column), ops, ends)
}

/// Shows every column to `keep`, the border first, and gives the end cell.
fn fill(
    query: &[u8],
    subject: &[u8],
    scoring: &Scoring,
    ends: Ends,
    is_taken: impl Fn(usize, usize) -> bool,
    mut keep: impl FnMut(&[Cell]),
) -> End {
    let border = |score: i32| Cell { any: score.into(), deletion: IMPOSSIBLE, insertion: IMPOSSIBLE };
    let (first_gap, extend) = (scoring.gap_cost(1), i64::from(scoring.gap_extend));
    let floor = if ends == Ends::Local { 0 } else { IMPOSSIBLE };
    let mut cells: Vec<_> = (0..=query.len()).map(|row| border(ends.left_border(row, scoring))).collect();
    let mut end = End { score: i32::MIN, row: 0, column: 0 };
    for column in 0..=subject.len() {
        if column > 0 {
            let mut diagonal = std::mem::replace(&mut cells[0], border(ends.top_border(column, scoring))).any;
            for row in 1..=query.len() {
                let (left, above) = (cells[row], cells[row - 1]);
                let deletion = (left.any - first_gap).max(left.deletion - extend);
                let insertion = (above.any - first_gap).max(above.insertion - extend);
                let paired =
                    diagonal + i64::from(scoring.matrix.score_at(row - 1, query[row - 1], subject[column - 1]));
                let paired = if is_taken(row - 1, column - 1) { IMPOSSIBLE } else { paired };
                cells[row] = Cell { any: paired.max(deletion).max(insertion).max(floor), deletion, insertion };
                diagonal = left.any;
            }
        }
        keep(&cells);
        let first_end_row = match (ends, column == subject.len()) {
            (Ends::Local, _) | (Ends::Semiglobal, true) => 0,
            (Ends::Global, false) => continue,
            _ => query.len(),
        };
        for (row, cell) in cells.iter().enumerate().skip(first_end_row) {
            if cell.any > end.score.into() {
                end = End { score: cell.any as i32, row, column };
            }
        }
    }
    end
}
