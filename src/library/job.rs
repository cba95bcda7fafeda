//! Building a job.

use super::rows::{Count, Hit, Match, Product, ProductCount};
use super::running::Rows;
use super::sinks::RowSink;
use super::{Error, Input};
use crate::align::AlignOptions;
use crate::error::{Error as Inner, Result};
use crate::hmm::{self, DomainHit, ProfileOptions, Program};
use crate::jobs::JobKind;
use crate::locate::LocateOptions;
use crate::options::{Key, Keys, Kind, Settings, changed_keys, words_of};
use crate::pcr::PcrOptions;
use crate::pipeline::{Database, Engine, EngineOptions, Run, RunOptions};
use crate::search::SearchOptions;
use crate::{align, locate, pcr, search};
use serde::Serialize;
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::sync::Arc;

/// Besides the inputs: the keys that would change what the rows are, or where they go.
const RESERVED: [&str; 8] = ["out", "outfmt", "count", "kimura", "checkpoint", "shard", "server", "primers"];

/// Runs a checked job, on the database if that is resident.
type Work<Row> = Box<dyn FnOnce(Option<Database>, &RowSink<Row>, &Run) -> Result<()> + Send>;

/// Chosen where the type of row is known, which spares callers of [`Job::start`] any bound on it.
type Launch<Row> = fn(Work<Row>, Arc<Engine>, RunOptions, Option<super::Database>) -> Result<Rows<Row>>;

/// A job that gives rows of the type `Row`.
#[derive(Clone)]
#[must_use = "a job does nothing until it is started"]
pub struct Job<Row> {
    command: &'static str,
    first: Input,
    second: Option<Input>,
    /// Each key with its words, and with none if it is only turned on.
    settings: Vec<(String, Option<Vec<OsString>>)>,
    /// Whether it stands for its command with `--count`.
    counts: bool,
    prepare: fn(&Settings, &Input, Option<&Input>) -> Result<Work<Row>>,
    launch: Launch<Row>,
}

/// The typed options of the jobs that give this kind of row.
pub trait OptionsFor<Row>: Serialize + Default {}

impl OptionsFor<Hit> for SearchOptions {}
impl OptionsFor<Hit> for AlignOptions {}
impl OptionsFor<DomainHit> for ProfileOptions {}
impl OptionsFor<Match> for LocateOptions {}
impl OptionsFor<Count> for LocateOptions {}
impl OptionsFor<Product> for PcrOptions {}
impl OptionsFor<ProductCount> for PcrOptions {}

impl Job<Hit> {
    /// The best local alignments of each query in the database, as from `seqsweep search`.
    pub fn search(queries: Input, database: impl Into<Input>) -> Self {
        Self::new("search", queries, Some(database.into()), |settings, queries, database| {
            let request = search::Request { query: queries.list("query")?, db: files_of(database)?, ..settings.get()? };
            Ok(Box::new(|database, sink, run| request.run(database, sink, run)))
        })
    }

    /// As [`Self::search`], with a profile that psiblast wrote as the query.
    pub fn search_with_profile(profile: Input, database: impl Into<Input>) -> Self {
        Self::new("search", profile, Some(database.into()), |settings, profile, database| {
            let mut settings = settings.clone();
            settings.set("pssm", &["<pssm>".into()]).and_then(|()| settings.check())?;
            let request = search::Request { pssm: profile.one("pssm")?, db: files_of(database)?, ..settings.get()? };
            Ok(Box::new(|database, sink, run| request.run(database, sink, run)))
        })
    }

    /// An alignment of each query with each subject, as from `seqsweep align A B`.
    pub fn align(queries: Input, subjects: Input) -> Self {
        Self { second: Some(subjects), ..Self::align_within(queries) }
    }

    /// An alignment of each sequence with every later one, as from `seqsweep align A`.
    pub fn align_within(sequences: Input) -> Self {
        Self::new("align", sequences, None, |settings, a, b| {
            let request = align::Request { a: a.one("a")?, b: b.map_or(Ok(None), |b| b.one("b"))?, ..settings.get()? };
            Ok(Box::new(|_, sink, run| request.run(sink, run)))
        })
    }
}

impl Job<Match> {
    /// Every occurrence of each pattern, as from `seqsweep locate -f`.
    pub fn locate(patterns: Input, database: impl Into<Input>) -> Self {
        Self::new("locate", patterns, Some(database.into()), |settings, patterns, database| {
            let request = locate_request(settings, patterns, database)?;
            Ok(Box::new(|database, sink, run| request.run(database, sink, run)))
        })
    }
}

