//! What checkpoints and parts hold of a search's settings.

use super::options::{Mode, SearchOptions};
use super::plan::{Filters, Search};
use super::program::{Mask, Program};
use crate::bio::profile::Profile;
use crate::bio::scoring::Scheme;
use crate::input::Files;
use crate::options::Limit;
use crate::output::Format;
use crate::pipeline::{LaterOptions, Task, stored_paths};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The options that version 1 records under names of its own. Any other is recorded by its key.
const IN_VERSION_1: &str = "top keep-ties max-hsps evalue min-score id query-cover subject-cover no-self-hits cull \
    comp-based-stats mask translate gencode strand mode preset word-size word-threshold dbsize query-type db-type \
    matrix gapopen gapextend match mismatch";

pub fn task(search: &Search, format: &Format, queries: &Files, database: &Files) -> Task {
    let options = &search.options;
    let task = Task::new("search")
        .options(&LaterOptions::of(options, IN_VERSION_1))
        .setting("the scoring", (&search.scheme.scoring, &search.scheme.name))
        .setting("the types, strands or masking", search.program)
        .setting("--pssm", &search.profile)
        .setting("--comp-based-stats", search.correction.is_some())
        .setting("the filters", (search.filters, options.cull))
        .setting("--keep-ties", options.keep_ties)
        .setting("--max-hsps", search.max_hsps as u64)
        .setting("--top", search.top as u64)
        .setting("--evalue", search.evalue)
        .setting("--min-score", options.min_score)
        .setting("--dbsize", options.dbsize)
        .setting("--outfmt", format.to_string())
        .input("the queries", queries)
        .shared_out("the database", database);
    let task = rules(search).fold(task, |task, (name, revision)| task.rules(name, revision));
    let task = search.seeded.iter().fold(task, |task, rule| task.rules("--mode fast", &rule.signature));
    search.seeding.iter().fold(task, |task, seeding| task.setting("--mode or its settings", seeding))
}

/// The rules that apply to this search, of those that have changed since version 1.
fn rules(search: &Search) -> impl Iterator<Item = (&'static str, u8)> {
    let rules = [
        search.correction.map(|method| ("the correction for composition", method as u8)),
        (search.max_hsps > 1).then_some(("several alignments of a pair", 1)),
        (search.program.mask != Mask::None).then_some(("masking", 1)),
        search.filters.no_self_hits.then_some(("self hits", 1)),
        search.needs.references.then_some(("SAM", 1)),
    ];
    rules.into_iter().flatten()
}

/// A part's first frame.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    program: Program,
    pub scheme: Scheme,
    pub profile: Option<Profile>,
    corrects: bool,
    top: usize,
    keep_ties: bool,
    max_hsps: usize,
    evalue: f64,
    min_score: i32,
    filters: Filters,
    cull: Option<usize>,
    dbsize: Option<u64>,
    pub format: String,
    pub inputs: Inputs,
}

#[derive(Serialize, Deserialize)]
pub struct Inputs {
    pub queries: u64,
    #[serde(with = "stored_paths")]
    pub query_paths: Vec<PathBuf>,
    #[serde(with = "stored_paths")]
    pub database_paths: Vec<PathBuf>,
    /// From the root, for a merge that lists the database's records.
    #[serde(with = "stored_paths")]
    pub database_places: Vec<PathBuf>,
}

pub fn plan(search: &Search, format: &Format, queries: &Files, database: &Files, count: u64) -> Vec<u8> {
    let place = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
    let inputs = Inputs {
        queries: count,
        query_paths: queries.paths().into(),
        database_paths: database.paths().into(),
        database_places: database.paths().iter().map(place).collect(),
    };
    let Search { ref options, program, evalue, top, max_hsps, filters, .. } = *search;
    let SearchOptions { keep_ties, min_score, cull, dbsize, .. } = *options;
    let corrects = search.correction.is_some();
    let (scheme, profile, format) = (search.scheme.clone(), search.profile.clone(), format!("{format:#}"));
    let plan = Plan {
        program,
        scheme,
        profile,
        corrects,
        top,
        keep_ties,
        max_hsps,
        evalue,
        min_score,
        filters,
        cull,
        dbsize,
        format,
        inputs,
    };
    LaterOptions::of(options, IN_VERSION_1).frame_after(&plan)
}

impl Plan {
    pub fn options(&self) -> SearchOptions {
        SearchOptions {
            top: Some(Limit::of(self.top)),
            keep_ties: self.keep_ties,
            max_hsps: Some(Limit::of(self.max_hsps)),
            evalue: self.scheme.statistics.and(Some(self.evalue)),
            min_score: self.min_score,
            id: Some(self.filters.identity),
            query_cover: Some(self.filters.query_cover),
            subject_cover: Some(self.filters.subject_cover),
            no_self_hits: self.filters.no_self_hits,
            cull: self.cull,
            comp_based_stats: Some(self.corrects.into()),
            mask: self.program.mask,
            translate: self.program.gencode.is_some(),
            gencode: self.program.gencode.unwrap_or(1),
            strand: self.program.strand,
            dbsize: self.dbsize,
            // A merge finds nothing.
            mode: Some(Mode::Exact),
            query_type: Some(self.program.query),
            db_type: Some(self.program.database),
            ..SearchOptions::default()
        }
    }
}
