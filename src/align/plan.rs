//! A job of `align` that can run, and its inputs.

use super::distance::Measure;
use super::format::Output;
use super::options::AlignOptions;
use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::Strands;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::{Record, Sources};
use crate::pairwise::Ends;
use crate::pipeline::SecondPass;
use std::path::PathBuf;

/// Of one sequence.
pub const LONGEST: usize = 250_000_000;

pub struct Inputs {
    pub a: Files,
    pub b: Option<Files>,
}

impl Inputs {
    pub fn subjects(&self) -> &Files {
        self.b.as_ref().unwrap_or(&self.a)
    }
}

#[derive(Clone)]
pub struct Align {
    pub options: AlignOptions,
    /// These two stand in for the options', with their defaults settled.
    pub ends: Ends,
    pub strands: Strands,
    pub scheme: Scheme,
    pub sequence_type: SequenceType,
    pub output: Output,
    pub plot: Option<PathBuf>,
}

impl Align {
    pub fn new(
        options: AlignOptions,
        sequence_type: SequenceType,
        output: &Output,
        plot: Option<PathBuf>,
    ) -> Result<Self> {
        let strands = match (sequence_type, options.strand) {
            (SequenceType::Dna, wanted) => wanted,
            (_, Strands::Minus) => {
                return Err(Error::Usage(
                    "--strand minus needs DNA, and the sequences are protein; if not, add --query-type dna".into(),
                ));
            }
            _ => Strands::Plus,
        };
        // Unrelated sequences have short local alignments of high identity, which would pass for small distances.
        let ends = options.ends.unwrap_or(if output.is_matrix() { Ends::Global } else { Ends::Local });
        let scheme = options.scoring.resolve_with_fractions(sequence_type)?;
        let output = output.with_columns(ends == Ends::Local && scheme.statistics.is_some());
        Ok(Self { options, ends, strands, scheme, sequence_type, output, plot })
    }

    pub fn second_pass(&self, inputs: &Inputs) -> Result<Option<SecondPass>> {
        let sources = Sources {
            subjects: Some(inputs.subjects()),
            taxa: &Default::default(),
            evalue: f64::INFINITY,
            lca_within: 0.0,
        };
        self.output.sink().map_or(Ok(None), |sink| sink.second_pass(&sources))
    }

    pub fn strands_tried(&self) -> usize {
        if self.strands == Strands::Both { 2 } else { 1 }
    }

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
