# Written by python/write_stubs.py.

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple, overload

from ._database import Database
from ._inputs import Sequences
from ._results import Results

__all__ = [
    "Count",
    "DomainHit",
    "Hit",
    "Match",
    "Product",
    "ProductCount",
    "align",
    "count",
    "count_products",
    "hmmscan",
    "hmmsearch",
    "jackhmmer",
    "locate",
    "pcr",
    "phmmer",
    "search",
    "search_with_profile",
]

class Hit(NamedTuple):
    query_id: str
    query_index: int
    query_len: int
    query_start: int
    query_end: int
    query_frame: int
    subject_id: str
    subject_title: str
    subject_index: int
    subject_len: int
    subject_start: int
    subject_end: int
    subject_frame: int
    score: int
    evalue: float | None
    bit_score: float | None
    length: int
    identical: int
    mismatches: int
    gap_opens: int
    cigar: str
    query_letters: str
    subject_letters: str

class Match(NamedTuple):
    record_id: str
    pattern_name: str
    pattern: str
    strand: str
    start: int
    end: int
    matched: str
    mismatches: int
    cigar: str
    before: str
    after: str

class Count(NamedTuple):
    pattern_name: str
    pattern: str
    matches: int
    records: int
    by_mismatches: list[int]

class Product(NamedTuple):
    record_id: str
    pair_name: str
    strand: str
    start: int
    end: int
    forward_mismatches: int
    reverse_mismatches: int
    primers: str
    sequence: str

class ProductCount(NamedTuple):
    pair_name: str
    forward: str
    reverse: str
    products: int
    records: int
    record_id: str | None

class DomainHit(NamedTuple):
    query_id: str
    query_accession: str | None
    query_index: int
    query_len: int
    target_id: str
    target_accession: str | None
    target_description: str
    target_index: int
    target_len: int
    evalue: float
    bit_score: float
    bias: float
    domain: int
    domains: int
    conditional_evalue: float
    independent_evalue: float
    domain_bit_score: float
    domain_bias: float
    included: bool
    model_start: int
    model_end: int
    sequence_start: int
    sequence_end: int
    envelope_start: int
    envelope_end: int
    accuracy: float
    model_letters: str
    match_letters: str
    sequence_letters: str
    posteriors: str

