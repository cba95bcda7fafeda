//! The names of the formats, and the sink that each stands for.

use super::column::{Column, STANDARD};
use super::fasta::Fasta;
use super::features::{Bed, Gff};
use super::lca::Lca;
use super::paf::Paf;
use super::pairwise::Pairwise;
use super::sam::Sam;
use super::sequences::Sequences;
use super::sink::HitSink;
use super::table::{Style, Table};
use super::xml::Xml;
use crate::options::text_value;
use std::collections::BTreeSet;

type NewSink = fn() -> Box<dyn HitSink<Item = u8>>;

/// The formats that have no columns: a name, BLAST's number if it has one, and the sink.
const NAMED: [(&str, &str, NewSink); 10] = [
    ("pairwise", "0", || Box::new(Pairwise)),
    ("xml", "5", || Box::new(Xml)),
    ("fasta", "", || Box::new(Fasta)),
    ("subjects", "", || Box::new(Sequences { are_whole: true, chosen: None })),
    ("regions", "", || Box::new(Sequences { are_whole: false, chosen: None })),
    ("sam", "", || Box::new(Sam)),
    ("paf", "", || Box::new(Paf)),
    ("bed", "", || Box::new(Bed)),
    ("gff", "", || Box::new(Gff)),
    ("lca", "", || Box::new(Lca)),
];

/// The value of `--outfmt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// BLAST's 6 or 7, or JSON Lines.
    Table(Style, Vec<Column>),
    Named(&'static str),
    /// `subjects`, of only the records with these numbers, which ascend.
    ChosenSubjects(Vec<u64>),
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<_> = text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        let (style, names, default): (_, _, &[&str]) = match words[..] {
            ["6", "header", ref names @ ..] => (Style::Headed, names, &["std"]),
            ["6", ref names @ ..] => (Style::Plain, names, &["std"]),
            ["7", ref names @ ..] => (Style::Commented, names, &["std"]),
            ["jsonl", ref names @ ..] => (Style::Json, names, &["std", "score", "qlen", "slen", "cigar"]),
            ["subjects", ref numbers @ ..] if !numbers.is_empty() => {
                let chosen: Result<BTreeSet<_>, _> = numbers.iter().map(|number| number.parse()).collect();
                let chosen = chosen.map_err(|_| "after subjects, expected numbers from the column sindex")?;
                return Ok(Self::ChosenSubjects(chosen.into_iter().collect()));
            }
            _ => {
                let named = NAMED.iter().find(|(name, number, _)| words == [*name] || words == [*number]);
                let others = || NAMED.map(|(name, ..)| name).join(", ");
                return (named.map(|(name, ..)| Self::Named(name))).ok_or_else(|| {
                    format!("expected 6, 7 or jsonl, each with optional column names, or one of {}", others())
                });
            }
        };
        Column::list(names, default).map(|columns| Self::Table(style, columns))
    }
}

/// The value of `--outfmt` that gives this format. Checkpoints and parts know it by `{}`, which names every column.
/// `{:#}` is as short as it can be, and tells `std` from its columns.
impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, mut columns) = match self {
            Self::Table(Style::Plain, columns) => ("6", &columns[..]),
            Self::Table(Style::Headed, columns) => ("6 header", &columns[..]),
            Self::Table(Style::Commented, columns) => ("7", &columns[..]),
            Self::Table(Style::Json, columns) => ("jsonl", &columns[..]),
            Self::Named(name) => (*name, &[][..]),
            Self::ChosenSubjects(numbers) => {
                f.write_str("subjects")?;
                return numbers.iter().try_for_each(|number| write!(f, " {number}"));
            }
        };
        f.write_str(name)?;
        if f.alternate() && name.parse().as_ref() == Ok(self) {
            return Ok(());
        }
        while let Some(first) = columns.first() {
            let is_standard = f.alternate() && columns.get(1) == Some(&Column::StandardSubjectId);
            write!(f, " {}", if is_standard { "std" } else { first.name() })?;
            columns = &columns[if is_standard { STANDARD } else { 1 }..];
        }
        Ok(())
    }
}

text_value!(Format, "FORMAT");

impl Default for Format {
    fn default() -> Self {
        "6".parse().expect("a valid format")
    }
}

impl Format {
    /// Only format 6 has no names for its columns.
    pub fn with_header(self, has_header: bool) -> Self {
        match self {
            Self::Table(Style::Plain, columns) if has_header => Self::Table(Style::Headed, columns),
            other => other,
        }
    }

    pub fn sink(&self) -> Box<dyn HitSink<Item = u8>> {
        match self.clone() {
            Self::Table(style, columns) => Box::new(Table { columns, style }),
            Self::Named(name) => NAMED.iter().find(|known| known.0 == name).expect("a name from the list").2(),
            Self::ChosenSubjects(numbers) => Box::new(Sequences { are_whole: true, chosen: Some(numbers) }),
        }
    }
}
