//! What checkpoints and parts hold of a search's settings.

use super::options::SearchOptions;
use super::plan::{Filters, Search};
use super::program::Program;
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
        .setting("--comp-based-stats", search.corrects)
        .setting("the filters", (search.filters, options.cull))
        .setting("--keep-ties", options.keep_ties)
        .setting("--max-hsps", search.max_hsps as u64)
        .setting("--top", search.top as u64)
        .setting("--evalue", options.evalue)
        .setting("--min-score", options.min_score)
        .setting("--dbsize", options.dbsize)
        .setting("--outfmt", format.to_string())
        .input("the queries", queries)
        .shared_out("the database", database);
    search.seeding.iter().fold(task, |task, seeding| task.setting("--mode or its settings", seeding))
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
    let Search { ref options, program, corrects, top, max_hsps, filters, .. } = *search;
    let SearchOptions { keep_ties, evalue, min_score, cull, dbsize, .. } = *options;
    let (scheme, profile, format) = (search.scheme.clone(), search.profile.clone(), format.to_string());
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
            evalue: self.evalue,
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
            query_type: Some(self.program.query),
            db_type: Some(self.program.database),
            ..SearchOptions::default()
        }
    }
}
