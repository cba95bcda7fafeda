"""All pairs of a set, read pairs, and one long pair."""

import json
import os
from itertools import islice
from pathlib import Path

import numpy as np
from harness import Bench, Command, Record, read_fasta, require, run

SCOP = "protein/scop40.fa"
SCORES = "6 qindex sindex score"
# The quickest of parasail's local functions on these proteins, with what each kind needs to print its result.
PARASAIL = {
    "scores": (["sw_striped_profile_8", "sw_striped_profile_sat", "sw_striped_profile_16"], []),
    "traceback": (["sw_trace_scan_profile_16", "sw_trace_striped_profile_sat"], ["-O", "SSW", "-b", "1000"]),
    "identity": (["sw_stats_striped_profile_16"], []),
}


def align(bench: Bench, backend: str, *words: str | int | Path) -> Command:
    return [bench.seqsweep, "align", *words, "--strand=plus", "--backend", backend, "-t", bench.threads, "--quiet"]


def check_against_reference(bench: Bench, backend: str) -> None:
    for kind in "protein", "dna":
        files = [bench.data(f"pairs/pairs_{kind}_{side}.fa") for side in "ab"]
        rows = [line.split() for line in bench.data(f"expected/pairs_{kind}.tsv").read_bytes().splitlines()[1:]]
        for column, ends in enumerate(["global", "semiglobal", "fit", "local"], start=5):
            command = align(bench, backend, *files, "--pairs", "zip", "--ends", ends, "--outfmt", "6 score length")
            require(run(command).split()[::2] == [row[column] for row in rows], f"wrong {ends} scores of {kind}")


def every_nth(bench: Bench, step: int) -> Path:
    return bench.fasta(f"scop40-every-{step}.fa", lambda: islice(read_fasta(bench.data(SCOP)), 0, None, step))


def cells_of_all_pairs(path: Path) -> int:
    lengths = [len(sequence) for _, sequence in read_fasta(path)]
    return (sum(lengths) ** 2 - sum(length**2 for length in lengths)) // 2


def changed(sequence: bytes, share: float, random: np.random.Generator) -> bytes:
    """Of the changed bases, one in ten is dropped, one in ten doubled, and the rest drawn anew."""
    bases, draws = np.frombuffer(sequence, np.uint8), random.random(len(sequence)) / share
    drawn = np.where(draws < 0.8, random.choice(np.frombuffer(b"ACGT", np.uint8), len(bases)), bases)
    return drawn.repeat(np.select([draws < 0.8, draws < 0.9, draws < 1], [1, 0, 2], 1)).tobytes()


def genome(bench: Bench) -> bytes:
    return next(read_fasta(bench.data("dna/ecoli_k12.fa")))[1]


def long_pair(bench: Bench, length: int) -> Path:
    def records() -> list[Record]:
        original = genome(bench)[:length]
        return [(b"original", original), (b"changed", changed(original, 0.1, np.random.default_rng(1)))]

    return bench.fasta(f"long-pair-{length}.fa", records)


def read_pairs(bench: Bench, count: int) -> list[Path]:
    """Reads of 150 bases, and for each a window of 200 around its origin."""

    def pieces(text: bytes, offset: int, length: int) -> list[Record]:
        starts = np.random.default_rng(1).integers(0, len(text) - 200, count).tolist()
        return [(b"%d" % number, text[start + offset : start + offset + length]) for number, start in enumerate(starts)]

    def reads() -> list[Record]:
        bases, random = np.frombuffer(genome(bench), np.uint8), np.random.default_rng(2)
        return pieces(np.where(random.random(len(bases)) < 0.04, np.roll(bases, 7), bases).tobytes(), 25, 150)

    return [
        bench.fasta(f"reads-{count}.fa", reads),
        bench.fasta(f"windows-{count}.fa", lambda: pieces(genome(bench), 0, 200)),
    ]


