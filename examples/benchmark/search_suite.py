"""Exact protein search. Peers: cudasw4 (its `align`, with `makedb` beside it), swipe and blastp."""

import json
import random
import statistics
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from harness import Bench, Command, Record, executable, read_fasta, require, require_same, residues, run

DB20K = "protein/db20k.fa"
BIG = 400
# The settings that give the peers' answer.
PLAIN = ["-e", "inf", "--comp-based-stats", "0"]
AMINO_ACIDS = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)


def search(bench: Bench, queries: Path, database: Path, *flags: str | int | Path) -> Command:
    return [bench.seqsweep, "search", "-q", queries, "-d", database, *flags]


def excerpt(bench: Bench, name: str, source: str, start: int, end: int) -> Path:
    return bench.fasta(f"{name}.fa", lambda: islice(read_fasta(bench.data(source)), start, end))


def one_query(bench: Bench) -> Path:
    """The protein of 222 residues that the workload `one` searches with."""
    return excerpt(bench, "one", "protein/classic20.fa", 2, 3)


def grown(bench: Bench, copies: int) -> tuple[Path, int]:
    return bench.grown(DB20K, copies), copies * residues(bench.data(DB20K))


def check_against_reference(bench: Bench, backend: str) -> None:
    flags = "--backend", backend
    names = "protein/classic20.fa", "protein/queries30.fa"
    queries = bench.fasta("q50.fa", lambda: (record for name in names for record in read_fasta(bench.data(name))))
    columns = "6 qseqid sseqid sindex score"
    found = run(search(bench, queries, bench.data(DB20K), *PLAIN, *flags, "-k", 50, "--outfmt", columns, "--quiet"))
    expected = [line.split() for line in bench.data("expected/sw_top50.tsv").read_bytes().splitlines()[1:]]
    require([line.split() for line in found.splitlines()] == [row[:1] + row[2:] for row in expected], "wrong scores")


def on_gpu(bench: Bench) -> None:
    bench.check("search", "gpu", check_against_reference)
    classic = bench.data("protein/classic20.fa")
    for workload, queries, copies in [
        ("classic", classic, BIG),
        ("many", excerpt(bench, "many", "protein/queries500.fa", 0, 100), BIG),
        ("one", one_query(bench), BIG),
        ("classic, small database", classic, 20),
    ]:
        if not bench.wants(workload):
            continue
        database, letters = grown(bench, copies)
        work = residues(queries) * letters / 1e12
        command = search(bench, queries, database, "--backend", "gpu")
        bounded = bench.time(workload, "seqsweep", [*command, *PLAIN], work, "TCUPS")
        exact = bench.time(workload, "seqsweep --sweep exact", [*command, *PLAIN, "--sweep", "exact"], work, "TCUPS")
        require_same(bounded, exact)
        bench.time(workload, "seqsweep at its defaults", command, work, "TCUPS")
        if workload == "classic":
            limited = [*command, *PLAIN, "--gpu-memory", "1G"]
            require_same(bounded, bench.time(workload, "seqsweep --gpu-memory 1G", limited, work, "TCUPS"))
        if "cudasw4" in bench.peers:
            bench.time(workload, "CUDASW++4.0", cudasw4(bench, queries, database), work, "TCUPS")
    if bench.wants("loading"):
        loading(bench)


