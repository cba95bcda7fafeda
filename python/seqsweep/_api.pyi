# Written by python/write_stubs.py.

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple, overload

from ._database import Database
from ._inputs import Sequences
from ._results import Results

__all__ = ["Count", "Hit", "Match", "align", "count", "locate", "search", "search_with_profile"]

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
    before: str
    after: str

class Count(NamedTuple):
    pattern_name: str
    pattern: str
    matches: int
    records: int

def search(
    queries: Sequences,
    database: Sequences | Database,
    *,
    header: bool | None = False,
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
    mode: Literal["exact", "fast"] | None = "exact",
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
    mode: Literal["exact", "fast"] | None = "exact",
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
    strand: Literal["both", "plus", "minus"] | None = "both",
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    pam: str | float | None = None,
    pam_side: Literal["3", "5"] | None = None,
    fixed_3prime: int | None = 0,
    equate: str | float | Iterable[str | float] | None = None,
    flank: int | None = 0,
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
    strand: Literal["both", "plus", "minus"] | None = "both",
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    pam: str | float | None = None,
    pam_side: Literal["3", "5"] | None = None,
    fixed_3prime: int | None = 0,
    equate: str | float | Iterable[str | float] | None = None,
    flank: int | None = 0,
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
    strand: Literal["both", "plus", "minus"] | None = "both",
    circular: bool | None = False,
    db_type: Literal["protein", "dna"] | None = None,
    pam: str | float | None = None,
    pam_side: Literal["3", "5"] | None = None,
    fixed_3prime: int | None = 0,
    equate: str | float | Iterable[str | float] | None = None,
    flank: int | None = 0,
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
