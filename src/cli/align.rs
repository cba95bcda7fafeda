//! `seqsweep align`.

use super::common::CommonFlags;
use super::scoring::ScoringFlags;
use crate::align::{Align, Denominator, Inputs, Measure, Output, PairChoice};
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pairwise::Ends;
use crate::pipeline::Run;
use std::path::{Path, PathBuf};

/// Align given pairs of sequences, or every pair of a set
#[derive(clap::Args)]
#[command(after_help = "Examples:
  seqsweep align three.fa --ends global --outfmt pairwise
  seqsweep align reads.fq.gz amplicons.fa --pairs zip --ends fit --outfmt sam -o reads.sam
  seqsweep align family.fa --ends global --outfmt phylip --kimura --plot family.svg")]
pub struct Flags {
    /// The queries; alone, each is aligned with every later one
    #[arg(value_name = "A")]
    a: PathBuf,
    /// The subjects
    #[arg(value_name = "B")]
    b: Option<PathBuf>,
    /// Which records of A and B go together
    #[arg(long, value_enum, default_value = "all")]
    pairs: PairChoice,
    /// What is aligned
    #[arg(long, value_enum, default_value = "local")]
    ends: Ends,
    /// 6 (a table), 7 (with comments) or jsonl, each with optional column names; or pairwise, fasta, sam or phylip
    #[arg(long, value_name = "FORMAT", default_value = "6")]
    outfmt: Output,
    /// What identical pairs are divided by, in distances and heat maps
    #[arg(long, value_enum, value_name = "OF", default_value = "columns")]
    identity: Denominator,
    /// Correct the distances of `--outfmt phylip` for repeated changes at one site
    #[arg(long)]
    kimura: bool,
    /// Draw a dot plot of one pair, or a heat map of several, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// What the sequences of A and B are [default: guessed]
    #[arg(long, value_enum, value_name = "TYPE")]
    query_type: Option<SequenceType>,
    #[command(flatten)]
    scoring: ScoringFlags,
    #[command(flatten)]
    pub(super) common: CommonFlags,
}

impl Flags {
    pub fn run(self) -> Result<()> {
        self.refuse_conflicts()?;
        let run = self.common.into_run()?;
        let open = |path: PathBuf| run.open(&[path]);
        let inputs = Inputs { a: open(self.a)?, b: self.b.map(open).transpose()? };
        let sequence_type = self.query_type.map_or_else(|| guess_type(&inputs, &run), Ok)?;
        let align = Align {
            scheme: self.scoring.resolve(sequence_type)?,
            sequence_type,
            ends: self.ends,
            pairs: self.pairs,
            output: self.outfmt,
            measure: Measure { denominator: self.identity, kimura: self.kimura },
            plot: self.plot,
        };
        align.run(&inputs, &run)
    }

    fn refuse_conflicts(&self) -> Result<()> {
        let is_phylip = matches!(self.outfmt, Output::Phylip);
        let is_standard = |path: Option<&Path>| path == Some(Path::new("-"));
        let conflict = if self.pairs == PairChoice::Zip && self.b.is_none() {
            "--pairs zip needs two files"
        } else if is_phylip && self.b.is_some() {
            "--outfmt phylip gives the distances within one file; join the two, or choose another format"
        } else if self.kimura && !is_phylip {
            "--kimura corrects distances, so it needs --outfmt phylip"
        } else if self.identity != Denominator::Columns && !is_phylip && self.plot.is_none() {
            "--identity is for --outfmt phylip and --plot; in a table, divide the column nident yourself"
        } else if is_standard(Some(&self.a)) && is_standard(self.b.as_deref()) {
            "only one of A and B can be standard input"
        } else if is_standard(self.plot.as_deref()) {
            "--plot needs the name of a file"
        } else {
            return Ok(());
        };
        Err(Error::Usage(conflict.into()))
    }
}

fn guess_type(inputs: &Inputs, run: &Run) -> Result<SequenceType> {
    let look = |files: &Files| {
        files.guess_type().map(|found| (found, format!("{} looks like {found}", files.paths()[0].display())))
    };
    let (found, words) = look(&inputs.a)?;
    match inputs.b.as_ref().map(look).transpose()? {
        Some((other, other_words)) if other != found => {
            return Err(Error::Input(format!(
                "{words}, but {other_words}, and align has no --translate; if both are of one type, name it with --query-type"
            )));
        }
        Some((_, other_words)) => run.progress.note(format_args!("{words}, and {other_words}")),
        None => run.progress.note(words),
    }
    Ok(found)
}
