"""Pattern search. Peers: seqkit, hyperscan and aho-corasick.

The last two are libraries. Each is given as a program that takes PATTERNS.fa DATABASE.fa THREADS and prints the number
of matches on both strands.
"""

import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from harness import Bench, Command, Record, read_fasta, require, require_same, run

GENOME, DB20K = "dna/ecoli_k12.fa", "protein/db20k.fa"
BIG_DNA, BIG = 650, 400
GUIDES = ["--pam", "NGG", "--mismatches", "3"]
# By the number of patterns. Without its index, -F, seqkit needs hours for the largest set.
SEQKIT_FLAGS: dict[int, list[list[str]]] = {1: [[]], 100: [[], ["-F"]], 10_000: [["-F"]]}


def locate(bench: Bench, patterns: Path, database: Path, *flags: str | int) -> Command:
    return [bench.seqsweep, "locate", "-f", patterns, "-d", database, "--threads", bench.threads, *flags]


def pieces(bench: Bench, count: int) -> Path:
    """Seeded random 20-mers of the genome."""

    def draw() -> Iterator[Record]:
        chance, (_, genome) = random.Random(count), next(read_fasta(bench.data(GENOME)))
        for number, start in enumerate(chance.sample(range(len(genome) - 20), count)):
            yield b"p%d" % number, genome[start : start + 20]

    return bench.fasta(f"20-mers-{count}.fa", draw)


def peptides(bench: Bench, database: Path) -> Path:
    """The first million distinct tryptic pieces of 7 to 30 residues: cut after K or R, but not before P."""

    def digest() -> Iterator[Record]:
        seen: set[bytes] = set()
        for _, protein in read_fasta(database):
            for piece in re.split(rb"(?<=[KR])(?!P)", protein):
                if 7 <= len(piece) <= 30 and piece not in seen:
                    seen.add(piece)
                    yield b"p%d" % len(seen), piece

    return bench.fasta("tryptic.fa", lambda: islice(digest(), 1_000_000))


def check_against_reference(bench: Bench, backend: str) -> None:
    def table(text: bytes, columns: list[int]) -> list[list[bytes]]:
        return sorted([line.split(b"\t")[column] for column in columns] for line in text.splitlines()[1:])

    seqkit = list(range(7))
    for patterns, database, mismatches, answer, ours, theirs in [
        ("dna_exact.fa", GENOME, 0, "locate_exact.tsv", seqkit, seqkit),
        ("dna_degenerate.fa", GENOME, 0, "locate_degenerate.tsv", seqkit, seqkit),
        ("dna_mismatch.fa", GENOME, 2, "locate_mismatch.tsv", seqkit, seqkit),
        ("prosite16.tsv", DB20K, 0, "prosite_all_spans.tsv", [1, 0, 4, 5], [0, 1, 2, 3]),
    ]:
        flags: list[str | int] = ["--backend", backend, "--mismatches", mismatches, "--quiet"]
        found = run(locate(bench, bench.data(f"patterns/{patterns}"), bench.data(database), *flags))
        expected = bench.data(f"expected/{answer}").read_bytes()
        require(table(found, ours) == table(expected, theirs), f"the rows differ from {answer}")


def workloads(bench: Bench, dna_copies: int, protein_copies: int) -> Iterator[tuple[str, Command, float]]:
    """Each wanted workload, with its command and the gigabytes of its database."""

    def job(patterns: Path, database: Path, *flags: str) -> tuple[Command, float]:
        return locate(bench, patterns, database, *flags), database.stat().st_size / 1e9

    for name, count, flags in [("20-mers", 10_000, []), ("20-mers", 100_000, []), ("guides", 1000, GUIDES)]:
        if bench.wants(workload := f"{count:,} {name}"):
            yield workload, *job(pieces(bench, count), bench.grown(GENOME, dna_copies), *flags)
    if bench.wants("peptides"):
        database = bench.grown(DB20K, protein_copies)
        yield "peptides", *job(peptides(bench, database), database, "--syntax", "literal")
    if bench.wants("PROSITE"):
        yield "PROSITE", *job(bench.data("patterns/prosite334.tsv"), bench.grown(DB20K, protein_copies), "--count")


def on_gpu(bench: Bench) -> None:
    bench.check("locate", "gpu", check_against_reference)
    for workload, command, gigabytes in workloads(bench, BIG_DNA, BIG):
        gpu = bench.time(workload, "seqsweep, GPU", [*command, "--backend", "gpu"], gigabytes, "GB/s")
        require_same(gpu, bench.time(workload, "seqsweep, CPU", [*command, "--backend", "cpu"], gigabytes, "GB/s"))


def filters(bench: Bench) -> None:
    """The automatic choice on the CPU beside each hash filter."""
    for workload, command, gigabytes in workloads(bench, BIG_DNA // 10, BIG // 10):
        first, *others = (
            bench.time(
                workload, f"seqsweep, {name}", [*command, "--backend", "cpu", "--filter", name], gigabytes, "GB/s"
            )
            for name in (["auto"] if workload == "PROSITE" else ["auto", "wu-manber", "sampled"])
        )
        for other in others:
            require_same(first, other)


def on_cpu(bench: Bench) -> None:
    bench.check("locate", "cpu", check_against_reference)
    database = bench.grown(GENOME, 22)
    megabytes = database.stat().st_size / 1e6
    for count in SEQKIT_FLAGS:
        if not bench.wants(workload := f"{count:,} 20-mers"):
            continue
        patterns = pieces(bench, count)
        ours = bench.time(
            workload, "seqsweep", locate(bench, patterns, database, "--backend", "cpu"), megabytes, "MB/s"
        )
        rows = sorted(line.rpartition(b"\t")[0] for line in ours.read_bytes().splitlines())
        if "seqkit" in bench.peers:
            for flags in SEQKIT_FLAGS[count]:
                seqkit: Command = [
                    bench.peers["seqkit"],
                    "locate",
                    "-j",
                    bench.threads,
                    *flags,
                    "-f",
                    patterns,
                    database,
                ]
                theirs = bench.time(workload, " ".join(["seqkit", *flags]), seqkit, megabytes, "MB/s")
                require(sorted(theirs.read_bytes().splitlines()) == rows, f"{workload}: seqkit's rows differ")
        for name in "hyperscan", "aho-corasick":
            if name in bench.peers:
                command: Command = [bench.peers[name], patterns, database, bench.threads]
                matches = int(bench.time(workload, name, command, megabytes, "MB/s").read_text())
                require(matches == len(rows) - 1, f"{workload}: {name} finds another number of matches")
