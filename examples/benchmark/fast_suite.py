"""Fast mode: its time, and what it misses. Peers: blastp, diamond, mmseqs and ssearch."""

import math
import resource
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path

from harness import Bench, Command, measure, read_fasta, require, require_same, residues, run
from report import OURS
from search_suite import BIG, DB20K, blast_database, excerpt, grown, search

QUERIES = "protein/queries500.fa"
PRESETS = ["quick", "balanced", "sensitive"]
COLOURS = {"seqsweep": OURS, "blastp": "#555555", "DIAMOND": "#b3541e", "MMseqs2": "#3b7d3b", "SSEARCH": "#7b4b9e"}
PANEL, LEFT, TOP, WIDTH, HEIGHT = 700, 50, 36, 460, 220


@dataclass
class Point:
    program: str
    setting: str
    seconds: float
    sensitivity: float


def hits(table: Path) -> dict[str, list[list[str]]]:
    """The rows of each query. IDs are cut to their accessions, since MMseqs2 prints only those of some."""
    rows = defaultdict(list)
    for line in table.read_text().splitlines():
        row = line.split("\t")
        row[:2] = (name.split("|")[1] if name.startswith(("sp|", "tr|")) else name for name in row[:2])
        rows[row[0]].append(row)
    return rows


def recall(exact: Path, table: Path) -> float:
    """The share of a query's exact hits that the table has, as a mean over the queries that have any."""
    found = hits(table)
    wanted = {query: {row[1] for row in rows} for query, rows in hits(exact).items()}
    return statistics.mean(len(own & {row[1] for row in found[query]}) / len(own) for query, own in wanted.items())


def scop_sensitivity(queries: Path, database: Path, table: Path) -> float:
    """The mean share of a query's superfamily that ranks before the first hit from another fold."""
    labels = {title.split()[0].decode(): title.split()[1].split(b".") for title, _ in read_fasta(database)}
    members, found = Counter(tuple(label[:3]) for label in labels.values()), hits(table)

    def share(query: str) -> float:
        own, related = labels[query], set()
        ranked = ((float(row[10]), -float(row[11]), labels[row[1]][:2] == own[:2], row[1]) for row in found[query])
        for *_, same_fold, subject in sorted(ranked):
            if not same_fold:
                break
            if subject != query and labels[subject][:3] == own[:3]:
                related.add(subject)
        return len(related) / (members[tuple(own[:3])] - 1)

    return statistics.mean(share(title.split()[0].decode()) for title, _ in read_fasta(queries))


def on_gpu(bench: Bench) -> None:
    queries, small = bench.data(QUERIES), bench.data(DB20K)
    for preset in "balanced", "quick", "sensitive":
        if not bench.wants(preset):
            continue
        flags = ["--mode", "fast", "--preset", preset]
        on_cpu, on_gpu = (
            run(search(bench, queries, small, *flags, "-k", "all", "--quiet", "--backend", backend))
            for backend in ("cpu", "gpu")
        )
        require(on_cpu == on_gpu, f"{preset}: the CPU and the GPU differ")
        database, letters = grown(bench, BIG)
        command = search(bench, queries, database, *flags, "--backend", "gpu", "--stats", bench.work / "stats.json")
        bench.time(preset, "seqsweep --mode fast", command, residues(queries) * letters / 1e12, "TCUPS")


def on_cpu(bench: Bench) -> None:
    queries, database = bench.data(QUERIES), bench.data(DB20K)
    work = residues(queries) * residues(database) / 1e9
    command = search(bench, queries, database, "-k", "all", "--backend", "cpu", "--threads", bench.threads)
    exact = bench.time("db20k", "seqsweep", command, work, "GCUPS")
    for preset in PRESETS:
        fast: Command = [*command, "--mode", "fast", "--preset", preset]
        table = bench.time("db20k", f"seqsweep --mode fast, {preset}", fast, work, "GCUPS")
        found = recall(exact, table)
        print(f"{bench.suite}/db20k: {preset} finds {found:.2%} of the exact hits", flush=True)
        if preset == "balanced":
            require(found >= 0.97, "fast mode misses more than 3% of the exact hits")
            require_same(table, bench.time("db20k", "the same, portable", [*fast, "--simd", "portable"], work, "GCUPS"))
    if "blastp" in bench.peers:
        blastp: Command = [bench.peers["blastp"], "-query", queries, "-db", blast_database(bench, database)]
        flags = ["-num_threads", str(bench.threads), "-evalue", "1e-3", "-outfmt", "6"]
        bench.time("db20k", "blastp", [*blastp, *flags], work, "GCUPS")