impl Job<Count> {
    /// How often each pattern occurs, as from `seqsweep locate --count -f`.
    pub fn count(patterns: Input, database: impl Into<Input>) -> Self {
        let job = Self::new("locate", patterns, Some(database.into()), |settings, patterns, database| {
            let request = locate_request(settings, patterns, database)?;
            Ok(Box::new(|database, sink, run| request.run(database, sink, run)))
        });
        Self { counts: true, ..job }
    }
}

impl Job<Product> {
    /// Every product of each pair of primers, as from `seqsweep pcr -f`.
    pub fn pcr(primers: Input, database: impl Into<Input>) -> Self {
        Self::new("pcr", primers, Some(database.into()), |settings, primers, database| {
            // The rows hold sequences, so `trim-primers` applies.
            let request = pcr::Request { outfmt: pcr::Format::Fasta, ..pcr_request(settings, primers, database)? };
            Ok(Box::new(|database, sink, run| request.run(database, sink, run)))
        })
    }
}

impl Job<ProductCount> {
    /// How many products each pair of primers has, as from `seqsweep pcr --count -f`.
    pub fn count_products(primers: Input, database: impl Into<Input>) -> Self {
        let job = Self::new("pcr", primers, Some(database.into()), |settings, primers, database| {
            let request = pcr_request(settings, primers, database)?;
            Ok(Box::new(|database, sink, run| request.run(database, sink, run)))
        });
        Self { counts: true, ..job }
    }
}

impl Job<DomainHit> {
    /// The domains of each model or alignment in the database, as from `seqsweep hmmsearch`.
    pub fn hmmsearch(models: Input, database: impl Into<Input>) -> Self {
        Self::new("hmmsearch", models, Some(database.into()), |settings, models, database| {
            let (models, db) = (models.one("models")?, files_of(database)?);
            profile_search(hmm::Request { program: Program::Hmmsearch, models, db, ..settings.get()? })
        })
    }

    /// The domains of the models in each sequence, as from `seqsweep hmmscan`.
    pub fn hmmscan(models: Input, sequences: impl Into<Input>) -> Self {
        Self::new("hmmscan", models, Some(sequences.into()), |settings, models, sequences| {
            let (models, sequences) = (models.one("models")?, files_of(sequences)?);
            profile_search(hmm::Request { program: Program::Hmmscan, models, sequences, ..settings.get()? })
        })
    }

    /// The domains that resemble each query, as from `seqsweep phmmer`.
    pub fn phmmer(queries: Input, database: impl Into<Input>) -> Self {
        Self::new("phmmer", queries, Some(database.into()), |settings, queries, database| {
            let (query, db) = (queries.one("query")?, files_of(database)?);
            profile_search(hmm::Request { program: Program::Phmmer, query, db, ..settings.get()? })
        })
    }

    /// Those of each query's last round, as from `seqsweep jackhmmer`.
    pub fn jackhmmer(queries: Input, database: impl Into<Input>) -> Self {
        Self::new("jackhmmer", queries, Some(database.into()), |settings, queries, database| {
            let (query, db) = (queries.one("query")?, files_of(database)?);
            profile_search(hmm::Request { program: Program::Jackhmmer, query, db, ..settings.get()? })
        })
    }
}

fn profile_search(request: hmm::Request) -> Result<Work<DomainHit>> {
    Ok(Box::new(|database, sink, run| request.run(database, Some(sink), run)))
}

fn is_reserved(key: &Key) -> bool {
    RESERVED.contains(&&*key.name)
        || key.note("x-printed").is_some()
        || (key.kind == Kind::Input && key.note("x-local").is_none())
}

fn files_of(database: Option<&Input>) -> Result<Vec<crate::input::InputFile>> {
    database.expect("the job has a database").list("db")
}

fn locate_request(settings: &Settings, patterns: &Input, database: Option<&Input>) -> Result<locate::Request> {
    Ok(locate::Request { pattern_file: patterns.list("pattern-file")?, db: files_of(database)?, ..settings.get()? })
}

fn pcr_request(settings: &Settings, primers: &Input, database: Option<&Input>) -> Result<pcr::Request> {
    Ok(pcr::Request { primer_file: primers.list("primer-file")?, db: files_of(database)?, ..settings.get()? })
}

