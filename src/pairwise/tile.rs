//! Fills one cache-sized rectangle of the matrix from its top and left borders, and traces a path back through it.
//!
//! Columns are striped (Farrar, Bioinformatics 23:156, 2007): with `depth` vectors a column, row r is in lane
//! `r / depth` of vector `r % depth`. Insertions that cross lanes come from one prefix maximum a column (Daily, BMC
//! Bioinformatics 17:81, 2016), so every cell is exact. Cells count from a base just below the tile's lowest, which
//! lets 16 bits serve sequences of any length.

use super::ends::End;
use super::taken::Mark;
use super::{Ends, Op, Run};
use crate::bio::alphabet::{CODES, PAD};
use crate::bio::scoring::Scoring;
use crate::device::vector::{Algorithm, Cell, Scratch, Vector, Vectors};
use std::cell::RefCell;

/// A multiple of every vector's lanes.
pub const MOST_ROWS: usize = 512;
const MOST_LANES: usize = 32;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// A cell on a border: its score, and that of the best path to it that ends in a gap across the border.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Edge {
    pub any: i32,
    pub gap: i32,
}

impl Edge {
    /// Where a local alignment can only begin.
    pub fn zero(scoring: &Scoring) -> Self {
        Self { any: 0, gap: -scoring.gap_open }
    }
}

/// A traceback under way.
pub struct Walk {
    pub end: End,
    pub row: usize,
    pub column: usize,
    /// The score of the path up to here.
    pub score: i32,
    /// The kind of gap that the path is inside.
    gap: Option<Op>,
    pub ops: Vec<Run>,
}

impl Walk {
    pub fn from(end: End) -> Self {
        Self { end, row: end.row, column: end.column, score: end.score, gap: None, ops: Vec::new() }
    }

    pub fn is_done(&self, ends: Ends) -> bool {
        self.row == 0 || self.column == 0 || (ends == Ends::Local && self.score == 0)
    }
}

pub enum Task<'a> {
    /// Turns `top` into the bottom border and `left` into the right one. A local alignment's end is improved.
    Fill(&'a mut End),
    /// Takes the walk on until it ends or leaves the tile.
    Trace(&'a mut Walk),
    /// The tile is the whole matrix: finds the end, and walks from it.
    Solve(&'a mut Walk),
}

pub struct Tile<'a> {
    pub query: &'a [u8],
    pub subject: &'a [u8],
    /// Rows and columns before the tile.
    pub origin: (usize, usize),
    /// One entry a column. The bottom's gaps are right only if the rows fill whole vectors.
    pub top: &'a mut [Edge],
    /// The corner, then one entry a row.
    pub left: &'a mut [Edge],
    pub scoring: &'a Scoring,
    pub ends: Ends,
    /// Pairs of letters that no path may use, in order.
    pub taken: &'a [Mark],
    pub task: Task<'a>,
}

/// The end of an alignment that is not local, from the last row without its border cell and the last column with its.
pub fn end_on_borders(bottom: &[Edge], right: &[Edge], ends: Ends, scoring: &Scoring) -> End {
    let (row, column) = (right.len() - 1, bottom.len());
    let mut end = End { score: right[row].any, row, column };
    if ends != Ends::Global {
        end = end.or(End { score: ends.left_border(row, scoring), row, column: 0 });
        end = (1..).zip(bottom).fold(end, |end, (column, edge)| end.or(End { score: edge.any, row, column }));
    }
    if ends == Ends::Semiglobal {
        end = (0..).zip(right).fold(end, |end, (row, edge)| end.or(End { score: edge.any, row, column }));
    }
    end
}

impl Algorithm for Tile<'_> {
    type Output = ();

    #[inline(always)]
    fn run<Set: Vectors>(mut self) {
        let Scoring { matrix, gap_open, gap_extend } = self.scoring;
        let extremes = |(least, most): (i32, i32), edge: &Edge| (least.min(edge.any), most.max(edge.any));
        let (least, most) = self.top.iter().fold(self.left.iter().fold((i32::MAX, i32::MIN), extremes), extremes);
        // A gap down the whole tile is the most that a cell can lose, and the prefix maximum adds as much.
        let descent = gap_open + gap_extend * (self.query.len().next_multiple_of(MOST_LANES) as i32 + 1);
        let is_local = self.ends == Ends::Local;
        let base = (least - descent - gap_open + matrix.lowest()).max(if is_local { 0 } else { i32::MIN });
        let (step, room) = (matrix.highest().max(0), i32::from(i16::MAX) - descent - (most - base));
        let surely_fits = step * self.query.len().min(self.subject.len()) as i32 <= room;
        // Few tiles of a local alignment gain all that they could, and its search for the best cell notices those.
        let may_fit = is_local && matches!(self.task, Task::Fill(_)) && 8 * step <= room;
        let mut scratch = SCRATCH.take();
        let borders = (may_fit && !surely_fits).then(|| (self.top.to_vec(), self.left.to_vec()));
        let ceiling = i32::from(i16::MAX) - if surely_fits { 0 } else { descent + step };
        if !((surely_fits || may_fit) && self.compute::<Set::I16>(base, least, ceiling, &mut scratch)) {
            if let Some((top, left)) = borders {
                self.top.copy_from_slice(&top);
                self.left.copy_from_slice(&left);
            }
            self.compute::<Set::I32>(base, least, i32::MAX, &mut scratch);
        }
        SCRATCH.set(scratch);
    }
}

