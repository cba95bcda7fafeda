//! The columns that a table can have.

/// Gives each column its name in `--outfmt`, its description in format 7, and whether it needs the alignment.
macro_rules! columns {
    ($($column:ident $name:literal $description:literal $traced:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Column { $($column,)* }

        const COLUMNS: &[(Column, &str, &str, bool)] = &[$((Column::$column, $name, $description, $traced),)*];
    };
}

columns! {
    QueryId "qseqid" "query id" false,
    StandardSubjectId "sseqid" "subject id" false,
    PercentIdentical "pident" "% identity" true,
    Length "length" "alignment length" true,
    Mismatches "mismatch" "mismatches" true,
    GapOpens "gapopen" "gap opens" true,
    QueryStart "qstart" "q. start" true,
    QueryEnd "qend" "q. end" true,
    SubjectStart "sstart" "s. start" true,
    SubjectEnd "send" "s. end" true,
    Evalue "evalue" "evalue" false,
    BitScore "bitscore" "bit score" false,
    Score "score" "score" false,
    QueryLength "qlen" "query length" false,
    SubjectLength "slen" "subject length" false,
    QueryTitle "qtitle" "query title" false,
    SubjectTitle "stitle" "subject title" false,
    QueryAccession "qacc" "query acc." false,
    SubjectAccession "sacc" "subject acc." false,
    QueryVersion "qaccver" "query acc.ver" false,
    SubjectVersion "saccver" "subject acc.ver" false,
    QueryLetters "qseq" "query seq" true,
    SubjectLetters "sseq" "subject seq" true,
    Identical "nident" "identical" true,
    Positive "positive" "positives" true,
    PercentPositive "ppos" "% positives" true,
    Gaps "gaps" "gaps" true,
    QueryCover "qcovhsp" "% query coverage per hsp" true,
    QueryCoverBySubject "qcovs" "% query coverage per subject" true,
    SubjectCover "scovhsp" "% subject coverage per hsp" true,
    SubjectStrand "sstrand" "subject strand" false,
    QueryFrame "qframe" "query frame" false,
    SubjectFrame "sframe" "sbjct frame" false,
    Btop "btop" "BTOP" true,
    Cigar "cigar" "CIGAR" true,
    QueryIndex "qindex" "query index" false,
    SubjectIndex "sindex" "subject index" false,
    SubjectId "sseqid" "subject id" false,
    AllSubjectIds "sallseqid" "subject ids" false,
    AllSubjectAccessions "sallacc" "subject accs." false,
    AllSubjectTitles "salltitles" "subject titles" false,
    Frames "frames" "query/sbjct frames" false,
    QueryStrand "qstrand" "query strand" false,
    QueryGapped "qseq_gapped" "query seq" true,
    SubjectGapped "sseq_gapped" "subject seq" true,
    SubjectWhole "full_sseq" "whole subject seq" false,
    Taxon "staxid" "subject tax id" false,
    Taxa "staxids" "subject tax ids" false,
    ScientificName "ssciname" "subject sci name" false,
    ScientificNames "sscinames" "subject sci names" false,
    Superkingdom "sskingdom" "subject super kingdom" false,
    Superkingdoms "sskingdoms" "subject super kingdoms" false,
    Kingdoms "skingdoms" "subject kingdoms" false,
    Phyla "sphylums" "subject phylums" false,
    QueryFile "qfile" "query file" false,
    SubjectFile "sfile" "subject file" false,
    Midline "midline" "midline" true,
}

/// `std` stands for this many columns from the start of the list. As in BLAST, its subject is the accession, while
/// `sseqid` by name is the long ID. They differ only in a BLAST database with parsed IDs.
pub(super) const STANDARD: usize = 12;

impl Column {
    /// The columns of these names, or of the default ones if there are none.
    pub(super) fn list(names: &[&str], default: &[&str]) -> Result<Vec<Self>, String> {
        let mut columns = Vec::new();
        for &name in if names.is_empty() { default } else { names } {
            match COLUMNS.iter().rfind(|known| known.1 == name) {
                Some(known) => columns.push(known.0),
                None if name == "std" => columns.extend(COLUMNS[..STANDARD].iter().map(|known| known.0)),
                None => {
                    let known: Vec<_> = COLUMNS
                        .iter()
                        .filter(|known| known.0 != Self::StandardSubjectId)
                        .map(|known| known.1)
                        .collect();
                    return Err(format!("there is no column {name:?}; choose from std {}", known.join(" ")));
                }
            }
        }
        Ok(columns)
    }

    pub(super) fn name(self) -> &'static str {
        COLUMNS[self as usize].1
    }

    pub(super) fn description(self) -> &'static str {
        COLUMNS[self as usize].2
    }

    /// Whether a second pass fills it in.
    pub(super) fn is_late(self) -> bool {
        use Column::*;
        matches!(
            self,
            SubjectWhole | ScientificName | ScientificNames | Superkingdom | Superkingdoms | Kingdoms | Phyla
        )
    }

    pub(super) fn needs_alignment(self) -> bool {
        COLUMNS[self as usize].3
    }
}

pub fn is_column(name: &str) -> bool {
    name == "std" || COLUMNS.iter().any(|known| known.1 == name)
}
