//! A job of `align` as a caller states it: its inputs, its options and its format.

use super::distance::Denominator;
use super::format::Output;
use super::options::{AlignOptions, PairChoice};
use super::plan::{Align, Inputs};
use super::resume::{Opened, open};
use super::run::Aligning;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::{Files, InputFile};
use crate::options::OutputFile;
use crate::output::HitSink;
use crate::pipeline::Run;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Request {
    /// The queries; alone, each is aligned with every later one
    #[schemars(extend("x-position" = 1, "x-value" = "A", "x-required" = true))]
    pub a: Option<InputFile>,
    /// The subjects
    #[schemars(extend("x-position" = 2, "x-value" = "B", "x-requires" = "a"))]
    pub b: Option<InputFile>,
    /// 6 (a table), 7 (with comments) or jsonl, each with optional column names; or pairwise, xml, fasta, sam, paf, bed, gff, phylip or identity
    pub outfmt: Output,
    /// Put the names of the columns above format 6
    pub header: bool,
    /// Draw a dot plot of one pair, or a heat map of several, as SVG
    pub plot: Option<OutputFile>,
    #[serde(flatten)]
    pub options: AlignOptions,
}

impl Request {
    /// Runs the job into the sink of its format.
    pub fn print(self, run: &Run) -> Result<()> {
        let (inputs, Opened { align, results, state }) = self.open(run)?;
        Aligning { align: &align, inputs: &inputs, sink: align.output.sink().as_deref(), run }.run(None, results, state)
    }

    pub fn run<T: Send>(self, sink: &dyn HitSink<Item = T>, run: &Run) -> Result<()> {
        let (inputs, Opened { align, results, state }) = self.open(run)?;
        if align.scheme.scale() > 1 {
            return Err(Error::Usage("a row's score is a whole number, so the gap costs must be whole too".into()));
        }
        Aligning { align: &align, inputs: &inputs, sink: Some(sink), run }.run(None, results, state)
    }

    fn open(self, run: &Run) -> Result<(Inputs, Opened<'_>)> {
        self.refuse_conflicts(run)?;
        let b = self.b.as_ref().map(|_| Files::of_queries(self.b.as_slice()));
        let inputs = Inputs { a: Files::of_queries(self.a.as_slice())?, b: b.transpose()? };
        let Self { options, outfmt, header, plot, .. } = self;
        let sequence_type = options.query_type.map_or_else(|| guess_type(&inputs, run), Ok)?;
        let align = Align::new(options, sequence_type, &outfmt, plot.map(|path| path.0))?;
        let opened = open(Align { output: align.output.clone().with_header(header), ..align }, &outfmt, &inputs, run)?;
        Ok((inputs, opened))
    }

    pub fn query_bytes(&self) -> u64 {
        self.a.iter().chain(&self.b).map(InputFile::bytes).sum()
    }

    fn refuse_conflicts(&self, run: &Run) -> Result<()> {
        let (is_phylip, is_matrix) = (self.outfmt == Output::Phylip, self.outfmt.is_matrix());
        let conflict = if self.options.pairs == PairChoice::Zip && self.b.is_none() {
            "--pairs zip needs two files"
        } else if is_matrix && self.b.is_some() {
            "--outfmt phylip and identity compare the sequences within one file; join the two, or choose another format"
        } else if self.options.kimura && !is_phylip {
            "--kimura corrects distances, so it needs --outfmt phylip"
        } else if self.options.identity != Denominator::Columns && !is_matrix && self.plot.is_none() {
            "--identity is for --outfmt phylip, --outfmt identity and --plot; in a table, divide the column nident yourself"
        } else if self.a.iter().chain(&self.b).filter(|file| file.is_standard_input()).count() > 1 {
            "only one of A and B can be standard input"
        } else if self.plot.as_deref() == Some(Path::new("-")) {
            "--plot needs the name of a file"
        } else if self.plot.is_some() && run.options.shard.is_some() {
            "a shard cannot draw --plot; give that to `seqsweep merge`"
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
