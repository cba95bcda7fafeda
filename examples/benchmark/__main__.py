"""Times seqsweep beside other tools, as whole processes, and writes a table and a chart."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import align_suite
import dna_suite
import edits_suite
import fast_suite
import formats_suite
import hmm_suite
import locate_suite
import proteome_suite
import report
import search_suite
import serve_suite
from harness import Bench, executable
from inputs import RECIPES


def build_inputs(bench: Bench) -> None:
    for name in RECIPES:
        if bench.wants(name):
            print(bench.data(name), flush=True)


SUITES: dict[str, Callable[[Bench], None]] = {
    "inputs": build_inputs,
    "search-gpu": search_suite.on_gpu,
    "search-cliffs": search_suite.cliffs,
    "search-false-hits": search_suite.false_hits,
    "search-one-thread": search_suite.on_one_thread,
    "search-cpu": search_suite.on_cpu,
    "fast-gpu": fast_suite.on_gpu,
    "fast-cpu": fast_suite.on_cpu,
    "fast-sensitivity": fast_suite.sensitivity,
    "proteome-gpu": proteome_suite.on_gpu,
    "dna-gpu": dna_suite.on_gpu,
    "dna-cpu": dna_suite.on_cpu,
    "hmm-gpu": hmm_suite.on_gpu,
    "hmm-cpu": hmm_suite.on_cpu,
    "hmm-rounds": hmm_suite.three_rounds,
    "formats-gpu": formats_suite.on_gpu,
    "serve-gpu": serve_suite.on_gpu,
    "serve-cpu": serve_suite.on_cpu,
    "align-gpu": align_suite.on_gpu,
    "align-cpu": align_suite.on_cpu,
    "locate-gpu": locate_suite.on_gpu,
    "locate-cpu": locate_suite.on_cpu,
    "edits-gpu": edits_suite.on_gpu,
    "edits-cpu": edits_suite.on_cpu,
    "locate-filters": locate_suite.filters,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark", description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--reference", type=Path, help="take the inputs, and other tools' answers, from FOLDER/data")
    parser.add_argument("--work", type=Path, default="target/benchmark", help="where inputs are made and kept")
    parser.add_argument("--out", type=Path, default="target/benchmark", help="where the table and the chart go")
    parser.add_argument("--seqsweep", type=Path, default="target/release/seqsweep")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=PROGRAM", help="such as swipe=./swipe")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", default="", metavar="REGEX", help="run the matching SUITE/WORKLOAD names")
    parser.add_argument("--patience", type=float, default=5, help="repeat a command until this many seconds are spent")
    flags = parser.parse_args()

    peers = {name: executable(program) for name, program in (peer.split("=", 1) for peer in flags.peer)}
    for folder in flags.work, flags.out:
        folder.mkdir(parents=True, exist_ok=True)
    seqsweep = flags.seqsweep if flags.suites == ["inputs"] else executable(str(flags.seqsweep))
    bench = Bench(flags.reference, flags.work, seqsweep, peers, flags.threads, flags.only, flags.patience)
    for bench.suite in flags.suites:
        SUITES[bench.suite](bench)
        if bench.timings:
            (flags.out / "benchmark.md").write_text(report.table(bench.timings))
            (flags.out / "benchmark.svg").write_text(report.chart(bench.timings))


if __name__ == "__main__":
    main()
