//! A profile search as a caller states it: its inputs, its options and its outputs.

use super::model::{LONGEST, Label, Substitutions, calibrated, is_model_file, read_alignments, read_models};
use super::options::ProfileOptions;
use super::plan::Plan;
use super::program::Program;
use super::report::{DomainHit, Format, Layout, SideFiles};
use super::run::{Queries, search};
use crate::bio::alphabet::SequenceType;
use crate::bio::matrix::{BUILT_IN, Matrix};
use crate::error::{Error, Result};
use crate::input::{Files, InputFile, Sequence};
use crate::options::Settings;
use crate::pipeline::{Database, Run, Sink};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All of Pfam takes a fifth of this.
const MOST_MODEL_TEXT: usize = 8 << 30;
const SEQUENCE_FORMATS: &str = "fasta embl genbank ddbj uniprot ncbi";
const ALIGNMENT_FORMATS: &str = "stockholm pfam afa a2m a3m";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Request {
    #[serde(skip)]
    pub program: Program,
    /// Models as HMMER 3's text, or alignments in Stockholm, A3M or aligned FASTA
    #[schemars(extend("x-position" = 1, "x-value" = "MODELS", "x-required" = true, "x-for" = "hmmsearch hmmscan"))]
    pub models: Option<InputFile>,
    /// Proteins to search with
    #[schemars(extend("x-position" = 1, "x-value" = "QUERY", "x-required" = true, "x-for" = "phmmer jackhmmer"))]
    pub query: Option<InputFile>,
    /// Proteins to look in; several files act as one
    #[schemars(extend("x-position" = 2, "x-value" = "DB", "x-required" = true, "x-for" = "hmmsearch phmmer jackhmmer"))]
    pub db: Vec<InputFile>,
    /// Proteins to find models for; several files act as one
    #[schemars(extend("x-position" = 2, "x-value" = "SEQUENCES", "x-required" = true, "x-for" = "hmmscan"))]
    pub sequences: Vec<InputFile>,
    #[serde(flatten)]
    pub options: ProfileOptions,
    /// The format of the main output
    #[schemars(extend("x-value" = "FORMAT"))]
    pub outfmt: Format,
    #[serde(flatten)]
    pub layout: Layout,
    #[serde(flatten)]
    pub side_files: SideFiles,
    /// The format of the queries. It is told from their content, so this matters only for A3M without inserts
    #[schemars(extend("x-value" = "FORMAT"))]
    pub qformat: Option<String>,
    /// The format of the database. It is told from its content, so this changes nothing
    #[schemars(extend("x-value" = "FORMAT", "x-for" = "hmmsearch phmmer jackhmmer"))]
    pub tformat: Option<String>,
}

impl Request {
    pub fn new(program: Program, settings: &Settings) -> Result<Box<Self>> {
        Ok(Box::new(Self { program, ..settings.get()? }))
    }

    /// `resident` stands in for the sequences that are scanned. Without `rows`, the results are printed.
    pub fn run(
        mut self,
        resident: Option<Database>,
        rows: Option<&dyn Sink<Item = DomainHit>>,
        run: &Run,
    ) -> Result<()> {
        self.check(run)?;
        if self.options.seed == 0 {
            self.options.seed = fastrand::u32(1..);
        }
        let scanned = [&self.db[..], &self.sequences].concat();
        let database = resident.map_or_else(|| Files::of(&scanned).map(Database::streamed), Ok)?;
        let database = database.selected(&self.options.taxa, run)?;
        warn_of_dna(&database.files, run)?;
        let input = self.models.as_ref().or(self.query.as_ref());
        let input = input.ok_or_else(|| Error::Usage("the queries are missing".into()))?;
        let read = || if self.models.is_some() { self.models(input, run) } else { self.proteins(input, run) };
        let queries = run.stats.time("read_queries", read)?;
        let names = [input.name(), &database.files.paths()[0]].map(|path| path.to_string_lossy().into_owned());
        let Self { program, options, outfmt, layout, side_files, .. } = self;
        search(Plan { program, options, outfmt, layout, names }, queries, &database, side_files, rows, run)
    }

