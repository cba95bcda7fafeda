"""The server, with a protein database resident."""

import json
import os
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import Bench, read_fasta, require, residues, run
from search_suite import BIG, PLAIN, excerpt, grown, one_query, search

CLIENTS = 32
# Made once, since that reads the system's certificates, which takes longer than some requests.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
PLAIN_KEYS = {"evalue": "inf", "comp-based-stats": 0}


@contextmanager
def server(bench: Bench, database: Path, backend: str) -> Iterator[tuple[str, int]]:
    """Gives the URL and the process ID, once the database is loaded."""
    with tempfile.TemporaryDirectory(dir=bench.work) as state, (bench.work / "serve.log").open("w") as log:
        flags = ["--listen", "127.0.0.1:0", "--db", f"big={database}", "--state-dir", state, "--backend", backend]
        process = subprocess.Popen([str(bench.seqsweep), "serve", *flags], stderr=log)
        try:
            while '"ready"' not in (said := Path(log.name).read_text()):
                require(process.poll() is None, f"the server ended: {said}")
                time.sleep(0.05)
            yield json.loads(said.splitlines()[0])["url"], process.pid
        finally:
            process.kill()
            process.wait()


def call(url: str, body: object = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"content-type": "application/json"})
    with OPENER.open(request) as response:
        return bytes(response.read())


def timed(url: str, body: object) -> float:
    started = time.perf_counter()
    call(url, body)
    return time.perf_counter() - started


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(bench: Bench, backend: str, copies: int) -> None:
    database, letters = grown(bench, copies)
    one = one_query(bench)
    many = excerpt(bench, "many", "protein/queries500.fa", 0, 100)
    work_of_one, work_of_many = (residues(queries) * letters / 1e12 for queries in (one, many))
    started = time.perf_counter()
    with server(bench, database, backend) as (url, pid):
        bench.note("start", "seqsweep serve", time.perf_counter() - started, database.stat().st_size / 1e9, "GB/s")
        route, query = f"{url}/v1/search", {"db": "big", "query": one.read_text()}
        answer = call(route, query | PLAIN_KEYS)
        for name, keys in ("seqsweep serve", PLAIN_KEYS), ("seqsweep serve at its defaults", {}):
            bench.note(
                "one", name, statistics.median(timed(route, query | keys) for _ in range(9)), work_of_one, "TCUPS"
            )

        batch = {"db": "big", "query": many.read_text()} | PLAIN_KEYS
        bench.note("many", "as one request", timed(route, batch), work_of_many, "TCUPS")
        singles = [batch | {"query": (b">%s\n%s\n" % record).decode()} for record in read_fasta(many)]
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(call, [route] * len(singles), singles))
        bench.note("many", f"from {CLIENTS} clients", time.perf_counter() - started, work_of_many, "TCUPS")

        long = {"command": "search", "db": "big", "query": bench.data("protein/queries500.fa").read_text()}
        job = f"{url}/v1/jobs/{json.loads(call(f'{url}/v1/jobs', long))['id']}"
        waits = []
        for _ in range(5):
            time.sleep(0.7)
            waits.append(timed(route, query | PLAIN_KEYS))
        require(json.loads(call(job))["state"] == "running", "the long job was not long enough")
        bench.note("one beside a long job", "slowest of five", max(waits), work_of_one, "TCUPS")
        print(f"{bench.suite}/one beside a long job: all five: {[round(wait, 3) for wait in waits]}", flush=True)
        call(f"{job}/cancel", {})

        time.sleep(1.5)
        before = cpu_seconds(pid)
        time.sleep(3)
        print(f"{bench.suite}/idle: {cpu_seconds(pid) - before:.2f} s of CPU time in 3 s", flush=True)
    require(answer == run(search(bench, one, database, *PLAIN, "--backend", backend, "--quiet")), "the answers differ")


def on_gpu(bench: Bench) -> None:
    measure(bench, "gpu", BIG)


def on_cpu(bench: Bench) -> None:
    measure(bench, "cpu", 1)