def search(
    queries: Sequences,
    database: Sequences | Database,
    *,
    header: bool | None = False,
    plot: str | os.PathLike[str] | None = None,
    top: str | float | None = None,
    max_subjects: str | float | None = None,
    keep_ties: bool | None = False,
    max_hsps: str | float | None = None,
    evalue: float | None = None,
    min_score: int | None = 1,
    id: float | None = None,
    query_cover: float | None = None,
    subject_cover: float | None = None,
    no_self_hits: bool | None = False,
    cull: int | None = None,
    comp_based_stats: int | None = None,
    mask: Literal["none", "low-complexity", "lowercase"] | bool | None = "none",
    translate: bool | None = False,
    gencode: int | None = 1,
    strand: Literal["both", "plus", "minus"] | None = "both",
    mode: Literal["exact", "fast"] | None = None,
    preset: Literal["quick", "balanced", "sensitive"] | None = None,
    word_size: int | None = None,
    word_threshold: int | None = None,
    dbsize: int | None = None,
    query_type: Literal["protein", "dna"] | None = None,
    db_type: Literal["protein", "dna"] | None = None,
    lca_within: float | None = 10.0,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    matrix: str | os.PathLike[str] | None = None,
    gapopen: float | None = None,
    gapextend: float | None = None,
    match: int | None = None,
    mismatch: int | None = None,
    sweep: Literal["auto", "bound", "exact"] | None = "auto",
    hit_memory: str | float | None = "256M",
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[Hit]:
    """Find the best local alignments of each query in a database."""

def search_with_profile(
    profile: Sequences,
    database: Sequences | Database,
    *,
    header: bool | None = False,
    plot: str | os.PathLike[str] | None = None,
    top: str | float | None = None,
    max_subjects: str | float | None = None,
    keep_ties: bool | None = False,
    max_hsps: str | float | None = None,
    evalue: float | None = None,
    min_score: int | None = 1,
    id: float | None = None,
    query_cover: float | None = None,
    subject_cover: float | None = None,
    no_self_hits: bool | None = False,
    cull: int | None = None,
    comp_based_stats: int | None = None,
    mask: Literal["none", "low-complexity", "lowercase"] | bool | None = "none",
    translate: bool | None = False,
    gencode: int | None = 1,
    strand: Literal["both", "plus", "minus"] | None = "both",
    mode: Literal["exact", "fast"] | None = None,
    preset: Literal["quick", "balanced", "sensitive"] | None = None,
    word_size: int | None = None,
    word_threshold: int | None = None,
    dbsize: int | None = None,
    query_type: Literal["protein", "dna"] | None = None,
    db_type: Literal["protein", "dna"] | None = None,
    lca_within: float | None = 10.0,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    matrix: str | os.PathLike[str] | None = None,
    gapopen: float | None = None,
    gapextend: float | None = None,
    match: int | None = None,
    mismatch: int | None = None,
    sweep: Literal["auto", "bound", "exact"] | None = "auto",
    hit_memory: str | float | None = "256M",
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[Hit]:
    """Find the best local alignments of each query in a database."""

@overload
def locate(
    patterns: Sequences,
    database: Sequences | Database,
    *,
    count: Literal[False] = False,
    syntax: Literal["auto", "literal", "iupac", "prosite"] | None = "auto",
    mismatches: int | None = 0,
    edits: int | None = None,
    match_ambiguous: bool | None = False,
    strand: Literal["both", "plus", "minus"] | None = "both",
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    pam: str | float | Iterable[str | float] | None = None,
    pam_side: Literal["3", "5"] | None = None,
    fixed_3prime: int | None = 0,
    equate: str | float | Iterable[str | float] | None = None,
    flank: int | None = 0,
    by_mismatches: bool | None = False,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    filter: Literal["auto", "wu-manber", "sampled", "planes"] | None = "auto",
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[Match]:
    """Find every occurrence of peptides, primers, sites, guides or motifs."""

@overload
def locate(
    patterns: Sequences,
    database: Sequences | Database,
    *,
    count: Literal[True],
    syntax: Literal["auto", "literal", "iupac", "prosite"] | None = "auto",
    mismatches: int | None = 0,
    edits: int | None = None,
    match_ambiguous: bool | None = False,
    strand: Literal["both", "plus", "minus"] | None = "both",
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    pam: str | float | Iterable[str | float] | None = None,
    pam_side: Literal["3", "5"] | None = None,
    fixed_3prime: int | None = 0,
    equate: str | float | Iterable[str | float] | None = None,
    flank: int | None = 0,
    by_mismatches: bool | None = False,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    filter: Literal["auto", "wu-manber", "sampled", "planes"] | None = "auto",
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[Count]:
    """Find every occurrence of peptides, primers, sites, guides or motifs."""

def count(
    patterns: Sequences,
    database: Sequences | Database,
    *,
    syntax: Literal["auto", "literal", "iupac", "prosite"] | None = "auto",
    mismatches: int | None = 0,
    edits: int | None = None,
    match_ambiguous: bool | None = False,
    strand: Literal["both", "plus", "minus"] | None = "both",
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    pam: str | float | Iterable[str | float] | None = None,
    pam_side: Literal["3", "5"] | None = None,
    fixed_3prime: int | None = 0,
    equate: str | float | Iterable[str | float] | None = None,
    flank: int | None = 0,
    by_mismatches: bool | None = False,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    filter: Literal["auto", "wu-manber", "sampled", "planes"] | None = "auto",
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[Count]:
    """Find every occurrence of peptides, primers, sites, guides or motifs."""

@overload
def pcr(
    primers: Sequences | Iterable[Iterable[str]] | dict[str, tuple[str, str]],
    database: Sequences | Database,
    *,
    count: Literal[False] = False,
    mismatches: int | None = 0,
    fixed_3prime: int | None = 0,
    match_ambiguous: bool | None = False,
    min_length: int | None = 0,
    max_length: int | None = 4000,
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    by_record: bool | None = False,
    trim_primers: bool | None = False,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[Product]:
    """Find every product of each pair of primers."""

@overload
def pcr(
    primers: Sequences | Iterable[Iterable[str]] | dict[str, tuple[str, str]],
    database: Sequences | Database,
    *,
    count: Literal[True],
    mismatches: int | None = 0,
    fixed_3prime: int | None = 0,
    match_ambiguous: bool | None = False,
    min_length: int | None = 0,
    max_length: int | None = 4000,
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    by_record: bool | None = False,
    trim_primers: bool | None = False,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[ProductCount]:
    """Find every product of each pair of primers."""

def count_products(
    primers: Sequences | Iterable[Iterable[str]] | dict[str, tuple[str, str]],
    database: Sequences | Database,
    *,
    mismatches: int | None = 0,
    fixed_3prime: int | None = 0,
    match_ambiguous: bool | None = False,
    min_length: int | None = 0,
    max_length: int | None = 4000,
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    by_record: bool | None = False,
    trim_primers: bool | None = False,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[ProductCount]:
    """Find every product of each pair of primers."""

def align(
    queries: Sequences,
    subjects: Sequences | None = None,
    *,
    header: bool | None = False,
    plot: str | os.PathLike[str] | None = None,
    pairs: Literal["all", "zip"] | None = "all",
    ends: Literal["local", "global", "semiglobal", "fit"] | None = None,
    strand: Literal["both", "plus", "minus"] | None = "both",
    identity: Literal["columns", "pairs", "shorter"] | None = "columns",
    query_type: Literal["protein", "dna"] | None = None,
    matrix: str | os.PathLike[str] | None = None,
    gapopen: float | None = None,
    gapextend: float | None = None,
    match: int | None = None,
    mismatch: int | None = None,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[Hit]:
    """Align given pairs of sequences, or every pair of a set."""

def hmmsearch(
    models: Sequences,
    database: Sequences | Database,
    *,
    E: float | None = 10.0,
    T: float | None = None,
    domE: float | None = 10.0,
    domT: float | None = None,
    incE: float | None = None,
    incT: float | None = None,
    incdomE: float | None = None,
    incdomT: float | None = None,
    cut_ga: bool | None = False,
    cut_nc: bool | None = False,
    cut_tc: bool | None = False,
    seq_limit: int | None = 0,
    max: bool | None = False,
    F1: float | None = 0.02,
    F2: float | None = 0.001,
    F3: float | None = 1e-05,
    nobias: bool | None = False,
    nonull2: bool | None = False,
    Z: float | None = None,
    domZ: float | None = None,
    seed: int | None = 42,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    qformat: str | float | None = None,
    tformat: str | float | None = None,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[DomainHit]:
    """Search a protein database with profile HMMs or alignments."""

def hmmscan(
    models: Sequences,
    sequences: Sequences,
    *,
    E: float | None = 10.0,
    T: float | None = None,
    domE: float | None = 10.0,
    domT: float | None = None,
    incE: float | None = None,
    incT: float | None = None,
    incdomE: float | None = None,
    incdomT: float | None = None,
    cut_ga: bool | None = False,
    cut_nc: bool | None = False,
    cut_tc: bool | None = False,
    max: bool | None = False,
    F1: float | None = 0.02,
    F2: float | None = 0.001,
    F3: float | None = 1e-05,
    nobias: bool | None = False,
    nonull2: bool | None = False,
    Z: float | None = None,
    domZ: float | None = None,
    seed: int | None = 42,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    qformat: str | float | None = None,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[DomainHit]:
    """Find the profile HMMs, such as Pfam's, that match each protein."""

def phmmer(
    queries: Sequences,
    database: Sequences | Database,
    *,
    E: float | None = 10.0,
    T: float | None = None,
    domE: float | None = 10.0,
    domT: float | None = None,
    incE: float | None = None,
    incT: float | None = None,
    incdomE: float | None = None,
    incdomT: float | None = None,
    seq_limit: int | None = 0,
    max: bool | None = False,
    F1: float | None = 0.02,
    F2: float | None = 0.001,
    F3: float | None = 1e-05,
    nobias: bool | None = False,
    nonull2: bool | None = False,
    Z: float | None = None,
    domZ: float | None = None,
    seed: int | None = 42,
    mx: str | float | None = "BLOSUM62",
    popen: float | None = 0.02,
    pextend: float | None = 0.4,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    qformat: str | float | None = None,
    tformat: str | float | None = None,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[DomainHit]:
    """Search a protein database with a profile HMM of each query."""

def jackhmmer(
    queries: Sequences,
    database: Sequences | Database,
    *,
    E: float | None = 10.0,
    T: float | None = None,
    domE: float | None = 10.0,
    domT: float | None = None,
    incE: float | None = None,
    incT: float | None = None,
    incdomE: float | None = None,
    incdomT: float | None = None,
    seq_limit: int | None = 0,
    max: bool | None = False,
    F1: float | None = 0.02,
    F2: float | None = 0.001,
    F3: float | None = 1e-05,
    nobias: bool | None = False,
    nonull2: bool | None = False,
    Z: float | None = None,
    domZ: float | None = None,
    seed: int | None = 42,
    N: int | None = 5,
    mx: str | float | None = "BLOSUM62",
    popen: float | None = 0.02,
    pextend: float | None = 0.4,
    taxids: int | Iterable[int] | None = None,
    exclude_taxids: int | Iterable[int] | None = None,
    taxonomy: str | os.PathLike[str] | None = None,
    taxon_map: str | os.PathLike[str] | None = None,
    qformat: str | float | None = None,
    tformat: str | float | None = None,
    stats: str | os.PathLike[str] | None = None,
    quiet: bool | None = False,
    backend: Literal["auto", "gpu", "cpu"] | None = "auto",
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    simd: Literal["portable", "avx2", "avx512"] | None = None,
    batch_size: str | float | None = None,
    gpu_memory: str | float | None = None,
) -> Results[DomainHit]:
    """Search a protein database in rounds, each with a profile HMM of the last round's hits."""
