"""What a label is, and how labels are ordered."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from nesy.errors import NesyError

Label = int | float | str | tuple["Label", ...]

NO_ANSWER = "no answer"
"""Stands for the label of a world that has none, and so is outside the support."""

UNKNOWN = -1
"""In an array of labels or of true values, one that is not given."""

IMPOSSIBLE = -2
"""In an array of labels, one that β cannot give."""


def as_label(result: Any) -> Label:
    """A result as a plain value that a record can store. True and false become 1 and 0."""
    if hasattr(result, "tolist"):
        result = result.tolist()
    if isinstance(result, Fraction | Decimal):
        result = int(result) if result == int(result) else float(result)
    if isinstance(result, tuple | list):
        return tuple(map(as_label, result))
    if isinstance(result, int) or (isinstance(result, float) and result.is_integer()):
        return int(result)
    if isinstance(result, str) or (isinstance(result, float) and math.isfinite(result)):
        return result
    raise NesyError(f"a label is a number, a string or a tuple of them, not {result!r}")


def label_order(label: Label) -> tuple[int, Any]:
    """A sort key that also orders labels of different types."""
    if isinstance(label, tuple):
        return 2, tuple(map(label_order, label))
    return int(isinstance(label, str)), label