def cudasw4(bench: Bench, queries: Path, database: Path) -> Command:
    def prepare(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        run([bench.peers["cudasw4"].with_name("makedb"), database, folder / "db"])

    prepared = bench.made(f"{database.name}.cudasw4", prepare) / "db"
    flags = ["--dpx", "--top", "100", "--tsv", "--uploadFull", "--prefetchDBFile"]
    return [bench.peers["cudasw4"], "--query", queries, "--db", prepared, *flags]


def loading(bench: Bench) -> None:
    """A query of four residues leaves little but reading, packing and copying to the device."""
    database, stats = bench.grown(DB20K, BIG), bench.work / "stats.json"
    query = bench.fasta("tiny.fa", lambda: [(b"tiny", b"WHCW")])
    command = search(bench, query, database, "--backend", "gpu", *PLAIN, "--query-type", "protein", "--stats", stats)
    gigabytes = database.stat().st_size / 1e9
    bench.time("loading", "seqsweep", command, gigabytes, "GB/s")

    def scan_seconds() -> float:
        run([*command, "--quiet"])
        return float(json.loads(stats.read_text())["seconds"]["scan"])

    seconds = statistics.median(scan_seconds() for _ in range(5))
    bench.note("loading", "seqsweep, once the GPU is open", seconds, gigabytes, "GB/s")


def false_hits(bench: Bench) -> None:
    """How many proteins get a hit below 1e-5 in db20k: real ones should, and reversed ones should not."""
    real, database = bench.data("protein/queries500.fa"), bench.data(DB20K)
    backwards = bench.fasta("reversed.fa", lambda: ((title, letters[::-1]) for title, letters in read_fasta(real)))
    for name, queries in ("real", real), ("reversed", backwards):
        commands = {
            f"seqsweep --comp-based-stats {mode}": search(
                bench, queries, database, "-e", "1e-5", "--comp-based-stats", mode, "--quiet"
            )
            for mode in (2, 0)
        }
        if "blastp" in bench.peers:
            flags = ["-evalue", "1e-5", "-outfmt", "6", "-num_threads", str(bench.threads)]
            commands["blastp"] = [
                bench.peers["blastp"],
                "-query",
                queries,
                "-db",
                blast_database(bench, database),
                *flags,
            ]
        for program, command in commands.items():
            found = {line.split()[0] for line in run(command).splitlines()}
            print(f"{bench.suite}/{name}: {program}: {len(found)} of 500 have a hit", flush=True)


def peptides(bench: Bench) -> Iterator[Record]:
    chance = random.Random(1)
    proteins = [sequence for _, sequence in read_fasta(bench.data(DB20K)) if len(sequence) > 30]
    for number, protein in enumerate(chance.sample(proteins, 10_000)):
        start = chance.randrange(len(protein) - 30)
        yield b"peptide%d" % number, protein[start : start + chance.randint(8, 30)]


def low_complexity(bench: Bench) -> list[Record]:
    """The two of queries30 whose windows hold the fewest letters, ten times over so that the run is long enough."""

    def variety(record: Record) -> float:
        windows = [len(set(record[1][at : at + 24])) for at in range(0, len(record[1]) - 24, 12)]
        return sum(windows) / len(windows) if windows else 24

    return 10 * sorted(read_fasta(bench.data("protein/queries30.fa")), key=variety)[:2]


def relatives(originals: list[Record], replaced: list[float]) -> Iterator[Record]:
    """For each share in `replaced`, a copy of every original with that share of its residues drawn anew."""
    chance = np.random.default_rng(1)
    letters = np.frombuffer(b"".join(sequence for _, sequence in originals), np.uint8)
    ends = np.cumsum([len(sequence) for _, sequence in originals]).tolist()
    for number, share in enumerate(replaced):
        copy = letters.copy()
        places = chance.integers(len(copy), size=int(-np.log1p(-share) * len(copy)))
        copy[places] = AMINO_ACIDS[chance.integers(20, size=len(places))]
        text = copy.tobytes()
        yield from ((b"r%d_%d" % (number, end), text[start:end]) for start, end in zip([0, *ends], ends, strict=False))


def cliffs(bench: Bench) -> None:
    """Workloads that could defeat the bound. Each is checked against exact scoring on the start of its database."""
    classic = bench.data("protein/classic20.fa")
    originals = list(read_fasta(classic))
    copies = 12_000

    def case(workload: str, queries: Path, database: Path, letters: int, *flags: str) -> None:
        options = [*PLAIN, *flags, "--backend", "gpu"]
        bench.time(
            workload,
            "seqsweep",
            search(bench, queries, database, *options),
            residues(queries) * letters / 1e12,
            "TCUPS",
        )
        with database.open("rb") as file:
            text = file.read(20_000_000)
        start = bench.made(f"start-{database.name}", lambda path: path.write_bytes(text[: text.rfind(b"\n>") + 1]))
        bound, exact = (
            run(search(bench, queries, start, *options, "--quiet", "--sweep", s)) for s in ("auto", "exact")
        )
        require(bound == exact, f"{workload}: the bound and exact scoring differ")

    on_big: dict[str, tuple[Path, list[str]]] = {
        "titin": (bench.data("protein/titin.fa"), []),
        "low complexity": (bench.fasta("low-complexity.fa", lambda: low_complexity(bench)), []),
        "top 5000": (classic, ["--top", "5000"]),
        "BLOSUM45": (classic, ["--matrix", "BLOSUM45"]),
        "PAM30": (classic, ["--matrix", "PAM30"]),
    }
    for workload, (queries, flags) in on_big.items():
        if bench.wants(workload):
            case(workload, queries, *grown(bench, BIG), *flags)
    if bench.wants("peptides"):
        case("peptides", bench.fasta("peptides.fa", lambda: peptides(bench)), *grown(bench, BIG // 10))
    for workload, replaced in [
        ("near-identical", [0.01] * copies),
        ("rising similarity", np.linspace(0.8, 0, copies).tolist()),
    ]:
        if bench.wants(workload):
            database = bench.fasta(f"{workload.replace(' ', '-')}.fa", relatives(originals, replaced).__iter__)
            case(workload, classic, database, copies * residues(classic))


def on_cpu(bench: Bench) -> None:
    bench.check("search", "cpu", check_against_reference)
    queries = bench.data("protein/classic20.fa")
    forms = run([bench.seqsweep, "doctor", "--backend", "cpu", "--job", "search"])
    for workload, copies in [("db20k", 1), ("db20k x 10", 10)]:
        if not bench.wants(workload):
            continue
        database, letters = grown(bench, copies)
        work = residues(queries) * letters / 1e9
        command = search(bench, queries, database, *PLAIN, "--backend", "cpu")
        threads = ["--threads", str(bench.threads)]
        variants = {
            f"seqsweep, {name}": [*threads, "--simd", simd]
            for name, simd in [("AVX-512", "avx512"), ("AVX2", "avx2")]
            if name.encode() in forms
        }
        variants["seqsweep --sweep exact"] = [*threads, "--sweep", "exact"]
        outputs = [bench.time(workload, name, [*command, *flags], work, "GCUPS") for name, flags in variants.items()]
        for output in outputs[1:]:
            require_same(outputs[0], output)
        if "swipe" in bench.peers:
            swipe: Command = [bench.peers["swipe"], "-i", queries, "-d", blast_database(bench, database)]
            flags = ["-a", str(bench.threads), "-G", "11", "-E", "1", "-v", "100", "-b", "100", "-e", "1e9", "-m", "8"]
            bench.time(workload, "SWIPE", [*swipe, *flags], work, "GCUPS")
        if "blastp" in bench.peers:
            blastp: Command = [bench.peers["blastp"], "-query", queries, "-db", blast_database(bench, database)]
            flags = ["-num_threads", str(bench.threads), "-max_target_seqs", "100", "-comp_based_stats", "0"]
            bench.time(workload, "blastp (heuristic)", [*blastp, *flags, "-outfmt", "6"], work, "GCUPS")


def on_one_thread(bench: Bench) -> None:
    """All threads are timed straight afterwards, since the speed of a shared machine drifts."""
    queries, (database, letters) = bench.data("protein/classic20.fa"), grown(bench, 10)
    command, work = search(bench, queries, database, *PLAIN, "--backend", "cpu"), residues(queries) * letters / 1e9
    one, every = (
        bench.time("db20k x 10", f"seqsweep --threads {threads}", [*command, "--threads", threads], work, "GCUPS")
        for threads in (1, bench.threads)
    )
    require_same(one, every)


def blast_database(bench: Bench, database: Path, kind: str = "prot") -> Path:
    def prepare(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        flags = ["-dbtype", kind, "-blastdb_version", "4"]
        run([executable("makeblastdb"), "-in", database, "-out", folder / "db", *flags])

    return bench.made(f"{database.name}.blast", prepare) / "db"
