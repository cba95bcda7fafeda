//! Building a job.

use super::rows::{Count, Hit, Match, Reading};
use super::{Error, Rows};
use crate::cli::{Setting, prepare};
use crate::error::{Error as Inner, Result};
use crate::pipeline::{Caller, Watch};
use crate::stop::Stop;
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;

/// Keys that name an input, or would change what is printed or where.
const RESERVED: [&str; 13] = [
    "query",
    "pssm",
    "pattern-file",
    "db",
    "a",
    "b",
    "out",
    "outfmt",
    "count",
    "kimura",
    "checkpoint",
    "shard",
    "server",
];

/// Sequences or patterns, in any form that the command line reads.
#[derive(Clone, Debug)]
pub struct Input(Place);

#[derive(Clone, Debug)]
enum Place {
    Files(Vec<PathBuf>),
    Memory(Vec<u8>),
}

impl Input {
    /// A file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::files([path])
    }

    /// Several files that act as one. Not for the sequences of [`Job::align`].
    pub fn files(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self(Place::Files(paths.into_iter().map(Into::into).collect()))
    }

    /// What a file would hold.
    pub fn text(content: impl Into<Vec<u8>>) -> Self {
        Self(Place::Memory(content.into()))
    }
}

/// A job that gives rows of the type `Row`.
#[derive(Clone)]
#[must_use = "a job does nothing until it is started"]
pub struct Job<Row> {
    command: &'static str,
    /// By the key that each stands for.
    inputs: Vec<(&'static str, Input)>,
    settings: Vec<Setting>,
    reading: Reading<Row>,
}

impl Job<Hit> {
    /// The best local alignments of each query in the database, as from `seqsweep search`.
    pub fn search(queries: Input, database: Input) -> Self {
        Self::new("search", [("query", queries), ("db", database)], Hit::READING)
    }

    /// As [`Self::search`], with a profile that psiblast wrote as the query.
    pub fn search_with_profile(profile: Input, database: Input) -> Self {
        Self::new("search", [("pssm", profile), ("db", database)], Hit::READING)
    }

    /// An alignment of each query with each subject, as from `seqsweep align A B`.
    pub fn align(queries: Input, subjects: Input) -> Self {
        Self::new("align", [("a", queries), ("b", subjects)], Hit::READING)
    }

    /// An alignment of each sequence with every later one, as from `seqsweep align A`.
    pub fn align_within(sequences: Input) -> Self {
        Self::new("align", [("a", sequences)], Hit::READING)
    }
}

impl Job<Match> {
    /// Every occurrence of each pattern, as from `seqsweep locate -f`.
    pub fn locate(patterns: Input, database: Input) -> Self {
        Self::new("locate", [("pattern-file", patterns), ("db", database)], Match::READING)
    }
}

impl Job<Count> {
    /// How often each pattern occurs, as from `seqsweep locate --count -f`.
    pub fn count(patterns: Input, database: Input) -> Self {
        Self::new("locate", [("pattern-file", patterns), ("db", database)], Count::READING)
    }
}

impl<Row> Job<Row> {
    fn new(command: &'static str, inputs: impl Into<Vec<(&'static str, Input)>>, reading: Reading<Row>) -> Self {
        Self { command, inputs: inputs.into(), settings: Vec::new(), reading }
    }

    /// Gives a value to the command's flag `--key`, in place of any earlier one: `set("evalue", 1e-10)`.
    ///
    /// The flags about inputs and output, `--checkpoint`, `--shard` and `--server` are refused by [`Self::start`].
    pub fn set(self, key: &str, value: impl Display) -> Self {
        self.with((key.into(), vec![value.to_string().into()]))
    }

    /// Turns on a flag that needs no value: `enable("translate")`.
    pub fn enable(self, key: &str) -> Self {
        self.with((key.into(), Vec::new()))
    }

    fn with(mut self, setting: Setting) -> Self {
        self.settings.retain(|(key, _)| *key != setting.0);
        self.settings.push(setting);
        self
    }

    /// Starts the job on threads of its own.
    ///
    /// An unknown key or a bad value is an error here. Any other error is the last item of the rows.
    pub fn start(self) -> Result<Rows<Row>, Error> {
        self.try_start().map_err(Error)
    }

    fn try_start(self) -> Result<Rows<Row>> {
        let Self { command, inputs, mut settings, reading } = self;
        if let Some((key, _)) = settings.iter().find(|(key, _)| RESERVED.contains(&key.as_str())) {
            return Err(Inner::Usage(format!("`{key}` cannot be set in the library")));
        }
        let mut texts = HashMap::new();
        for (key, Input(place)) in inputs {
            let names = match place {
                Place::Files(paths) if paths.is_empty() => return Err(Inner::Usage(format!("`{key}` has no file"))),
                Place::Files(paths) => paths,
                Place::Memory(content) => {
                    let name = PathBuf::from(format!("<{key}>"));
                    texts.insert(name.clone(), content);
                    vec![name]
                }
            };
            settings.push((key.into(), names.into_iter().map(Into::into).collect()));
        }
        let cannot_start = |source| Inner::Io { action: "cannot start the job".into(), source };
        let (output, printed) = std::io::pipe().map_err(cannot_start)?;
        settings.push(("out".into(), vec![format!("/proc/self/fd/{}", printed.as_raw_fd()).into()]));
        settings.push(reading.setting());
        let (stop, watch) = (Stop::default(), Arc::new(Watch::new()));
        let job = prepare(command, &settings, Caller { stop: stop.clone(), watch: watch.clone(), texts })?;
        let thread = std::thread::Builder::new().name("seqsweep".into()).spawn(move || {
            let _open_until_the_end = printed;
            job()
        });
        Ok(Rows::new(output, reading, thread.map_err(cannot_start)?, stop, watch))
    }
}

impl<Row> fmt::Debug for Job<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("command", &self.command).field("settings", &self.settings).finish_non_exhaustive()
    }
}
