//! `seqsweep locate`.

use super::common::CommonFlags;
use crate::bio::alphabet::{SequenceType, encode};
use crate::error::{Error, Result};
use crate::input::Files;
use crate::locate::{Alphabet, Format, Locate, MOST_MISMATCHES, Method, PamSide, Patterns, Rules, Strands, Syntax};
use crate::pipeline::{Run, counted};
use std::path::{Path, PathBuf};

/// So many patterns take long enough to prepare that a GPU is started meanwhile.
const MANY_PATTERN_BYTES: u64 = 1 << 17;

/// Find every occurrence of peptides, primers, sites, guides or motifs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  seqsweep locate -p GAATTC GGATCC -d genome.fa
  seqsweep locate -f guides.txt --pam NGG -m 3 -d genome.fa --outfmt bed
  seqsweep locate -f peptides.txt --equate IL --flank 1 -d uniprot.fasta.gz
  seqsweep locate -p 'N-{P}-[ST]-{P}' --count -d proteins.fa")]
pub struct Flags {
    /// Patterns to find
    #[arg(short, long, value_name = "PATTERN", num_args = 1.., required_unless_present = "pattern_file")]
    pattern: Vec<String>,
    /// Patterns as FASTA, one a line, or in the last of tab-separated columns with their names in the first
    #[arg(short = 'f', long, value_name = "FILE", num_args = 1..)]
    pattern_file: Vec<PathBuf>,
    /// Sequences to look in; several files act as one
    #[arg(short, long, value_name = "FILE", required = true, num_args = 1..)]
    db: Vec<PathBuf>,
    /// How patterns are read
    #[arg(long, value_enum, default_value = "auto")]
    syntax: Syntax,
    /// Most substitutions in a match
    #[arg(short, long, value_name = "K", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=i64::from(MOST_MISMATCHES)))]
    mismatches: u8,
    /// Strands of DNA to look on
    #[arg(long, value_enum, default_value = "both")]
    strand: Strands,
    /// Let matches run from a record's end on into its start
    #[arg(long, conflicts_with = "flank")]
    circular: bool,
    /// What the database is [default: guessed]
    #[arg(long, value_enum, value_name = "TYPE")]
    db_type: Option<SequenceType>,
    /// IUPAC codes, such as NGG, that must lie beside each pattern without a mismatch
    #[arg(long, value_name = "CODES")]
    pam: Option<String>,
    /// The end of the pattern that the PAM lies at [default: 3]
    #[arg(long, value_enum, value_name = "END", requires = "pam")]
    pam_side: Option<PamSide>,
    /// Allow no mismatch in the last N positions of each pattern
    #[arg(long = "fixed-3prime", value_name = "N", default_value_t = 0)]
    fixed_3prime: usize,
    /// Letters that count as the same, such as IL or IL,KQ
    #[arg(long, value_name = "LETTERS", value_delimiter = ',')]
    equate: Vec<String>,
    /// Also print N residues before and after each match
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=100_000))]
    flank: u32,
    /// Print each pattern's numbers of matches and of records, instead of the matches
    #[arg(long, conflicts_with = "flank")]
    count: bool,
    /// The format of the results
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "tsv")]
    outfmt: Format,
    /// How candidates are found; this changes the speed, never the results
    #[arg(long, value_enum, default_value = "auto")]
    filter: Method,
    #[command(flatten)]
    pub(super) common: CommonFlags,
}

impl Flags {
    pub fn run(self) -> Result<()> {
        self.outfmt.check(self.count, self.flank as usize)?;
        if self.pattern_file.iter().chain(&self.db).filter(|path| *path == Path::new("-")).count() > 1 {
            return Err(Error::Usage("only one file can be `-`, standard input".into()));
        }
        if self.pam.as_ref().is_some_and(String::is_empty) {
            return Err(Error::Usage("--pam takes IUPAC codes such as NGG".into()));
        }
        let equated = self.equate.iter().map(|letters| equated(letters)).collect::<Result<Vec<_>>>()?;
        let run = &self.common.into_run()?;
        let own_files = self.pattern_file.iter().filter(|_| run.host.is_none());
        let pattern_bytes: u64 = own_files.filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let locate = || {
            let patterns =
                run.stats.time("read_patterns", || patterns(&self.pattern, &self.pattern_file, self.syntax, run))?;
            let database = run.open_database(&self.db)?;
            let sequence_type = self.db_type.map_or_else(|| guess_type(&database, run), Ok)?;
            let rules = Rules {
                alphabet: Alphabet::new(sequence_type, &equated),
                syntax: self.syntax,
                mismatches: self.mismatches,
                strands: strands(self.strand, self.pam.is_some(), sequence_type)?,
                pam: self.pam.unwrap_or_default().to_ascii_uppercase().into_bytes(),
                pam_side: self.pam_side.unwrap_or(PamSide::ThreePrime),
                fixed_3prime: self.fixed_3prime,
            };
            let (circular, flank, count) = (self.circular, self.flank as usize, self.count);
            Locate { patterns, rules, circular, flank, count, format: self.outfmt, method: self.filter }
                .run(&database, run)
        };
        std::thread::scope(|scope| {
            if pattern_bytes >= MANY_PATTERN_BYTES {
                // If this fails, so does the scan's own attempt, which is reported.
                scope.spawn(|| run.backend().is_ok());
            }
            locate()
        })
    }
}

fn guess_type(database: &Files, run: &Run) -> Result<SequenceType> {
    let guess = database.guess_type()?;
    run.progress.note(format_args!("{} looks like {guess}", database.paths()[0].display()));
    Ok(guess)
}

fn strands(wanted: Strands, has_pam: bool, sequence_type: SequenceType) -> Result<Strands> {
    let flag = match sequence_type {
        SequenceType::Dna => return Ok(wanted),
        SequenceType::Protein if has_pam => "--pam",
        SequenceType::Protein if wanted == Strands::Minus => "--strand minus",
        SequenceType::Protein => return Ok(Strands::Plus),
    };
    Err(Error::Usage(format!("{flag} needs DNA, and the database is protein; if it is not, add --db-type dna")))
}

fn equated(letters: &str) -> Result<Vec<u8>> {
    let codes = letters.bytes().map(encode).collect::<Option<Vec<_>>>().filter(|codes| codes.len() > 1);
    codes.ok_or_else(|| {
        Error::Usage(format!("--equate takes groups of letters, such as IL or IL,KQ, and `{letters}` is none"))
    })
}

fn patterns(given: &[String], files: &[PathBuf], syntax: Syntax, run: &Run) -> Result<Patterns> {
    let mut patterns = Patterns::default();
    given.iter().try_for_each(|pattern| patterns.push(b"", pattern.as_bytes()))?;
    for path in files {
        let (flaws, path) = (patterns.read(path, syntax, run)?, path.display());
        if flaws.dropped_bytes > 0 {
            let count = counted(flaws.dropped_bytes, "character");
            run.progress.warn(format_args!("dropped {count} (blanks, digits, `-` or `.`) from the patterns in {path}"));
        }
        if flaws.empty_records > 0 {
            run.progress
                .warn(format_args!("skipped {} with no pattern in {path}", counted(flaws.empty_records, "record")));
        }
    }
    Ok(patterns)
}
