//! Lays queries out in tiles, choosing the kernel shapes that take the least time.

use super::frame::Frame;
use super::shapes::{Halves, Shape, WARP};
use bytemuck::{Pod, Zeroable};

/// A lead longer than any piece, so that none is cut.
pub const NO_OVERLAP: u32 = u32::MAX;

/// One half of one lane, as in `kernels/search_sweep.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Strip {
    table_row: u32,
    letters: u32,
    rows: u16,
    joined: u16,
    limit: u32,
}

/// A query as the sweeps see it.
#[derive(Clone, Copy)]
pub struct Rows {
    pub table_row: u32,
    pub letters: u32,
    pub len: usize,
    pub threshold: i32,
    /// Words of text that any of its alignments fits in.
    pub lead: u32,
}

/// One launch. Tiles run in order, since one may go on where the one before stopped.
pub struct Tile {
    pub shape: Shape,
    pub frame: Frame,
    /// One pair for each lane of a group.
    pub strips: Vec<[Strip; 2]>,
    /// At least that of each query here.
    pub lead: u32,
}

impl Tile {
    /// Over a text of this length.
    pub fn seconds(&self, columns: usize) -> f64 {
        let rows = 2 / self.shape.stretches() * self.strips.len() * self.shape.rows;
        (rows * columns) as f64 / (self.shape.tcups * 1e12)
    }

    pub fn continues(&self) -> bool {
        self.strips[0].iter().any(|strip| strip.joined != 0)
    }
}

/// Queries end to end for one shape: two strings, or one that fills both halves.
struct Chain<'a> {
    kernel: &'a (Shape, Frame),
    strings: [Vec<Rows>; 2],
    groups: Vec<usize>,
    time: f64,
}

/// `kernels` all have one mode and a limit for every threshold. `words` is the text for each multiprocessor.
pub fn plan(kernels: &[(Shape, Frame)], mut queries: Vec<Rows>, words: f64) -> Vec<Tile> {
    queries.sort_by_key(|query| std::cmp::Reverse(query.len));
    let quickest = |queries: &[Rows]| {
        let chains = kernels.iter().map(|kernel| Chain::new(kernel, queries, words));
        chains.min_by(|a, b| a.time.total_cmp(&b.time)).expect("the caller has a kernel")
    };
    let together = quickest(&queries);
    // A query longer than all the others together would leave half of every register idle.
    if let [longest, rest @ ..] = &queries[..]
        && longest.len > rest.iter().map(|query| query.len).sum()
    {
        let apart = [quickest(&[*longest]), quickest(rest)];
        if apart[0].time + apart[1].time < together.time {
            return apart.into_iter().flat_map(Chain::tiles).collect();
        }
    }
    together.tiles()
}

impl<'a> Chain<'a> {
    fn new(kernel: &'a (Shape, Frame), longest_first: &[Rows], words: f64) -> Self {
        let shape = kernel.0;
        let (mut strings, mut lanes) = ([Vec::new(), Vec::new()], [0, 0]);
        for query in longest_first {
            let shorter = usize::from(shape.halves == Halves::TwoQueries && lanes[1] < lanes[0]);
            strings[shorter].push(*query);
            lanes[shorter] += query.len.div_ceil(shape.rows);
        }
        if shape.halves == Halves::TwoSubjects {
            strings[1] = strings[0].clone();
        }
        let groups = cut_into_groups(shape, lanes[0].max(lanes[1]), words);
        let time = groups.iter().map(|&group| shape.tile_time(group, words)).sum();
        Self { kernel, strings, groups, time }
    }

    fn tiles(self) -> Vec<Tile> {
        let (shape, frame) = *self.kernel;
        let strips_of = |query: Rows| {
            let limit = frame.limit(query.threshold).expect("the caller checked the threshold");
            (0..query.len).step_by(shape.rows).map(move |row| Strip {
                table_row: query.table_row,
                letters: query.letters + row as u32,
                rows: (query.len - row).min(shape.rows) as u16,
                joined: u16::from(row > 0),
                limit,
            })
        };
        let idle = Strip { limit: frame.idle_limit(), ..Strip::zeroed() };
        let lead = self.strings.iter().flatten().map(|query| query.lead).fold(1, u32::max);
        let [low, high] =
            self.strings.map(|string| string.into_iter().flat_map(strips_of).chain(std::iter::repeat(idle)));
        let mut lanes = low.zip(high).map(<[Strip; 2]>::from);
        self.groups
            .iter()
            .map(|&group| Tile { shape, frame, lead, strips: lanes.by_ref().take(group).collect() })
            .collect()
    }
}

/// Full warps, and then smaller groups, several of which share a warp.
fn cut_into_groups(shape: Shape, lanes: usize, words: f64) -> Vec<usize> {
    let mut quickest = vec![(0.0, 0)];
    for rest in 1..=lanes % WARP {
        let choices = (1..=rest).map(|group| (shape.tile_time(group, words) + quickest[rest - group].0, group));
        quickest.push(choices.min_by(|a, b| a.0.total_cmp(&b.0)).expect("rest is at least 1"));
    }
    let mut groups = vec![WARP; lanes / WARP];
    let mut rest = lanes % WARP;
    while rest > 0 {
        groups.push(quickest[rest].1);
        rest -= quickest[rest].1;
    }
    groups
}
