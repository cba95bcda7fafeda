"""A named tuple for each of the core's kinds of row."""

import collections
from typing import Any

from ._description import ROWS, Row

WIDTH = 60


def alignment_as_text(hit: Any) -> str:
    statistics = "" if hit.evalue is None else f", {hit.bit_score:.1f} bits, E = {hit.evalue:.2g}"
    lines = [
        f"{hit.query_id} and {hit.subject_id}: score {hit.score}{statistics}, {hit.identical}/{hit.length} identical"
    ]
    query = blocks(hit.query_letters, hit.query_start, hit.query_end)
    subject = blocks(hit.subject_letters, hit.subject_start, hit.subject_end)
    digits = len(str(max(hit.query_start, hit.query_end, hit.subject_start, hit.subject_end)))
    for (first, upper, last), (start, lower, end) in zip(query, subject, strict=True):
        marks = "".join("|" if a == b else " " for a, b in zip(upper, lower, strict=True))
        lines += [f"Query {first:>{digits}} {upper} {last}", f"{'':{digits + 7}}{marks}".rstrip()]
        lines += [f"Sbjct {start:>{digits}} {lower} {end}", ""]
    return "\n".join(lines).rstrip()


def blocks(letters: str, start: int, end: int) -> list[tuple[int, str, int]]:
    """Each line's letters, between their first and last position. A translated letter takes three."""
    direction = -1 if end < start else 1
    step = direction * ((abs(end - start) + 1) // max(1, len(letters) - letters.count("-")))
    found = []
    for at in range(0, len(letters), WIDTH):
        line = letters[at : at + WIDTH]
        after = start + step * (len(line) - line.count("-"))
        found.append((start if after != start else start - direction, line, after - direction))
        start = after
    return found


def row_type(row: Row) -> Any:
    names = [field["name"] for field in row["fields"]]
    make: Any = collections.namedtuple
    made = make(row["name"], names, module="seqsweep")
    made.__doc__ = row["help"]
    for field in row["fields"]:
        getattr(made, field["name"]).__doc__ = field["help"]
    return made


TYPES = {name: row_type(row) for name, row in ROWS.items()}
TYPES["Hit"].__str__ = alignment_as_text
