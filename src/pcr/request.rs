//! A job of `pcr` as a caller states it: its inputs, its options and its format.

use super::formats::{Format, Printer, RowKind};
use super::options::PcrOptions;
use super::primers::Primers;
use super::run::pcr;
use super::sink::ProductSink;
use super::stored::Plan;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::{Files, InputFile};
use crate::locate::sites::guess_type;
use crate::pipeline::{Database, Run};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Request {
    /// The forward and the reverse primer, each from its 5' end
    #[schemars(extend("x-value" = "PRIMER", "x-required" = "primer-file"))]
    pub primers: Vec<String>,
    /// Pairs of primers, as a table of name, forward and reverse
    #[schemars(extend("x-short" = "f"))]
    pub primer_file: Vec<InputFile>,
    /// Sequences to amplify from; several files act as one
    #[schemars(extend("x-short" = "d", "x-required" = true))]
    pub db: Vec<InputFile>,
    #[serde(flatten)]
    pub options: PcrOptions,
    /// Print each pair's numbers of products and of records, instead of the products
    pub count: bool,
    /// With --count, print a row for each record and each pair that has a product in it
    #[schemars(extend("x-requires" = "count"))]
    pub by_record: bool,
    /// The format of the results
    #[schemars(extend("x-value" = "FORMAT"))]
    pub outfmt: Format,
    /// Leave the primers' sites out of the sequences of `--outfmt fasta`
    pub trim_primers: bool,
}

impl Request {
    /// The sink of its format.
    pub fn printer(&self) -> Printer {
        let counts = if self.by_record { RowKind::PairInRecord } else { RowKind::Pair };
        let rows = if self.count { counts } else { RowKind::Product };
        Printer { format: self.outfmt, rows, trims_primers: self.trim_primers }
    }

    /// `resident` stands in for `db`.
    pub fn run<T: Send>(self, resident: Option<Database>, sink: &dyn ProductSink<Item = T>, run: &Run) -> Result<()> {
        self.printer().check()?;
        if self.trim_primers && self.outfmt != Format::Fasta {
            return Err(Error::Usage("--trim-primers is for --outfmt fasta".into()));
        }
        if self.primer_file.iter().chain(&self.db).filter(|file| file.is_standard_input()).count() > 1 {
            return Err(Error::Usage("only one file can be `-`, standard input".into()));
        }
        let plan =
            Plan { primers: run.stats.time("read_patterns", || self.read_primers(run))?, printer: self.printer() };
        let database = resident.map_or_else(|| Files::of(&self.db).map(Database::streamed), Ok)?;
        let database = database.selected(&self.options.taxa, run)?;
        if self.options.db_type.map_or_else(|| guess_type(&database.files, run), Ok)? != SequenceType::Dna {
            return Err(Error::Usage(
                "pcr needs DNA, and the database is protein; if it is not, add --db-type dna".into(),
            ));
        }
        pcr(&plan, &self.options, &database, sink, run)
    }

    fn read_primers(&self, run: &Run) -> Result<Primers> {
        let (mut primers, parser) = (Primers::default(), self.options.rules()?.parser());
        match &self.primers[..] {
            [] => {}
            [forward, reverse] => primers.push(b"", [forward.as_bytes(), reverse.as_bytes()], &parser)?,
            _ => return Err(Error::Usage("--primers takes two: the forward primer and the reverse one".into())),
        }
        self.primer_file.iter().try_for_each(|file| primers.read(file, &parser, run))?;
        Ok(primers)
    }

    pub fn query_bytes(&self) -> u64 {
        let given = self.primers.iter().map(|primer| primer.len() as u64);
        given.chain(self.primer_file.iter().map(InputFile::bytes)).sum()
    }
}
