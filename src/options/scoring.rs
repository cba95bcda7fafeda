//! The scoring options of `search` and `align`.

use super::files::MatrixName;
use super::keys::Heading;
use crate::bio::alphabet::SequenceType;
use crate::bio::matrix::{BUILT_IN, Matrix};
use crate::bio::scoring::{Scheme, Scoring};
use crate::bio::statistics::Statistics;
use crate::error::{Error, Result};
use std::io::Read;
use std::path::Path;

const DEFAULT_MATRIX: &str = "BLOSUM62";
const MATCH_AND_MISMATCH: (i16, i16) = (2, -3);
const MATCH_GAPS: (i32, i32) = (5, 2);
const PROTEIN_GAPS: (i32, i32) = (11, 1);
const EMBOSS_GAPS: (f64, f64) = (10.0, 0.5);
/// By which gap costs with up to two decimals become whole.
const SCALES: [i16; 9] = [1, 2, 4, 5, 10, 20, 25, 50, 100];
const LARGEST_MATRIX_FILE: u64 = 1 << 20;

/// What two residues and a gap score.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[schemars(transform = Heading("Scoring"))]
#[non_exhaustive]
pub struct ScoringOptions {
    /// BLOSUM45, 50, 62, 80 or 90, PAM30, 70 or 250, EMBOSS's EDNAFULL or EBLOSUM62, or a file in NCBI's format (default: BLOSUM62 for proteins)
    #[schemars(extend("x-conflicts" = ["match", "mismatch"]))]
    pub matrix: Option<MatrixName>,
    /// A gap of length k costs open + k * extend; with an EMBOSS matrix, open + (k - 1) * extend (default: the matrix's usual cost; 5 with --match and for DNA)
    #[schemars(range(min = 0, max = 32767), extend("x-value" = "COST", "x-expected" = COST))]
    pub gapopen: Option<f64>,
    /// The cost of each residue in a gap (default: BLAST's for the matrix; 2 with --match and for DNA)
    #[schemars(range(min = 0, max = 32767), extend("x-value" = "COST", "x-expected" = COST))]
    pub gapextend: Option<f64>,
    /// The score of two equal letters, instead of a matrix (default: 2 for DNA)
    #[serde(rename = "match")]
    #[schemars(range(min = 0), extend("x-value" = "SCORE"))]
    pub matched: Option<i16>,
    /// The score of two different letters: 0 or below (default: -3 for DNA)
    #[schemars(range(min = -32767, max = 0), extend("x-value" = "SCORE", "x-expected" = MISMATCH))]
    pub mismatch: Option<i16>,
}

const COST: &str = "a number from 0 to 32767; a cost takes no minus sign";
const MISMATCH: &str = "a whole number from -32767 to 0; a mismatch score takes a minus sign";

impl ScoringOptions {
    pub(crate) fn resolve(&self, sequence_type: SequenceType) -> Result<Scheme> {
        let scheme = self.resolve_with_fractions(sequence_type)?;
        if scheme.scale() > 1 {
            return Err(Error::Usage(
                "only align takes gap costs with fractions; give a whole --gapopen and --gapextend".into(),
            ));
        }
        Ok(scheme)
    }

    /// Multiplies all scores until the gap costs are whole.
    pub(crate) fn resolve_with_fractions(&self, sequence_type: SequenceType) -> Result<Scheme> {
        let (name, matrix, [open, extend]) =
            match self.matrix.as_ref().and_then(|name| Matrix::of_emboss(name.to_str()?)) {
                Some((name, _)) if (name == "EDNAFULL") != (sequence_type == SequenceType::Dna) => {
                    return Err(Error::Usage(format!(
                        "{name} is not for {sequence_type}; use another matrix, or --query-type"
                    )));
                }
                Some((name, matrix)) => {
                    // EMBOSS's cost of opening includes the first residue.
                    let (open, extend) =
                        (self.gapopen.unwrap_or(EMBOSS_GAPS.0), self.gapextend.unwrap_or(EMBOSS_GAPS.1));
                    if open < extend {
                        return Err(Error::Usage(format!("with {name}, --gapopen cannot be below --gapextend")));
                    }
                    (name.into(), matrix, [open - extend, extend])
                }
                None => {
                    let (name, matrix, (open, extend)) = self.matrix_and_gaps(sequence_type)?;
                    (name, matrix, [self.gapopen.unwrap_or(open.into()), self.gapextend.unwrap_or(extend.into())])
                }
            };
        let times = |scale: i16| [open, extend].map(|cost| cost * f64::from(scale));
        let largest =
            [open, extend, matrix.highest().into(), (-matrix.lowest()).into()].into_iter().fold(0.0, f64::max);
        let suits = |&scale: &i16| {
            times(scale).iter().all(|cost| (cost - cost.round()).abs() < 1e-6)
                && (scale == 1 || largest * f64::from(scale) <= 32767.0)
        };
        let scale = SCALES.into_iter().find(suits).ok_or_else(|| {
            Error::Usage("a gap cost can have two decimals at most, and none beside scores in the hundreds".into())
        })?;
        let ([gap_open, gap_extend], is_dna) =
            (times(scale).map(|cost| cost.round() as i32), sequence_type == SequenceType::Dna);
        let matrix = if is_dna { matrix.with_u_as_t() } else { matrix };
        let statistics = if is_dna && self.matrix.is_none() {
            let (matched, mismatch) = self.match_and_mismatch();
            Statistics::for_bases(matched.into(), mismatch.into(), gap_open, gap_extend)
        } else {
            Statistics::tabulated(&name, gap_open, gap_extend)
        };
        let scheme = Scheme { scoring: Scoring { matrix, gap_open, gap_extend }, name, statistics };
        Ok(if scale == 1 { scheme } else { scheme.scaled(scale) })
    }

