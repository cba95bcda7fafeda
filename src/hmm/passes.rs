//! Runs passes over the sequences, and gathers what they find.
//!
//! Queries go in blocks, and a block may need several passes. With a checkpoint, what these find is also logged to
//! the spill file. A resumed run does its block again, and takes from the log all that is there.

use super::hit::{Hit, Tally};
use super::job::{Pass, Survivor};
use super::model::Label;
use super::plan::Plan;
use super::ranking::Thresholds;
use super::score::Profile;
use crate::bio::alphabet::SequenceType;
use crate::error::Result;
use crate::pipeline::{Batch, Database, Job, Position, Reducer, Results, Run, Scan, Totals, frame, read_frame};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::FileExt;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct State {
    pub block: usize,
    pass: usize,
    position: Position,
    /// Known once a pass has ended.
    totals: Totals,
    /// What the blocks before have reported.
    pub reported: u64,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "block {}, pass {}, {}", self.block + 1, self.pass + 1, self.position)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// By the model's place in its pass, or for hmmscan by record.
    pub tallies: BTreeMap<u64, Tally>,
    /// For hmmscan's first pass, every record.
    pub records: Vec<(u64, Label)>,
}

impl Findings {
    pub fn add(&mut self, more: Self) {
        more.tallies.into_iter().for_each(|(key, tally)| self.tallies.entry(key).or_default().add(tally));
        self.records.extend(more.records);
    }
}

pub struct Passes<'a> {
    pub results: Results<'a>,
    pub state: State,
    /// Whether more passes are likely after the first, so that the sequences are worth keeping in memory.
    pub are_several: bool,
    plan: &'a Plan,
    database: &'a Database,
    run: &'a Run,
    next: usize,
    logged: BTreeMap<usize, Findings>,
}

impl<'a> Passes<'a> {
    /// `state` is that of a checkpoint.
    pub fn new(
        mut results: Results<'a>,
        state: Option<State>,
        plan: &'a Plan,
        database: &'a Database,
        run: &'a Run,
    ) -> Result<Self> {
        let mut logged = BTreeMap::<_, Findings>::new();
        if state.is_some() {
            let log = results.with_spill(|spill| {
                let mut log = vec![0; spill.extent().len as usize];
                spill.reader()?.read_exact_at(&mut log, 0).map(|()| log)
            })?;
            let mut rest = &log[..];
            while !rest.is_empty() {
                let (pass, findings) = read_frame(&mut rest).map_err(|_| results.damaged())?;
                logged.entry(pass).or_default().add(findings);
            }
        }
        Ok(Self { results, state: state.unwrap_or_default(), are_several: false, plan, database, run, next: 0, logged })
    }

    /// All that the blocks before have found has been written.
    pub fn begin_block(&mut self, block: usize) -> Result<()> {
        if block > self.state.block {
            (self.state, self.next) = (State { block, reported: self.state.reported, ..State::default() }, 0);
            self.results.reached_without_spill(&self.state)?;
        }
        Ok(())
    }

    /// For hmmscan, `models` has the number of the first of these, and how many there are in all.
    pub fn scan(&mut self, profiles: &[Profile], models: [u64; 2]) -> Result<(Findings, Totals)> {
        let (plan, database, run, number) = (self.plan, self.database, self.run, self.next);
        let mut findings = self.logged.remove(&number).unwrap_or_default();
        self.next += 1;
        if number > self.state.pass {
            (self.state.pass, self.state.position) = (number, Position::default());
        }
        if number == self.state.pass {
            let job = &Pass::new(profiles, &plan.options, &run.pool);
            if std::mem::take(&mut self.are_several) {
                run.expect_work(database.expected_residues(), job.nanoseconds_per_residue());
                database.files.spool(run.engine.threads, &run.stop)?;
                database.keep_if_small(SequenceType::Protein, job.batch_size(run.backend()?.is_gpu()), run)?;
            }
            let (from, thresholds, all) = (self.state.position, Thresholds::new(plan), &mut findings);
            let mut gatherer =
                Gatherer { passes: self, profiles, models, thresholds, all, of_batch: Findings::default() };
            self.state.totals = Scan { job, database, from, run }.reduce(&mut gatherer)?;
        }
        Ok((findings, self.state.totals))
    }
}

struct Gatherer<'a, 'b> {
    passes: &'a mut Passes<'b>,
    profiles: &'a [Profile],
    models: [u64; 2],
    thresholds: Thresholds,
    all: &'a mut Findings,
    of_batch: Findings,
}

impl Reducer<Vec<Survivor>> for Gatherer<'_, '_> {
    fn take(&mut self, batch: &Batch, survivors: Vec<Survivor>) -> Result<()> {
        let (plan, is_scan) = (self.passes.plan, self.passes.plan.targets_are_models());
        // More targets only raise an E-value, so a hit that fails now would fail in the end.
        let targets = plan.options.z.unwrap_or(if is_scan { self.models[1] } else { batch.end.totals.records } as f64);
        for Survivor { model, piece, passed, found } in survivors {
            let (place, model, piece) =
                (u64::from(model), &self.profiles[model as usize].model, &batch.pieces[piece as usize]);
            let tally = self.of_batch.tallies.entry(if is_scan { piece.record } else { place }).or_default();
            tally.passed[..passed.into()].iter_mut().for_each(|count| *count += 1);
            let Some(found) = found else { continue };
            let cutoffs = plan.options.cutoff().and_then(|(kind, _)| model.cutoffs[kind]);
            if self.thresholds.reports(&found.score, cutoffs, targets) {
                let (index, target) = match is_scan {
                    true => (self.models[0] + place, model.label.clone()),
                    false => (piece.record, Label::of_record(batch.title(piece), piece.len)),
                };
                tally.hits.push(Hit { index, target, cutoffs, found: *found });
            }
        }
        Ok(())
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        let (Passes { results, state, plan, run, .. }, mut new) =
            (&mut *self.passes, std::mem::take(&mut self.of_batch));
        if plan.targets_are_models() && state.pass == 0 {
            new.records.extend(
                batch.pieces.iter().map(|piece| (piece.record, Label::of_record(batch.title(piece), piece.len))),
            );
        }
        if run.options.checkpoint.is_some() {
            results.with_spill(|spill| spill.write_all(&frame(&(state.pass, &new))))?;
        }
        self.all.add(new);
        state.position = batch.end;
        results.reached(state)
    }
}
