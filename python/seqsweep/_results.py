"""A job's rows."""

import operator
from collections.abc import Iterator, Sequence
from importlib import import_module
from types import SimpleNamespace
from typing import Any, TypeVar, overload

from . import _core
from ._description import ROWS
from ._rows import TYPES

Row = TypeVar("Row")
ROWS_AT_ONCE = 1024


class Results(Sequence[Row]):
    """A job's rows, in the command line's order. They are held as Arrow columns, and can be pickled."""

    def __init__(self, table: _core.Table, row: str, messages: list[str]) -> None:
        self._table, self._row = table, row
        self.messages = messages
        """The notes and warnings that the command would have printed."""

    def _some(self, start: int, count: int) -> Iterator[Row]:
        return map(TYPES[self._row], *self._table.columns(start, count))

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, len(self), ROWS_AT_ONCE):
            yield from self._some(start, ROWS_AT_ONCE)

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...

    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            places = range(len(self))[index]
            return list(self._some(places.start, len(places))) if places.step == 1 else [self[at] for at in places]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there are only {len(self):,} rows")
        return next(self._some(index % len(self), 1))

    def __repr__(self) -> str:
        return f"<seqsweep.Results of {len(self):,} {self._row} row{'' if len(self) == 1 else 's'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickled, (self._row, self._table.columns(0, len(self)), self.messages)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets any library that reads Arrow, such as DuckDB, take the rows without a copy."""
        return self._table.stream()

    def to_arrow(self) -> Any:
        """The rows as a pyarrow.Table."""
        return import_module("pyarrow").table(self)

    def to_pandas(self) -> Any:
        """The rows as a pandas.DataFrame. It is quickest if pyarrow is installed."""
        pandas = import_module("pandas")
        try:
            return self.to_arrow().to_pandas()
        except ModuleNotFoundError:
            columns = zip(ROWS[self._row]["fields"], self._table.columns(0, len(self)), strict=True)
            return pandas.DataFrame(
                {
                    field["name"]: pandas.Series(cells, dtype=field["kind"].replace("list[int]", "object"))
                    for field, cells in columns
                }
            )

    def to_polars(self) -> Any:
        """The rows as a polars.DataFrame."""
        # Polars would read a sequence row by row.
        return import_module("polars").DataFrame(SimpleNamespace(__arrow_c_stream__=self.__arrow_c_stream__))


def unpickled(row: str, columns: list[list[Any]], messages: list[str]) -> Results[Any]:
    fields = [(field["name"], field["kind"]) for field in ROWS[row]["fields"]]
    return Results(_core.Table(fields, list(zip(*columns, strict=True))), row, messages)
