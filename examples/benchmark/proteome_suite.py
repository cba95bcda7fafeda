"""Many protein queries on a GPU. Peer: diamond."""

from itertools import islice
from pathlib import Path

from fast_suite import PRESETS, QUERIES, diamond_database
from harness import Bench, Command, read_fasta, residues, run
from search_suite import DB20K, excerpt, grown, search


def pairs(table: Path) -> set[tuple[str, ...]]:
    return {tuple(line.split("\t", 2)[:2]) for line in table.read_text().splitlines()}


def proteome(bench: Bench) -> None:
    queries, (database, letters) = bench.data(DB20K), grown(bench, 10)
    command, work = search(bench, queries, database, "-k", 25, "--backend", "gpu"), residues(queries) * letters / 1e12
    exact = pairs(bench.made("proteome-exact.tsv", lambda path: path.write_bytes(run([*command, "--quiet"]))))
    contenders: dict[str, Command] = {
        f"seqsweep --mode fast, {preset}": [*command, "--mode", "fast", "--preset", preset] for preset in PRESETS[:2]
    }
    if diamond := bench.peers.get("diamond"):
        flags: Command = ["-q", queries, "-d", diamond_database(bench, database), "-k", 25, "-p", bench.threads]
        for setting in [], ["--very-sensitive"]:
            contenders[" ".join(["DIAMOND", *setting])] = [diamond, "blastp", *flags, *setting]
    for name, own in contenders.items():
        found = pairs(bench.time("proteome", name, own, work, "TCUPS"))
        print(
            f"{bench.suite}/proteome: {name} finds {len(found & exact) / len(exact):.2%} of the exact hits", flush=True
        )


def on_gpu(bench: Bench) -> None:
    if bench.wants("proteome"):
        proteome(bench)
    if bench.wants("many-to-few"):
        many = bench.fasta("100000.fa", lambda: islice(read_fasta(bench.grown(DB20K, 10)), 100_000))
        few = excerpt(bench, "many", QUERIES, 0, 100)
        for name, files in ("100,000 in 100", (many, few)), ("100 in 100,000", (few, many)):
            command = search(bench, *files, "-k", 1, "--backend", "gpu")
            bench.time("many-to-few", name, command, residues(many) * residues(few) / 1e12, "TCUPS")
