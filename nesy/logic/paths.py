"""Is a program or a support written out, or is it the name of a file?"""

import os
import re
from pathlib import Path

from nesy.logic.tasks import TASKS


def as_path(source: object) -> Path | None:
    """The file that `source` names, whether or not it exists. None if it is no file name."""
    if isinstance(source, os.PathLike):
        return Path(source)
    if not isinstance(source, str) or "\n" in source or "\0" in source:
        return None
    # No expression ends in a dot and letters, or has a lone slash. But a/b is a slip for a // b.
    if re.search(r"\.[A-Za-z]\w*$|^(\.{0,2}|~)/\w|^[\w.-]{3,}(/[\w.-]+)+$", source):
        return Path(os.path.expanduser(source))  # noqa: PTH111 (Path's version can raise)
    plain = len(source) < 3 or source.lower() in TASKS
    return Path(source) if not plain and os.path.isfile(source) else None  # noqa: PTH113


def is_frame(source: object) -> bool:
    """Is it a pandas DataFrame? Asking pandas would mean importing it."""
    return hasattr(source, "columns") and hasattr(source, "iloc")
