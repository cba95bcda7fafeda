//! Search on the CPU: bound or score every pair in bytes, then rescore in ever wider cells where needed.

mod lanes;
mod schedule;
mod sweep;

use super::fast::survivors_on_cpu;
use super::pass::{Candidate, Pass, Quota, Scored, UNSCORED, send};
use crate::device::{Simd, vector};
use crate::error::Result;
use crate::pairwise::{Ends, Pair};
use crate::pipeline::{Batch, Worker, WorkerContext};
use crate::stop::Stop;
use lanes::Lanes;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::marker::PhantomData;
use std::sync::OnceLock;
use sweep::{Bound, ByteScoring, Exact, OVERFLOW, Recurrence, Sweep, Width};

/// Short queries share the work of building a block's profile, up to this many rows, which stay in the cache.
const GROUP_ROWS: usize = 384;
/// Groups in flight for each thread. Their candidates are held until all are done.
const GROUPS_PER_THREAD: usize = 8;
/// The bound's time as a share of an exact sweep's.
const BOUND_COST: f64 = 0.7;

pub struct CpuWorker<'a> {
    pass: &'a Pass<'a>,
    simd: Simd,
    /// Without it, every pair goes to the 32-bit kernel.
    bytes: Option<ByteScoring>,
}

/// The work on one batch.
struct Scan<'a> {
    pass: &'a Pass<'a>,
    simd: Simd,
    bytes: &'a ByteScoring,
    batch: &'a Batch,
    stop: &'a Stop,
}

/// Queries that are swept together.
struct Group<'a> {
    queries: &'a [usize],
    /// Those for the bound and those for exact scores. Chosen when the first share is due, by the latest thresholds.
    swept: OnceLock<[Vec<usize>; 2]>,
}

/// What a sweep of one share found for each query.
type OfShare = Vec<Vec<Scored>>;

impl<'a> CpuWorker<'a> {
    pub fn new(pass: &'a Pass, simd: Simd) -> Self {
        Self { pass, simd, bytes: ByteScoring::new(pass.scoring).filter(|_| pass.scoring.matrix.profile().is_none()) }
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut rows) = (Vec::<Vec<_>>::new(), 0);
        for (index, query) in self.pass.queries.iter().enumerate() {
            rows += query.len();
            match groups.last_mut() {
                Some(group) if rows <= GROUP_ROWS => group.push(index),
                _ => {
                    groups.push(vec![index]);
                    rows = query.len();
                }
            }
        }
        groups
    }
}

