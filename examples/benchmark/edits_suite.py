"""Guides with edits. Peer: sassy, whose `search --v2` is the faster and whose `crispr` checks our rows."""

from bisect import bisect_left
from collections import defaultdict
from pathlib import Path

from harness import Bench, Command, read_fasta, require, require_same
from locate_suite import BIG_DNA, GENOME, locate, pieces

GUIDES, PAM, EDITS = 312, "NGG", 3


def require_covered(ours: Path, theirs: Path) -> None:
    """`sassy crispr` lists every end within the edits, so each row must overlap one of ours that is no worse."""
    sites: dict[tuple[str, str, str], list[tuple[int, int, int]]] = defaultdict(list)
    for line in ours.read_text().splitlines()[1:]:
        record, _, guide, strand, start, end, _, edits, _ = line.split("\t")
        sites[record, guide, strand].append((int(start) - 1, int(end), int(edits)))
    rows = [line.split("\t") for line in theirs.read_text().splitlines()[1:]]
    for guide, title, edits, strand, start, end, *_ in rows:
        known = sites[title.split()[0], guide, strand]
        near = known[bisect_left(known, (int(start) - 2 * len(guide),)) : bisect_left(known, (int(end),))]
        is_covered = any(last > int(start) and fewest <= int(edits) for _, last, fewest in near)
        require(is_covered, f"we lack sassy's site of {guide} in {title} at {start}")
    print(f"our {sum(map(len, sites.values()))} rows cover all {len(rows)} of sassy's", flush=True)


def guides_edits(bench: Bench, copies: int, backends: list[str], with_crispr: bool) -> None:
    if not bench.wants(workload := "guides-edits"):
        return
    guides, database = pieces(bench, GUIDES), bench.grown(GENOME, copies)
    gigabytes = database.stat().st_size / 1e9
    command = locate(bench, guides, database, "--pam", PAM, "--edits", EDITS)
    ours, *others = (
        bench.time(workload, f"seqsweep, {name.upper()}", [*command, "--backend", name], gigabytes, "GB/s")
        for name in backends
    )
    for other in others:
        require_same(ours, other)
    if "sassy" not in bench.peers:
        return
    lines = b"".join(guide + PAM.encode() + b"\n" for _, guide in read_fasta(guides))
    listed = bench.made("guides-with-pam.txt", lambda path: path.write_bytes(lines))
    common: Command = ["-k", EDITS, "--threads", bench.threads, database]
    # This one lets the PAM take edits too.
    search: Command = [bench.peers["sassy"], "search", "--v2", "--pattern-file", listed, *common]
    bench.time(workload, "sassy search --v2", search, gigabytes, "GB/s")
    if with_crispr:
        sites = bench.work / "sassy-sites.tsv"
        crispr: Command = [bench.peers["sassy"], "crispr", "-g", listed, "--max-n-frac", 0, "-o", sites, *common]
        bench.time(workload, "sassy crispr", crispr, gigabytes, "GB/s")
        require_covered(ours, sites)


def on_gpu(bench: Bench) -> None:
    guides_edits(bench, BIG_DNA, ["gpu", "cpu"], with_crispr=False)


def on_cpu(bench: Bench) -> None:
    guides_edits(bench, BIG_DNA // 10, ["cpu"], with_crispr=True)
