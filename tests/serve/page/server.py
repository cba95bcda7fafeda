"""A server with small seeded databases."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

PROJECT = Path(__file__).parents[3]
EXAMPLES = PROJECT / "examples/data"
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target")).resolve() / "debug/seqsweep"
TOKEN = "sixteen-letters-and-more"
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
RANDOM = random.Random(26)


def protein(length: int) -> str:
    return "".join(RANDOM.choices(AMINO_ACIDS, k=length))


def relative(letters: str, share: float) -> str:
    return "".join(protein(1) if RANDOM.random() < share else letter for letter in letters)


def fasta(records: dict[str, str]) -> str:
    return "".join(f">{title}\n{letters}\n" for title, letters in records.items())


# These have 335 relatives, three with awkward headers, 10,000 relatives, and none.
COMMON, RARE, ABUNDANT, ORPHAN = protein(90), protein(80), protein(30), protein(70)
FAMILY = {
    f"s{index} relative OX={562 if index % 2 else 9606}": protein(10) + relative(COMMON, index / 1000) + protein(5)
    for index in range(335)
}
AWKWARD = {
    f"<i>id</i> {MARKUP}": protein(20) + RARE,
    '=1+1 @SUM(A1);=2+2, "quoted"': relative(RARE, 0.1),
    '"=3+3" -4+4 OS=Mus musculus PE=1': relative(RARE, 0.2),
}
# No test waits for the end of a search of the database `large` with these.
MANY_QUERIES = fasta({f"long{index}": protein(500) for index in range(160)})


def write_inputs(folder: Path) -> None:
    files = {
        "proteins": fasta(FAMILY | AWKWARD),
        "abundant": fasta({f"a{index}": relative(ABUNDANT, 0.03) for index in range(10_000)}),
        "large": fasta({f"r{index}": protein(400) for index in range(1000)}) * 6,
        "dna": (EXAMPLES / "contigs.fa").read_text(),
        "token": TOKEN,
        "nodes.dmp": "".join(f"{taxon}\t|\t1\t|\tspecies\t|\n" for taxon in (1, 562, 9606)),
        "names.dmp": "".join(
            f"{taxon}\t|\t{name}\t|\t\t|\tscientific name\t|\n"
            for taxon, name in {1: "root", 562: "Escherichia coli", 9606: "Homo sapiens"}.items()
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text)


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = "127.0.0.1:0"
        write_inputs(folder)

    def start(self) -> None:
        """A restart keeps the port."""
        databases = [f"--db={name}={name}" for name in ("proteins", "abundant", "large", "dna")]
        flags = f"--listen {self.address} --token-file token --backend cpu --threads 1 --drain 0 --max-body 2M"
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [str(BINARY), "serve", *databases, *flags.split()],
                cwd=self.folder,
                stderr=log,
                env=os.environ | {"SEQSWEEP_TAXONOMY": str(self.folder)},
            )
        while not self.logged("ready"):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            time.sleep(0.05)
        self.url = self.logged("listening")[0]["url"].rstrip("/")
        self.address = self.url.removeprefix("http://")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def logged(self, event: str) -> list[dict[str, str]]:
        lines = (self.folder / "log").read_text().splitlines(keepends=True)
        return [line for line in (json.loads(line) for line in lines if line.endswith("}\n")) if line["event"] == event]

    def locally(self, *words: str, given: str = "") -> str:
        """What the command line prints, with `given` on its standard input."""
        command = [str(BINARY), *words, "--backend", "cpu", "--quiet"]
        return subprocess.run(command, cwd=self.folder, input=given, capture_output=True, text=True, check=True).stdout
