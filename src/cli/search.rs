//! `seqsweep search`.

use super::common::{CommonFlags, size};
use super::scoring::ScoringFlags;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::output::Format;
use crate::pipeline::Run;
use crate::search::{Inputs, Search, Sweep};
use std::path::PathBuf;

/// Find the best local alignments of each query in a database
#[derive(clap::Args)]
#[command(after_help = "Examples:
  seqsweep search -q queries.fa -d uniref50.fasta
  seqsweep search -q queries.fa -d db.fa -k 10 -e 1e-10 --outfmt \"6 qseqid sseqid evalue stitle\" -o hits.tsv")]
pub struct Flags {
    /// Query sequences
    #[arg(short, long, value_name = "FILE", required = true, num_args = 1..)]
    query: Vec<PathBuf>,
    /// Database sequences; several files act as one
    #[arg(short, long, value_name = "FILE", required = true, num_args = 1..)]
    db: Vec<PathBuf>,
    /// Hits to keep for each query, or `all` [default: 100]
    #[arg(short = 'k', long, value_name = "N", value_parser = top)]
    top: Option<usize>,
    /// Leave out hits with a higher E-value; `inf` keeps all
    #[arg(short, long, value_name = "E", default_value = "1e-3", value_parser = evalue)]
    evalue: f64,
    /// Leave out hits with a lower raw score
    #[arg(long, value_name = "SCORE", default_value_t = 1, value_parser = clap::value_parser!(i32).range(1..))]
    min_score: i32,
    /// 6 (a table), 7 (with comments) or jsonl, each with optional column names; or pairwise
    #[arg(long, value_name = "FORMAT", default_value = "6")]
    outfmt: Format,
    /// Correction of E-values for biased composition; only 0, none, is available
    #[arg(long, value_name = "MODE", default_value = "0", value_parser = ["0"])]
    comp_based_stats: String,
    /// Only `exact` is available: every pair gets its optimal Smith-Waterman score
    #[arg(long, default_value = "exact", value_parser = ["exact"])]
    mode: String,
    /// Compute E-values as if the database had this many letters
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    dbsize: Option<u64>,
    /// What the queries are [default: guessed]
    #[arg(long, value_enum, value_name = "TYPE")]
    query_type: Option<SequenceType>,
    /// What the database is [default: guessed]
    #[arg(long, value_enum, value_name = "TYPE")]
    db_type: Option<SequenceType>,
    /// How scores are found; this changes the speed, never the results
    #[arg(long, value_enum, default_value = "auto")]
    sweep: Sweep,
    /// Memory for hits; beyond it they wait on disk
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = size)]
    hit_memory: usize,
    #[command(flatten)]
    scoring: ScoringFlags,
    #[command(flatten)]
    common: CommonFlags,
}

fn top(text: &str) -> Result<usize, &'static str> {
    let count = if text == "all" { Some(usize::MAX) } else { text.parse().ok() };
    count.filter(|&count| count > 0).ok_or("expected a positive number or `all`")
}

fn evalue(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&evalue| evalue >= 0.0).ok_or("expected a number such as 1e-5, or `inf`")
}

impl Flags {
    pub fn run(self) -> Result<()> {
        let search = Search {
            scheme: self.scoring.resolve(SequenceType::Protein)?,
            top: self.top.unwrap_or(100),
            evalue: self.evalue,
            min_score: self.min_score,
            dbsize: self.dbsize,
            format: self.outfmt,
            sweep: self.sweep,
            hit_memory: self.hit_memory,
        };
        let run = self.common.into_run()?;
        let inputs = Inputs { queries: Files::open(&self.query)?, database: Files::open(&self.db)? };
        require_protein(&inputs.queries, self.query_type, "--query-type", &run)?;
        require_protein(&inputs.database, self.db_type, "--db-type", &run)?;
        search.run(&inputs, &run)
    }
}

fn require_protein(files: &Files, stated: Option<SequenceType>, flag: &str, run: &Run) -> Result<()> {
    let path = files.paths()[0].display();
    match stated {
        Some(SequenceType::Protein) => {}
        Some(SequenceType::Dna) => {
            return Err(Error::Usage(format!("{flag} dna is not available: search takes only proteins")));
        }
        None if files.guess_type()? == SequenceType::Protein => {
            run.progress.note(format_args!("{path} looks like protein"))
        }
        None => {
            return Err(Error::Input(format!(
                "{path} looks like DNA, and search takes only proteins (it has no --translate); if it is protein, add {flag} protein"
            )));
        }
    }
    Ok(())
}