    fn check(&self, run: &Run) -> Result<()> {
        let of_queries = if self.models.is_some() { ALIGNMENT_FORMATS } else { "" };
        for (flag, format, more) in [("--qformat", &self.qformat, of_queries), ("--tformat", &self.tformat, "")] {
            let known: Vec<_> = [SEQUENCE_FORMATS, more].into_iter().flat_map(str::split_whitespace).collect();
            if let Some(format) = format.as_ref().filter(|format| !known.contains(&&*format.to_lowercase())) {
                return Err(Error::Usage(format!("{flag} {format} is not supported; these are: {}", known.join(", "))));
            }
        }
        let inputs = self.models.iter().chain(&self.query).chain(&self.db).chain(&self.sequences);
        if inputs.filter(|file| file.is_standard_input()).count() > 1 {
            return Err(Error::Usage("only one file can be `-`, standard input".into()));
        }
        match self.side_files.list(1).first().filter(|_| run.options.shard.is_some()) {
            Some((flag, ..)) => {
                Err(Error::Usage(format!("{flag} cannot be used with --shard; `merge --outfmt` writes any format")))
            }
            None => self.outfmt.check(self.program),
        }
    }

    fn models(&self, input: &InputFile, run: &Run) -> Result<Queries> {
        let (text, path) = (input.read_text(MOST_MODEL_TEXT)?, input.name());
        let models = if is_model_file(&text) {
            run.pool.install(|| read_models(&text, path))?
        } else {
            let stated = self.qformat.as_ref().map(|format| format!(".{format}"));
            let endings = stated.unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into());
            let is_a3m = endings.to_lowercase().split('.').skip(1).any(|ending| ["a2m", "a3m"].contains(&ending));
            let families = read_alignments(&text, path, is_a3m)?.into_par_iter();
            let built = families.map(|family| calibrated(family.model(), self.options.seed, run.engine.simd).model);
            run.pool.install(|| built.collect())
        };
        if let Some((place, tag)) = self.options.cutoff()
            && let Some(model) = models.iter().find(|model| model.cutoffs[place].is_none())
        {
            let (path, name, flag) = (path.display(), &model.label.name, tag.to_lowercase());
            return Err(Error::Input(format!("{path}: the model {name} has no {tag} line, which --cut_{flag} needs")));
        }
        Ok(Queries::Models { models, checksum: crc32fast::hash(&text), path: input.path().map(Into::into) })
    }

    fn proteins(&self, input: &InputFile, run: &Run) -> Result<Queries> {
        let ProfileOptions { mx, popen, pextend, .. } = &self.options;
        let unknown = || Error::Usage(format!("--mx must be one of {}", BUILT_IN.map(|(name, ..)| name).join(", ")));
        let substitutions = Substitutions::new(&Matrix::built_in(mx).ok_or_else(unknown)?.0, *popen, *pextend).into();
        let files = Files::of_queries(std::slice::from_ref(input))?;
        warn_of_dna(&files, run)?;
        let labelled = |Sequence { index, title, residues, .. }| {
            (Label::of_record(&crate::output::text::title(&title, index), residues.len() as u32), residues)
        };
        let records = files.sequences(&run.stop)?.no_longer_than(LONGEST).for_holding();
        Ok(Queries::Proteins {
            proteins: records.map(|record| record.map(labelled)).collect::<Result<_>>()?,
            substitutions,
            files,
        })
    }

    pub fn query_bytes(&self) -> u64 {
        self.models.iter().chain(&self.query).chain(&self.sequences).map(InputFile::bytes).sum()
    }
}

fn warn_of_dna(files: &Files, run: &Run) -> Result<()> {
    if files.guess_type()? == SequenceType::Dna {
        run.progress.warn(format_args!("{} looks like DNA, but is read as protein", files.paths()[0].display()));
    }
    Ok(())
}
