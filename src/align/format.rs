//! The value of `--outfmt`.

use crate::options::text_value;
use crate::output::{Format, HitSink};

/// BLAST's twelve columns, with the raw score in place of the bit score.
const WITH_RAW_SCORE: &str = "qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue score";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// 6 or 7 without column names, which leaves the last column to [`Output::with_columns`].
    Table {
        has_comments: bool,
    },
    Alignments(Format),
    Phylip,
    /// A square table of percent identity.
    Identity,
}

impl std::str::FromStr for Output {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "phylip" => Ok(Self::Phylip),
            "identity" => Ok(Self::Identity),
            "lca" => Err("lca is for search".into()),
            number @ ("6" | "7") => Ok(Self::Table { has_comments: number == "7" }),
            _ => text
                .parse()
                .map(Self::Alignments)
                .map_err(|cause: String| cause + "; align also has phylip and identity"),
        }
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Table { has_comments } => f.write_str(if *has_comments { "7" } else { "6" }),
            Self::Alignments(format) => write!(f, "{format}"),
            Self::Phylip => f.write_str("phylip"),
            Self::Identity => f.write_str("identity"),
        }
    }
}

text_value!(Output, "FORMAT");

impl Default for Output {
    fn default() -> Self {
        Self::Table { has_comments: false }
    }
}

impl Output {
    /// Names the columns of a table that has none.
    pub fn with_columns(&self, has_statistics: bool) -> Self {
        let Self::Table { .. } = self else { return self.clone() };
        let columns = if has_statistics { "std" } else { WITH_RAW_SCORE };
        format!("{self} {columns}").parse().expect("a valid format")
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self, Self::Phylip | Self::Identity)
    }

    pub fn with_header(self, has_header: bool) -> Self {
        if let Self::Alignments(format) = self { Self::Alignments(format.with_header(has_header)) } else { self }
    }

    /// `None` for a matrix, which is made of all pairs together.
    pub fn sink(&self) -> Option<Box<dyn HitSink<Item = u8>>> {
        if let Self::Alignments(format) = self.with_columns(true) { Some(format.sink()) } else { None }
    }
}
