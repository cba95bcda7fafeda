//! `seqsweep search`.

use super::common::{CommonFlags, size};
use super::scoring::ScoringFlags;
use crate::bio::alphabet::{SequenceType, decode};
use crate::bio::matrix::Matrix;
use crate::bio::nucleotide::GeneticCode;
use crate::bio::profile::Profile;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::output::Format;
use crate::pipeline::Run;
use crate::search::{Filters, Inputs, Mask, Preset, Program, Search, Seat, Seeding, Strand, Sweep};
use std::path::{Path, PathBuf};

const USUAL_TOP: usize = 100;
const LARGEST_PROFILE_FILE: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Mode {
    /// Every pair
    Exact,
    /// Pairs that share a seed, as in BLAST: for many queries, and it may miss weak hits
    Fast,
}

/// Find the best local alignments of each query in a database
#[derive(clap::Args)]
#[command(after_help = "Examples:
  seqsweep search -q queries.fa -d uniref50.fasta
  seqsweep search -q queries.fa -d db.fa -k 10 -e 1e-10 --outfmt \"6 qseqid sseqid evalue stitle\" -o hits.tsv
  seqsweep search -q genes.fa -d genome.fa --id 80 --query-cover 80
  seqsweep search -q proteins.fa -d contigs.fa --translate --gencode 11")]
pub struct Flags {
    /// Query sequences
    #[arg(short, long, value_name = "FILE", required_unless_present = "pssm", num_args = 1..)]
    query: Vec<PathBuf>,
    /// A profile as the query, as psiblast's -out_ascii_pssm writes it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["query", "query_type", "match", "mismatch"])]
    pssm: Option<PathBuf>,
    /// Database sequences; several files act as one
    #[arg(short, long, value_name = "FILE", required = true, num_args = 1..)]
    db: Vec<PathBuf>,
    /// Alignments to keep for each query, or `all` [default: 100; all if either side is DNA]
    #[arg(short = 'k', long, value_name = "N", value_parser = count_or_all)]
    top: Option<usize>,
    /// Also keep every hit that ties with the last
    #[arg(long)]
    keep_ties: bool,
    /// Alignments for each pair of sequences, or `all` [default: 1; all if either side is DNA]
    #[arg(long, value_name = "N", value_parser = count_or_all)]
    max_hsps: Option<usize>,
    /// Leave out hits with a higher E-value; `inf` keeps all
    #[arg(short, long, value_name = "E", default_value = "1e-3", value_parser = evalue)]
    evalue: f64,
    /// Leave out hits with a lower raw score
    #[arg(long, value_name = "SCORE", default_value_t = 1, value_parser = clap::value_parser!(i32).range(1..))]
    min_score: i32,
    /// Leave out alignments with a lower share of identical columns
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    id: Option<f64>,
    /// Leave out alignments that cover less of the query
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    query_cover: Option<f64>,
    /// Leave out alignments that cover less of the subject
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    subject_cover: Option<f64>,
    /// Leave out subjects that have the query's ID and length
    #[arg(long)]
    no_self_hits: bool,
    /// Leave out a hit if its stretch of the query lies within those of N better hits
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cull: Option<u32>,
    /// 6 (a table), 7 (with comments) or jsonl, each with optional column names; or pairwise, fasta or sam
    #[arg(long, value_name = "FORMAT", default_value = "6")]
    outfmt: Format,
    /// 1 corrects E-values and bit scores for biased composition, 0 does not [default: 1 for proteins]
    #[arg(long, value_name = "MODE", value_parser = clap::value_parser!(u8).range(0..=1))]
    comp_based_stats: Option<u8>,
    /// What to hide of each query; alone, its stretches of low complexity
    #[arg(long, value_enum, value_name = "WHAT", default_value = "none", num_args = 0..=1, default_missing_value = "low-complexity")]
    mask: Mask,
    /// Align DNA as proteins, in six frames
    #[arg(long)]
    translate: bool,
    /// NCBI's number of the genetic code for --translate
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = gencode)]
    gencode: u8,
    /// Strands of DNA queries to search, or else of a DNA database
    #[arg(long, value_enum, default_value = "both")]
    strand: Strand,
    /// Which pairs are scored; every score is exact
    #[arg(long, value_enum, default_value = "exact")]
    mode: Mode,
    /// How --mode fast weighs time against weak hits [default: balanced]
    #[arg(long, value_enum)]
    preset: Option<Preset>,
    /// Letters in a word of --mode fast: 2 to 4 for proteins, 4 to 12 for DNA [default: by --preset]
    #[arg(long, value_name = "N")]
    word_size: Option<usize>,
    /// What two unequal protein words must score to hit in --mode fast [default: by --preset]
    #[arg(long, value_name = "SCORE", value_parser = clap::value_parser!(i32).range(1..))]
    word_threshold: Option<i32>,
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
    pub(super) common: CommonFlags,
    #[arg(skip)]
    pub(super) ends_process: bool,
    #[arg(skip)]
    pub(super) seat: Option<Seat>,
}

fn count_or_all(text: &str) -> Result<usize, &'static str> {
    let count = if text == "all" { Some(usize::MAX) } else { text.parse().ok() };
    count.filter(|&count| count > 0).ok_or("expected a positive number or `all`")
}

