//! A profile search from its queries to its summary.

use super::hit::Outcome;
use super::model::{Family, Label, Model, Substitutions, calibrated};
use super::passes::{Findings, Passes};
use super::plan::Plan;
use super::ranking::Ranking;
use super::report::{DomainHit, Printer, SideFiles, domain_hits};
use super::score::Profile;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pipeline::{Database, Results, Run, Sink, Totals, counted, frame};
use rayon::prelude::*;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

/// Of the models in one pass. A node takes about 500 bytes.
const NODES_PER_PASS: usize = 1 << 17;

pub enum Queries {
    Models { models: Vec<Model>, checksum: u32, path: Option<PathBuf> },
    Proteins { proteins: Vec<(Label, Vec<u8>)>, substitutions: Box<Substitutions>, files: Files },
}

/// Where outcomes go.
enum Delivery<'a> {
    /// To a part, or to a draft that is printed at the end.
    Frames,
    Text(Box<Printer>),
    Rows(&'a dyn Sink<Item = DomainHit>),
}

struct Search<'a> {
    plan: &'a Plan,
    passes: Passes<'a>,
    delivery: Delivery<'a>,
    keeps_models: bool,
    run: &'a Run,
}

pub fn search(
    plan: Plan,
    queries: Queries,
    database: &Database,
    side_files: SideFiles,
    rows: Option<&dyn Sink<Item = DomainHit>>,
    run: &Run,
) -> Result<()> {
    let (plan, keeps_models) = (&plan, side_files.chkhmm.is_some());
    let role = if plan.targets_are_models() { "the sequences" } else { "the database" };
    let mut task = plan.task().setting("--chkhmm", keeps_models);
    task = if plan.shards_share_queries() {
        task.input(role, &database.files)
    } else {
        task.shared_out(role, &database.files)
    };
    task = match &queries {
        Queries::Models { checksum, path, .. } => {
            path.iter().fold(task.setting("the models", checksum), |task, path| task.also_reads("the models", path))
        }
        Queries::Proteins { files, .. } => task.input("the queries", files),
    };
    task = side_files.list(plan.most_rounds()).iter().fold(task, |task, (flag, path, _)| task.output(flag, Some(path)));
    let delivery = match (rows, &run.options.shard, &run.options.checkpoint) {
        (Some(rows), ..) => Delivery::Rows(rows),
        (_, Some(_), _) => Delivery::Frames,
        (_, _, None) => Delivery::Text(Printer::open(plan.clone(), side_files)?.into()),
        // A resumed run could not go on with the other outputs, so all are printed at the end.
        (_, _, Some(_)) => {
            task = task.with_second_pass(Some(Printer::open(plan.clone(), side_files)?.into_second_pass()));
            Delivery::Frames
        }
    };
    let mut results = Results::open(task, run)?;
    let state = results.resumed()?;
    if state.is_none() && results.is_part() {
        results.write_all(&frame(&serde_json::json!(plan).to_string())).map_err(Error::writing)?;
    }
    let passes = Passes::new(results, state, plan, database, run)?;
    let mut search = Search { plan, passes, delivery, keeps_models, run };
    let count = match queries {
        Queries::Models { models, .. } if plan.targets_are_models() => search.scan(models)?,
        Queries::Models { models, .. } => search.with_models(models)?,
        Queries::Proteins { proteins, substitutions, .. } => search.with_proteins(proteins, &substitutions)?,
    };
    let Passes { mut results, state, .. } = search.passes;
    if let Delivery::Text(printer) = search.delivery {
        printer.finish(&mut results)?;
    }
    publish(results, state.reported, count as u64, run)
}

pub fn publish(results: Results, hits: u64, queries: u64, run: &Run) -> Result<()> {
    run.stats.count("hits", hits);
    run.stats.count("queries", queries);
    let queries = if queries == 1 { "1 query".into() } else { format!("{} queries", indicatif::HumanCount(queries)) };
    results.publish(format_args!("{} of {queries}", counted(hits, "hit")))
}

pub fn reported(plan: &Plan, outcomes: &[Outcome], run: &Run) -> u64 {
    let of_last_round = |outcome: &Outcome| Ranking::new(plan, outcome, outcome.rounds.len() - 1).hits.len() as u64;
    run.pool.install(|| outcomes.par_iter().map(of_last_round).sum())
}

