//! What is aligned with what: the strands and frames of the queries and of the database.

use crate::bio::alphabet::{SequenceType, code};
use crate::bio::low_complexity::{Seg, dust};
use crate::bio::nucleotide::{GeneticCode, ReadingFrame, Strands, reverse_complement};
use crate::input::LOWER_CASE;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// What is hidden of a query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mask {
    /// Nothing
    #[default]
    None,
    /// SEG for proteins, DUST for DNA
    LowComplexity,
    /// The letters that are in lower case
    Lowercase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    pub query: SequenceType,
    pub database: SequenceType,
    /// NCBI's number of the code that all DNA is translated with, if it is.
    pub gencode: Option<u8>,
    /// Of the queries if they are DNA, or else of the database.
    pub strand: Strands,
    pub mask: Mask,
}

/// One reading frame of a query, as the kernels see it. Never empty.
pub struct Probe<'a> {
    pub frame: ReadingFrame,
    /// With X or N for what is masked. These decide what is found.
    pub residues: Cow<'a, [u8]>,
    /// The query's own, if any is masked.
    pub real: Option<Vec<u8>>,
    /// Its corrected score against itself, once that has been needed.
    pub own_corrected: OnceLock<i64>,
}

impl Probe<'_> {
    /// What alignments are shown and judged with.
    pub fn letters(&self) -> &[u8] {
        self.real.as_deref().unwrap_or(&self.residues)
    }
}

/// Added to the code of a query's letter that is masked.
pub const MASKED: u8 = LOWER_CASE;

pub fn unmasked(query: &[u8]) -> Cow<'_, [u8]> {
    let is_masked = query.iter().fold(0, |all, code| all | code) & MASKED != 0;
    if is_masked { query.iter().map(|code| code & !MASKED).collect() } else { query.into() }
}

/// A program with its genetic code.
pub struct Reader {
    pub program: Program,
    code: Option<GeneticCode>,
}

impl Program {
    pub fn aligned_type(&self) -> SequenceType {
        if self.gencode.is_some() { SequenceType::Protein } else { self.query }
    }

    pub fn has_dna(&self) -> bool {
        [self.query, self.database].contains(&SequenceType::Dna)
    }

    pub fn translates_database(&self) -> bool {
        self.gencode.is_some() && self.database == SequenceType::Dna
    }

    /// Letters of a query, and of the database, for each residue that is aligned.
    pub fn units(&self) -> [u64; 2] {
        [self.query, self.database].map(|kind| if self.gencode.is_some() && kind == SequenceType::Dna { 3 } else { 1 })
    }

    fn frames(&self, kind: SequenceType, strand: Strands) -> Vec<ReadingFrame> {
        let strands =
            [(false, Strands::Minus), (true, Strands::Plus)].into_iter().filter(|(_, other)| strand != *other);
        let phases: &[_] = if self.gencode.is_some() { &[Some(0), Some(1), Some(2)] } else { &[None] };
        let of_dna = strands.flat_map(|(reverse, _)| phases.iter().map(move |&phase| ReadingFrame { reverse, phase }));
        if kind == SequenceType::Dna { of_dna.collect() } else { vec![ReadingFrame::default()] }
    }

    pub fn query_frames(&self) -> Vec<ReadingFrame> {
        self.frames(self.query, self.strand)
    }

    /// Untranslated DNA is read forward only, since the queries come in both directions.
    pub fn subject_frames(&self) -> Vec<ReadingFrame> {
        let strand = if self.query == SequenceType::Dna { Strands::Both } else { self.strand };
        self.frames(self.database, if self.gencode.is_some() { strand } else { Strands::Plus })
    }

    /// Among the letters that are aligned.
    pub fn low_complexity(&self, residues: &[u8]) -> Vec<Range<usize>> {
        if self.aligned_type() == SequenceType::Dna { dust(residues) } else { Seg::FOR_QUERIES.find(residues) }
    }

    /// Marks what is masked of a query as it was read. One that is translated has its repeats masked frame by frame.
    pub fn mark_masked(&self, residues: &mut [u8]) {
        if self.mask == Mask::LowComplexity && self.query == self.aligned_type() {
            let repeats = self.low_complexity(residues);
            repeats.into_iter().for_each(|range| residues[range].iter_mut().for_each(|code| *code |= MASKED));
        }
    }
}

impl Reader {
    /// `None` if the genetic code does not exist.
    pub fn new(program: Program) -> Option<Self> {
        let code = program.gencode.map(GeneticCode::new);
        code.as_ref().is_none_or(Option::is_some).then_some(Self { program, code: code.flatten() })
    }

    /// The query may have [`MASKED`] codes.
    pub fn probes<'a>(&self, query: &'a [u8]) -> Vec<Probe<'a>> {
        let (real, unknown) =
            (unmasked(query), code(if self.program.query == SequenceType::Dna { b'N' } else { b'X' }));
        let hide = |&code: &u8| if code & MASKED == 0 { code } else { unknown };
        let hidden = matches!(real, Cow::Owned(_)).then(|| query.iter().map(hide).collect::<Vec<_>>());
        let probe = |frame: ReadingFrame| {
            let read = |letters| self.read(letters, 0, query.len(), frame).0;
            let (mut residues, mut real) = match &hidden {
                Some(hidden) => (Cow::Owned(read(hidden).into_owned()), Some(read(&real).into_owned())),
                None => (self.read(query, 0, query.len(), frame).0, None),
            };
            if self.program.mask == Mask::LowComplexity && frame.phase.is_some() {
                for range in self.program.low_complexity(&residues) {
                    real.get_or_insert_with(|| residues.to_vec());
                    residues.to_mut()[range].fill(code(b'X'));
                }
            }
            Probe { frame, residues, real, own_corrected: OnceLock::new() }
        };
        self.program.query_frames().into_iter().map(probe).filter(|probe| !probe.residues.is_empty()).collect()
    }

    /// Reads the letters that lie `offset` into a record of `len`, and says where the result lies in that frame.
    pub fn read<'a>(
        &self,
        letters: &'a [u8],
        offset: usize,
        len: usize,
        frame: ReadingFrame,
    ) -> (Cow<'a, [u8]>, usize) {
        let (strand, offset) = match frame.reverse {
            true => (reverse_complement(letters).into(), len.saturating_sub(offset + letters.len())),
            false => (Cow::Borrowed(letters), offset),
        };
        let Some((code, phase)) = self.code.as_ref().zip(frame.phase) else { return (strand, offset) };
        let first_codon = offset.saturating_sub(phase.into()).div_ceil(3);
        let codons = strand.get(3 * first_codon + usize::from(phase) - offset..).unwrap_or(&[]);
        (code.translate(codons).collect(), first_codon)
    }
}
