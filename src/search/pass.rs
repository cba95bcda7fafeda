//! One pass of some queries over the database: the job that the pipeline runs, and what its workers share.

use super::cpu::CpuWorker;
use super::fast::Table;
use super::gpu::{GpuWorker, Shape};
use super::program::Reader;
use super::thresholds::Thresholds;
use super::translator::{Translator, translated};
use crate::bio::scoring::Scoring;
use crate::device::{Simd, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Job, Layout, Sink, Worker};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Longer than any known protein, so that those are never cut.
const USUAL_PIECE: usize = 1 << 16;
const LONGEST_PIECE: usize = 1 << 25;
/// Where pieces cannot overlap enough, no record may be longer than this.
const LONGEST_UNCUT: usize = 1 << 22;

/// How scores are found. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Sweep {
    /// Whichever is quicker, for each query and batch
    #[default]
    Auto,
    /// The upper bound and rescoring, wherever the scheme and the threshold allow
    Bound,
    /// Exact scores for every pair
    Exact,
}

/// The exact score of a piece of the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scored {
    pub piece: u32,
    pub score: i32,
}

/// A pair that may be among the hits. Those of one batch come in the order of their queries, then of their pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub query: u32,
    pub piece: u32,
    pub score: i32,
}

/// Small portions bound the memory of those that wait for the reducer, however many pairs are hits.
pub fn send(sink: &Sink<Vec<Candidate>>, candidates: &[Candidate]) -> Result<()> {
    candidates.chunks(1 << 16).try_for_each(|some| sink.send(some.to_vec()))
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
    pub thresholds: Thresholds,
    pub cells: Cells,
    pub sweep: Sweep,
    /// For each query, the database size from which the bound is worth another try.
    retry_bound_at: Vec<AtomicU64>,
}

impl<'a> Pass<'a> {
    /// It keeps every hit that reaches its threshold.
    pub fn new(queries: Vec<&'a [u8]>, scoring: &'a Scoring, thresholds: Thresholds, sweep: Sweep) -> Self {
        let retry_bound_at = queries.iter().map(|_| AtomicU64::new(0)).collect();
        let spans = queries.iter().map(|query| scoring.longest_span(query)).collect();
        let (context, least_piece, translation, words, cells) = Default::default();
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
            thresholds,
            cells,
            sweep,
            retry_bound_at,
        }
    }

    pub fn admits(&self, candidate: &Candidate) -> bool {
        candidate.score >= self.thresholds.get(candidate.query as usize)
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

    fn translating<'b>(&'b self, worker: impl Worker<Vec<Candidate>> + 'b) -> Box<dyn Worker<Vec<Candidate>> + 'b> {
        match self.translation {
            Some(reader) => Box::new(Translator { reader, worker: Box::new(worker) }),
            None => Box::new(worker),
        }
    }

    fn rows(&self) -> usize {
        self.queries.iter().map(|query| query.len()).sum()
    }
}

fn rank(hit: &Scored) -> (i32, u32) {
    (-hit.score, hit.piece)
}

impl Job for Pass<'_> {
    type Found = Vec<Candidate>;

    /// Large enough to fill the hardware, and otherwise small enough to end within seconds, for the sake of checkpoints.
    fn batch_size(&self, on_gpu: bool) -> usize {
        let (cells, least, most) = if on_gpu { (1 << 45, 16 << 20, 64 << 20) } else { (1 << 40, 2 << 20, 16 << 20) };
        // With so little to compute, the time goes into reading, and smaller buffers are ready sooner.
        let most = if self.rows() < 256 { most.min(32 << 20) } else { most };
        // Fast mode holds a bit for each pair of a batch: 128 MiB at most.
        let most_seeded = if self.words.is_some() { (1 << 36) / self.queries.len() } else { most };
        (cells / self.rows().max(1)).clamp(least, most).min(most_seeded)
    }

    /// Pieces overlap by the longest span of an alignment, so every alignment lies whole in one of them.
    fn layout(&self, on_gpu: bool, batch_size: usize) -> Layout {
        let span = self.spans.iter().try_fold(0, |longest, &span| Some(span?.max(longest)));
        // Codons may start in any phase.
        let in_letters = |span: usize| if self.translation.is_some() { 3 * span + 2 } else { span };
        let overlap = span.map(|span| in_letters(span + 2 * self.context)).filter(|&span| span <= LONGEST_PIECE / 2);
        let usual = batch_size.min(USUAL_PIECE).max(self.least_piece);
        let piece = overlap.map_or(LONGEST_UNCUT, |overlap| usual.max(4 * overlap).min(LONGEST_PIECE));
        // A GPU needs thresholds before it can use the bound, and until then reports the score of every pair.
        let few_pairs = ((1 << 30) / self.queries.len().max(1)).max(1 << 18);
        let first_batch = if on_gpu { few_pairs.min(batch_size / 4) } else { batch_size };
        Layout { batch: batch_size, first_batch, piece, overlap }
    }

    fn cells_per_residue(&self) -> u64 {
        let frames = self.translation.map_or(3, |reader| reader.program.subject_readings().len());
        (self.rows() * frames / 3) as u64
    }

    fn wants_third_worker(&self) -> bool {
        true
    }

    fn cpu_worker(&self, simd: Simd) -> Box<dyn Worker<Self::Found> + '_> {
        self.translating(CpuWorker::new(self, simd))
    }

    fn gpu_worker(&self, slot: Slot, layout: &Layout) -> Result<Box<dyn Worker<Self::Found> + '_>> {
        let shapes = Shape::all_for(&slot.gpu);
        let layout = if self.translation.is_some() { &translated(layout) } else { layout };
        Ok(self.translating(GpuWorker::new(self, slot, layout, shapes)?))
    }
}
