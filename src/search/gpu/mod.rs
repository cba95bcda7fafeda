//! Search on a GPU: sweep with the bound, rescore what it flags, and sweep exactly where it flags too much.

mod frame;
mod launcher;
mod pace;
mod scaled;
mod shapes;
mod tiles;

pub use scaled::{OwnPair, OwnPairScorer};
pub use shapes::{Mode, Shape};

use super::fast::{GpuSeeder, Survivors};
use super::pass::{Candidate, Pass, Scored, Sweep, UNSCORED, send};
use crate::bio::alphabet::WORD;
use crate::device::{Gpu, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout, Worker, WorkerContext};
use frame::Frame;
use launcher::{Launcher, Pair, RESCORE, RESCORE_BAND};
use pace::Pace;
use shapes::Costs;
use std::ops::Range;
use std::sync::Arc;
use tiles::{NO_OVERLAP, Rows};

/// Cells between two looks at the thresholds: about a third of a second on an H100.
const UNIT_CELLS: usize = 1 << 42;
/// A threshold from fewer records than this for each hit kept lets the bound flag too many.
const RECORDS_PER_HIT: u64 = 256;

/// A sweep gives each piece one warp, and is not worth it if the longest is more than this part of the batch.
const FEW_PIECES: usize = 512;

pub struct GpuWorker<'a> {
    pass: &'a Pass<'a>,
    gpu: Arc<Gpu>,
    costs: Costs,
    launcher: Launcher<'a>,
    seeder: Option<GpuSeeder<'a>>,
    bound: Vec<(Shape, Frame)>,
    exact: Vec<(Shape, Frame)>,
    /// Where each query starts among the letters on the device.
    letters: Vec<u32>,
}

/// Some queries against one batch. They are numbered from 0 here, as its rows.
struct Unit<'a> {
    queries: Range<usize>,
    thresholds: Vec<i32>,
    reports: Vec<Reports>,
    batch: &'a Batch,
}

/// What a sweep said of one query.
#[derive(Clone, Default)]
struct Reports {
    scored: Vec<Scored>,
    /// Pieces that still need a score.
    flagged: Vec<u32>,
}

impl<'a> GpuWorker<'a> {
    /// Uses those of `shapes` that suit the scheme. With none, every pair is rescored.
    pub fn new(pass: &'a Pass, slot: Slot, layout: &Layout, shapes: impl Iterator<Item = Shape>) -> Result<Self> {
        let gpu = slot.gpu.clone();
        let seeder =
            pass.words.as_ref().map(|table| GpuSeeder::new(table, &pass.words_on_gpus, &slot, layout)).transpose()?;
        let launcher = Launcher::new(slot, layout, &pass.queries.concat(), pass.queries.len(), pass.scoring)?;
        let (bound, exact) = shapes
            .filter_map(|shape| Some((shape, Frame::new(shape, pass.scoring)?)))
            .partition(|(shape, _)| shape.mode == Mode::Bound);
        let letters =
            pass.queries.iter().scan(0, |next, query| Some(std::mem::replace(next, *next + query.len() as u32)));
        Ok(Self { pass, costs: Costs::on(&gpu), gpu, launcher, seeder, bound, exact, letters: letters.collect() })
    }

    /// It has no more pairs to score than the table has entries.
    fn unit_from(&self, first: usize, batch: &Batch, survivors: Option<&Survivors>) -> Range<usize> {
        let (pieces, mut pairs, mut cells) = (batch.pieces.len(), 0, 0);
        let fits = (first..self.pass.queries.len()).take_while(|&query| {
            let own = survivors.filter(|survivors| survivors.limits(query)).map_or(pieces, |few| few.count(query));
            pairs += own;
            cells += self.pass.queries[query].len() * (own * batch.text().len() / pieces);
            cells <= UNIT_CELLS && pairs <= self.launcher.table_rows() * pieces
        });
        first..first + fits.count().max(1)
    }

