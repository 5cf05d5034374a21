"""A truth table that has a column of probabilities for each label."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nesy.logic.chances import Chances
from nesy.logic.concepts import Concept
from nesy.logic.errors import NesyError
from nesy.logic.labels import Label
from nesy.logic.readers.cells import LABEL_NAMES, as_integer, as_number, shown
from nesy.logic.readers.sheets import Sheet, read_whole

_HEADING = re.compile(
    r"(?:p|pr|prob|probability) ?\((?:(?:label|y) ?= ?)?(.+?)(?: ?\| ?c)?\)"
    r"|(?:(?:p|pr|prob|probability)[_ ])(?:(?:label|y)[_=])?(.+)|(?:label|y) ?[_=] ?(.+)|p(\d+)",
    re.IGNORECASE,
)


class ChanceTable(NamedTuple):
    sheet: Sheet
    """With a column `label` in place of the probabilities. It holds places in `rows`."""
    rows: list[Chances]
    columns: str
    note: str


def heading(label: Label) -> str:
    """The name of the column with a label's probability."""
    return f"p({str(label).replace(' ', '') if isinstance(label, tuple) else label})"


def with_chances(path: Path, text: str, concepts: Sequence[Concept]) -> ChanceTable | None:
    """None for any other table."""
    try:
        sheet = read_whole(path, text, concepts, any_words=True)
    except NesyError:
        return None
    sheet = sheet if sheet.header else _under_numbers(sheet)
    if not sheet.header or not (headings := _columns(sheet, {c.name for c in concepts})):
        return None
    labels = [_label(word) for word in headings.values()]
    labels = [*headings.values()] if any(isinstance(y, str) for y in labels) else labels
    if len(set(labels)) < len(labels):
        raise sheet.header_fault("two columns give the probability of the same label")
    places, numbers = dict[Chances, int](), []
    for row, shares in enumerate(zip(*(sheet.read(c, _share) for c in headings), strict=True)):
        try:
            chances = Chances.checked(dict(zip(labels, shares, strict=True)))
        except NesyError as error:
            raise sheet.fault(row, str(error)) from None
        numbers.append(str(places.setdefault(chances, len(places))))
    rest = sheet.only([column for column in sheet.columns if column not in headings])
    if not rest.columns:
        raise sheet.header_fault("a truth table needs concepts beside its probabilities")
    names = [sheet.name(column) for column in headings]
    note = f"Each row gives the probabilities of the labels {', '.join(map(str, labels[:12]))}."
    columns = f"the columns {names[0]!r} to {names[-1]!r}"
    return ChanceTable(rest.with_column("label", numbers), list(places), columns, note)


def _under_numbers(sheet: Sheet) -> Sheet:
    """A first row such as `a,b,0,1` is a header, if the names stand over numbers."""
    name, *below = next(iter(sheet.columns.values()))
    if as_integer(name) is not None or None in map(as_integer, below or [""]):
        return sheet
    header = [sheet.columns.get(place, [""])[0] for place in range(max(sheet.columns) + 1)]
    return replace(sheet.without_first_row(), header=header)


def _columns(sheet: Sheet, concepts: set[str]) -> dict[int, str]:
    """Each column of probabilities, and its label. Concepts may be named `p1` and `p2` too."""
    free = [column for column in sheet.columns if sheet.name(column) not in concepts]
    if sheet.column(*LABEL_NAMES) in free:
        return {}
    graded = [column for column in free if any(map(_is_fraction, set(sheet.columns[column])))]
    matches = {column: _HEADING.fullmatch(sheet.name(column)) for column in free}
    named = {c: match[match.lastindex or 0] for c, match in matches.items() if match}
    outright = all("(" in sheet.name(column) for column in named)
    if len(named) > 1 and (outright or named.keys() & graded):
        return named
    # Under bare labels, only their sums show that they are probabilities.
    last = [column for column in free if graded and column >= graded[0]]
    with suppress(NesyError):
        sums = [*map(sum, zip(*(sheet.read(column, _share) for column in last), strict=True))]
        if graded[1:] and 2 * sum(abs(total - 1) < 0.03 for total in sums) >= len(sums):
            return {column: sheet.name(column) for column in last}
    return {}


def _is_fraction(cell: str) -> bool:
    with suppress(NesyError):
        return 0 < _share(cell) < 1
    return False


def _share(cell: str) -> float:
    """Also as `0,25` or `25%`."""
    if (number := as_number(cell.removesuffix("%").strip())) is None:
        raise NesyError(f"a probability is a number, not {shown(cell)}")
    return number / 100 if cell.endswith("%") else number


def _label(word: str) -> Label:
    if re.fullmatch(r"\(.*,.*\)", word):
        return tuple(_label(part.strip(" '")) for part in word[1:-1].split(",") if part)
    return word if (number := as_number(word)) is None else number