impl Search<'_> {
    /// Shares models of these lengths out among passes.
    fn groups(&mut self, lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
        let (mut groups, mut nodes) = (Vec::<Range<usize>>::new(), 0);
        for (place, len) in lengths.enumerate() {
            match groups.last_mut().filter(|_| nodes + len <= NODES_PER_PASS) {
                Some(group) => (group.end, nodes) = (place + 1, nodes + len),
                None => {
                    groups.push(place..place + 1);
                    nodes = len;
                }
            }
        }
        self.passes.are_several = groups.len() > 1 || self.plan.most_rounds() > 1;
        groups
    }

    fn label(&self, what: &str, group: &Range<usize>, count: usize, round: usize) {
        let block = (group.len() < count).then(|| format!("{what} {} to {} of {count}: ", group.start + 1, group.end));
        let round = (self.plan.most_rounds() > 1).then(|| format!("round {}: ", round + 1));
        self.run.progress.set_label(block.into_iter().chain(round).collect());
    }

    fn profiles<T: Send>(
        &self,
        from: impl IntoParallelIterator<Item = T> + Send,
        make: impl Fn(T) -> Profile + Sync,
    ) -> Result<Vec<Profile>> {
        let (Run { stats, pool, stop, .. }, make) = (self.run, &make);
        let profiles = || from.into_par_iter().map(|own| stop.check().map(|()| make(own))).collect();
        stats.time("build_profiles", || pool.install(profiles))
    }

    fn profiles_of(&self, models: &mut [Model]) -> Result<Vec<Profile>> {
        let simd = self.run.engine.simd;
        self.profiles(models, |model| Profile::new(std::mem::take(model), simd))
    }

    /// hmmsearch. This and the next two give the number of queries.
    fn with_models(&mut self, mut models: Vec<Model>) -> Result<usize> {
        for (block, group) in
            self.groups(models.iter().map(Model::len)).into_iter().enumerate().skip(self.passes.state.block)
        {
            self.passes.begin_block(block)?;
            self.label("models", &group, models.len(), 0);
            let profiles = self.profiles_of(&mut models[group.clone()])?;
            let (Findings { mut tallies, .. }, targets) = self.passes.scan(&profiles, [0; 2])?;
            let outcomes = (0..).zip(profiles).map(|(place, profile)| {
                let (index, rounds) = (group.start as u64 + place, vec![tallies.remove(&place).unwrap_or_default()]);
                Outcome { index, query: profile.model.label, targets, rounds, ..Outcome::default() }
            });
            self.deliver(outcomes.collect())?;
        }
        Ok(models.len())
    }

    /// hmmscan, which is one block.
    fn scan(&mut self, mut models: Vec<Model>) -> Result<usize> {
        let targets =
            Totals { records: models.len() as u64, residues: models.iter().map(|model| model.len() as u64).sum() };
        let mut all = Findings::default();
        for group in self.groups(models.iter().map(Model::len)) {
            self.label("models", &group, models.len(), 0);
            let profiles = self.profiles_of(&mut models[group.clone()])?;
            all.add(self.passes.scan(&profiles, [group.start as u64, targets.records])?.0);
        }
        let (Findings { mut tallies, records }, mut count) = (all, 0);
        let mut outcomes = records.into_iter().map(|(index, query)| Outcome {
            index,
            query,
            targets,
            rounds: vec![tallies.remove(&index).unwrap_or_default()],
            ..Outcome::default()
        });
        while outcomes.len() > 0 {
            let some: Vec<_> = outcomes.by_ref().take(4096).collect();
            count += some.len();
            self.deliver(some)?;
        }
        Ok(count)
    }

    /// phmmer and jackhmmer. The queries of a block go through their rounds together.
    fn with_proteins(&mut self, proteins: Vec<(Label, Vec<u8>)>, substitutions: &Substitutions) -> Result<usize> {
        let (plan, seed, simd) = (self.plan, self.plan.options.seed, self.run.engine.simd);
        let shard = self.run.options.shard.filter(|_| plan.shards_share_queries());
        let is_own = |index: u64| shard.is_none_or(|shard| index % u64::from(shard.count) == u64::from(shard.index));
        let begun = (0..).zip(proteins).map(|(index, (query, residues))| Outcome {
            index,
            query,
            residues,
            ..Outcome::default()
        });
        let mut all: Vec<_> = begun.filter(|outcome| is_own(outcome.index)).collect();
        let (groups, count) = (self.groups(all.iter().map(|outcome| outcome.residues.len())), all.len());
        for (block, group) in groups.into_iter().enumerate().skip(self.passes.state.block) {
            self.passes.begin_block(block)?;
            let mut outcomes: Vec<_> = all[group.clone()].iter_mut().map(std::mem::take).collect();
            let mut going: Vec<_> = outcomes.iter_mut().collect();
            for round in 0..plan.most_rounds() {
                self.label("queries", &group, count, round);
                let model = |outcome: &Outcome| match round.checked_sub(1) {
                    None => substitutions.model(outcome.query.clone(), &outcome.residues),
                    Some(last) => {
                        Family::new(Ranking::new(plan, outcome, last).alignment_of_round(outcome, last)).model()
                    }
                };
                let profiles = self.profiles(&going[..], |outcome| calibrated(model(outcome), seed, simd))?;
                let (Findings { mut tallies, .. }, targets) = self.passes.scan(&profiles, [0; 2])?;
                for ((place, outcome), profile) in (0..).zip(&mut going).zip(profiles) {
                    outcome.targets = targets;
                    outcome.rounds.push(tallies.remove(&place).unwrap_or_default());
                    outcome.models.extend(self.keeps_models.then(|| profile.model.to_text()));
                }
                going.retain(|outcome| {
                    let ranking = |round| Ranking::new(plan, outcome, round);
                    round + 1 < plan.most_rounds()
                        && !ranking(round).has_converged(round.checked_sub(1).map(ranking).as_ref())
                });
                if going.is_empty() {
                    break;
                }
            }
            self.deliver(outcomes)?;
        }
        Ok(count)
    }

    fn deliver(&mut self, mut outcomes: Vec<Outcome>) -> Result<()> {
        let (Passes { results, state, .. }, plan, run) = (&mut self.passes, self.plan, self.run);
        if !results.is_part() {
            outcomes.iter_mut().for_each(Outcome::name_records);
        }
        state.reported += reported(plan, &outcomes, run);
        run.stats.time("report", || match &mut self.delivery {
            Delivery::Frames => {
                outcomes.iter().try_for_each(|own| results.write_all(&frame(own))).map_err(Error::writing)
            }
            Delivery::Text(printer) => printer.print(&outcomes, results, run),
            Delivery::Rows(rows) => outcomes.iter().try_for_each(|own| rows.deliver(domain_hits(plan, own), results)),
        })
    }
}
