"""The labels of a truth table. No program is there yet to say which spellings are one label."""

import re
from collections.abc import Hashable

from nesy.logic.errors import NesyError
from nesy.logic.labels import Label, label_order
from nesy.logic.readers.cells import GROUPED, as_integer, as_number, folded, unquoted
from nesy.logic.readers.files import check_decoded
from nesy.logic.readers.sheets import Sheet

THE_LABELS = "The labels are"

_MISSING = re.compile(r"|nan|n/?a|null|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
_LISTED = 12


def read_labels(sheet: Sheet, column: int) -> tuple[list[Label], tuple[str, ...]]:
    """Each row's label, and notes that say what was read.

    Equal numbers are one label, and so are texts that differ only in case and spacing. The labels
    are numbers if all of them are. Otherwise each is text, as it is first spelled.
    """
    texts = sheet.read(column, _text)
    numbers = {text: _number(text) for text in dict.fromkeys(texts)}
    check_decoded(sheet.path, "".join(numbers))
    _check_commas(sheet, texts, numbers)
    words = [text for text, number in numbers.items() if number is None]
    meant: dict[str, Label] = {}
    spellings: dict[Hashable, str] = {}
    # TRUE is 1 among numbers. Beside other text, a T or a "no" is just a word.
    numeric = all(text.isalpha() and as_integer(text) is not None for text in words)
    for text, number in numbers.items():
        if numeric:
            meant[text] = (as_integer(text) or 0) if number is None else number
        else:
            meant[text] = spellings.setdefault(folded(text) if number is None else number, text)
    labels = list(map(meant.__getitem__, texts))

    ordered = sorted(set(labels), key=label_order)
    listed = ", ".join(repr(label)[:40] for label in ordered[:_LISTED])
    notes = [f"{THE_LABELS} {listed}{', …' * (len(ordered) > _LISTED)}."]
    if merged := next((text for text in words if not numeric and meant[text] != text), None):
        notes.append(
            f"Case and spaces do not count, so {merged[:40]!r} is {str(meant[merged])[:40]!r}."
        )
    if not numeric and len(words) < len(numbers):
        line = sheet.lines[texts.index(words[0])]
        notes.append(
            f"Some are numbers, but line {line} has {words[0][:40]!r}, which is read as a label of "
            "its own. Check that it is no slip."
        )
    return labels, tuple(notes)


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(unquoted(cell)))


def _text(cell: str) -> str:
    if is_missing(cell):
        raise NesyError("the label is missing")
    return unquoted(cell)


def _number(text: str) -> int | float | None:
    # In a string of bits, 01 is not 1.
    return None if re.fullmatch(r"0[0-9]+", text) else as_number(text)


def _check_commas(sheet: Sheet, texts: list[str], numbers: dict[str, int | float | None]) -> None:
    """Refuse a `1,500` that may be another row's label, and a `1.500` beside decimal commas."""
    others = set(numbers.values())
    commas = any("," in text and number is not None for text, number in numbers.items())
    for text in numbers:
        if GROUPED.fullmatch(grouped := text.replace(".", ",")):
            whole, decimal = int(grouped.replace(",", "")), float(grouped.replace(",", "."))
            if others & {whole, decimal} if "," in text else commas:
                message = f"the label {text!r} may be {whole} or {decimal:g}. Write one of those."
                raise sheet.fault(texts.index(text), message)
