//! The names of the formats, and the sink that each stands for.

use super::column::Column;
use super::fasta::Fasta;
use super::paf::Paf;
use super::pairwise::Pairwise;
use super::sam::Sam;
use super::sink::HitSink;
use super::table::{JsonLines, Table};
use crate::options::text_value;

/// The value of `--outfmt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// BLAST's 6.
    Table(Vec<Column>),
    /// BLAST's 7.
    CommentedTable(Vec<Column>),
    JsonLines(Vec<Column>),
    /// BLAST's 0.
    Pairwise,
    Fasta,
    Paf,
    Sam,
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<_> = text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["6", ref names @ ..] => Column::list(names, &["std"]).map(Self::Table),
            ["7", ref names @ ..] => Column::list(names, &["std"]).map(Self::CommentedTable),
            ["jsonl", ref names @ ..] => {
                Column::list(names, &["std", "score", "qlen", "slen", "cigar"]).map(Self::JsonLines)
            }
            ["0" | "pairwise"] => Ok(Self::Pairwise),
            ["fasta"] => Ok(Self::Fasta),
            ["paf"] => Ok(Self::Paf),
            ["sam"] => Ok(Self::Sam),
            _ => Err("expected 6, 7 or jsonl, each with optional column names, or pairwise, fasta, paf or sam".into()),
        }
    }
}

/// The value of `--outfmt` that gives this format. `{:#}` leaves out the columns if they are the usual ones.
impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, columns) = match self {
            Self::Table(columns) => ("6", &columns[..]),
            Self::CommentedTable(columns) => ("7", &columns[..]),
            Self::JsonLines(columns) => ("jsonl", &columns[..]),
            Self::Pairwise => ("pairwise", &[][..]),
            Self::Fasta => ("fasta", &[][..]),
            Self::Paf => ("paf", &[][..]),
            Self::Sam => ("sam", &[][..]),
        };
        f.write_str(name)?;
        if f.alternate() && name.parse().as_ref() == Ok(self) {
            return Ok(());
        }
        columns.iter().try_for_each(|column| write!(f, " {}", column.name()))
    }
}

text_value!(Format, "FORMAT");

impl Default for Format {
    fn default() -> Self {
        "6".parse().expect("a valid format")
    }
}

impl Format {
    pub fn sink(&self) -> Box<dyn HitSink<Item = u8>> {
        match self.clone() {
            Self::Table(columns) => Box::new(Table { columns, has_comments: false }),
            Self::CommentedTable(columns) => Box::new(Table { columns, has_comments: true }),
            Self::JsonLines(columns) => Box::new(JsonLines { columns }),
            Self::Pairwise => Box::new(Pairwise),
            Self::Fasta => Box::new(Fasta),
            Self::Paf => Box::new(Paf),
            Self::Sam => Box::new(Sam),
        }
    }
}
