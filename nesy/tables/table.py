"""A table, whatever it was read from: a DataFrame, with each row's line for messages."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nesy.errors import NesyError
from nesy.logic.spelling import unquoted
from nesy.tables.files import fault

if TYPE_CHECKING:
    from pandas import DataFrame, Series

Array = NDArray[Any]

FRAME = "the DataFrame"
FIRST_LINE = 2
"""The rows of a DataFrame are numbered as the lines of its CSV would be."""

_SAMPLE = 200
_MARKED_AS_TEXT = re.compile(r"'+[=+\-@\t\r]")


@dataclass(frozen=True, eq=False)
class Table:
    """It has no titles, comments or blank rows. Its cells are read as the text that they show."""

    name: str
    frame: DataFrame
    """Its index holds each row's line or, for a table from several files, its file and line."""
    header_line: int | None = 1
    """None where there is no header. The columns are then named `column 1`, and so on."""
    root: Path = Path()
    """What its paths are relative to."""
    files: tuple[Path, ...] = ()
    _coded: dict[str, tuple[Array, list[str]]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    @cached_property
    def lines(self) -> Array:
        return self.frame.index.get_level_values(-1).to_numpy()

    @property
    def checksum(self) -> bytes:
        """Of its cells."""
        digest = hashlib.sha256(repr(self.columns).encode())
        for _, cells in self.frame.items():
            is_numbers = cells.dtype.kind in "biuf"
            codes, spellings = (
                (cells.to_numpy(float, na_value=np.nan), []) if is_numbers else _coded(cells)
            )
            digest.update(codes.tobytes() + ascii(spellings).encode())
        return digest.digest()

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        columns = defaultdict(list)
        for column in self.columns:
            columns[column.strip().casefold()].append(column)
        return columns

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, in any letter case if none has it exactly."""
        for name in names:
            columns = self._by_folded_name.get(name.casefold(), [])
            exact = [column for column in columns if column.strip() == name]
            if len(exact or columns) > 1:
                raise self.header_fault(f"two columns are named {name!r}")
            if columns:
                return (exact or columns)[0]
        return None

    def find_all(self, names: Iterable[str]) -> list[str]:
        """Each column that has one of these names."""
        return [column for column in dict.fromkeys(map(self.find, names)) if column]

    def column(self, *names: str) -> str:
        """`find`, for a column that must be there."""
        if column := self.find(*names):
            return column
        raise self.lacks(f"column {' or '.join(map(repr, names[:3]))}. Rename one, or add it")

    def coded(self, column: str) -> tuple[Array, list[str]]:
        """For each row an index, and the spellings that those point into."""
        if column not in self._coded:
            self._coded[column] = _coded(self.frame[column])
        return self._coded[column]

    def spellings(self, column: str) -> list[str]:
        """Each way that a cell is written, in order of appearance."""
        return list(dict.fromkeys(self.coded(column)[1]))

    def sample(self, column: str) -> list[str]:
        """The filled cells among the first rows, which show what kind of column it is."""
        codes, spellings = _coded(self.frame[column].iloc[:_SAMPLE])
        return [spellings[code] for code in codes if spellings[code]]

    def cells(self, column: str) -> list[str]:
        cells: list[str] = self.read(column, str, object).tolist()
        return cells

    def cell(self, column: str, row: int) -> str:
        return _coded(self.frame[column].iloc[[row]])[1][0]

    def read(self, column: str, convert: Callable[[str], Any], dtype: Any = np.int64) -> Array:
        """`convert` of every cell. It runs once for each spelling, and its errors get a line."""
        codes, spellings = self.coded(column)
        converted = []
        for code, spelling in enumerate(spellings):
            try:
                converted.append(convert(spelling))
            except NesyError as error:
                raise self.fault(int(np.argmax(codes == code)), str(error)) from None
        return np.array(converted, dtype)[codes]

    def take(self, rows: Array | slice) -> Table:
        return replace(self, frame=self.frame.iloc[rows])

    def only(self, columns: Sequence[str]) -> Table:
        return replace(self, frame=self.frame[list(columns)])

    def with_column(self, name: str, cells: Any) -> Table:
        return replace(self, frame=self.frame.assign(**{name: cells}))

    def position(self, row: int) -> str:
        """As in `line 7`. Notes give no more, since they go into records that users share."""
        at = self.frame.index[row]
        if isinstance(at, tuple):
            return f"{Path(at[0]).relative_to(self.name).as_posix()}, line {at[1]}"
        return f"line {at}" if self.files else f"row {at - FIRST_LINE}"

    def where(self, row: int) -> str:
        return f"{self.name}, {self.position(row)}"

    def counted(self, marked: Array, what: str) -> list[str]:
        """A note on the marked rows, if there are any."""
        if not marked.any():
            return []
        return [f"{what}: {marked.sum():,}. The first is at {self.position(int(marked.argmax()))}."]

    def fault(self, row: int, message: str) -> NesyError:
        return NesyError(f"{self.where(row)}: {message}")

    def header_fault(self, message: str) -> NesyError:
        if self.header_line and len(self.files) == 1:
            return fault(self.name, self.header_line, message)
        return NesyError(f"{self.name}: {message}")

    def lacks(self, what: str) -> NesyError:
        shown = ", ".join(repr(column[:30]) for column in self.columns[:30])
        return NesyError(f"{self.name} has no {what}. Its columns are: {shown}.")


def column_names(header: Iterable[object]) -> list[str]:
    """A name of its own for each column. One that comes again gains spaces, which `find` sees."""
    seen: Counter[str] = Counter()
    names = []
    for number, heading in enumerate(header, 1):
        name = unquoted(str(heading).strip()) or f"column {number}"
        names.append(name + " " * seen[name])
        seen[name] += 1
    return names


def listed(names: Sequence[str]) -> str:
    """Columns, for a message."""
    if len(names) <= 24:
        return ", ".join(names)
    return f"{names[0]}, {names[1]}, … {names[-1]} ({len(names):,} columns)"


def _coded(cells: Series[Any]) -> tuple[Array, list[str]]:
    try:
        codes, values = cells.factorize()
    except TypeError:  # Lists have no hash.
        codes, values = cells.map(str, na_action="ignore").factorize()
    # As a Python float, the float32 0.7 would be just under 0.7.
    listed = np.asarray(values) if cells.dtype.kind == "f" else values.tolist()
    spellings = [str(value).strip() for value in listed]
    spellings = [cell[1:] if _MARKED_AS_TEXT.match(cell) else cell for cell in spellings]
    if (missing := codes < 0).any():
        codes[missing] = len(spellings)
        spellings.append("")
    return codes.astype(np.min_scalar_type(len(spellings))), spellings
