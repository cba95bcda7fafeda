//! Sorts pairs into classes of like size, and decides how many lanes, warps and launches each class gets.

use crate::bio::alphabet::{PAD, WORD};
use crate::pairwise::outcome::Detail;
use crate::pairwise::{Pairing, Pairs};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

pub const WARP: usize = 32;
/// Rows of a lane.
pub const STRIP: usize = 16;
/// A band's profile and set-up take as long as this many steps.
const BAND_STEPS: usize = 8;
/// What a band's trip through memory adds to the time of a group of one lane.
const BORDER_COST: f64 = 0.15;
/// A warp should get at least this many tickets, or the last ones leave the device idle.
const TICKETS_PER_WARP: usize = 4;
/// The longest that one warp may work on one ticket: some tenths of a second.
const MOST_STEPS: usize = 1 << 21;
/// Spreading a pair over the device costs this many steps, besides one for each row and column.
const SPREAD_STEPS: usize = 4000;
/// How many pairs that are spread make progress at once.
const SPREAD_AT_ONCE: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sequence {
    pub start: u32,
    pub len: u32,
    pub index: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Class {
    pub end_ticket: u32,
    first_query: u32,
    queries: u32,
    first_subject: u32,
    subjects: u32,
    group: u32,
    border_len: u32,
}

pub struct Launch {
    pub classes: Vec<Class>,
    pub warps: usize,
    /// In units of 8 bytes.
    pub scratch_per_warp: usize,
}

/// What a plan must keep to.
#[derive(Clone, Copy)]
pub struct Limits {
    /// As many as the device runs at once.
    pub warps: usize,
    /// In units of 8 bytes.
    pub scratch: usize,
    /// If false, only pairs that a warp cannot take are spread.
    pub spreads_for_speed: bool,
}

pub struct Plan {
    /// The queries, then the subjects, each by falling size.
    pub sequences: Vec<Sequence>,
    pub text: Vec<u8>,
    pub launches: Vec<Launch>,
    /// The queries and subjects of the pairs that no launch takes.
    pub long_pairs: Vec<(usize, usize)>,
}

/// A class with a choice of group.
struct Shape {
    queries: Range<usize>,
    subjects: Range<usize>,
    group: usize,
    tickets: usize,
    /// Of one ticket.
    steps: usize,
    border_len: usize,
    scratch: usize,
}

/// Lengths of one class differ by a factor of two at most, or with `fine` by an eighth.
fn size_class(len: u32, fine: bool) -> u32 {
    let strips = len.div_ceil(STRIP as u32);
    if fine { strips.next_multiple_of((strips.next_power_of_two() / 16).max(1)) } else { strips.next_power_of_two() }
}

impl Plan {
    /// Runs on the current pool.
    pub fn new(pairs: &Pairs, detail: Detail, limits: Limits) -> Self {
        let mut text = Vec::new();
        let (mut queries, mut subjects) = (pack(pairs.queries, &mut text), pack(pairs.subjects, &mut text));
        let ranges: Vec<_> = if pairs.pairing == Pairing::Zip {
            let class =
                |(query, subject): &(Sequence, Sequence)| (size_class(query.len, true), size_class(subject.len, false));
            let mut both: Vec<_> = queries.into_iter().zip(subjects).collect();
            both.par_sort_by_cached_key(|pair| Reverse((class(pair), pair.1.len)));
            (queries, subjects) = both.iter().copied().unzip();
            runs(&both, class).into_iter().map(|range| (range.clone(), range)).collect()
        } else {
            queries.par_sort_by_key(|query| Reverse(query.len));
            subjects.par_sort_by_key(|subject| Reverse(subject.len));
            let columns = runs(&subjects, |subject| size_class(subject.len, false));
            let rows = runs(&queries, |query| size_class(query.len, true));
            rows.iter().flat_map(|rows| columns.iter().map(|columns| (rows.clone(), columns.clone()))).collect()
        };

        let all_steps = (pairs.cells() / (WARP * STRIP) as f64) as usize;
        let fair_steps = all_steps / (limits.warps * TICKETS_PER_WARP);
        let (mut shapes, mut long_pairs) = (Vec::new(), Vec::new());
        for (rows, columns) in ranges {
            let (some_queries, some_subjects) = (&queries[rows.clone()], &subjects[columns.clone()]);
            let longest = |list: &[Sequence]| list.iter().map(|sequence| sequence.len as usize).fold(0, usize::max);
            let (height, width) = (longest(some_queries), longest(some_subjects));
            let count = rows.len() * if pairs.pairing == Pairing::Zip { 1 } else { columns.len() };
            let shape = |group| Shape::new((rows.clone(), columns.clone()), count, (height, width), group, detail);
            let best = (1..=WARP).map(shape).min_by_key(|shape| shape.cost(fair_steps, limits)).expect("some group");
            // A traceback fills along the path twice more.
            let spread_steps = SPREAD_STEPS + (height + width) * if detail == Detail::Score { 1 } else { 3 };
            let warps = limits.warps.min(limits.scratch / best.scratch.max(1));
            let is_slower = |warps| {
                let side_by_side = count.div_ceil(SPREAD_AT_ONCE);
                limits.spreads_for_speed
                    && best.tickets.div_ceil(warps) * best.steps > fair_steps + side_by_side * spread_steps
            };
            if warps > 0 && best.steps <= MOST_STEPS && !is_slower(warps) {
                shapes.push(best);
                continue;
            }
            let members = (0..count).map(|at| match pairs.pairing {
                Pairing::Zip => (some_queries[at], some_subjects[at]),
                _ => (some_queries[at / columns.len()], some_subjects[at % columns.len()]),
            });
            let members = members.map(|(query, subject)| (query.index as usize, subject.index as usize));
            long_pairs.extend(members.filter(|(query, subject)| pairs.subjects_of(*query).contains(subject)));
        }
        queries.extend(subjects);
        Self { sequences: queries, text, launches: launches(shapes, limits), long_pairs }
    }
}

/// Appends the residues, each sequence padded to a word. A sequence that follows itself is stored once.
fn pack(list: &[&[u8]], text: &mut Vec<u8>) -> Vec<Sequence> {
    let (mut sequences, mut start) = (Vec::with_capacity(list.len()), 0);
    for (index, &residues) in list.iter().enumerate() {
        if index == 0 || !std::ptr::eq(list[index - 1], residues) {
            start = text.len() as u32;
            text.extend_from_slice(residues);
            text.resize(text.len().next_multiple_of(WORD), PAD);
        }
        sequences.push(Sequence { start, len: residues.len() as u32, index: index as u32 });
    }
    sequences
}

/// The stretches of a list whose keys are equal.
fn runs<T, K: PartialEq>(list: &[T], key: impl Fn(&T) -> K) -> Vec<Range<usize>> {
    let mut end = 0;
    let range = |run: &[T]| {
        end += run.len();
        end - run.len()..end
    };
    list.chunk_by(|a, b| key(a) == key(b)).map(range).collect()
}

impl Shape {
    fn new(
        (queries, subjects): (Range<usize>, Range<usize>),
        pairs: usize,
        (rows, columns): (usize, usize),
        group: usize,
        detail: Detail,
    ) -> Self {
        let (groups, bands) = (WARP / group, rows.div_ceil(STRIP * group));
        let band_steps = (columns + group - 1).next_multiple_of(4);
        let traces = detail != Detail::Score;
        let border_len = if traces || bands > 1 { ((columns + 1) * groups).next_multiple_of(WARP) } else { 0 };
        let scratch = border_len + if traces { bands * band_steps * WARP } else { 0 };
        let (tickets, steps) = (pairs.div_ceil(groups), bands * (band_steps + BAND_STEPS));
        Self { queries, subjects, group, tickets, steps, border_len, scratch }
    }

    /// First how far a ticket is beyond a warp's fair share of time or memory, then the time of a pair.
    fn cost(&self, fair_steps: usize, limits: Limits) -> (u64, u64) {
        let excess = (self.steps as f64 / fair_steps.max(1) as f64)
            .max(self.steps as f64 / MOST_STEPS as f64)
            .max((self.scratch * limits.warps.min(self.tickets)) as f64 / limits.scratch as f64)
            .max(self.scratch as f64 / limits.scratch as f64);
        let border = if self.border_len > 0 { BORDER_COST / self.group as f64 } else { 0.0 };
        let time = self.steps as f64 * (1.0 + border) / (WARP / self.group) as f64;
        // The bits of positive numbers sort as the numbers do.
        (excess.max(1.0).to_bits(), time.to_bits())
    }
}

/// Classes share a launch unless the scratch of the largest would leave the others too few warps.
fn launches(mut shapes: Vec<Shape>, limits: Limits) -> Vec<Launch> {
    let room_for = |shape: &Shape| limits.warps.min(limits.scratch / shape.scratch.max(1));
    shapes.sort_by_key(|shape| Reverse(shape.scratch));
    let (mut launches, mut rest) = (Vec::new(), &mut shapes[..]);
    while let Some(largest) = rest.first() {
        let (warps, scratch_per_warp) = (room_for(largest), largest.scratch);
        let count = rest.partition_point(|shape| 3 * room_for(shape) <= 4 * warps);
        let together = rest.split_off_mut(..count).expect("a part of the rest");
        together.sort_by_key(|shape| Reverse(shape.steps));
        let mut tickets = 0;
        let class = |shape: &Shape| {
            tickets += shape.tickets;
            Class {
                end_ticket: tickets as u32,
                first_query: shape.queries.start as u32,
                queries: shape.queries.len() as u32,
                first_subject: shape.subjects.start as u32,
                subjects: shape.subjects.len() as u32,
                group: shape.group as u32,
                border_len: shape.border_len as u32,
            }
        };
        let classes = together.iter().map(class).collect();
        launches.push(Launch { classes, warps: warps.min(tickets), scratch_per_warp });
    }
    launches
}
