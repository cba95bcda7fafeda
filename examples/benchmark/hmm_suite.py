"""Profile HMM search. Peers: hmmsearch and jackhmmer."""

import os
from pathlib import Path

from fast_suite import scop_sensitivity
from harness import Bench, Command, measure, measure_cpu, residues, run
from search_suite import BIG, DB20K, grown, one_query

PFAM, QUERIES = "hmm/pfam200.hmm", "protein/queries30.fa"
ALPHAFOLD = [
    "--noali",
    "--F1",
    "0.0005",
    "--F2",
    "5e-05",
    "--F3",
    "5e-07",
    "-N",
    "1",
    "-E",
    "0.0001",
    "--incE",
    "0.0001",
]
# The threads that AlphaFold 3 gives jackhmmer.
ALPHAFOLD_THREADS = 8


def nodes(models: Path) -> int:
    return sum(int(line.split()[1]) for line in models.read_text().splitlines() if line.startswith("LENG"))


def cells(table: Path) -> list[list[str]]:
    return [line.split() for line in table.read_text().splitlines() if not line.startswith("#")]


def on_one_thread(bench: Bench, program: str) -> dict[str, Command]:
    ours: Command = [bench.seqsweep, program, "--backend", "cpu", "--cpu", 1]
    return {program: [bench.peers[program], "--cpu", 0], "seqsweep": ours}


def on_cpu(bench: Bench) -> None:
    """CPU seconds on one thread."""
    database, models, queries = bench.data(DB20K), bench.data(PFAM), bench.data(QUERIES)
    for workload, program, flags, first, rows in [
        ("pfam", "hmmsearch", [], models, nodes(models)),
        ("alphafold", "jackhmmer", ALPHAFOLD, queries, residues(queries)),
    ]:
        for name, start in on_one_thread(bench, program).items() if bench.wants(workload) else []:
            command: Command = [*start, *flags, "--domtblout", bench.work / f"{workload}-{name}.tbl", first, database]
            seconds = measure_cpu(command, Path(os.devnull))
            bench.note(workload, name, seconds, rows * residues(database) / 1e9, "GCUPS")


def three_rounds(bench: Bench) -> None:
    table, commands = bench.work / "rounds.tbl", on_one_thread(bench, "jackhmmer")

    def search(name: str, queries: Path, database: Path) -> list[list[str]]:
        measure([*commands[name], "-N", 3, "--noali", "--tblout", table, queries, database], Path(os.devnull))
        return cells(table)

    if bench.wants("agreement"):
        theirs, ours = (
            {(row[2], row[0]) for row in search(name, bench.data(QUERIES), bench.data(DB20K)) if float(row[4]) <= 1e-3}
            for name in commands
        )
        shares = f"{len(ours & theirs) / len(theirs):.2%}", f"{len(ours - theirs) / len(theirs):.2%}"
        print(f"{bench.suite}/agreement: we include {shares[0]} of {len(theirs)} targets, and {shares[1]} more")
    for name in commands if bench.wants("scop40") else []:
        files, hits = (bench.data("protein/scop40_queries500.fa"), bench.data("protein/scop40.fa")), bench.work / "hits"
        rows = ([row[2], row[0], *8 * "-", row[4], row[5]] for row in search(name, *files))
        hits.write_text("".join("\t".join(row) + "\n" for row in rows))
        print(f"{bench.suite}/scop40: {name}: sensitivity {scop_sensitivity(*files, hits):.3f}", flush=True)


def shared_out(bench: Bench, models: Path) -> Path:
    """A folder with a file of models for each thread, all with about as many nodes."""

    def write(folder: Path) -> None:
        parts = dict.fromkeys(range(bench.threads), "")
        for model in sorted(models.read_text().split("//\n")[:-1], key=len, reverse=True):
            parts[min(parts, key=lambda part: len(parts[part]))] += f"{model}//\n"
        folder.mkdir(exist_ok=True)
        for part, text in parts.items():
            (folder / f"{part}.hmm").write_text(text)

    return bench.made(f"pfam-in-{bench.threads}", write)


def on_gpu(bench: Bench) -> None:
    run([bench.seqsweep, "doctor", "--backend", "gpu", "--job", "hmm"])
    if bench.wants(workload := "alphafold-big"):
        query, (database, letters) = one_query(bench), grown(bench, BIG)
        words: Command = [*ALPHAFOLD, "-A", bench.work / "alphafold.sto", query, database]
        work = residues(query) * letters / 1e12
        bench.time(workload, "seqsweep", [bench.seqsweep, "jackhmmer", "--backend", "gpu", *words], work, "TCUPS")
        if peer := bench.peers.get("jackhmmer"):
            bench.time(workload, "jackhmmer", [peer, "--cpu", ALPHAFOLD_THREADS, *words], work, "TCUPS")
    if bench.wants(workload := "pfam-big"):
        models, (database, letters) = bench.data(PFAM), grown(bench, BIG // 10)
        flags, work = ["--cut_ga", "--noali"], nodes(models) * letters / 1e12
        ours: Command = [bench.seqsweep, "hmmsearch", "--backend", "gpu", "--domtblout", bench.work / "pfam.tbl"]
        bench.time(workload, "seqsweep", [*ours, *flags, models, database], work, "TCUPS")
        if peer := bench.peers.get("hmmsearch"):
            each: Command = [peer, "--cpu", 0, *flags, "-o", os.devnull, "--domtblout", "{}.tbl", "{}", database]
            script = 'folder=$1; shift; printf "%s\\n" "$folder"/*.hmm | xargs -P 0 -I {} "$@"'
            command: Command = ["sh", "-c", script, "sh", shared_out(bench, models), *each]
            bench.time(workload, f"{bench.threads} hmmsearch processes", command, work, "TCUPS")
