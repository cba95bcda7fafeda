"""One query in a database as FASTA, as gzip and as a BLAST database. It needs makeblastdb."""

import gzip
import shutil
from collections.abc import Callable
from pathlib import Path

from harness import Bench, require_same
from search_suite import BIG, blast_database, grown, one_query, search


def gzipped(bench: Bench, plain: Path) -> Path:
    def write(path: Path) -> None:
        with plain.open("rb") as text, gzip.open(path, "wb", compresslevel=6) as file:
            shutil.copyfileobj(text, file)

    return bench.made(f"{plain.name}.gz", write)


def on_gpu(bench: Bench) -> None:
    query = one_query(bench)
    forms: list[tuple[str, int, Callable[[Bench, Path], Path]]] = [
        ("gzip", BIG, gzipped),
        ("BLAST database", BIG // 5, blast_database),
    ]
    for workload, copies, make in forms:
        if not bench.wants(workload):
            continue
        plain, letters = grown(bench, copies)
        outputs = [
            bench.time(workload, name, search(bench, query, database, "--backend", "gpu"), letters / 1e9, "G/s")
            for name, database in [("seqsweep, FASTA", plain), (f"seqsweep, {workload}", make(bench, plain))]
        ]
        require_same(*outputs)
