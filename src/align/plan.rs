//! A job of `align` that can run, and its inputs.

use super::distance::Measure;
use super::options::AlignOptions;
use crate::bio::alphabet::SequenceType;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::options::text_value;
use crate::output::{Format, HitSink, Record};
use std::path::PathBuf;

/// Of one sequence.
pub const LONGEST: usize = 250_000_000;

/// The value of `--outfmt`.
#[derive(Clone, Debug)]
pub enum Output {
    Alignments(Format),
    Phylip,
}

impl std::str::FromStr for Output {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "phylip" => Ok(Self::Phylip),
            _ => text.parse().map(Self::Alignments).map_err(|cause: String| cause + "; align also has phylip"),
        }
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Alignments(format) => format.fmt(f),
            Self::Phylip => f.write_str("phylip"),
        }
    }
}

text_value!(Output, "FORMAT");

impl Default for Output {
    fn default() -> Self {
        Self::Alignments(Format::default())
    }
}

impl Output {
    /// `None` for the distance matrix, which is made of all pairs together.
    pub fn sink(&self) -> Option<Box<dyn HitSink<Item = u8>>> {
        if let Self::Alignments(format) = self { Some(format.sink()) } else { None }
    }
}

pub struct Inputs {
    pub a: Files,
    pub b: Option<Files>,
}

impl Inputs {
    pub fn subjects(&self) -> &Files {
        self.b.as_ref().unwrap_or(&self.a)
    }
}

pub struct Align {
    pub options: AlignOptions,
    pub scheme: Scheme,
    pub sequence_type: SequenceType,
    pub output: Output,
    pub plot: Option<PathBuf>,
}

impl Align {
    pub fn measure(&self) -> Measure {
        Measure { denominator: self.options.identity, kimura: self.options.kimura }
    }
}

pub fn admit(sequence: Sequence, files: &Files) -> Result<Sequence> {
    if sequence.residues.len() > LONGEST {
        let (path, number) = (files.paths()[0].display(), sequence.index + 1);
        return Err(Error::Input(format!("{path}, record {number} is longer than the limit of {LONGEST} residues")));
    }
    Ok(sequence)
}

pub fn record<'a>(sequence: &'a Sequence, files: &'a Files) -> Record<'a> {
    let Sequence { index, file, title, residues } = sequence;
    Record {
        title,
        index: *index,
        file: &files.paths()[*file as usize],
        len: residues.len() as u64,
        residues,
        offset: 0,
        frame: Default::default(),
    }
}
