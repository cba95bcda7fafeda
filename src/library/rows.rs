//! The typed rows. Their comments are the Python module's docstrings too.

use schemars::JsonSchema;
use serde::Serialize;

/// One alignment.
///
/// Positions count from 1 and include both ends. On the minus strand the start is above the end. An empty alignment
/// has 0 for its positions, and no letters.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// The first word of the query's header.
    pub query_id: String,
    /// The query's record number, from 0.
    pub query_index: u64,
    /// The length of the whole query.
    pub query_len: u64,
    /// The first aligned position of the query.
    pub query_start: u64,
    /// The last aligned position of the query.
    pub query_end: u64,
    /// 1 to 3, or -1 to -3 on the minus strand; 0 for a protein.
    pub query_frame: i8,
    /// The first word of the subject's header.
    pub subject_id: String,
    /// The subject's whole header.
    pub subject_title: String,
    /// The subject's record number, from 0.
    pub subject_index: u64,
    /// The length of the whole subject.
    pub subject_len: u64,
    /// The first aligned position of the subject.
    pub subject_start: u64,
    /// The last aligned position of the subject.
    pub subject_end: u64,
    /// As `query_frame`.
    pub subject_frame: i8,
    /// The optimal raw score.
    pub score: i64,
    /// Unrounded. `None` if the scoring has no statistics.
    pub evalue: Option<f64>,
    /// Unrounded, and absent where the E-value is.
    pub bit_score: Option<f64>,
    /// Columns of the alignment, gaps included.
    pub length: u64,
    /// Columns of two identical residues.
    pub identical: u64,
    /// Columns of two different residues.
    pub mismatches: u64,
    /// The number of gaps.
    pub gap_opens: u64,
    /// Runs of `M`, `I` (a query residue against a gap) and `D`.
    pub cigar: String,
    /// The query's aligned letters, with `-` for gaps.
    pub query_letters: String,
    /// The subject's aligned letters.
    pub subject_letters: String,
}

/// One occurrence of a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Match {
    /// The first word of the record's header.
    pub record_id: String,
    /// The pattern's name, or else the pattern.
    pub pattern_name: String,
    /// The pattern, with any PAM.
    pub pattern: String,
    /// Plus or minus; always plus in a protein.
    pub strand: Strand,
    /// The first position, from 1, on the forward strand.
    pub start: u64,
    /// The last position.
    pub end: u64,
    /// The letters, as they read on the match's strand.
    pub matched: String,
    /// How many of them the pattern does not allow; with the key `edits`, the number of edits.
    pub mismatches: u32,
    /// With the key `edits`, runs of `=`, `X`, `I` (a letter of the pattern against a gap) and `D`.
    pub cigar: String,
    /// With the key `flank`, the residues before the match.
    pub before: String,
    /// With the key `flank`, the residues after the match.
    pub after: String,
}

/// One product of a pair of primers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Product {
    /// The first word of the record's header.
    pub record_id: String,
    /// The pair's name, or else its primers.
    pub pair_name: String,
    /// The strand that the forward primer reads on; [`Strand::Plus`] for a product of one primer alone.
    pub strand: Strand,
    /// The first position, from 1, on the forward strand. The primers are included.
    pub start: u64,
    /// The last position.
    pub end: u64,
    /// The mismatches of the forward primer, or of the site at the start if one primer lies at both ends.
    pub forward_mismatches: u32,
    /// The mismatches of the other site.
    pub reverse_mismatches: u32,
    /// `FR`, or `FF` or `RR` for a product of one primer alone.
    pub primers: &'static str,
    /// The letters, as they read on the product's strand. With the key `trim-primers`, those between the primers' sites.
    pub sequence: String,
}

/// How many products a pair of primers has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ProductCount {
    /// The pair's name, or else its primers.
    pub pair_name: String,
    /// The forward primer.
    pub forward: String,
    /// The reverse primer.
    pub reverse: String,
    /// The products.
    pub products: u64,
    /// The records that have any.
    pub records: u64,
    /// With the key `by-record`, the one record that this row counts in.
    pub record_id: Option<String>,
}

/// The strand of a [`Match`] or a [`Product`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub enum Strand {
    /// The record as it is written.
    #[serde(rename = "+")]
    Plus,
    /// Its reverse complement.
    #[serde(rename = "-")]
    Minus,
}

/// How often a pattern occurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Count {
    /// The pattern's name, or else the pattern.
    pub pattern_name: String,
    /// The pattern, with any PAM.
    pub pattern: String,
    /// Its occurrences.
    pub matches: u64,
    /// The records that have any.
    pub records: u64,
    /// With the key `by-mismatches`, the occurrences that have no mismatch, one, and so on.
    pub by_mismatches: Vec<u64>,
}
