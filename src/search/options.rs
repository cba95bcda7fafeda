//! The options that decide what a search finds.

use super::fast::Preset;
use super::program::Mask;
use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::Strands;
use crate::options::{Limit, ScoringOptions, TaxonOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PERCENT: &str = "a percentage from 0 to 100";

/// How a search finds its alignments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mode {
    /// Scores every pair in full
    Exact,
    /// Starts from shared words, as BLAST does, and may miss weak hits
    Fast,
}

/// What a search finds. Each field is the flag of `seqsweep search` that has its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct SearchOptions {
    /// Alignments to keep for each query, or `all` (default: 100; all with DNA or --max-subjects)
    #[schemars(extend("x-short" = "k"))]
    pub top: Option<Limit>,
    /// Subjects to keep for each query, with all their alignments, or `all` (default: all)
    pub max_subjects: Option<Limit>,
    /// Also keep every hit that ties with the last
    pub keep_ties: bool,
    /// Alignments for each pair of sequences, or `all` (default: 1; all if either side is DNA)
    pub max_hsps: Option<Limit>,
    /// Leave out hits with a higher E-value; `inf` keeps all (default: 1e-3)
    #[serde(with = "crate::options::optional_number")]
    #[schemars(with = "Option<f64>", range(min = 0))]
    #[schemars(extend("x-short" = "e", "x-value" = "E", "x-expected" = "a number such as 1e-5, or `inf`"))]
    pub evalue: Option<f64>,
    /// Leave out hits with a lower raw score
    #[schemars(range(min = 1), extend("x-value" = "SCORE"))]
    pub min_score: i32,
    /// Leave out alignments with a lower share of identical columns
    #[schemars(range(min = 0, max = 100), extend("x-value" = "PERCENT", "x-expected" = PERCENT))]
    pub id: Option<f64>,
    /// Leave out alignments that cover less of the query
    #[schemars(range(min = 0, max = 100), extend("x-value" = "PERCENT", "x-expected" = PERCENT))]
    pub query_cover: Option<f64>,
    /// Leave out alignments that cover less of the subject
    #[schemars(range(min = 0, max = 100), extend("x-value" = "PERCENT", "x-expected" = PERCENT))]
    pub subject_cover: Option<f64>,
    /// Leave out subjects that have the query's ID and sequence
    pub no_self_hits: bool,
    /// Leave out a hit if its stretch of the query lies within those of N better hits
    #[schemars(range(min = 1))]
    pub cull: Option<usize>,
    /// How E-values and bit scores are corrected for biased composition: 0 not at all, 1 by scaling the matrix, 2 by
    /// adjusting it (default: 2 for proteins)
    #[schemars(range(max = 2), extend("x-value" = "MODE"))]
    pub comp_based_stats: Option<u8>,
    /// What to hide of each query; alone, its stretches of low complexity
    #[schemars(extend("x-value" = "WHAT", "x-bare" = "low-complexity"))]
    pub mask: Mask,
    /// Align DNA as proteins, in six frames
    pub translate: bool,
    /// NCBI's number of the genetic code for --translate
    pub gencode: u8,
    /// Strands of DNA queries to search, or else of a DNA database
    pub strand: Strands,
    /// How alignments are found (default: fast between DNA sequences, and exact for all others)
    pub mode: Option<Mode>,
    /// How --mode fast weighs time against weak hits (default: balanced)
    pub preset: Option<Preset>,
    /// Letters in a word of --mode fast: 2 to 4 for proteins, 4 to 12 for DNA (default: by --preset)
    pub word_size: Option<usize>,
    /// What two unequal protein words must score to hit in --mode fast (default: by --preset)
    #[schemars(range(min = 1), extend("x-value" = "SCORE"))]
    pub word_threshold: Option<i32>,
    /// Compute E-values as if the database had this many letters
    #[schemars(range(min = 1))]
    pub dbsize: Option<u64>,
    /// What the queries are (default: guessed)
    #[schemars(extend("x-value" = "TYPE"))]
    pub query_type: Option<SequenceType>,
    /// What the database is (default: guessed)
    #[schemars(extend("x-value" = "TYPE"))]
    pub db_type: Option<SequenceType>,
    /// For --outfmt lca: use the hits whose bit score is within this many percent of the best
    #[schemars(range(min = 0, max = 100), extend("x-value" = "PERCENT", "x-expected" = PERCENT))]
    pub lca_within: f64,
    /// The records of the database that are used.
    #[serde(flatten)]
    pub taxa: TaxonOptions,
    /// The matrix and the gap costs.
    #[serde(flatten)]
    pub scoring: ScoringOptions,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            top: None,
            max_subjects: None,
            keep_ties: false,
            max_hsps: None,
            evalue: None,
            min_score: 1,
            id: None,
            query_cover: None,
            subject_cover: None,
            no_self_hits: false,
            cull: None,
            comp_based_stats: None,
            mask: Mask::None,
            translate: false,
            gencode: 1,
            strand: Strands::Both,
            mode: None,
            preset: None,
            word_size: None,
            word_threshold: None,
            dbsize: None,
            query_type: None,
            db_type: None,
            lca_within: 10.0,
            taxa: TaxonOptions::default(),
            scoring: ScoringOptions::default(),
        }
    }
}
