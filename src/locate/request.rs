//! A job of `locate` as a caller states it: its inputs, its options and its format.

use super::filter::Method;
use super::formats::Format;
use super::options::LocateOptions;
use super::pattern_file::PatternFile;
use super::patterns::Patterns;
use super::plan::{Locate, guess_type, rules};
use super::rules::Rules;
use super::run::locate;
use super::sink::MatchSink;
use super::table::bare_pattern;
use crate::error::{Error, Result};
use crate::input::{Files, InputFile};
use crate::pipeline::{Database, Run};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// So many patterns take long enough to prepare that a GPU is started meanwhile.
const MANY_PATTERN_BYTES: u64 = 1 << 17;
/// With so many, and so much of the database for each thread, `--backend auto` is sure to choose it.
const GPU_PATTERN_BYTES: u64 = 1 << 23;
const GPU_BYTES_PER_THREAD: u64 = 1 << 26;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Request {
    /// Patterns to find
    #[schemars(extend("x-short" = "p", "x-value" = "PATTERN", "x-required" = "pattern-file"))]
    pub pattern: Vec<String>,
    /// Patterns as FASTA, one a line, or a table with their names
    #[schemars(extend("x-short" = "f"))]
    pub pattern_file: Vec<InputFile>,
    /// Sequences to look in; several files act as one
    #[schemars(extend("x-short" = "d", "x-required" = true))]
    pub db: Vec<InputFile>,
    #[serde(flatten)]
    pub options: LocateOptions,
    /// Print each pattern's numbers of matches and of records, instead of the matches
    #[schemars(extend("x-conflicts" = ["flank"]))]
    pub count: bool,
    /// The format of the results
    #[schemars(extend("x-value" = "FORMAT"))]
    pub outfmt: Format,
    /// How candidates are found; this changes the speed, never the results
    pub filter: Method,
}

impl Request {
    /// `resident` stands in for `db`.
    pub fn run<T: Send>(self, resident: Option<Database>, sink: &dyn MatchSink<Item = T>, run: &Run) -> Result<()> {
        self.outfmt.check(self.count, self.options.flank)?;
        if self.pattern_file.iter().chain(&self.db).filter(|file| file.is_standard_input()).count() > 1 {
            return Err(Error::Usage("only one file can be `-`, standard input".into()));
        }
        std::thread::scope(|scope| {
            if self.will_wait_for_gpu(run) {
                // If this fails, so does the scan's own attempt, which is reported.
                scope.spawn(|| run.backend().is_ok());
            }
            let Self { pattern, pattern_file, db, options, count, outfmt, filter: method } = self;
            let open = || pattern_file.iter().map(PatternFile::open).collect::<Result<Vec<_>>>();
            let files = run.stats.time("read_patterns", open)?;
            let database = resident.map_or_else(|| Files::of(&db).map(Database::streamed), Ok)?;
            let database = database.selected(&options.taxa, run)?;
            let rules = rules(&options, options.db_type.map_or_else(|| guess_type(&database.files, run), Ok)?)?;
            let patterns = run.stats.time("read_patterns", || patterns(&pattern, files, &rules, run))?;
            locate(Locate { options, patterns, rules, count, method }, &database, outfmt, sink, run)
        })
    }

    fn will_wait_for_gpu(&self, run: &Run) -> bool {
        let per_thread = self.db.iter().map(InputFile::bytes).sum::<u64>() / run.engine.threads as u64;
        match run.engine.is_undecided() {
            true => self.query_bytes() >= GPU_PATTERN_BYTES && per_thread >= GPU_BYTES_PER_THREAD,
            false => self.query_bytes() >= MANY_PATTERN_BYTES,
        }
    }

    pub fn query_bytes(&self) -> u64 {
        let given = self.pattern.iter().map(|pattern| pattern.len() as u64);
        given.chain(self.pattern_file.iter().map(InputFile::bytes)).sum()
    }
}

fn patterns(given: &[String], files: Vec<PatternFile>, rules: &Rules, run: &Run) -> Result<Patterns> {
    let (mut patterns, parser) = (Patterns::default(), rules.parser());
    given.iter().try_for_each(|pattern| patterns.push(b"", &bare_pattern(pattern.as_bytes(), &parser)))?;
    files.into_iter().try_for_each(|file| file.add_to(&mut patterns, &parser, run))?;
    Ok(patterns)
}
