//! Holds every kernel of `search` against the scalar reference, on seeded cases.
//!
//! A query's threshold is set to the exact score of one of its pairs. A bound that fell below that score would lose the
//! pair, so this also shows that the bound is one.

use super::cpu::CpuWorker;
use super::gpu::{GpuWorker, Mode, Shape};
use super::pass::{Candidate, Pass, Sweep};
use super::thresholds::Thresholds;
use crate::bio::alphabet::{CODES, code};
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::Slot;
use crate::error::{Error, Result};
use crate::pairwise::{cases, reference};
use crate::pipeline::{Backend, Batch, Layout, Worker};
use fastrand::Rng;
use rayon::prelude::*;

struct Case {
    name: &'static str,
    scoring: Scoring,
    queries: Vec<Vec<u8>>,
    batch: Batch,
    /// `[query][record]`, from the reference.
    scores: Vec<Vec<i32>>,
}

pub fn check(backend: &Backend, pool: &rayon::ThreadPool, seed: u64) -> Result<u64> {
    let mut random = Rng::with_seed(seed);
    let mut comparisons = 0;
    for case in pool.install(|| all_cases(&mut random))? {
        let mut run =
            |sweep, shape| case.run(backend, pool, sweep, shape, &mut random).map(|count| comparisons += count);
        match backend {
            Backend::Cpu(_) => {
                [Sweep::Bound, Sweep::Bound, Sweep::Exact].into_iter().try_for_each(|sweep| run(sweep, None))?
            }
            // With no shape, the 32-bit kernel takes every pair.
            Backend::Gpu(gpus) => (Shape::all_for(&gpus[0]).map(Some).chain([None])).try_for_each(|shape| {
                run(
                    if shape.is_some_and(|shape| shape.mode == Mode::Bound) { Sweep::Bound } else { Sweep::Exact },
                    shape,
                )
            })?,
        }
    }
    Ok(comparisons)
}

fn all_cases(random: &mut Rng) -> Result<Vec<Case>> {
    let built_in = |name| {
        let (matrix, (gap_open, gap_extend)) = Matrix::built_in(name).expect("a built-in name");
        Scoring { matrix, gap_open, gap_extend }
    };
    let mut all = Vec::new();
    for scoring in cases::schemes(random).into_iter().chain(["BLOSUM45", "PAM30"].map(built_in)) {
        let mut queries = Vec::new();
        for border in [1, 4, 16, 24, 32, 36, 48, 72, 96] {
            let len = (border + random.usize(..3)).max(2) - 1;
            queries.push(letters(random, len));
        }
        let records = relatives(random, &queries, 36, 90);
        all.push(Case::new("short joined queries", scoring, queries, &records)?);
    }

    // Every shape's tiles end at one of these lengths.
    let queries: Vec<_> = [255, 257, 511, 512, 769, 1024, 1025, 1151, 1153, 1536, 1537, 2304, 3073]
        .map(|len| letters(random, len))
        .into();
    let records = relatives(random, &queries, 26, 48);
    all.push(Case::new("tile borders", built_in("BLOSUM62"), queries, &records)?);

    let query = letters(random, 3100);
    let across = |border: usize| [&query[border - 30..border - 2], &query[border + 3..border + 25]].concat();
    let records: Vec<_> = [512, 768, 1024, 1152, 1536, 2048, 2304, 3072].map(across).into();
    for matrix in ["BLOSUM62", "BLOSUM45"] {
        all.push(Case::new("gaps across tiles", built_in(matrix), vec![query.clone()], &records)?);
    }

    // The rescoring kernel hands a band's last row on in stints of 64 columns.
    let query = letters(random, 600);
    let records: Vec<_> = (61..67)
        .chain(125..131)
        .chain([193])
        .map(|len| cases::relative(random, &query[260 - len..][..len], len))
        .collect();
    all.push(Case::new("band borders", built_in("BLOSUM62"), vec![query], &records)?);

    let queries = vec![letters(random, 150), letters(random, 70)];
    let records: Vec<_> = (1020..1024)
        .map(|len| [letters(random, len - 40), queries[len % 2].clone(), letters(random, 1100)].concat())
        .collect();
    for matrix in ["BLOSUM62", "BLOSUM50"] {
        all.push(Case::new("long records", built_in(matrix), queries.clone(), &records)?);
    }

    // Each gap costs a little less than the match after it gains, so the best alignment is nearly as long as any can be.
    let query = b"ACDEFGHIKLMNPQRSTVWY".map(code).to_vec();
    let filler = |len| vec![code(b'X'); len];
    let spread = query.chunks(1).collect::<Vec<_>>().join(&filler(18)[..]);
    let records: Vec<_> =
        (0..8).map(|shift| [filler(400 + shift), spread.clone(), filler(9 * shift)].concat()).collect();
    let scoring = Scoring { matrix: Matrix::uniform(20, -20), gap_open: 1, gap_extend: 1 };
    all.push(Case::new("alignments across stretches", scoring, vec![query], &records)?);

    let queries = vec![letters(random, 1150), letters(random, 100)];
    let mut records: Vec<_> =
        [1150, 1, 3, 4, 5, 60, 250, 260, 270, 520, 530].map(|len| queries[0][..len].to_vec()).into();
    records.insert(1, queries[1].clone());
    all.push(Case::new(
        "overflow",
        Scoring { matrix: Matrix::uniform(60, -40), gap_open: 20, gap_extend: 3 },
        queries,
        &records,
    )?);
    Ok(all)
}

