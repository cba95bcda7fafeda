//! A search as a caller states it: its inputs, its options and its format.

use super::options::{Mode, SearchOptions};
use super::plan::{Kinds, Search, Tuning};
use super::program::Mask;
use super::run::Searching;
use super::shared_sweep::SweepInvitation;
use crate::bio::alphabet::{SequenceType, decode};
use crate::bio::profile::Profile;
use crate::error::{Error, Result};
use crate::input::{Files, InputFile};
use crate::options::OutputFile;
use crate::output::{Format, HitSink, with_dot_plot};
use crate::pipeline::{Database, Run};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

const LARGEST_PROFILE_FILE: usize = 64 << 20;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Request {
    /// Query sequences
    #[schemars(extend("x-short" = "q", "x-required" = "pssm"))]
    pub query: Vec<InputFile>,
    /// A profile as the query, as psiblast's -out_ascii_pssm writes it
    #[schemars(extend("x-conflicts" = ["query", "query-type", "match", "mismatch"]))]
    pub pssm: Option<InputFile>,
    /// Database sequences; several files act as one
    #[schemars(extend("x-short" = "d", "x-required" = true))]
    pub db: Vec<InputFile>,
    /// 6 (a table), 7 (with comments) or jsonl, each with optional column names; or pairwise, xml, fasta, subjects, regions, sam, paf, bed, gff or lca
    pub outfmt: Format,
    /// Put the names of the columns above format 6
    pub header: bool,
    /// Also draw the hits as a dot plot, in SVG
    pub plot: Option<OutputFile>,
    #[serde(flatten)]
    pub options: SearchOptions,
    #[serde(flatten)]
    pub tuning: Tuning,
    /// Lets the first block of queries share a sweep with other searches.
    #[serde(skip)]
    pub invitation: Option<SweepInvitation>,
}

impl Request {
    /// `resident` stands in for `db`.
    pub fn run<T: Send>(self, resident: Option<Database>, sink: &dyn HitSink<Item = T>, run: &Run) -> Result<()> {
        let plot = self.plot.as_deref();
        if plot.is_some() && (run.options.shard.is_some() || run.options.checkpoint.is_some()) {
            let advice = "--plot needs all hits in one run; write parts with --shard, and give it to `seqsweep merge`";
            return Err(Error::Usage(advice.into()));
        }
        let profile = self.pssm.as_ref().map(read_profile).transpose()?;
        let (queries, query_type) = match profile.as_ref().zip(self.pssm.as_ref()) {
            Some((profile, file)) => (as_query(profile, file.name()), Some(SequenceType::Protein)),
            None if self.options.mask == Mask::Lowercase => {
                (Files::of_queries(&self.query)?.keeping_case(), self.options.query_type)
            }
            None => (Files::of_queries(&self.query)?, self.options.query_type),
        };
        let database = resident.map_or_else(|| Files::of(&self.db).map(Database::streamed), Ok)?;
        let database = database.selected(&self.options.taxa, run)?;
        let kinds = Kinds {
            query: type_of(&queries, query_type, run)?,
            database: type_of(&database.files, self.options.db_type, run)?,
            profile,
        };
        with_dot_plot(plot, sink, |sink| {
            let search = &Search::new(self.options, kinds, None, self.tuning, sink.needs())?;
            Searching { search, queries: &queries, database: &database, sink, plot, run }
                .run(&self.outfmt, self.invitation)
        })
    }

    pub fn query_bytes(&self) -> u64 {
        self.query.iter().chain(&self.pssm).map(InputFile::bytes).sum()
    }

    /// Equal for searches of one database that may be able to share a sweep. They compare their passes themselves.
    pub fn sweep_kind(&self) -> Option<String> {
        let has_own =
            self.options.mode == Some(Mode::Fast) || self.outfmt.sink().needs().references || self.pssm.is_some();
        (!has_own && !self.options.taxa.selects())
            .then(|| format!("{:?}", (&self.options.scoring, self.tuning.sweep, self.options.translate)))
    }
}

fn type_of(files: &Files, stated: Option<SequenceType>, run: &Run) -> Result<SequenceType> {
    let announce =
        |guess: &SequenceType| run.progress.note(format_args!("{} looks like {guess}", files.paths()[0].display()));
    stated.map_or_else(|| files.guess_type().inspect(announce), Ok)
}

fn read_profile(file: &InputFile) -> Result<Profile> {
    Profile::parse(&String::from_utf8_lossy(&file.read_text(LARGEST_PROFILE_FILE)?)).map_err(|cause| {
        Error::Input(format!(
            "{} is not a profile as psiblast's -out_ascii_pssm writes it: {cause}",
            file.name().display()
        ))
    })
}

/// The profile's own sequence, named after its file.
fn as_query(profile: &Profile, path: &Path) -> Files {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().replace(char::is_whitespace, "_");
    let letters = profile.residues.iter().map(|&code| decode(code));
    Files::of_text(path, format!(">{name}\n").bytes().chain(letters).collect())
}