def diamond_database(bench: Bench, database: Path) -> Path:
    def prepare(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        run([bench.peers["diamond"], "makedb", "--quiet", "--in", database, "-d", folder / "db"])

    return bench.made(f"{database.name}.diamond", prepare) / "db"


def contenders(bench: Bench, queries: Path, database: Path, evalue: str) -> Iterator[tuple[str, str, Command]]:
    """Commands for one thread, exact mode first. Peers have their own statistics, so they get no cut-off below 1."""
    ours = search(bench, queries, database, "-e", evalue, "-k", "all", "--backend", "cpu", "--threads", 1)
    yield "seqsweep", "exact", ours
    yield from (("seqsweep", preset, [*ours, "--mode", "fast", "--preset", preset]) for preset in PRESETS)
    evalue = str(max(1.0, float(evalue)))
    if blastp := bench.peers.get("blastp"):
        flags: Command = ["-evalue", evalue, "-max_target_seqs", 5000, "-outfmt", 6]
        yield "blastp", "", [blastp, "-query", queries, "-db", blast_database(bench, database), *flags]
    if ssearch := bench.peers.get("ssearch"):
        flags = ["-q", "-p", "-T", 1, "-s", "BL62", "-f", -11, "-g", -1, "-E", evalue, "-d", 0, "-m", 8]
        yield "SSEARCH", "", [ssearch, *flags, queries, database]
    if diamond := bench.peers.get("diamond"):
        flags = ["-d", diamond_database(bench, database), "-e", evalue, "-k", 0, "-p", 1]
        for setting in "", "--sensitive", "--ultra-sensitive":
            yield "DIAMOND", setting, [diamond, "blastp", "-q", queries, *flags, *setting.split()]
    if mmseqs := bench.peers.get("mmseqs"):
        # It writes only to a named file, here the one that the others' standard output goes to.
        files = [queries, database, bench.work / "sensitivity.tsv", bench.work / "mmseqs"]
        flags = ["-e", evalue, "--max-seqs", 1000, "--threads", 1, "-v", 0]
        for setting in "-s 5.7", "-s 7.5":
            yield "MMseqs2", setting, [mmseqs, "easy-search", *files, *flags, *setting.split()]


def sensitivity(bench: Bench) -> None:
    """Writes sensitivity.svg into the work folder. Times are CPU seconds, which other load hardly changes."""
    table, exact = bench.work / "sensitivity.tsv", bench.work / "exact.tsv"

    def points(
        workload: str,
        files: tuple[Path, Path],
        evalue: str,
        judge: Callable[[Path], float],
        skipped: Container[str] = (),
    ) -> list[Point]:
        found = []
        for program, setting, command in contenders(bench, *files, evalue):
            if program in skipped or setting in skipped:
                continue
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            megabytes = measure(command, table)[1]
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            if setting == "exact":
                exact.write_bytes(table.read_bytes())
            found.append(Point(program, setting, seconds, judge(table)))
            name = f"{program} {setting}".strip() + f": sensitivity {found[-1].sensitivity:.3f}"
            bench.note(workload, name, seconds, math.prod(map(residues, files)) / 1e9, "GCUPS", megabytes)
        return found

    panels, share_found = {}, partial(recall, exact)
    if bench.wants("scop40"):
        files = bench.data("protein/scop40_queries500.fa"), bench.data("protein/scop40.fa")
        judge = partial(scop_sensitivity, *files)
        panels["SCOP40: relatives before the first wrong fold"] = points("scop40", files, "10", judge)
    if bench.wants("db20k x 3"):
        files = excerpt(bench, "many", QUERIES, 0, 100), bench.grown(DB20K, 3)
        panels["100 queries in db20k x 3: share of the exact hits"] = points(
            "db20k x 3", files, "1e-3", share_found, ["SSEARCH"]
        )
    if bench.wants("proteome"):
        # The slowest settings are left out, and recall is judged on a tenth of the queries.
        files, judged = (excerpt(bench, "proteome", DB20K, 0, 3000), bench.data(DB20K)), 300
        exact.write_bytes(
            run(search(bench, excerpt(bench, "judged", DB20K, 0, judged), files[1], "-k", "all", "--quiet"))
        )
        slow = "exact", "sensitive", "blastp", "SSEARCH", "--ultra-sensitive", "-s 7.5"
        panels["3,000 queries in db20k: share of the exact hits"] = points("proteome", files, "1e-3", share_found, slow)
    (bench.work / "sensitivity.svg").write_text(chart(panels))


def chart(panels: dict[str, list[Point]]) -> str:
    row = TOP + HEIGHT + 50
    size = f'width="{PANEL}" height="{row * len(panels)}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">']
    parts.append(f'<rect {size} fill="white"/>')
    for place, (title, points) in enumerate(panels.items()):
        parts += [f'<g transform="translate({LEFT} {place * row + TOP})">', *panel(title, points), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def panel(title: str, points: list[Point]) -> Iterator[str]:
    """Sensitivity against the logarithm of time."""

    def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "black") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'

    def axis(values: list[float]) -> tuple[range, Callable[[float], float]]:
        low, high = math.floor(min(values)), math.ceil(max(values))
        return range(low, high + 1), lambda value: (value - low) / max(high - low, 1)

    doublings, across = axis([math.log2(point.seconds) for point in points])
    twentieths, up = axis([20 * point.sensitivity for point in points])
    yield f'<text y="-16" font-weight="bold" font-size="13">{escape(title)}</text>'
    yield text(WIDTH / 2, HEIGHT + 36, "CPU seconds", "middle")
    for tick in doublings:
        yield f'<path d="M{WIDTH * across(tick):.0f} 0v{HEIGHT}" stroke="#e4e4e4"/>'
        yield text(WIDTH * across(tick), HEIGHT + 16, f"{2.0**tick:g}", "middle")
    for tick in twentieths:
        yield f'<path d="M0 {HEIGHT * (1 - up(tick)):.0f}h{WIDTH}" stroke="#e4e4e4"/>'
        yield text(-8, HEIGHT * (1 - up(tick)) + 4, f"{tick / 20:.2f}", "end")
    label = -math.inf
    for point in sorted(points, key=lambda point: -point.sensitivity):
        x, y = WIDTH * across(math.log2(point.seconds)), HEIGHT * (1 - up(20 * point.sensitivity))
        colour, label = COLOURS[point.program], max(y, label + 13)
        yield f'<path d="M{x:.0f} {y:.0f}L{WIDTH + 4} {label:.0f}" stroke="{colour}" stroke-opacity="0.3"/>'
        yield f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>'
        yield text(WIDTH + 8, label + 4, f"{point.program} {point.setting}", colour=colour)