impl Tile<'_> {
    /// Gives up, with the borders spoilt, if a local alignment's cell passes the ceiling.
    #[inline(always)]
    fn compute<V: Vector>(&mut self, base: i32, least: i32, ceiling: i32, scratch: &mut Scratch) -> bool {
        let (rows, depth) = (self.query.len(), self.query.len().div_ceil(V::LANES));
        let (open, extend) = (self.scoring.gap_open, self.scoring.gap_extend);
        let keeps = !matches!(self.task, Task::Fill(_));
        let kept_columns = if keeps { self.subject.len() + 1 } else { 2 };
        let (codes, rest) = scratch.take::<V>((2 + CODES + 2 * kept_columns) * depth).split_at_mut(depth);
        let (allowed, rest) = rest.split_at_mut(depth);
        // A column is `depth` pairs of vectors: the cells' scores, and those of paths that end in a deletion.
        let (profile, columns) = rest.split_at_mut(CODES * depth);
        let columns = columns.as_chunks_mut::<2>().0;
        let padding = Edge { any: least, gap: least - open };
        for (level, (codes, [any, deletion])) in codes.iter_mut().zip(&mut *columns).enumerate() {
            let edge = |lane: usize| *self.left.get(1 + lane * depth + level).unwrap_or(&padding);
            *codes = V::from_fn(|lane| self.query.get(lane * depth + level).map_or(PAD, |&code| code).into());
            *any = V::from_fn(|lane| edge(lane).any - base);
            *deletion = V::from_fn(|lane| edge(lane).gap.max(edge(lane).any - open) - base);
        }

        let is_local = self.ends == Ends::Local;
        let mut end = match &self.task {
            Task::Fill(end) if is_local => Some(**end),
            Task::Solve(_) if is_local => Some(End::default()),
            _ => None,
        };
        // A tie with an earlier tile can still win by its column.
        let mut to_beat = V::splat(end.map_or(ceiling, |end| ((end.score - 1).max(0) - base).clamp(-1, ceiling)));
        let (opening, extension) = (V::splat(open), V::splat(extend));
        let tilt = V::from_fn(|lane| (lane * depth) as i32 * extend);
        let (first_gap, lane_gap) = (opening.add(extension), V::splat(depth as i32 * extend));
        let (last_lane, last_level) = ((rows - 1) / depth, (rows - 1) % depth);
        let above: Vec<i32> = if keeps { self.top.iter().map(|edge| edge.any).collect() } else { Vec::new() };
        let (first_corner, mut profiled) = (self.left[0].any, 0u32);
        let mut taken = self.taken;

        for (column, (&code, top)) in self.subject.iter().zip(&mut *self.top).enumerate() {
            let mut scores = &mut profile[usize::from(code) * depth..][..depth];
            if profiled & 1 << code == 0 {
                profiled |= 1 << code;
                let (matrix, table) = (&self.scoring.matrix, self.scoring.matrix.column(code));
                for (scores, codes) in scores.iter_mut().zip(&*codes) {
                    *scores = codes.look_up(&table);
                }
                if let Some(positions) = matrix.profile() {
                    let own = &positions[self.origin.0..][..rows];
                    let score = |row: usize| own.get(row).map_or(matrix.lowest(), |row| row[usize::from(code)].into());
                    for (level, scores) in scores.iter_mut().enumerate() {
                        *scores = V::from_fn(|lane| score(lane * depth + level));
                    }
                }
            }
            let is_here = |mark: &&Mark| usize::from(mark.column) == column;
            if taken.first().filter(is_here).is_some() {
                allowed.copy_from_slice(scores);
                let marks = taken.split_off(..taken.iter().take_while(is_here).count()).unwrap_or_default();
                for row in marks.iter().map(|mark| u32::from(mark.row)).filter(|&row| row < rows as u32) {
                    allowed[(row % depth as u32) as usize].cells_mut()[(row / depth as u32) as usize] =
                        Cell::wrap(V::MIN);
                }
                scores = allowed;
            }
            let (first, second) = columns[if keeps { column * depth } else { 0 }..][..2 * depth].split_at_mut(depth);
            let (before, cells) = if keeps || column % 2 == 0 { (first, second) } else { (second, first) };

            let mut diagonal = before[depth - 1][0].shift_in(self.left[0].any - base);
            // `source` is the best cell above within the lane, less the extensions down to here.
            let (mut source, mut best) = (V::zeroed(), V::zeroed());
            for ((&[left, deletion], cell), &score) in before.iter().zip(&mut *cells).zip(&*scores) {
                let deletion = deletion.max(left.sub(opening)).sub(extension);
                let any = diagonal.add(score).max(deletion).max(V::zeroed());
                source = source.sub(extension).max(any);
                best = best.max(any);
                *cell = [any.max(source.sub(opening)), deletion];
                diagonal = left;
            }
            let mut entering = source.shift_in((top.gap + open).max(top.any) - base);
            // Among chance scores no insertion crosses a whole lane, and the next column need not wait for this.
            if entering.sub(lane_gap).any_above(source) {
                entering = entering.add(tilt).prefix_max().sub(tilt);
            }
            let mut insertion = entering.sub(first_gap);
            for [any, _] in &mut *cells {
                *any = any.max(insertion);
                insertion = insertion.sub(extension);
            }

            self.left[0].any = top.any;
            let leaving = insertion.add(extension).max(source.sub(opening));
            *top = Edge { any: cells[last_level][0].lane(last_lane) + base, gap: leaving.lane(V::LANES - 1) + base };
            if best.any_above(to_beat)
                && let Some(end) = &mut end
            {
                let score = best.prefix_max().lane(V::LANES - 1);
                if score > ceiling {
                    return false;
                }
                let lane = best.cells().iter().position(|&cell| cell == Cell::wrap(score)).unwrap_or(0);
                let level = cells.iter().position(|[any, _]| any.lane(lane) >= score).unwrap_or(0);
                let (row, column) = (self.origin.0 + lane * depth + level + 1, self.origin.1 + column + 1);
                *end = end.or(End { score: score + base, row, column });
                to_beat = V::splat(score);
            }
        }

        let last = &columns[if keeps { self.subject.len() } else { self.subject.len() % 2 } * depth..][..depth];
        for (lane, edges) in self.left[1..].chunks_mut(depth).enumerate() {
            for (edge, [any, deletion]) in edges.iter_mut().zip(last) {
                *edge = Edge { any: any.lane(lane) + base, gap: deletion.lane(lane) + base };
            }
        }
        let Self { query, subject, origin, scoring, ends, taken, .. } = *self;
        let kept = Kept {
            columns,
            depth,
            base,
            corner: first_corner,
            above: &above,
            query,
            subject,
            origin,
            scoring,
            ends,
            taken,
        };
        if let Task::Solve(walk) = &mut self.task {
            **walk = Walk::from(end.unwrap_or_else(|| end_on_borders(self.top, self.left, ends, scoring)));
        }
        match &mut self.task {
            Task::Fill(best) => **best = end.unwrap_or(**best),
            Task::Trace(walk) | Task::Solve(walk) => kept.trace(walk),
        }
        true
    }
}