impl<Row> Job<Row> {
    fn new(
        command: &'static str,
        first: Input,
        second: Option<Input>,
        prepare: fn(&Settings, &Input, Option<&Input>) -> Result<Work<Row>>,
    ) -> Self
    where
        Row: Send + 'static,
    {
        Self { command, first, second, settings: Vec::new(), counts: false, prepare, launch }
    }

    /// Takes each of these options that is off its default, in place of any earlier value.
    pub fn options(self, options: &impl OptionsFor<Row>) -> Self {
        changed_keys(options).iter().fold(self, |job, (key, value)| job.with(key, words_of(value)))
    }

    /// Gives a value to the command's flag `--key`, in place of any earlier one: `set("evalue", 1e-10)`.
    ///
    /// The flags about inputs and output, `--checkpoint`, `--shard` and `--server` are refused by [`Self::start`].
    pub fn set(self, key: &str, value: impl Display) -> Self {
        self.with(key, Some(vec![value.to_string().into()]))
    }

    /// Turns on a flag that needs no value: `enable("translate")`.
    pub fn enable(self, key: &str) -> Self {
        self.with(key, None)
    }

    pub(super) fn with(mut self, key: &str, words: Option<Vec<OsString>>) -> Self {
        self.settings.retain(|(known, _)| known != key);
        self.settings.push((key.into(), words));
        self
    }

    pub(super) fn kind(&self) -> &'static JobKind {
        JobKind::named(self.command).expect("the library names only jobs")
    }

    /// Besides those of the engine, and those that mean nothing without a reserved one or an input.
    pub(super) fn settable_keys(&self) -> Keys {
        let keys = (self.kind().keys)().and::<RunOptions>();
        keys.only(|key| !is_reserved(key) && !["pattern", "checkpoint-every"].contains(&&*key.name))
    }

    fn checked_settings(&self) -> Result<Settings> {
        let mut settings = Settings::new((self.kind().keys)().and::<RunOptions>().and::<EngineOptions>());
        for (name, words) in &self.settings {
            let key = settings.keys.find(name);
            if key.is_some_and(is_reserved) {
                return Err(Inner::Usage(format!("`{name}` cannot be set in the library")));
            }
            if words.is_none() && key.is_some_and(|key| key.kind != Kind::Switch && key.note("x-bare").is_none()) {
                return Err(Inner::Usage(format!("--{name} needs a value; use `set`")));
            }
            settings.set(name, words.as_deref().unwrap_or(&["true".into()]))?;
        }
        if self.counts {
            settings.insert("count", true.into());
        }
        settings.check().map(|()| settings)
    }

    /// Starts the job on threads of its own. It opens the devices for itself; an [`Engine`](crate::Engine) keeps them.
    ///
    /// An unknown key or a bad value is an error here. Any other error is the last item of the rows.
    pub fn start(self) -> Result<Rows<Row>, Error> {
        self.start_on(None).map_err(Error)
    }

    pub(super) fn start_on(self, engine: Option<Arc<Engine>>) -> Result<Rows<Row>> {
        let settings = self.checked_settings()?;
        let hardware = Keys::default().and::<EngineOptions>();
        if let Some(key) = hardware.iter().find(|key| engine.is_some() && settings.value(&key.name).is_some()) {
            return Err(Inner::Usage(format!("`{}` is one of the engine's options", key.name)));
        }
        let engine = engine.map_or_else(|| Engine::new(settings.get()?), Ok)?;
        let work = (self.prepare)(&settings, &self.first, self.second.as_ref())?;
        let options = RunOptions { out: Some("/dev/null".into()), ..settings.get()? };
        (self.launch)(work, engine, options, self.second.as_ref().and_then(Input::resident).cloned())
    }
}

fn launch<Row: Send + 'static>(
    work: Work<Row>,
    engine: Arc<Engine>,
    options: RunOptions,
    resident: Option<super::Database>,
) -> Result<Rows<Row>> {
    Rows::start(move |sink, supervision| {
        let database = resident.as_ref().map(|database| database.0.open()).transpose()?;
        work(database, sink, &Run::new(engine, options, supervision)?)
    })
}

impl<Row> fmt::Debug for Job<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("command", &self.command).field("settings", &self.settings).finish_non_exhaustive()
    }
}
