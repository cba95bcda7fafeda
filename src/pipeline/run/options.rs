//! The options about a run's files and messages, which every job takes.

use crate::input::Shard;
use crate::options::{Heading, OutputFile, Seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(transform = Heading("Running"))]
pub struct RunOptions {
    /// Write results to this file instead of standard output
    #[schemars(extend("x-short" = "o"))]
    pub out: Option<OutputFile>,
    /// Save the state to this file, from which the same command resumes
    pub checkpoint: Option<OutputFile>,
    /// Seconds between saves; SIGINT and SIGTERM save too
    #[schemars(extend("x-local" = true))]
    pub checkpoint_every: Seconds,
    /// Do only this share of the job, counted from 1, and write a part for `merge` to -o
    #[serde(with = "crate::options::optional_text")]
    #[schemars(with = "Option<String>", extend("x-value" = "I/N", "x-requires" = "out"))]
    pub shard: Option<Shard>,
    /// Write counts and timings to this file, as JSON
    pub stats: Option<OutputFile>,
    /// Print only warnings and errors
    pub quiet: bool,
    /// Have this `seqsweep serve` do the job; -d then names one of its databases
    #[schemars(extend("x-value" = "URL", "x-conflicts" = ["checkpoint", "shard", "stats"]))]
    pub server: Option<String>,
}

impl Default for RunOptions {
    fn default() -> Self {
        let (out, checkpoint, shard, stats, quiet, server) = Default::default();
        Self { out, checkpoint, checkpoint_every: Seconds(Duration::from_secs(30)), shard, stats, quiet, server }
    }
}