/// All cells of a tile. Row 0 and column 0 are its borders.
struct Kept<'a, V> {
    columns: &'a [[V; 2]],
    depth: usize,
    base: i32,
    corner: i32,
    above: &'a [i32],
    query: &'a [u8],
    subject: &'a [u8],
    origin: (usize, usize),
    scoring: &'a Scoring,
    ends: Ends,
    taken: &'a [Mark],
}

impl<V: Vector> Kept<'_, V> {
    fn trace(&self, walk: &mut Walk) {
        let first_gap = self.scoring.gap_open + self.scoring.gap_extend;
        while walk.row > self.origin.0 && walk.column > self.origin.1 && !walk.is_done(self.ends) {
            let (row, column) = (walk.row - self.origin.0, walk.column - self.origin.1);
            let unpaired =
                walk.score - self.scoring.matrix.score_at(walk.row - 1, self.query[row - 1], self.subject[column - 1]);
            let is_free =
                || self.taken.binary_search(&Mark { column: column as u16 - 1, row: row as u16 - 1 }).is_err();
            let op = match walk.gap {
                Some(op) => op,
                None if self.any(row - 1, column - 1) == unpaired && is_free() => Op::Pair,
                None if self.cell(row, column, 1) == walk.score => Op::Deletion,
                None => Op::Insertion,
            };
            let (up, back) = (usize::from(op != Op::Deletion), usize::from(op != Op::Insertion));
            (walk.score, walk.gap) = match op {
                Op::Pair => (unpaired, None),
                _ if self.any(row - up, column - back) == walk.score + first_gap => (walk.score + first_gap, None),
                _ => (walk.score + self.scoring.gap_extend, Some(op)),
            };
            walk.row -= up;
            walk.column -= back;
            Run::append(&mut walk.ops, op, 1);
        }
    }

    fn cell(&self, row: usize, column: usize, plane: usize) -> i32 {
        let (row, depth) = (row as u32 - 1, self.depth as u32);
        self.columns[column * self.depth + (row % depth) as usize][plane].lane((row / depth) as usize) + self.base
    }

    fn any(&self, row: usize, column: usize) -> i32 {
        match (row, column) {
            (0, 0) => self.corner,
            (0, _) => self.above[column - 1],
            _ => self.cell(row, column, 0),
        }
    }
}
