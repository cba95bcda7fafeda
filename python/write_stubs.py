"""Prints `seqsweep/_api.pyi` for the installed module. `python/test` keeps that file current."""

import json

from seqsweep._description import COUNTING, HARDWARE, JOBS, ROWS, Job, Key, keyword

HEAD = """# Written by python/write_stubs.py.

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple, overload

from ._database import Database
from ._inputs import Sequences
from ._results import Results
"""
TYPES = {"text": "str | float", "file": "str | os.PathLike[str]"}


def parameter(key: Key) -> str:
    kind = f"Literal{json.dumps(key['choices'])}" if key["choices"] else TYPES.get(key["kind"], key["kind"])
    kinds = [kind] + key["is_list"] * [f"Iterable[{kind}]"] + key["stands_alone"] * ["bool"]
    return f"{keyword(key)}: {' | '.join(kinds)} | None = {key['default']!r}".replace("'", '"')


def function(job: Job, switch: list[str], row: str) -> str:
    def of_input(name: str) -> str:
        kind = {
            "database": "Sequences | Database",
            "primers": "Sequences | Iterable[Iterable[str]] | dict[str, tuple[str, str]]",
        }.get(name, "Sequences")
        return f"{name[:-1]}: {kind} | None = None" if name.endswith("?") else f"{name}: {kind}"

    parameters = [*map(of_input, job["inputs"]), "*", *switch, *map(parameter, job["keys"] + HARDWARE)]
    lines = "".join(f"    {parameter},\n" for parameter in parameters)
    return f'def {job["name"]}(\n{lines}) -> Results[{row}]:\n    """{job["about"]}."""\n'


def main() -> None:
    print(HEAD)
    print(f"__all__ = {json.dumps(sorted([*ROWS, *JOBS]))}\n")
    for name, row in ROWS.items():
        print(f"class {name}(NamedTuple):")
        for field in row["fields"]:
            print(f"    {field['name']}: {field['kind']}{' | None' * field['is_optional']}")
        print()
    for name, job in JOBS.items():
        if counting := COUNTING.get(name):
            print("@overload\n" + function(job, ["count: Literal[False] = False"], job["row"]["name"]))
            print("@overload\n" + function(job, ["count: Literal[True]"], JOBS[counting]["row"]["name"]))
        else:
            print(function(job, [], job["row"]["name"]))


main()
