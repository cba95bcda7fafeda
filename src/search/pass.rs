//! One pass of some queries over the database: what its workers share.

use super::fast::{DeviceTable, Table};
use super::program::Reader;
use super::thresholds::Thresholds;
use crate::bio::scoring::Scoring;
use crate::device::PerGpu;
use crate::error::Result;
use crate::pairwise::LONG_PAIR;
use crate::pipeline::{Batch, Piece, WorkerContext};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How scores are found. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sweep {
    /// Whichever is quicker, for each query and batch
    #[default]
    Auto,
    /// The upper bound and rescoring, wherever the scheme and the threshold allow
    Bound,
    /// Exact scores for every pair
    Exact,
}

/// A database of no more letters than this is too small to fill a GPU.
pub const SMALL_DATABASE: usize = 2 << 20;

/// Stands for the score of a long pair that is left to the reducer, which must sweep it anyway for its alignments.
pub const UNSCORED: i32 = i32::MAX - 2;

/// The exact score of a piece of the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scored {
    pub piece: u32,
    pub score: i32,
}

/// A pair that may be among the hits. Those of one batch come in the order of their queries, then of their pieces,
/// unless [`Pass::is_unordered`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub query: u32,
    pub piece: u32,
    pub score: i32,
}

/// Small portions bound the memory of those that wait for the reducer, however many pairs are hits.
pub fn send(context: &WorkerContext<Vec<Candidate>>, candidates: &[Candidate]) -> Result<()> {
    candidates.chunks(1 << 16).try_for_each(|some| context.send(some.to_vec()))
}

/// Matrix cells, in units of 1,024 so that a year of them fits.
#[derive(Default)]
pub struct CellCount(AtomicU64);

impl CellCount {
    pub fn add(&self, rows: usize, columns: usize) {
        self.0.fetch_add((rows as u64 * columns as u64 + 512) >> 10, Relaxed);
    }

    pub fn get(&self) -> f64 {
        self.0.load(Relaxed) as f64 * 1024.0
    }
}

/// Which kernels did the work. This depends on timing, unlike the results.
#[derive(Default)]
pub struct Cells {
    pub bounded: CellCount,
    pub exact: CellCount,
    pub rescored: CellCount,
}

impl Cells {
    pub fn absorb(&self, other: &Self) {
        for (own, other) in
            [(&self.bounded, &other.bounded), (&self.exact, &other.exact), (&self.rescored, &other.rescored)]
        {
            own.0.fetch_add(other.0.load(Relaxed), Relaxed);
        }
    }
}

/// What is wanted of one query.
#[derive(Clone, Copy)]
pub struct Quota {
    /// Hits to keep.
    pub keep: usize,
    /// Whether a pair's score alone says if it is among them, so that workers can drop the rest.
    pub scores_decide: bool,
}

pub struct Pass<'a> {
    pub queries: Vec<&'a [u8]>,
    /// Each query's [`Scoring::longest_span`].
    pub spans: Vec<Option<usize>>,
    pub quotas: Vec<Quota>,
    pub scoring: &'a Scoring,
    /// Residues on either side of an alignment that some piece must hold with it.
    pub context: usize,
    /// No shorter record is cut.
    pub least_piece: usize,
    /// For a database that must be translated.
    pub translation: Option<&'a Reader>,
    /// For fast mode, in which only the pairs that it seeds are scored.
    pub words: Option<Table>,
    pub words_on_gpus: PerGpu<DeviceTable>,
    /// Whether long pairs may stay [`UNSCORED`].
    pub leaves_long_pairs: bool,
    /// Whether the queries are so many, and the database so small, that they change places.
    pub swaps: bool,
    /// Whether the reducer takes the queries in any order, and examines their pairs while the batch is still swept.
    pub is_unordered: bool,
    pub thresholds: Thresholds,
    pub cells: Cells,
    pub sweep: Sweep,
    /// For each query, the database size from which the bound is worth another try.
    retry_bound_at: Vec<AtomicU64>,
}

impl<'a> Pass<'a> {
    /// It keeps every hit that reaches its threshold. Runs on the current thread pool.
    pub fn new(queries: Vec<&'a [u8]>, scoring: &'a Scoring, thresholds: Thresholds, sweep: Sweep) -> Self {
        let retry_bound_at = queries.iter().map(|_| AtomicU64::new(0)).collect();
        let spans = queries.par_iter().with_min_len(1 << 10).map(|query| scoring.longest_span(query)).collect();
        let (context, least_piece, translation, words, leaves_long_pairs, swaps, is_unordered, cells) =
            Default::default();
        let quotas = vec![Quota { keep: usize::MAX, scores_decide: true }; queries.len()];
        Self {
            queries,
            spans,
            quotas,
            scoring,
            context,
            least_piece,
            translation,
            words,
            words_on_gpus: PerGpu::default(),
            leaves_long_pairs,
            swaps,
            is_unordered,
            thresholds,
            cells,
            sweep,
            retry_bound_at,
        }
    }

    pub fn admits(&self, candidate: &Candidate) -> bool {
        candidate.score >= self.thresholds.get(candidate.query as usize)
    }

    pub fn leaves(&self, query: usize, piece: &Piece) -> bool {
        self.leaves_long_pairs && self.queries[query].len() * piece.len as usize >= LONG_PAIR
    }

    /// `promising` is the worker's guess that the bound will flag few pairs.
    pub fn tries_bound(&self, query: usize, batch: &Batch, promising: bool) -> bool {
        match self.sweep {
            Sweep::Auto => promising && batch.end.totals.residues >= self.retry_bound_at[query].load(Relaxed),
            Sweep::Bound => true,
            Sweep::Exact => false,
        }
    }

    /// Notes the time of the bound with its rescoring, as a share of an exact sweep's. After a loss the bound rests
    /// until the database has doubled, so the waste stays small.
    pub fn note_bound(&self, query: usize, batch: &Batch, cost: f64) {
        if cost > 1.0 {
            self.retry_bound_at[query].fetch_max(2 * batch.end.totals.residues, Relaxed);
        }
    }

    /// Raises the query's threshold to the worst score that this batch alone would keep, and gives that hit.
    pub fn raise_threshold(&self, query: usize, batch: &Batch, scored: &[Scored]) -> Option<Scored> {
        let Quota { keep, scores_decide: true } = self.quotas[query] else { return None };
        // Pieces of one record make one hit, so only whole records count.
        let mut whole: Vec<_> =
            scored.iter().filter(|hit| batch.pieces[hit.piece as usize].is_whole_record()).copied().collect();
        let last = *(whole.len() >= keep).then(|| whole.select_nth_unstable_by_key(keep - 1, rank).1)?;
        self.thresholds.raise(query, last.score);
        Some(last)
    }

    /// Those of a query's scores in one batch that can still be kept.
    pub fn select(
        &self,
        query: usize,
        batch: &Batch,
        mut scored: Vec<Scored>,
    ) -> impl Iterator<Item = Candidate> + use<> {
        let threshold = self.thresholds.get(query);
        scored.retain(|hit| hit.score >= threshold);
        if let Some(last) = self.raise_threshold(query, batch, &scored) {
            scored.retain(|hit| rank(hit) <= rank(&last));
        }
        scored.sort_unstable();
        scored.into_iter().map(move |Scored { piece, score }| Candidate { query: query as u32, piece, score })
    }

    pub fn rows(&self) -> usize {
        self.queries.iter().map(|query| query.len()).sum()
    }
}

fn rank(hit: &Scored) -> (i32, u32) {
    (-hit.score, hit.piece)
}
