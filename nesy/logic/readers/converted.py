"""Tables in Parquet, Excel or a JSON array, as the text that the one reader of tables takes."""

import json
from contextlib import suppress
from pathlib import Path

from nesy.logic.errors import NesyError
from nesy.logic.readers.foreign import BINARY


def as_text(path: Path) -> str | None:
    """CSV or JSON Lines, with a line for each row. None for any other kind of file."""
    suffix = path.suffix.lower()
    if suffix == ".json" and path.is_file():
        with suppress(ValueError, RecursionError):
            rows = json.loads(path.read_bytes())
            if rows and isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
                return "\n".join(map(json.dumps, rows))
    return _through_pandas(path, suffix) if suffix in (".parquet", ".xlsx", ".xlsm") else None


def _through_pandas(path: Path, suffix: str) -> str:
    import pandas as pd

    try:
        if suffix == ".parquet":
            frame = pd.read_parquet(path)
            return frame.to_csv(index=any(frame.index.names))
        sheets = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False)
    except FileNotFoundError:
        raise
    except ImportError:
        raise NesyError(f"to read {path}, run: pip install 'nesy-shortcuts[tables]'") from None
    except Exception as error:  # Each engine has errors of its own.
        raise NesyError(f"cannot read {path} as {BINARY[suffix]}: {error}") from None
    filled = {str(name): sheet for name, sheet in sheets.items() if len(sheet)}
    if len(filled) > 1:
        raise NesyError(f"{path} has the sheets {', '.join(filled)}. Save the one to read alone.")
    return "".join(sheet.to_csv(index=False, header=False) for sheet in filled.values())