/// Mostly the twenty amino acids, with the odd letters now and then.
fn letters(random: &mut Rng, len: usize) -> Vec<u8> {
    let usual = b"ACDEFGHIKLMNPQRSTVWY".map(code);
    (0..len).map(|_| if random.u8(..20) == 0 { random.u8(1..CODES as u8) } else { usual[random.usize(..20)] }).collect()
}

/// Records whose best alignments lie anywhere in a query, or end on the last residue of both.
fn relatives(random: &mut Rng, queries: &[Vec<u8>], count: usize, longest: usize) -> Vec<Vec<u8>> {
    let relative = |index: usize| {
        let (query, len) = (&queries[index % queries.len()], random.usize(1..longest));
        if index < queries.len() {
            let flank = random.usize(..4);
            return [&letters(random, flank), &query[query.len().saturating_sub(len)..]].concat();
        }
        let from = random.usize(..query.len());
        cases::relative(random, &query[from..query.len().min(from + 2 * len)], len)
    };
    (0..count).map(relative).collect()
}

impl Case {
    fn new(name: &'static str, scoring: Scoring, queries: Vec<Vec<u8>>, records: &[Vec<u8>]) -> Result<Self> {
        let scores_of =
            |query: &Vec<u8>| records.iter().map(|record| reference::local_score(query, record, &scoring)).collect();
        let scores = queries.par_iter().map(scores_of).collect();
        Ok(Self { name, batch: Batch::of_records(records)?, scoring, queries, scores })
    }

    fn run(
        &self,
        backend: &Backend,
        pool: &rayon::ThreadPool,
        sweep: Sweep,
        shape: Option<Shape>,
        random: &mut Rng,
    ) -> Result<u64> {
        let queries: Vec<_> = self.queries.iter().map(Vec::as_slice).collect();
        let thresholds = Thresholds::new(&queries, 1, None);
        let mut expected = Vec::new();
        for (query, scores) in self.scores.iter().enumerate() {
            if sweep == Sweep::Bound {
                let mut best_first = scores.clone();
                best_first.sort_unstable_by_key(|&score| -score);
                thresholds.raise(query, best_first[random.usize(..scores.len().min(4))]);
            }
            let reached = (0..).zip(scores).filter(|(_, score)| **score >= thresholds.get(query));
            expected.extend(reached.map(|(piece, &score)| Candidate { query: query as u32, piece, score }));
        }

        let pass = Pass::new(queries, &self.scoring, thresholds, sweep);
        let mut worker: Box<dyn Worker<_>> = match backend {
            Backend::Cpu(simd) => Box::new(CpuWorker::new(&pass, *simd)),
            Backend::Gpu(gpus) => {
                let size = self.batch.text().len().max(1 << 15);
                let layout = Layout { batch: size, first_batch: size, piece: size, overlap: None };
                Box::new(GpuWorker::new(&pass, Slot::new(&gpus[0])?, &layout, shape.into_iter())?)
            }
        };
        let mut found = worker.collect(&self.batch, pool)?.concat();
        found.sort_unstable();
        if let Some(at) = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at)) {
            let kernel = shape.map_or_else(|| format!("{sweep:?}"), |shape| shape.kernel_name(&self.scoring));
            let (name, open, extend) = (self.name, self.scoring.gap_open, self.scoring.gap_extend);
            let (found, expected) = (found.get(at), expected.get(at));
            return Err(Error::Check(format!(
                "{kernel}, {name}, gaps {open}/{extend}: found {found:?}, expected {expected:?}"
            )));
        }
        Ok((self.queries.len() * self.batch.pieces.len()) as u64)
    }
}
