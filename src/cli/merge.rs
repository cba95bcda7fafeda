//! `seqsweep merge`.

use crate::error::Result;
use crate::pipeline::{BackendChoice, Engine, EngineOptions, Parts, Run, RunOptions, Supervision, signals};
use std::path::PathBuf;

/// Join the parts of a sharded job into the results of a single run
#[derive(clap::Args)]
#[command(after_help = "Examples:
  seqsweep search -q queries.fa -d db.fa --shard 1/2 -o 1.part
  seqsweep search -q queries.fa -d db.fa --shard 2/2 -o 2.part
  seqsweep merge 1.part 2.part -o hits.tsv")]
pub struct Flags {
    /// The part of every shard, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// Write results to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Any format of the job [default: the one that the shards were given]
    #[arg(long, value_name = "FORMAT")]
    outfmt: Option<String>,
    /// For align and search: draw their plot, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// CPU threads [default: all]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Write counts and timings to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Print only warnings and errors
    #[arg(long)]
    quiet: bool,
}

impl Flags {
    pub fn run(self) -> Result<()> {
        let Self { parts, out, outfmt, plot, threads, stats, quiet } = self;
        let threads = threads.map(usize::from);
        let engine = Engine::new(EngineOptions { backend: BackendChoice::Cpu, threads, ..EngineOptions::default() })?;
        let options =
            RunOptions { out: out.map(Into::into), stats: stats.map(Into::into), quiet, ..RunOptions::default() };
        let run = Run::new(engine, options, Supervision { stop: signals::stop(), ..Supervision::default() })?;
        let parts = run.stats.time("check_parts", || Parts::open(&parts, &run))?;
        crate::jobs::merge(parts, outfmt.as_deref(), plot, &run)
    }
}
