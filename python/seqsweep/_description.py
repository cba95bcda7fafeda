"""The jobs, their options and their rows, as the core describes them."""

import json
from typing import Any, TypedDict

from . import _core


class Field(TypedDict):
    name: str
    kind: str
    is_optional: bool
    help: str


class Key(TypedDict):
    name: str
    kind: str
    is_list: bool
    stands_alone: bool
    choices: list[str]
    default: Any
    help: str


class Row(TypedDict):
    name: str
    help: str
    fields: list[Field]


class Job(TypedDict):
    name: str
    about: str
    inputs: list[str]
    keys: list[Key]
    row: Row


_described = json.loads(_core.describe())
JOBS: dict[str, Job] = {job["name"]: job for job in _described["jobs"]}
ROWS: dict[str, Row] = {job["row"]["name"]: job["row"] for job in JOBS.values()}
HARDWARE: list[Key] = _described["hardware"]
# For each job that takes `count=True`, the job that it then is, which has other rows.
COUNTING = {"locate": "count", "pcr": "count_products"}


def keyword(key: Key) -> str:
    return key["name"].replace("-", "_")
