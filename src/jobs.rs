//! The list of jobs, for the callers that take any of them by name: the command line, job files and the server.

use crate::error::{Error, Result};
use crate::hmm::Program;
use crate::options::{Keys, Settings};
use crate::pipeline::{Database, Parts, Run};
use crate::search::SweepInvitation;
use crate::{align, hmm, locate, pcr, search};
use serde::de::DeserializeOwned;
use std::path::PathBuf;

pub struct JobKind {
    pub name: &'static str,
    pub about: &'static str,
    pub examples: &'static [&'static str],
    /// The keys of its request.
    pub keys: fn() -> Keys,
    pub request: fn(&Settings) -> Result<Request>,
}

macro_rules! profile_search {
    ($program:expr, $examples:expr) => {
        JobKind {
            name: $program.name(),
            about: $program.about(),
            examples: $examples,
            keys: || $program.keys(),
            request: |settings| hmm::Request::new($program, settings).map(Request::Profile),
        }
    };
}

pub static JOBS: [JobKind; 8] = [
    JobKind {
        name: "search",
        about: "Find the best local alignments of each query in a database",
        examples: &[
            "-q queries.fa -d uniref50.fasta",
            "-q queries.fa -d db.fa -k 10 -e 1e-10 --outfmt \"6 qseqid sseqid evalue stitle\" -o hits.tsv",
            "-q genes.fa -d genome.fa --id 80 --query-cover 80",
            "-q proteins.fa -d contigs.fa --translate --gencode 11",
        ],
        keys: || Keys::default().and::<search::Request>(),
        request: |settings| settings.get().map(Request::Search),
    },
    JobKind {
        name: "locate",
        about: "Find every occurrence of peptides, primers, sites, guides or motifs",
        examples: &[
            "-p GAATTC GGATCC -d genome.fa",
            "-f guides.txt --pam NGG -m 3 -d genome.fa --outfmt bed",
            "-p AATGTACTTCGTTCAGTTACGTATTGCT --edits 4 -d reads.fq.gz",
            "-f peptides.txt --equate IL --flank 1 -d uniprot.fasta.gz",
            "-p 'N-{P}-[ST]-{P}' --count -d proteins.fa",
        ],
        keys: || Keys::default().and::<locate::Request>(),
        request: |settings| settings.get().map(Request::Locate),
    },
    JobKind {
        name: "pcr",
        about: "Find every product of each pair of primers",
        examples: &[
            "--primers GTGYCAGCMGCCGCGGTAA GGACTACNVGGGTWTCTAAT -d genomes.fa.gz",
            "-f primers.csv -m 2 --fixed-3prime 3 -d genomes.fa --outfmt fasta --trim-primers",
            "-f primers.csv -d 16s.fa --count",
        ],
        keys: || Keys::default().and::<pcr::Request>(),
        request: |settings| settings.get().map(Request::Pcr),
    },
    JobKind {
        name: "align",
        about: "Align given pairs of sequences, or every pair of a set",
        examples: &[
            "three.fa --ends global --outfmt pairwise",
            "reads.fq.gz amplicons.fa --pairs zip --ends fit --outfmt sam -o reads.sam",
            "family.fa --outfmt phylip --kimura --plot family.svg",
        ],
        keys: || Keys::default().and::<align::Request>(),
        request: |settings| settings.get().map(Request::Align),
    },
    profile_search!(
        Program::Hmmsearch,
        &["--cut_ga --domtblout domains.tbl Pfam-A.hmm.gz proteins.fa", "family.sto db.fa"]
    ),
    profile_search!(Program::Hmmscan, &["--cut_ga --domtblout domains.tbl Pfam-A.hmm.gz proteins.fa"]),
    profile_search!(Program::Phmmer, &["--tblout hits.tbl queries.fa db.fa"]),
    profile_search!(Program::Jackhmmer, &["-N 3 --noali --a3m family.a3m query.fa uniref90.fasta"]),
];

impl JobKind {
    pub fn named(name: &str) -> Option<&'static Self> {
        JOBS.iter().find(|job| job.name == name)
    }

    /// For messages.
    pub fn names() -> String {
        JOBS.iter().map(|job| format!("\"{}\"", job.name)).collect::<Vec<_>>().join(", ")
    }
}

/// A job with its inputs, its options and its format.
pub enum Request {
    Search(Box<search::Request>),
    Locate(Box<locate::Request>),
    Pcr(Box<pcr::Request>),
    Align(Box<align::Request>),
    Profile(Box<hmm::Request>),
}

impl Request {
    /// Runs the job into the sink of its format. `resident` stands in for the database that it names.
    pub fn print(self, resident: Option<Database>, run: &Run) -> Result<()> {
        match self {
            Self::Search(mut request) => {
                request.outfmt = request.outfmt.with_header(request.header);
                let sink = request.outfmt.sink();
                request.run(resident, &*sink, run)
            }
            Self::Locate(request) => {
                let sink = request.outfmt.sink(&request.options, request.count);
                request.run(resident, &*sink, run)
            }
            Self::Pcr(request) => {
                let sink = request.printer();
                request.run(resident, &sink, run)
            }
            Self::Align(request) => request.print(run),
            Self::Profile(request) => request.run(resident, None, run),
        }
    }

    /// The size of its inputs besides the database.
    pub fn query_bytes(&self) -> u64 {
        match self {
            Self::Search(request) => request.query_bytes(),
            Self::Locate(request) => request.query_bytes(),
            Self::Pcr(request) => request.query_bytes(),
            Self::Align(request) => request.query_bytes(),
            Self::Profile(request) => request.query_bytes(),
        }
    }

    /// Equal for jobs on one database that may be able to share a sweep.
    pub fn sweep_kind(&self) -> Option<String> {
        if let Self::Search(request) = self { request.sweep_kind() } else { None }
    }

    pub fn invite(&mut self, invitation: Option<SweepInvitation>) {
        if let Self::Search(request) = self {
            request.invitation = invitation;
        }
    }
}

/// Without `outfmt`, the results come in the format that the shards were given.
pub fn merge(parts: Parts, outfmt: Option<&str>, plot: Option<PathBuf>, run: &Run) -> Result<()> {
    match parts.job() {
        "align" => align::merge(parts, format(outfmt)?, plot, run),
        "search" => search::merge(parts, format(outfmt)?, plot.as_deref(), run),
        job if plot.is_some() => {
            Err(Error::Usage(format!("--plot is for align and search, and these are parts of {job}")))
        }
        "locate" => locate::merge(parts, format(outfmt)?, run),
        "pcr" => pcr::merge(parts, format(outfmt)?, run),
        job if Program::named(job).is_some() => hmm::merge(parts, format(outfmt)?, run),
        _ => Err(parts.list[0].damaged()),
    }
}

fn format<Format: DeserializeOwned>(outfmt: Option<&str>) -> Result<Option<Format>> {
    serde_json::from_value(outfmt.into()).map_err(|cause| Error::Usage(format!("invalid value for --outfmt: {cause}")))
}
