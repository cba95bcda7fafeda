"""DNA and translated search. Peers: blastn and tblastn."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Command, Record, measure_cpu, read_fasta, require_same, residues
from locate_suite import BIG_DNA, GENOME
from search_suite import blast_database, excerpt, search

G27, PUNO, VIBRIO = "dna/hpylori_g27.fa", "dna/hpylori_puno120.fa", "dna/vibrio_o395.fa"
HUMAN, RIBOSOMAL = "dna/human_x_3mb.fa", "dna/16s_200.fa"
BLAST_FLAGS: Command = ["-evalue", "1e-3", "-outfmt", 6]
# The first and last letter in the query, and in the subject.
Box = tuple[int, int, int, int]


def pieces(bench: Bench, name: str, source: str, starts: range, length: int) -> Path:
    def cut() -> Iterator[Record]:
        letters = b"".join(sequence for _, sequence in read_fasta(bench.data(source)))
        return ((b"piece_%d" % (start + 1), letters[start : start + length]) for start in starts)

    return bench.fasta(f"{name}.fa", cut)


def contig(bench: Bench) -> Path:
    return pieces(bench, "contig", HUMAN, range(1_000_000, 1_000_001), 50_000)


def boxes(table: Path, evalue: float) -> dict[tuple[str, str, bool], list[Box]]:
    """By query, subject and strand."""
    found = defaultdict(list)
    for row in map(str.split, table.read_text().splitlines()):
        a, b, c, d = map(int, row[6:10])
        if float(row[10]) <= evalue:
            found[row[0], row[1], (a > b) != (c > d)].append((min(a, b), max(a, b), min(c, d), max(c, d)))
    return found


def recall(theirs: Path, ours: Path) -> float:
    """The share of their rows at 1e-6 or better, of whose query letters our rows at that place have four fifths."""

    def is_found(box: Box, candidates: list[Box]) -> bool:
        first, last, left, right = box
        letters = set[int]()
        for a, b, c, d in candidates:
            if c <= right and d >= left:
                letters.update(range(max(a, first), min(b, last) + 1))
        return 5 * len(letters) >= 4 * (last - first + 1)

    own = boxes(ours, 1)
    found = [is_found(box, own[key]) for key, wanted in boxes(theirs, 1e-6).items() for box in wanted]
    return sum(found) / len(found)


def beside(bench: Bench, workload: str, files: tuple[Path, Path], peer: list[str], flags: list[list[str]]) -> None:
    """CPU seconds on one thread."""
    work, theirs, ours = residues(files[0]) * residues(files[1]) / 1e9, bench.work / "peer.tsv", bench.work / "own.tsv"
    blast: Command = [
        bench.peers[peer[0]],
        *peer[1:],
        "-query",
        files[0],
        "-db",
        blast_database(bench, files[1], "nucl"),
    ]
    bench.note(workload, " ".join(peer), measure_cpu([*blast, *BLAST_FLAGS], theirs), work, "GCUPS")
    for own in flags:
        seconds = measure_cpu(search(bench, *files, "--backend", "cpu", "--threads", 1, *own), ours)
        bench.note(workload, f"seqsweep {' '.join(own)}: finds {recall(theirs, ours):.2%}", seconds, work, "GCUPS")


def on_cpu(bench: Bench) -> None:
    for workload, queries, database in [
        ("strains", bench.data(G27), PUNO),
        ("species", bench.data(GENOME), VIBRIO),
        ("genes", pieces(bench, "genes", GENOME, range(0, 4_000_000, 4000), 1000), VIBRIO),
        ("contig", contig(bench), HUMAN),
        ("reads", pieces(bench, "reads", G27, range(0, 1_600_000, 160), 150), PUNO),
        ("16s", excerpt(bench, "16s", RIBOSOMAL, 0, 20), RIBOSOMAL),
    ]:
        if bench.wants(workload):
            files = queries, bench.data(database)
            beside(bench, workload, files, ["blastn", "-task", "blastn"], [[], ["--preset", "sensitive"]])
            beside(bench, workload, files, ["blastn", "-task", "megablast"], [["--preset", "quick"]])
    if bench.wants(workload := "proteins-in-genome"):
        files = bench.data("protein/queries500.fa"), bench.data(GENOME)
        flags = [["--translate", "--mode", "fast", "--preset", preset] for preset in ("balanced", "quick")]
        beside(bench, workload, files, ["tblastn"], flags)


def on_gpu(bench: Bench) -> None:
    if bench.wants(workload := "exact contig"):
        queries, database, tiny = contig(bench), bench.data(HUMAN), pieces(bench, "tiny", HUMAN, range(1), 200)
        flags, work = ["--mode", "exact", "--backend", "gpu"], residues(queries) * residues(database) / 1e12
        bench.time(workload, "start-up: 200 bases in themselves", search(bench, tiny, tiny, *flags), 1, "runs/s")
        bench.time(workload, "seqsweep --mode exact", search(bench, queries, database, *flags), work, "TCUPS")
        start_up, whole = (timing.seconds for timing in bench.timings[-2:])
        bench.note(workload, "the same, start-up aside", whole - start_up, work, "TCUPS")
    if not bench.wants(workload := "genes-in-big"):
        return
    queries, database = (
        pieces(bench, "vibrio-genes", VIBRIO, range(0, 4_000_000, 4000), 1000),
        bench.grown(GENOME, BIG_DNA),
    )
    work = residues(queries) * residues(bench.data(GENOME)) * BIG_DNA / 1e12
    ours, on_cpu = (
        bench.time(
            workload, f"seqsweep, {name.upper()}", search(bench, queries, database, "--backend", name), work, "TCUPS"
        )
        for name in ("gpu", "cpu")
    )
    require_same(ours, on_cpu)
    if "blastn" in bench.peers:
        blastn: Command = [bench.peers["blastn"], "-task", "blastn", "-num_threads", bench.threads, *BLAST_FLAGS]
        files: Command = ["-query", queries, "-db", blast_database(bench, database, "nucl")]
        theirs = bench.time(workload, "blastn", [*blastn, *files], work, "TCUPS")
        print(f"{bench.suite}/{workload}: we find {recall(theirs, ours):.2%} of blastn's rows", flush=True)