def time_with_stage(bench: Bench, workload: str, command: Command, cells: float) -> None:
    """The whole process with its output discarded, then the time of its last run during which pairs were aligned."""
    stats = bench.work / "align-stats.json"
    bench.time(workload, "seqsweep", [*command, "-o", os.devnull, "--stats", stats], cells / 1e9, "GCUPS")
    seconds = json.loads(stats.read_text())["seconds"]["align"]
    bench.note(workload, "seqsweep, aligning alone", seconds, cells / 1e9, "GCUPS")


def on_gpu(bench: Bench) -> None:
    bench.check("align", "gpu", check_against_reference)
    scop = bench.data(SCOP)
    for ends in "local", "global":
        for result, outfmt in [("scores", SCORES), ("identity", "phylip"), ("table", "6")]:
            if bench.wants(workload := f"scop40 {ends} {result}"):
                flags = ["--ends", ends, "--outfmt", outfmt]
                on_both = [run(align(bench, backend, every_nth(bench, 32), *flags)) for backend in ("gpu", "cpu")]
                require(on_both[0] == on_both[1], f"{workload}: the back ends differ")
                time_with_stage(bench, workload, align(bench, "gpu", scop, *flags), cells_of_all_pairs(scop))
    if bench.wants(workload := "a million reads"):
        flags = ["--pairs", "zip", "--ends", "fit", "--outfmt", "6 std score"]
        time_with_stage(bench, workload, align(bench, "gpu", *read_pairs(bench, 10**6), *flags), 10**6 * 150 * 200)
    if bench.wants(workload := "1 Mbp pair"):
        time_long_pair(bench, workload, "gpu", 10**6)


def time_long_pair(bench: Bench, workload: str, backend: str, length: int) -> None:
    pair = long_pair(bench, length)
    command = align(bench, backend, pair, "--ends", "global", "--outfmt", "6 score length nident gapopen gaps")
    output = bench.time(workload, "seqsweep", command, cells_of_all_pairs(pair) / 1e9, "GCUPS")
    score, columns, identical, gaps, gap_columns = map(int, output.read_text().split())
    rescored = 2 * identical - 3 * (columns - identical - gap_columns) - 5 * gaps - 2 * gap_columns
    require(score == rescored, f"{workload}: the alignment scores {rescored}, not {score}")


def on_cpu(bench: Bench) -> None:
    bench.check("align", "cpu", check_against_reference)
    subset = every_nth(bench, 16 if bench.threads < 8 else 8)
    work = cells_of_all_pairs(subset) / 1e9
    for result, outfmt in [("scores", SCORES), ("traceback", f"{SCORES} cigar"), ("identity", f"{SCORES} pident")]:
        if not bench.wants(workload := f"scop40 subset {result}"):
            continue
        ours = bench.time(workload, "seqsweep", align(bench, "cpu", subset, "--outfmt", outfmt), work, "GCUPS")
        functions, flags = PARASAIL[result]
        for function in functions if "parasail" in bench.peers else []:
            # It takes any open standard input for sequences. A gap's first residue is part of its opening cost.
            command: Command = ["sh", "-c", 'exec "$@" <&-', "sh", bench.peers["parasail"], "-a", function, "-x"]
            scoring: Command = ["-m", bench.data("matrices/BLOSUM62"), "-o", 12, "-e", 1]
            files: Command = ["-f", subset, "-g", bench.work / "parasail.out", "-t", bench.threads]
            bench.time(workload, f"parasail {function}", [*command, *scoring, *files, *flags], work, "GCUPS")
        if result == "scores" and "parasail" in bench.peers:
            theirs = [line.split(",") for line in (bench.work / "parasail.out").read_text().splitlines()]
            found = {tuple(line.split()) for line in ours.read_text().splitlines()}
            require(found == {(row[0], row[1], row[4]) for row in theirs}, "parasail's scores differ")
    if bench.wants(workload := "100 kbp pair"):
        time_long_pair(bench, workload, "cpu", 10**5)
