//! Flags of BLAST+ and DIAMOND that we spell differently, for the messages about pasted command lines.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Blast,
    Diamond,
}

const NOT_NEEDED: &str = "leave it out: seqsweep needs no such setting";

/// Their names without dashes, and what to write here.
const BLAST: &[(&str, &str)] = &[
    ("query", "write -q or --query"),
    ("db subject", "write -d or --db"),
    ("out", "write -o or --out"),
    ("outfmt", "write --outfmt"),
    ("evalue", "write -e or --evalue"),
    ("max_target_seqs num_alignments num_descriptions", "write --max-subjects"),
    ("max_hsps", "write --max-hsps"),
    ("num_threads", "write -t or --threads"),
    ("task", "write --preset quick for megablast, and --mode fast for blastp-fast; for the other tasks leave it out"),
    ("perc_identity", "write --id"),
    ("qcov_hsp_perc", "write --query-cover"),
    ("word_size", "write --word-size"),
    ("threshold", "write --word-threshold"),
    ("matrix", "write --matrix"),
    ("gapopen", "write --gapopen"),
    ("gapextend", "write --gapextend"),
    ("reward", "write --match"),
    ("penalty", "write --mismatch"),
    ("strand", "write --strand"),
    ("comp_based_stats", "write --comp-based-stats"),
    ("seg dust", "write --mask for yes; for no, leave it out"),
    ("lcase_masking", "write --mask lowercase"),
    ("query_gencode db_gencode", "write --translate --gencode"),
    ("dbsize", "write --dbsize"),
    ("culling_limit", "write --cull"),
    ("subject_besthit", "write --max-hsps 1"),
    ("in_pssm", "write --pssm, with the file of psiblast's -out_ascii_pssm"),
    ("taxids taxidlist", "write --taxids with commas between the IDs, and --taxonomy"),
    ("negative_taxids negative_taxidlist", "write --exclude-taxids with commas between the IDs, and --taxonomy"),
    ("seqidlist gilist", "make an alias with that list by blastdb_aliastool, and give the alias to -d"),
    ("help", "write --help"),
    ("mt_mode use_sw_tback window_size xdrop_ungap xdrop_gap xdrop_gap_final soft_masking parse_deflines", NOT_NEEDED),
];

const DIAMOND: &[(&str, &str)] = &[
    ("max-target-seqs", "write --max-subjects"),
    ("f", "write --outfmt"),
    ("p", "write -t or --threads"),
    ("fast faster", "write --mode fast --preset quick"),
    ("mid-sensitive sensitive more-sensitive", "write --mode fast"),
    ("very-sensitive ultra-sensitive", "write --mode fast --preset sensitive, or leave it out for an exact search"),
    ("swipe", "write --mode exact"),
    ("taxonlist", "write --taxids, and --taxonomy"),
    ("taxon-exclude", "write --exclude-taxids, and --taxonomy"),
    ("taxonmap", "write --taxon-map"),
    ("taxonnodes taxonnames", "write --taxonomy with the folder that holds the file"),
    ("query-gencode", "write --translate --gencode"),
    ("masking", "write --mask; for 0, leave it out"),
    ("custom-matrix", "write --matrix"),
    ("approx-id", "write --id"),
    ("tmpdir", "set the variable TMPDIR"),
    ("block-size b index-chunks c memory-limit iterate algo ignore-warnings", NOT_NEEDED),
];

/// What to write instead of a tool's flag, which is given without its dashes.
pub fn our_spelling(tool: Tool, name: &str) -> Option<&'static str> {
    let flags = if tool == Tool::Blast { BLAST } else { DIAMOND };
    flags.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|(_, advice)| *advice)
}

impl std::fmt::Display for Tool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Blast { "BLAST" } else { "DIAMOND" })
    }
}