    /// The time to rescore these pieces, as a share of an exact sweep's.
    fn rescoring_cost(&self, query: usize, pieces: &[u32], batch: &Batch) -> f64 {
        let residues: u64 = pieces.iter().map(|&piece| u64::from(batch.pieces[piece as usize].len)).sum();
        let (len, share) = (self.pass.queries[query].len(), residues as f64 / batch.text().len() as f64);
        share * self.costs.rescore * len.next_multiple_of(RESCORE_BAND) as f64 / len as f64
    }

    /// Flags the pieces of each query that has few. Gives the other rows, to be swept, each with any limit on its pieces.
    fn flag_survivors(&self, unit: &mut Unit, survivors: Option<&Survivors>) -> Vec<(usize, Option<Vec<u32>>)> {
        let (mut swept, pieces) = (Vec::new(), &unit.batch.pieces);
        let longest = self.pass.leaves_long_pairs.then(|| pieces.iter().max_by_key(|piece| piece.len)).flatten();
        let longest = longest.filter(|piece| piece.len as usize * FEW_PIECES > unit.batch.text().len());
        for (row, query) in unit.queries.clone().enumerate() {
            match survivors.filter(|survivors| survivors.limits(query)).map(|survivors| survivors.of(query)) {
                Some(few) if self.rescoring_cost(query, &few, unit.batch) < 1.0 => unit.reports[row].flagged = few,
                None if longest.is_some_and(|piece| self.pass.leaves(query, piece)) => {
                    unit.reports[row].flagged = (0..pieces.len() as u32).collect();
                }
                limit => swept.push((row, limit)),
            }
        }
        swept
    }

    fn scan_unit(
        &mut self,
        unit: Range<usize>,
        batch: &Batch,
        survivors: Option<&Survivors>,
        context: &WorkerContext<Vec<Candidate>>,
    ) -> Result<Vec<Candidate>> {
        let (pass, gpu) = (self.pass, self.gpu.clone());
        let earlier_records = batch.end.totals.records.saturating_sub(batch.pieces.len() as u64);
        // The next batch does better to wait for the thresholds that the first one sets.
        let pace = &mut Pace::begin(&gpu, context, earlier_records == 0)?;
        let thresholds: Vec<_> = unit.clone().map(|query| pass.thresholds.get(query)).collect();
        let mut unit = Unit { reports: vec![Reports::default(); unit.len()], queries: unit, thresholds, batch };
        let promising = |query| {
            pass.thresholds.has_cutoff(query) || earlier_records / RECORDS_PER_HIT >= pass.quotas[query].keep as u64
        };
        let swept = self.flag_survivors(&mut unit, survivors);
        let (bounded, mut exact): (Vec<_>, Vec<_>) = swept.iter().map(|(row, _)| *row).partition(|&row| {
            let query = unit.queries.start + row;
            let tells_apart = |(_, frame): &(Shape, Frame)| frame.limit(unit.thresholds[row]).is_some();
            !self.bound.is_empty()
                && self.bound.iter().all(tells_apart)
                && pass.tries_bound(query, batch, promising(query))
        });

        self.sweep(Mode::Bound, &bounded, &mut unit, pace)?;
        for row in bounded {
            let (query, flagged) = (unit.queries.start + row, &mut unit.reports[row].flagged);
            let cost = self.rescoring_cost(query, flagged, batch);
            pass.note_bound(query, batch, self.costs.bound + cost);
            if cost > 1.0 && pass.sweep == Sweep::Auto && !self.exact.is_empty() {
                flagged.clear();
                exact.push(row);
            }
        }
        if self.exact.is_empty() {
            exact.iter().for_each(|&row| unit.reports[row].flagged = (0..batch.pieces.len() as u32).collect());
        } else {
            self.sweep(Mode::Exact, &exact, &mut unit, pace)?;
        }
        pace.pass_turn();
        self.rescore(&mut unit, pace)?;
        for (row, limit) in swept.into_iter().filter_map(|(row, limit)| Some((row, limit?))) {
            unit.reports[row].scored.retain(|hit| limit.binary_search(&hit.piece).is_ok());
        }
        let select = |(query, reports): (_, Reports)| pass.select(query, batch, reports.scored);
        Ok(unit.queries.zip(unit.reports).flat_map(select).collect())
    }