fn evalue(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&evalue| evalue >= 0.0).ok_or("expected a number such as 1e-5, or `inf`")
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).ok_or("expected a percentage from 0 to 100")
}

fn gencode(text: &str) -> Result<u8, String> {
    let known = || GeneticCode::numbers().map(|number| number.to_string()).collect::<Vec<_>>().join(", ");
    let number = text.parse().ok().filter(|number| GeneticCode::numbers().any(|known| known == *number));
    number.ok_or_else(|| format!("expected one of {}", known()))
}

impl Flags {
    pub fn run(self) -> Result<()> {
        let mut run = self.common.into_run()?;
        if self.ends_process {
            run.leave_gpus_to_exit();
        }
        let profile = self.pssm.as_deref().map(|path| read_profile(path, &run)).transpose()?;
        let (queries, query_type) = match profile.as_ref().zip(self.pssm.as_deref()) {
            Some((profile, path)) => (as_query(profile, path), Some(SequenceType::Protein)),
            None if self.mask == Mask::Lowercase => (run.open(&self.query)?.keeping_case(), self.query_type),
            None => (run.open(&self.query)?, self.query_type),
        };
        let inputs = Inputs { queries, database: run.open_database(&self.db)? };
        let program = Program {
            query: type_of(&inputs.queries, query_type, &run)?,
            database: type_of(&inputs.database, self.db_type, &run)?,
            gencode: self.translate.then_some(self.gencode),
            strand: self.strand,
            mask: self.mask,
        };
        if program.query != program.database && !self.translate {
            let Program { query, database, .. } = program;
            return Err(Error::Input(format!(
                "the queries are {query} and the database is {database}; add --translate, or state the types with --query-type and --db-type"
            )));
        }
        let is_protein = program.aligned_type() == SequenceType::Protein;
        let conflicts = [
            (
                self.translate && !program.has_dna(),
                "--translate needs DNA; if one side is, say so with --query-type or --db-type",
            ),
            (self.strand != Strand::Both && !program.has_dna(), "--strand needs DNA, and both sides are protein"),
            (self.gencode != 1 && !self.translate, "--gencode needs --translate"),
            (
                self.comp_based_stats == Some(1) && !is_protein,
                "--comp-based-stats 1 is for proteins, and both sides are DNA",
            ),
            (
                self.mode == Mode::Exact && (self.preset, self.word_size, self.word_threshold) != (None, None, None),
                "--preset, --word-size and --word-threshold need --mode fast",
            ),
            (self.mask != Mask::None && profile.is_some(), "--mask cannot hide a part of a --pssm"),
        ];
        if let Some((_, message)) = conflicts.iter().find(|(conflicts, _)| *conflicts) {
            return Err(Error::Usage((*message).into()));
        }

        let mut scheme = self.scoring.resolve(program.aligned_type())?;
        if let Some(profile) = &profile {
            scheme.scoring.matrix = Matrix::of_profile(&profile.rows);
        }
        let (preset, matrix) = (self.preset.unwrap_or_default(), &scheme.scoring.matrix);
        let seeding = || Seeding::new(preset, self.word_size, self.word_threshold, program.aligned_type(), matrix);
        // A profile is one query, which a sweep serves better.
        let seeding = (self.mode == Mode::Fast && profile.is_none()).then(seeding).transpose()?;
        let unless_dna = |count| if program.has_dna() { usize::MAX } else { count };
        let [identity, query_cover, subject_cover] =
            [self.id, self.query_cover, self.subject_cover].map(Option::unwrap_or_default);
        let search = Search {
            program,
            corrects: is_protein && self.comp_based_stats != Some(0) && scheme.statistics.is_some(),
            scheme,
            profile,
            top: self.top.unwrap_or(unless_dna(USUAL_TOP)),
            keep_ties: self.keep_ties,
            max_hsps: self.max_hsps.unwrap_or(unless_dna(1)),
            evalue: self.evalue,
            min_score: self.min_score,
            filters: Filters { identity, query_cover, subject_cover, no_self_hits: self.no_self_hits },
            cull: self.cull.map(|limit| limit as usize),
            dbsize: self.dbsize,
            format: self.outfmt,
            sweep: self.sweep,
            seeding,
            hit_memory: self.hit_memory,
        };
        search.run(&inputs, self.seat, &run)
    }
}

fn type_of(files: &Files, stated: Option<SequenceType>, run: &Run) -> Result<SequenceType> {
    let announce =
        |guess: &SequenceType| run.progress.note(format_args!("{} looks like {guess}", files.paths()[0].display()));
    stated.map_or_else(|| files.guess_type().inspect(announce), Ok)
}

fn read_profile(path: &Path, run: &Run) -> Result<Profile> {
    Profile::parse(&String::from_utf8_lossy(&run.read_text(path, LARGEST_PROFILE_FILE)?)).map_err(|cause| {
        Error::Input(format!("{} is not a profile as psiblast's -out_ascii_pssm writes it: {cause}", path.display()))
    })
}

/// The profile's own sequence, named after its file.
fn as_query(profile: &Profile, path: &Path) -> Files {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().replace(char::is_whitespace, "_");
    let letters = profile.residues.iter().map(|&code| decode(code));
    Files::of_text(path, format!(">{name}\n").bytes().chain(letters).collect())
}
