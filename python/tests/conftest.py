import random
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("seqsweep")


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    for path in (PROJECT / "examples/data").glob("*.[fc]*"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    monkeypatch.chdir(tmp_path)


def table(*words):
    """What the wheel's command prints."""
    printed = subprocess.run([COMMAND, *words], check=True, capture_output=True, text=True).stdout
    return [line.split("\t") for line in printed.splitlines()]


def write_endless_search():
    """`many.fa`, which takes minutes to search in itself."""
    chance = random.Random(1)
    records = (f">p{index}\n{''.join(chance.choices('ACDEFGHIKLMNPQRSTVWY', k=500))}\n" for index in range(5000))
    Path("many.fa").write_text("".join(records))