    /// Sweeps these of the unit's queries, and adds to their reports.
    fn sweep(&mut self, mode: Mode, rows: &[usize], unit: &mut Unit, pace: &mut Pace) -> Result<()> {
        rows.chunks(self.launcher.table_rows()).try_for_each(|some| self.sweep_together(mode, some, unit, pace))
    }

    fn sweep_together(&mut self, mode: Mode, rows: &[usize], unit: &mut Unit, pace: &mut Pace) -> Result<()> {
        let Unit { queries: Range { start: first, .. }, ref thresholds, ref mut reports, batch } = *unit;
        let pieces = batch.pieces.len() as u32;
        let in_words = |span: usize| span.div_ceil(WORD).try_into().ok();
        let queries: Vec<_> = ((0..).zip(rows))
            .map(|(place, &row): (u32, _)| Rows {
                table_row: place * pieces,
                letters: self.letters[first + row],
                len: self.pass.queries[first + row].len(),
                threshold: thresholds[row],
                lead: self.pass.spans[first + row].and_then(in_words).unwrap_or(NO_OVERLAP),
            })
            .collect();
        let (kernels, counter) = match mode {
            Mode::Bound => (&self.bound, &self.pass.cells.bounded),
            Mode::Exact => (&self.exact, &self.pass.cells.exact),
        };
        counter.add(queries.iter().map(|query| query.len).sum(), batch.text().len());
        let tiles = tiles::plan(kernels, queries, self.launcher.words_per_multiprocessor());
        for (entry, value) in self.launcher.sweep(&tiles, pace)? {
            let (reports, piece) = (&mut reports[rows[(entry / pieces) as usize]], entry % pieces);
            match value {
                RESCORE => reports.flagged.push(piece),
                score => reports.scored.push(Scored { piece, score: score as i32 }),
            }
        }
        Ok(())
    }

    fn rescore(&mut self, unit: &mut Unit, pace: &mut Pace) -> Result<()> {
        let Unit { queries: Range { start: first, .. }, ref mut reports, batch, .. } = *unit;
        let mut flagged = Vec::new();
        for (row, reports) in reports.iter_mut().enumerate() {
            let left =
                reports.flagged.extract_if(.., |piece| self.pass.leaves(first + row, &batch.pieces[*piece as usize]));
            reports.scored.extend(left.map(|piece| Scored { piece, score: UNSCORED }));
            let (query, query_len) = (self.letters[first + row], self.pass.queries[first + row].len() as u32);
            flagged.extend(reports.flagged.iter().map(|&index| {
                let piece = &batch.pieces[index as usize];
                self.pass.cells.rescored.add(query_len as usize, piece.len as usize);
                (Pair { query, query_len, subject: piece.start, subject_len: piece.len }, row, index)
            }));
        }
        flagged.sort_unstable_by_key(|(pair, ..)| {
            std::cmp::Reverse(u64::from(pair.query_len) * u64::from(pair.subject_len))
        });
        let pairs: Vec<_> = flagged.iter().map(|(pair, ..)| *pair).collect();
        for ((_, row, piece), score) in flagged.into_iter().zip(self.launcher.rescore(&pairs, pace)?) {
            reports[row].scored.push(Scored { piece, score: score as i32 });
        }
        Ok(())
    }
}

impl Worker<Vec<Candidate>> for GpuWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Candidate>>) -> Result<()> {
        self.launcher.load(batch)?;
        self.pass.thresholds.raise_for_database(batch.end.totals.residues);
        let loaded = self.launcher.loaded();
        let survivors =
            self.seeder.as_mut().map_or(Ok(None), |seeder| seeder.survivors(loaded, batch, context.stop))?;
        let mut next = 0;
        while next < self.pass.queries.len() {
            let unit = self.unit_from(next, batch, survivors.as_ref());
            next = unit.end;
            send(context, &self.scan_unit(unit, batch, survivors.as_ref(), context)?)?;
        }
        Ok(())
    }
}
