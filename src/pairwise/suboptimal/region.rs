//! The tiles that some alignments above a threshold pass through, with their borders. All other cells count as zero.

use super::starts::Starts;
use crate::device::vector::dispatch;
use crate::error::Result;
use crate::pairwise::ends::End;
use crate::pairwise::taken::{Mark, Place, Taken};
use crate::pairwise::tile::{Edge, Task, Tile, Walk};
use crate::pairwise::{Alignment, Pair};
use crate::stop::Stop;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// What all regions of a round share.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub pair: Pair<'a>,
    pub starts: &'a Starts<'a>,
    /// By earlier rounds.
    pub taken: &'a Taken,
    pub least: i32,
    /// Whether a path leaves a tile only if it can reach the best score in that tile. Most cells that an alignment
    /// raises are then never filled. But weaker paths are followed later, so the region cannot be split.
    pub is_lazy: bool,
}

pub struct Region<'a> {
    round: Round<'a>,
    tiles: HashMap<Place, Filled>,
    /// Of the tiles that this region's alignments have passed.
    marks: HashMap<Place, Vec<Mark>>,
    /// The best end of each tile that has one: its score, column and row, in the order of the tie rule.
    ends: BTreeSet<(Reverse<i32>, usize, usize)>,
    /// No tile from this column on is filled yet. Those that a path leads to wait.
    end_column: usize,
    waiting: HashSet<Place>,
}

/// The borders are empty where they lead nowhere.
#[derive(Default)]
struct Filled {
    bottom: Vec<Edge>,
    right: Vec<Edge>,
    best: Option<End>,
    /// Whether a path that can reach the threshold goes on into each of [`after`].
    leads: [bool; 3],
}

impl Filled {
    fn borders(&self) -> [&[Edge]; 3] {
        borders(&self.bottom, &self.right)
    }
}

/// What a tile hands to each of [`after`].
fn borders<'a>(bottom: &'a [Edge], right: &'a [Edge]) -> [&'a [Edge]; 3] {
    [bottom, right, &right[right.len().saturating_sub(1)..]]
}

/// The tiles below, to the right, and across the corner.
fn after((column, row): Place) -> [Place; 3] {
    [(column, row + 1), (column + 1, row), (column + 1, row + 1)]
}

fn before((column, row): Place) -> [Place; 3] {
    [(column, row.wrapping_sub(1)), (column.wrapping_sub(1), row), (column.wrapping_sub(1), row.wrapping_sub(1))]
}

fn rank(end: End) -> (Reverse<i32>, usize, usize) {
    (Reverse(end.score), end.column, end.row)
}

impl<'a> Region<'a> {
    pub fn new(round: Round<'a>, end_column: usize) -> Self {
        let (tiles, marks, ends, waiting) = Default::default();
        Self { round, tiles, marks, ends, end_column, waiting }
    }

    pub fn len(&self) -> usize {
        self.tiles.len()
    }

    pub fn has_alignments(&self) -> bool {
        !self.ends.is_empty()
    }

