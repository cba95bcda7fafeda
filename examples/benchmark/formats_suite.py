"""One query in a database as FASTA, as gzip and as a BLAST database. It needs makeblastdb."""

import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench, require_same
from search_suite import BIG, blast_database, excerpt, grown, search

CHUNK = 16 << 20
GZIP_HEADER = bytes([0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3])


def gzipped(bench: Bench, plain: Path) -> Path:
    """One gzip member, as UniProt's files are. Its chunks are deflated on all threads, as pigz does it."""

    def deflate(start: int) -> bytes:
        with plain.open("rb") as file:
            file.seek(start)
            deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
            return deflater.compress(file.read(CHUNK)) + deflater.flush(zlib.Z_SYNC_FLUSH)

    def write(path: Path) -> None:
        size, checksum = plain.stat().st_size, 0
        with path.open("wb") as file, plain.open("rb") as text, ThreadPoolExecutor(bench.threads) as pool:
            file.write(GZIP_HEADER)
            for deflated in pool.map(deflate, range(0, size, CHUNK)):
                checksum = zlib.crc32(text.read(CHUNK), checksum)
                file.write(deflated)
            file.write(zlib.compressobj(wbits=-zlib.MAX_WBITS).flush())
            file.write(checksum.to_bytes(4, "little") + (size % 2**32).to_bytes(4, "little"))

    return bench.made(f"{plain.name}.gz", write)


def on_gpu(bench: Bench) -> None:
    query = excerpt(bench, "one", "protein/classic20.fa", 2, 3)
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
