"""Turns what a caller has into files or FASTA."""

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping
from typing import IO, Any, Protocol, SupportsBytes, TypeGuard

from ._errors import InputError, UsageError


class Record(Protocol):
    """Such as Biopython's SeqRecord."""

    @property
    def id(self) -> str | None: ...

    @property
    def seq(self) -> Any: ...


Letters = str | bytes | SupportsBytes | Record
Item = Letters | os.PathLike[str] | tuple[str, Letters]
Sequences = Item | Mapping[str, Letters] | Iterable[Item] | IO[str] | IO[bytes]

# Lower case is taken for a sequence only if it is DNA, so that a misspelt file name is not searched as a peptide.
BARE_SEQUENCE = r"[A-Z*\s]+|[ACGTUNacgtun\s]+|[A-Za-z*\s]{40,}"
# Shorter words, such as PDB, are the names of files.
SHORTEST_BARE_DATABASE = 12
FILE_NAME = r"(?s)-|.*/.*|.*\.\w+"


def source(value: object, role: str) -> bytes | list[str]:
    """A file's content, or paths. `role` is the parameter's name."""
    if isinstance(value, str) and not value.strip():
        raise InputError(f"`{role}` is empty")
    if hasattr(value, "read"):
        content = value.read()
        return content.encode() if isinstance(content, str) else bytes(content)
    if isinstance(value, bytes | bytearray) and not re.fullmatch(BARE_SEQUENCE.encode(), value):
        return bytes(value)
    if isinstance(value, str) and is_file_content(value, role):
        return value.encode(errors="surrogateescape")
    # Primers by name, such as V4_F and V4_R, are FASTA.
    if role == "primers" and not (isinstance(value, Mapping) and all(map(is_one, value.values()))):
        return primer_table(value)
    if hasattr(value, "items"):
        items = list(value.items())
    elif is_one(value) or (is_pair(value) and not is_bare(value[0], role) and not os.path.exists(value[0])):
        items = [value]
    elif isinstance(value, Iterable):
        items = list(value)
    else:
        raise UsageError(f"`{role}` takes paths, sequences, (name, sequence) pairs or records, not {value!r:.60}")
    if not items:
        raise InputError(f"`{role}` is empty")
    paths = [os.fspath(item) for item in items if is_path(item, role)]
    if paths and len(paths) < len(items):
        raise UsageError(f"`{role}` mixes sequences with what looks like a file's name: {paths[0]!r:.60}")
    return paths or "".join(as_fasta(item, place, role) for place, item in enumerate(items, 1)).encode()


def primer_table(value: Any) -> bytes | list[str]:
    """Takes a path, a dict of pairs, or rows of (forward, reverse) or (name, forward, reverse), or one such row."""
    if isinstance(value, str | os.PathLike):
        return [os.fspath(value)]
    rows: list[Any]
    if hasattr(value, "items"):
        rows = [(name, *pair) if isinstance(pair, tuple | list) else () for name, pair in value.items()]
    else:
        rows = list(value) if isinstance(value, Iterable) else [()]
        rows = [rows] if all(map(is_one, rows)) else rows
    widths = {0 if is_one(row) else len(row) for row in rows}
    if widths not in ({2}, {3}):
        raise UsageError(
            "`primers` takes a path, (forward, reverse), (name, forward, reverse), or a list or dict of them"
        )
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["name", "forward", "reverse"][-widths.pop() :])
    writer.writerows([*row[:-2], *(text_of(primer, "primers") for primer in row[-2:])] for row in rows)
    return table.getvalue().encode()


def is_file_content(text: str, role: str) -> bool:
    return ("\n" in text or "\r" in text) and (
        role in ("patterns", "primers", "profile", "models") or not re.fullmatch(BARE_SEQUENCE, text)
    )


def is_one(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike) or hasattr(value, "seq") or hasattr(value, "__bytes__")


def is_pair(value: object) -> TypeGuard[tuple[str, object]]:
    return isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str)


def is_bare(text: str, role: str) -> bool:
    if role == "patterns":
        return not re.fullmatch(FILE_NAME, text)
    return role != "profile" and re.fullmatch(BARE_SEQUENCE, text) is not None


def is_path(item: object, role: str) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    is_a_name = role == "database" and len(item) < SHORTEST_BARE_DATABASE
    return is_a_name or not is_bare(item, role) or os.path.isfile(item)


def as_fasta(item: Any, place: int, role: str) -> str:
    if isinstance(item, tuple | list) and len(item) == 2:
        name, letters = str(item[0]), text_of(item[1], role)
    elif hasattr(item, "seq"):
        name, letters = title_of(item), text_of(item, role)
    else:
        letters = text_of(item, role)
        name = letters if role == "patterns" else f"{'query' if role == 'queries' else 'subject'}{place}"
    if "\n" in name or "\r" in name:
        raise InputError(f"`{role}`, record {place}: its name has a line break")
    if re.match("[>;]", letters):
        raise InputError(f"`{role}`, record {place} ({name:.60}): a sequence cannot start with `{letters[0]}`")
    return f">{name}\n{letters}\n"


def text_of(letters: Any, role: str) -> str:
    letters = getattr(letters, "seq", letters)
    if not isinstance(letters, str):
        if not isinstance(letters, bytes | bytearray | SupportsBytes):
            raise UsageError(f"`{role}` holds {letters!r:.60}, which is no sequence")
        letters = bytes(letters).decode(errors="replace")
    return "".join(letters.split())


def title_of(record: Any) -> str:
    """Biopython's description starts with the ID if the record was read from FASTA."""
    name, description = str(record.id), getattr(record, "description", "")
    if not description or description == "<unknown description>":
        return name
    return str(description) if description.split()[:1] == [name] else f"{name} {description}"
