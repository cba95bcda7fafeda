//! A search from its first query to its summary.

use super::block::{Block, State};
use super::pass::SMALL_DATABASE;
use super::plan::Search;
use super::queries::{Queries, admit, longest_query};
use super::references::for_each_record;
use super::report::{finish, warn_without_statistics};
use super::shared_sweep::SweepInvitation;
use super::stored;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::output::{Format, HitSink, Record};
use crate::pipeline::{Database, Results, Run};
use std::io::Write;
use std::path::Path;

pub struct Searching<'a, T> {
    pub search: &'a Search,
    pub queries: &'a Files,
    pub database: &'a Database,
    pub sink: &'a dyn HitSink<Item = T>,
    /// What the sink draws to.
    pub plot: Option<&'a Path>,
    pub run: &'a Run,
}

impl<T: Send> Searching<'_, T> {
    /// `format` is what checkpoints and parts record.
    pub fn run(&self, format: &Format, mut invitation: Option<SweepInvitation>) -> Result<()> {
        let Self { search, queries: query_files, database, sink, plot, run } = *self;
        let second_pass = sink.second_pass(&search.sources(Some(&database.files)))?;
        let mut results = Results::open(
            stored::task(search, format, query_files, &database.files)
                .output("--plot", plot)
                .with_second_pass(second_pass),
            run,
        )?;
        if search.needs.references {
            query_files.spool(run.engine.threads, &run.stop)?;
            sink.check_queries(&mut |take| {
                query_files
                    .sequences(&run.stop)?
                    .no_longer_than(longest_query(search))
                    .try_for_each(|query| take(&Record::of(&query?, query_files.paths())))
            })?;
        }
        let sequences =
            query_files.sequences(&run.stop)?.no_longer_than(longest_query(search)).map(|query| admit(query?, search));
        // All parts of a search must have the same blocks.
        let letters = database.expected_residues().map(|letters| letters as usize);
        let small = letters.filter(|&letters| letters <= SMALL_DATABASE && !results.is_part());
        let mut queries = run.stats.time("read_queries", || Queries::read(sequences, search, small))?;
        if queries.total == 0 {
            return Err(query_files.without_residues());
        }
        warn_without_statistics(search, run);
        let lists_references = search.needs.references && !results.is_part();
        // The others must not wait while this one reads the database for its header.
        invitation.take_if(|_| lists_references);
        let has_many_blocks = !queries.are_one_block();
        if has_many_blocks || lists_references || sink.reads_subjects_again() {
            run.stats.time("spool", || database.files.spool(run.engine.threads, &run.stop))?;
        }
        let resumed = results.resumed()?;
        if results.is_part() && resumed.is_none() {
            let plan = stored::plan(search, format, query_files, &database.files, queries.total);
            results.write_all(&plan).map_err(Error::writing)?;
        }
        if lists_references && resumed.is_none() {
            let header = sink.references(&mut |take| for_each_record(&database.files, run, take), &run.progress)?;
            sink.deliver(header, &mut results)?;
        }
        let State { mut tally, block: mut saved } = resumed.unwrap_or_default();
        for _ in 0..tally.queries {
            queries.next()?.ok_or_else(|| results.damaged())?;
        }
        while tally.queries < queries.total {
            let block = &queries.next_block(saved.as_ref().map(|block| block.queries))?;
            if has_many_blocks {
                let (first, last) = (tally.queries + 1, tally.queries + block.len() as u64);
                run.progress.set_label(format!("queries {first} to {last} of {}: ", queries.total));
            }
            let (query_paths, is_last) = (query_files.paths(), tally.queries + block.len() as u64 == queries.total);
            let block = Block { search, query_paths, database, sink, run, queries: block, before: &tally, is_last };
            tally = block.run(saved.take(), invitation.take(), &mut results)?;
            // The summary needs a scan, so a resumed run must be left one.
            if !is_last {
                results.reached_without_spill(&State { tally: tally.clone(), block: None })?;
            }
        }
        finish(search, &tally, sink, results, run)
    }
}