impl Worker<Vec<Candidate>> for CpuWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Candidate>>) -> Result<()> {
        let (pass, simd, stop) = (self.pass, self.simd, context.stop);
        pass.thresholds.raise_for_database(batch.end.totals.residues);
        let seed = |table| context.pool.install(|| survivors_on_cpu(table, batch, simd, stop));
        let survivors = pass.words.as_ref().map_or(Ok(None), seed)?;
        let limits = |query: usize| survivors.as_ref().filter(|survivors| survivors.limits(query));
        let is_swept = (0..pass.queries.len()).any(|query| limits(query).is_none());
        let mut pieces: Vec<_> = (0..batch.pieces.len() as u32).filter(|_| is_swept).collect();
        let lanes = Width::Bits8.lanes(simd);
        // So few pieces may leave most lanes idle.
        let alone = match self.bytes {
            Some(_) if pieces.len() > 16 * lanes => 0,
            Some(_) => lanes::sort_out_long(batch, &mut pieces, lanes),
            None => pieces.len(),
        };
        let (long, short) = pieces.split_at(alone);
        let scan = self.bytes.as_ref().map(|bytes| Scan { pass, simd, bytes, batch, stop });
        let scan = scan.map(|scan| (context.pool.install(|| scan.deal(short, Width::Bits8)), scan));
        let swept = |group: &Group| group.queries.iter().copied().filter(|&query| limits(query).is_none()).collect();
        let sweep_share = |group: &Group, share: usize| {
            let (shares, scan) = scan.as_ref().expect("there are shares");
            let [bounded, exact] = group.swept.get_or_init(|| scan.choose_sweeps(swept(group)));
            let bounds = scan.sweep::<Bound>(bounded, &shares[share], Width::Bits8)?;
            Ok([bounds, scan.sweep::<Exact>(exact, &shares[share], Width::Bits8)?])
        };
        let finish = |group: &Group, of_shares: Vec<Result<[OfShare; 2]>>| {
            let mut found = Vec::new();
            for &query in group.queries {
                let Some(pieces) = limits(query).map(|survivors| survivors.of(query)) else { continue };
                let residues = pieces.iter().map(|&piece| batch.pieces[piece as usize].len as usize).sum();
                pass.cells.rescored.add(pass.queries[query].len(), residues);
                let scored = match &scan {
                    Some((_, scan)) if !pieces.is_empty() => scan.score(query, pieces, Width::Bits16)?,
                    _ => score_singly(pass, simd, query, batch, &pieces, stop)?,
                };
                found.extend(pass.select(query, batch, scored));
            }
            let in_lanes = match scan.as_ref().zip(group.swept.get()) {
                Some(((_, scan), swept)) => scan.conclude(swept, of_shares.into_iter().collect::<Result<_>>()?)?,
                None => swept(group).into_iter().map(|query| (query, Vec::new())).collect(),
            };
            for (query, mut scored) in in_lanes {
                scored.extend(score_singly(pass, simd, query, batch, long, stop)?);
                found.extend(pass.select(query, batch, scored));
            }
            found.sort_unstable();
            Ok(found)
        };
        let shares = scan.as_ref().map_or(0, |(shares, _)| shares.len());
        for groups in self.groups().chunks(GROUPS_PER_THREAD * context.pool.current_num_threads()) {
            let mut groups: Vec<_> = groups.iter().map(|queries| Group { queries, swept: OnceLock::new() }).collect();
            // A long query's rescoring is a chain of steps, which should run beside the sweeps of the others.
            groups.sort_by_key(|group| Reverse(pass.queries[group.queries[0]].len()));
            let found = schedule::in_order(context.pool, &groups, shares, sweep_share, finish);
            let mut found: Vec<Vec<_>> = found.into_iter().collect::<Result<_>>()?;
            found.sort_unstable_by_key(|group| group.first().copied());
            send(context, &found.concat())?;
        }
        Ok(())
    }
}