    /// Whether a path goes on beyond the columns that it has taken in.
    pub fn leads_on(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Takes in the columns up to this one. Gives up, and `false`, when it has more than `most` tiles.
    pub fn grow(&mut self, end_column: usize, most: usize) -> Result<bool> {
        let Round { starts, least, .. } = self.round;
        let mut stale = std::mem::take(&mut self.waiting);
        stale.extend((self.end_column..end_column).flat_map(|column| starts.reaching(column, least)));
        self.end_column = end_column;
        self.fill(stale, most)
    }

    /// Takes out each set of connected tiles that nothing can join any more.
    pub fn split_off_complete(&mut self) -> Vec<Self> {
        let (mut complete, mut open) = (Vec::new(), HashMap::default());
        for first in self.tiles.keys().copied().collect::<Vec<_>>() {
            let (mut part, mut next) = (Self::new(self.round, self.end_column), vec![first]);
            while let Some(place) = next.pop() {
                if let Some(tile) = self.tiles.remove(&place) {
                    let leads_here = |side: usize| self.leading(place, side).is_some();
                    next.extend((0..3).filter(|&side| tile.leads[side]).map(|side| after(place)[side]));
                    next.extend((0..3).filter(|&side| leads_here(side)).map(|side| before(place)[side]));
                    part.tiles.insert(place, tile);
                }
            }
            if self.end_column < self.round.starts.columns.end
                && part.tiles.keys().any(|place| place.0 + 1 == self.end_column)
            {
                open.extend(part.tiles);
                continue;
            }
            part.ends = part.tiles.values().filter_map(|tile| tile.best).map(rank).collect();
            part.ends.iter().for_each(|end| _ = self.ends.remove(end));
            complete.extend(Some(part).filter(Self::has_alignments));
        }
        self.tiles = open;
        complete
    }

    /// From the best down.
    pub fn alignments(&mut self, most: usize) -> Result<Vec<Alignment>> {
        let mut found = Vec::new();
        while let Some(&(Reverse(score), column, row)) = self.ends.first() {
            found.push(self.trace(End { score, row, column }));
            if found.len() == most {
                break;
            }
            let Taken(passed) = Taken::of(&found[found.len() - 1..], self.round.starts.side);
            for (&place, new) in &passed {
                let marks = self.marks.entry(place).or_insert_with(|| self.round.taken.at(place).to_vec());
                marks.extend(new);
                marks.sort();
            }
            self.fill(passed.into_keys().collect(), usize::MAX)?;
        }
        Ok(found)
    }

    fn trace(&self, end: End) -> Alignment {
        let (mut walk, ends, side) = (Walk::from(end), self.round.pair.ends, self.round.starts.side);
        while !walk.is_done(ends) {
            let cell = (walk.row, walk.column);
            let place = ((cell.1 - 1) / side, (cell.0 - 1) / side);
            walk.score += self.lift(place);
            self.run(place, cell, Task::Trace(&mut walk));
            walk.score -= self.lift(place);
        }
        Alignment::from_traceback(walk.end, (walk.row, walk.column), walk.ops, ends)
    }

    /// Fills these tiles, and those that their new borders matter to. A tile waits for the stale ones before it.
    fn fill(&mut self, mut stale: HashSet<Place>, most: usize) -> Result<bool> {
        let mut ready: Vec<_> = stale.iter().copied().collect();
        while !ready.is_empty() && self.len() <= most {
            ready.sort_unstable();
            ready.dedup();
            ready.retain(|&place| stale.contains(&place) && !before(place).iter().any(|other| stale.contains(other)));
            let filled =
                |&place: &Place| self.round.pair.stop.map_or(Ok(()), Stop::check).map(|()| (place, self.filled(place)));
            let filled: Vec<_> = ready.par_iter().with_min_len(2).map(filled).collect::<Result<_>>()?;
            ready = filled.iter().flat_map(|(place, _)| after(*place)).collect();
            for (place, tile) in filled {
                let old = self.tiles.remove(&place);
                for (side, next) in after(place).into_iter().enumerate() {
                    let led = old.as_ref().filter(|old| old.leads[side]).map(|old| old.borders()[side]);
                    if led != tile.leads[side].then_some(tile.borders()[side]) {
                        if next.0 < self.end_column {
                            stale.insert(next)
                        } else {
                            self.waiting.insert(next)
                        };
                    }
                }
                old.and_then(|old| old.best).map(|end| self.ends.remove(&rank(end)));
                self.ends.extend(tile.best.map(rank));
                self.tiles.insert(place, tile);
                stale.remove(&place);
            }
        }
        Ok(self.len() <= most)
    }

    /// That one of [`before`], if it leads here.
    fn leading(&self, place: Place, side: usize) -> Option<&Filled> {
        self.tiles.get(&before(place)[side]).filter(|tile| tile.leads[side])
    }

    /// Whether a path that enters with this score can reach the goal. Inside a gap, both of its parts pay for opening it.
    fn leads_to(&self, score: i32, next: Place, goal: i32) -> bool {
        let needed = |onward: i32| goal - self.round.pair.scoring.gap_open - onward;
        self.round.starts.at(next).map(needed).is_some_and(|needed| score >= needed.max(1))
    }

    /// In a tile where no alignment starts, the paths that enter are raised by this much, which sets them apart from
    /// those that start there by chance. Otherwise chance would lead on from every tile to the next.
    fn lift(&self, place: Place) -> i32 {
        self.round.starts.at(place).filter(|&best| best < self.round.least).unwrap_or(0)
    }

    fn filled(&self, place: Place) -> Filled {
        let (Round { pair, starts, least, .. }, nowhere, lift) = (self.round, usize::MAX, self.lift(place));
        let is_entered = (0..3).any(|side| self.leading(place, side).is_some());
        if !is_entered && starts.at(place) < Some(least) {
            return Filled::default();
        }
        let last =
            (pair.query.len().min((place.1 + 1) * starts.side), pair.subject.len().min((place.0 + 1) * starts.side));
        let mut best = End { score: least + lift, row: nowhere, column: nowhere };
        let (bottom, right) = self.run(place, last, Task::Fill(&mut best));
        let (next, borders) = (after(place), borders(&bottom, &right[1..]));
        let highest = |border: &[Edge]| border.iter().map(|edge| edge.any).fold(0, i32::max) - lift;
        let goal = if self.round.is_lazy { best.score - lift } else { least };
        let leads = std::array::from_fn(|side| self.leads_to(highest(borders[side]), next[side], goal));
        let kept = |border, leads| if leads { self.shifted(border, -lift) } else { Vec::new() };
        Filled {
            bottom: kept(borders[0], leads[0]),
            right: kept(borders[1], leads[1] || leads[2]),
            best: Some(End { score: best.score - lift, ..best }).filter(|end| end.row != nowhere),
            leads,
        }
    }

    /// Adds to every score that is positive both before and after. The others become zero.
    fn shifted(&self, border: &[Edge], by: i32) -> Vec<Edge> {
        let zero = Edge::zero(self.round.pair.scoring);
        let shift = |score: i32, zero: i32| if score.min(score + by) > 0 { score + by } else { zero };
        border.iter().map(|edge| Edge { any: shift(edge.any, zero.any), gap: shift(edge.gap, zero.gap) }).collect()
    }

    /// Does the task on a tile up to this row and column, and gives its borders afterwards.
    fn run(&self, place: Place, (row, column): (usize, usize), task: Task) -> (Vec<Edge>, Vec<Edge>) {
        let Pair { query, subject, scoring, ends, simd, .. } = self.round.pair;
        let origin = (place.1 * self.round.starts.side, place.0 * self.round.starts.side);
        let (query, subject) = (&query[origin.0..row], &subject[origin.1..column]);
        let entering = |side: usize, len: usize| match self.leading(place, side) {
            Some(tile) => self.shifted(&tile.borders()[side][..len], self.lift(place)),
            None => vec![Edge::zero(scoring); len],
        };
        let (mut top, mut left) = (entering(0, subject.len()), [entering(2, 1), entering(1, query.len())].concat());
        let taken = self.marks.get(&place).map_or(self.round.taken.at(place), Vec::as_slice);
        dispatch(simd, Tile { query, subject, origin, top: &mut top, left: &mut left, scoring, ends, taken, task });
        (top, left)
    }
}