    fn match_and_mismatch(&self) -> (i16, i16) {
        (self.matched.unwrap_or(MATCH_AND_MISMATCH.0), self.mismatch.unwrap_or(MATCH_AND_MISMATCH.1))
    }

    /// The matrix after its name, with its usual gap costs.
    fn matrix_and_gaps(&self, sequence_type: SequenceType) -> Result<(String, Matrix, (i32, i32))> {
        let is_dna = sequence_type == SequenceType::Dna;
        let (matched, mismatch) = self.match_and_mismatch();
        Ok(match &self.matrix {
            None if is_dna || self.matched.is_some() || self.mismatch.is_some() => {
                let matrix = if is_dna { Matrix::for_bases } else { Matrix::uniform }(matched, mismatch);
                (format!("match {matched}, mismatch {mismatch}"), matrix, MATCH_GAPS)
            }
            named => {
                let path = named.as_deref().unwrap_or(Path::new(DEFAULT_MATRIX));
                let matrix =
                    path.to_str().and_then(Matrix::built_in).map_or_else(|| read_matrix(path), |found| Ok(found.0))?;
                let is_same = |name: &str| Matrix::built_in(name).is_some_and(|(known, _)| known == matrix);
                match BUILT_IN.into_iter().find(|(name, ..)| is_same(name)) {
                    Some((name, ..)) if is_dna => {
                        return Err(Error::Usage(format!(
                            "{name} is for proteins, and the sequences are DNA; use --match and --mismatch, or --query-type protein"
                        )));
                    }
                    Some((name, _, gaps)) => (name.into(), matrix, gaps),
                    // A file is named in a way that no built-in matrix is.
                    None => {
                        (format!("file {}", path.display()), matrix, if is_dna { MATCH_GAPS } else { PROTEIN_GAPS })
                    }
                }
            }
        })
    }
}

fn read_matrix(path: &Path) -> Result<Matrix> {
    if !path.exists() {
        let names = BUILT_IN.map(|(name, ..)| name).join(", ");
        return Err(Error::Usage(format!("--matrix {} is neither a file nor one of {names}", path.display())));
    }
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(Error::io("open", path))?;
    file.take(LARGEST_MATRIX_FILE + 1).read_to_end(&mut bytes).map_err(Error::io("read", path))?;
    let parsed = if bytes.len() as u64 > LARGEST_MATRIX_FILE {
        Err("it is larger than 1 MB".into())
    } else {
        Matrix::parse(&String::from_utf8_lossy(&bytes))
    };
    parsed.map_err(|cause| {
        Error::Input(format!("{} is not a matrix in NCBI's format, as plain text: {cause}", path.display()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::{Keys, Settings};
    use SequenceType::{Dna, Protein};

    fn resolved(arguments: &str, sequence_type: SequenceType) -> Result<(String, i32, i32, bool), String> {
        let resolve = || {
            let mut settings = Settings::new(Keys::default().and::<ScoringOptions>());
            for pair in Vec::from_iter(arguments.split_whitespace()).chunks(2) {
                settings.set(&pair[0][2..], &[pair[1].into()])?;
            }
            settings.check()?;
            settings.get::<ScoringOptions>()?.resolve(sequence_type)
        };
        let Scheme { scoring, name, statistics } = resolve().map_err(|error| error.to_string())?;
        Ok((name, scoring.gap_open, scoring.gap_extend, statistics.is_some()))
    }

    #[test]
    fn defaults_follow_the_matrix_and_the_type() {
        assert_eq!(resolved("", Protein), Ok(("BLOSUM62".into(), 11, 1, true)));
        assert_eq!(resolved("--matrix pam30", Protein), Ok(("PAM30".into(), 9, 1, true)));
        assert_eq!(resolved("--gapopen 0", Protein), Ok(("BLOSUM62".into(), 0, 1, false)));
        assert_eq!(resolved("--mismatch -1", Protein), Ok(("match 2, mismatch -1".into(), 5, 2, false)));
        assert!(matches!(resolved("", Dna), Ok((name, 5, 2, _)) if name == "match 2, mismatch -3"));
    }

    #[test]
    fn a_file_of_a_built_in_matrix_is_that_matrix() {
        assert_eq!(resolved("--matrix src/bio/matrices/PAM250", Protein), Ok(("PAM250".into(), 14, 2, true)));
    }

    #[test]
    fn mistakes_are_named() {
        let mistakes = [
            ("--gapopen -11", Protein, "no minus sign"),
            ("--mismatch 3", Dna, "a minus sign"),
            ("--matrix BLOSUM63", Protein, "BLOSUM62"),
            ("--matrix BLOSUM62", Dna, "for proteins"),
            ("--matrix Cargo.toml", Protein, "line 1"),
            ("--matrix PAM30 --match 1", Protein, "cannot be used with"),
        ];
        for (arguments, sequence_type, cause) in mistakes {
            assert!(resolved(arguments, sequence_type).unwrap_err().contains(cause), "{arguments}");
        }
    }
}