impl Scan<'_> {
    fn deal(&self, pieces: &[u32], width: Width) -> Vec<Lanes> {
        let lanes = width.lanes(self.simd);
        lanes::shares(self.batch, pieces, lanes)
            .into_par_iter()
            .map(|share| Lanes::new(self.batch, share, lanes))
            .collect()
    }

    fn choose_sweeps(&self, queries: Vec<usize>) -> [Vec<usize>; 2] {
        let (bounded, exact): (Vec<_>, Vec<_>) = queries.iter().partition(|&&query| self.tries_bound(query));
        let rows = |queries: &[usize]| queries.iter().map(|&query| self.pass.queries[query].len()).sum();
        self.pass.cells.bounded.add(rows(&bounded), self.batch.text().len());
        self.pass.cells.exact.add(rows(&exact), self.batch.text().len());
        [bounded, exact]
    }

    /// Each swept query, with those of its scores that reach the threshold.
    fn conclude(
        &self,
        [bounded, exact]: &[Vec<usize>; 2],
        of_shares: Vec<[OfShare; 2]>,
    ) -> Result<Vec<(usize, Vec<Scored>)>> {
        let of =
            |sweep: usize, place: usize| of_shares.iter().flat_map(|share| &share[sweep][place]).copied().collect();
        let from_bounds =
            bounded.par_iter().enumerate().map(|(place, &query)| (query, self.settle(query, of(0, place))));
        let from_scores =
            exact.par_iter().enumerate().map(|(place, &query)| (query, self.widen(query, of(1, place), Width::Bits8)));
        from_bounds.chain(from_scores).map(|(query, scored)| Ok((query, scored?))).collect()
    }

    /// The bound needs a threshold well above its slack, or a batch large enough to set one.
    fn tries_bound(&self, query: usize) -> bool {
        let Quota { keep, scores_decide } = self.pass.quotas[query];
        let selective = self.pass.thresholds.get(query) > 3 * self.bytes.slack()
            || (scores_decide && keep < self.batch.pieces.len() / 64);
        self.bytes.suits_bound() && self.pass.tries_bound(query, self.batch, selective)
    }

    fn sweep<R: Recurrence>(&self, queries: &[usize], lanes: &Lanes, width: Width) -> Result<OfShare> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        let queries: Vec<_> =
            queries.iter().map(|&query| (self.pass.queries[query], self.pass.thresholds.get(query))).collect();
        let (scoring, stop, recurrence) = (self.bytes, self.stop, PhantomData);
        vector::dispatch(self.simd, Sweep::<R> { lanes, queries: &queries, scoring, stop, width, recurrence })
    }

    /// Exact scores for the bounds that reach the threshold. The highest go first, since they raise it for the rest.
    fn settle(&self, query: usize, mut bounds: Vec<Scored>) -> Result<Vec<Scored>> {
        let (mut scored, mut residues) = (Vec::new(), 0);
        let mut rescore = |bounds: &[Scored]| {
            residues += bounds.iter().map(|bound| self.batch.pieces[bound.piece as usize].len as usize).sum::<usize>();
            let (high, low): (Vec<&Scored>, Vec<_>) = bounds.iter().partition(|bound| bound.score == OVERFLOW);
            let score = |bounds: Vec<&Scored>, width| {
                self.score(query, bounds.iter().map(|bound| bound.piece).collect(), width)
            };
            let (high, low) = rayon::join(|| score(high, Width::Bits16), || score(low, Width::Bits8));
            Ok::<_, crate::error::Error>([high?, low?].concat())
        };
        let Quota { keep, scores_decide } = self.pass.quotas[query];
        let first = keep.saturating_mul(2);
        if scores_decide && bounds.len() / 2 > first {
            bounds.select_nth_unstable_by_key(first, |bound| Reverse(bound.score));
            scored = rescore(&bounds.drain(..first).collect::<Vec<_>>())?;
            self.pass.raise_threshold(query, self.batch, &scored);
            let threshold = self.pass.thresholds.get(query);
            bounds.retain(|bound| bound.score >= threshold);
        }
        scored.extend(rescore(&bounds)?);
        self.pass.cells.rescored.add(self.pass.queries[query].len(), residues);
        self.pass.note_bound(query, self.batch, BOUND_COST + residues as f64 / self.batch.text().len() as f64);
        Ok(scored)
    }

    /// Exact scores of these pieces, where they reach the threshold.
    fn score(&self, query: usize, mut pieces: Vec<u32>, width: Width) -> Result<Vec<Scored>> {
        let alone = lanes::sort_out_long(self.batch, &mut pieces, width.lanes(self.simd));
        let (long, short) = pieces.split_at(alone);
        let sweep = |lanes| Ok(self.sweep::<Exact>(&[query], &lanes, width)?.remove(0));
        let (singly, in_lanes) = rayon::join(
            || score_singly(self.pass, self.simd, query, self.batch, long, self.stop),
            || self.deal(short, width).into_par_iter().with_max_len(1).map(sweep).collect::<Result<Vec<_>>>(),
        );
        Ok([singly?, self.widen(query, in_lanes?.concat(), width)?].concat())
    }

    /// Scores again, in wider cells, the pieces that overflowed at this width.
    fn widen(&self, query: usize, mut scored: Vec<Scored>, width: Width) -> Result<Vec<Scored>> {
        let overflowed: Vec<_> = scored.extract_if(.., |hit| hit.score == OVERFLOW).map(|hit| hit.piece).collect();
        scored.extend(match width {
            Width::Bits8 if !overflowed.is_empty() => self.score(query, overflowed, Width::Bits16)?,
            _ => score_singly(self.pass, self.simd, query, self.batch, &overflowed, self.stop)?,
        });
        Ok(scored)
    }
}

fn score_singly(
    pass: &Pass,
    simd: Simd,
    query: usize,
    batch: &Batch,
    pieces: &[u32],
    stop: &Stop,
) -> Result<Vec<Scored>> {
    let score = |&piece: &u32| {
        if pass.leaves(query, &batch.pieces[piece as usize]) {
            return Ok(Scored { piece, score: UNSCORED });
        }
        let subject = batch.residues(&batch.pieces[piece as usize]);
        let (query, scoring, stop) = (pass.queries[query], pass.scoring, Some(stop));
        Ok(Scored { piece, score: Pair { query, subject, scoring, ends: Ends::Local, simd, stop }.score()? })
    };
    pieces.par_iter().map(score).collect()
}
