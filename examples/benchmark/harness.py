"""Makes inputs, and times whole processes."""

import filecmp
import lzma
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grow import grow
from inputs import RECIPES
from inputs import Record as Record

Command = Sequence[str | int | Path]


@dataclass
class Timing:
    suite: str
    workload: str
    program: str
    seconds: float
    rate: float
    unit: str
    megabytes: float
    """Peak resident memory, without mapped files."""


@dataclass
class Bench:
    reference: Path | None
    work: Path
    seqsweep: Path
    peers: dict[str, Path]
    threads: int
    only: str
    patience: float
    """A command is repeated, up to five times, while its runs have taken less than this many seconds."""
    suite: str = ""
    timings: list[Timing] = field(default_factory=list)

    def wants(self, workload: str) -> bool:
        return re.search(self.only, f"{self.suite}/{workload}") is not None

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file of the work folder, made on first use."""
        path = self.work / name
        if not path.exists():
            unfinished = self.work / f"{name}.unfinished"
            make(unfinished)
            unfinished.rename(path)
        return path

    def data(self, name: str) -> Path:
        """A file of real data, such as `protein/db20k.fa`."""
        if self.reference is None:
            return self.made(Path(name).name, lambda path: path.write_bytes(RECIPES[name]()))
        plain = self.reference / "data" / name
        if plain.exists():
            return plain
        return self.made(plain.name, lambda path: path.write_bytes(lzma.open(f"{plain}.xz").read()))

    def grown(self, name: str, copies: int) -> Path:
        return self.made(f"{copies}x-{Path(name).name}", lambda path: grow(self.data(name), copies, path))

    def check(self, job: str, backend: str, against_reference: Callable[["Bench", str], None]) -> None:
        """Nothing is timed before its results are known to be right."""
        if self.reference is None:
            run([self.seqsweep, "doctor", "--job", job])
        else:
            against_reference(self, backend)

    def fasta(self, name: str, records: Callable[[], Iterable[Record]]) -> Path:
        def write(path: Path) -> None:
            with path.open("wb") as file:
                file.writelines(b">%s\n%s\n" % record for record in records())

        return self.made(name, write)

    def time(self, workload: str, program: str, command: Command, amount: float, unit: str) -> Path:
        """Records the median time and the rate `amount / seconds`, and gives the file of standard output."""
        output = self.work / re.sub(r"\W+", "-", f"{self.suite} {workload} {program} output")
        runs = [measure(command, output)]
        while len(runs) < 5 and sum(seconds for seconds, _ in runs) < self.patience:
            runs.append(measure(command, output))
        seconds, megabytes = statistics.median(run[0] for run in runs), max(run[1] for run in runs)
        self.note(workload, program, seconds, amount, unit, megabytes)
        return output

    def note(self, workload: str, program: str, seconds: float, amount: float, unit: str, megabytes: float = 0) -> None:
        self.timings.append(Timing(self.suite, workload, program, seconds, amount / seconds, unit, megabytes))
        rate = f"{amount / seconds:.4g} {unit}"
        print(f"{self.suite}/{workload}: {program}: {seconds:.3f} s, {rate}, {megabytes:.0f} MB", flush=True)


def run(command: Command) -> bytes:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE).stdout


def measure(command: Command, output: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of one run."""
    peak = 0

    def watch_memory(pid: int) -> None:
        nonlocal peak
        while not finished.wait(0.05):
            try:
                status = Path(f"/proc/{pid}/status").read_text()
            except OSError:
                return
            peak = max(peak, sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))))

    finished = threading.Event()
    with output.open("wb") as stdout:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=stdout, stderr=subprocess.PIPE)
        threading.Thread(target=watch_memory, args=[process.pid]).start()
        _, said = process.communicate()
        seconds = time.perf_counter() - started
    finished.set()
    require(process.returncode == 0, f"{command} failed: {said.decode(errors='replace')}")
    return seconds, peak / 1000


def measure_cpu(command: Command, output: Path) -> float:
    """CPU seconds, which other load hardly changes: the least of three runs."""

    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        measure(command, output)
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    return min(once() for _ in range(3))


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"benchmark: {complaint}")


def require_same(first: Path, second: Path) -> None:
    require(filecmp.cmp(first, second, shallow=False), f"{first} and {second} differ")


def read_fasta(path: Path) -> Iterator[Record]:
    title = None
    lines: list[bytes] = []
    with path.open("rb") as file:
        for line in file:
            if not line.startswith(b">"):
                lines.append(line.strip())
                continue
            if title is not None:
                yield title, b"".join(lines)
            title, lines = line[1:].rstrip(), []
    if title is not None:
        yield title, b"".join(lines)


def residues(path: Path) -> int:
    return sum(len(sequence) for _, sequence in read_fasta(path))


def executable(name: str) -> Path:
    found = shutil.which(name)
    require(found is not None, f"{name} is not a program")
    return Path(os.path.abspath(str(found)))
