"""Turns keyword arguments into the words that would follow the flags. The core checks those."""

import os
from collections.abc import Iterable, Mapping

from ._description import Key, keyword
from ._errors import UsageError

Settings = list[tuple[str, list[str]]]


def settings(options: Mapping[str, object], keys: list[Key]) -> Settings:
    """Those of the options that are among the keys. None stands for the default."""
    given = ((key, options.get(keyword(key))) for key in keys)
    return [(key["name"], words(value)) for key, value in given if value is not None]


def refuse_unknown(function: str, options: Iterable[str], keys: list[Key]) -> None:
    known = [keyword(key) for key in keys]
    for name in options:
        if name not in known:
            from difflib import get_close_matches

            advice = "".join(f"; did you mean `{nearest}`?" for nearest in get_close_matches(name, known, 1))
            raise UsageError(f"{function}() has no option `{name}`{advice}")


def words(value: object) -> list[str]:
    if isinstance(value, str | bytes | os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, Iterable):
        return [word for item in value for word in words(item)]
    # This also spells Python's and NumPy's booleans as the core does, and 1e9 as a whole number.
    return [str(value).lower().removesuffix(".0")]
