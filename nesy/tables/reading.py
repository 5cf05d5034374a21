"""The one reader of tables, as spreadsheets, pandas, data sets and people write them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from nesy.errors import NesyError
from nesy.logic.paths import is_frame
from nesy.tables import published
from nesy.tables.files import THROUGH_PANDAS, check_decoded, fault, read_text, suffix_of
from nesy.tables.formats.foreign import BINARY
from nesy.tables.table import FIRST_LINE, FRAME, Table, column_names

if TYPE_CHECKING:
    from pandas import DataFrame

TableSource: TypeAlias = "str | os.PathLike[str] | DataFrame | Table"

_UNNAMED = re.compile(r"column \d+|unnamed: ?\d+|index|#", re.IGNORECASE)


def read_table(
    source: TableSource,
    names: Iterable[str] = (),
    words: Iterable[str] = (),
    *,
    text: str | None = None,
    as_text: bool = False,
) -> Table:
    """A file, a data set's folder or a DataFrame.

    The `names` that columns may have, and the `words` that cells may hold, help to tell the header
    from a title. `text` is the file's, if it has been read already. With `as_text`, even
    measurements keep their spelling.
    """
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        if not is_frame(source):
            raise NesyError(f"a table is a path or a DataFrame, not a {type(source).__name__}")
        return from_frame(source)
    folded = {name.casefold() for name in names}
    read = partial(_read_file, folded, {word.casefold() for word in words}, as_text)
    path = Path(source).expanduser()
    return published.read_folder(path, read) if os.path.isdir(path) else read(path, text)  # noqa: PTH112


def _read_file(
    names: set[str], words: set[str], as_text: bool, path: Path, text: str | None = None
) -> Table:
    from nesy.tables.delimited import read_delimited

    if text is None:
        content = _through_pandas(path) if suffix_of(path) in THROUGH_PANDAS else read_text(path)
        if not isinstance(content, str):
            return replace(from_frame(content, str(path)), root=path.parent, files=(path,))
        text = content
    if re.match(r"\s*(\[\s*)?\{", text):
        table = _from_json(path, text)
    else:
        table = read_delimited(path, published.with_whole_header(text), names, words, as_text)
    return published.with_celeba_files(table, read_table)


def from_frame(frame: DataFrame, name: str = FRAME) -> Table:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    is_numbered = all(name == index for index, name in enumerate(frame.columns.to_numpy()))
    header = column_names([""] * frame.shape[1] if is_numbered else frame.columns)
    frame = frame.set_axis(header, axis=1).set_axis(range(FIRST_LINE, FIRST_LINE + len(frame)))
    if len(header) > 1 and frame[header[0]].isna().any():
        frame = frame.dropna(how="all")
    if frame.empty:
        raise NesyError(f"{name} has no rows")
    return Table(name, frame, None if is_numbered else 1)


def only_values(table: Table, names: Iterable[str] = ()) -> Table:
    """Without empty columns and pandas' index. A column with one of the `names` is no index."""
    kept = table.find_all(names)
    unnamed = [c for c in table.columns if _UNNAMED.fullmatch(c) and c not in kept]
    columns = [c for c in table.columns if c not in unnamed or any(table.spellings(c))]
    if table.header_line is None:
        rest = table.only(columns[1:])
        # pandas writes ",0,1,2" over its index and unnamed columns.
        if columns[1:] and not table.cell(columns[0], 0) and has_counting_header(rest):
            return rest.take(slice(1, None))
    else:
        while columns and columns[0] in unnamed and len(table.spellings(columns[0])) == len(table):
            del columns[0]
    if not columns:
        raise NesyError(f"{table.name} has no columns of values")
    return table if columns == table.columns else table.only(columns)


def has_counting_header(table: Table) -> bool:
    """Could the first row be the `0,1,2` that pandas writes over unnamed columns?"""
    if table.header_line is not None or len(table) < 2 or not table.files:
        return False
    return all(table.cell(column, 0) == str(index) for index, column in enumerate(table.columns))


def _through_pandas(path: Path) -> DataFrame | str:
    """A workbook comes as text, since it may have titles like any other table."""
    import pandas as pd

    try:
        if suffix_of(path) == ".parquet":
            return pd.read_parquet(path)
        with pd.ExcelFile(path, "openpyxl", engine_kwargs={"read_only": False}) as workbook:
            for sheet in workbook.book.worksheets:
                _fill_merged_cells(sheet)
            sheets = pd.read_excel(workbook, None, header=None, dtype=str, keep_default_na=False)
    except FileNotFoundError:
        raise NesyError(f"no such file: {path}") from None
    except ImportError:
        raise NesyError(f"to read {path}, run: pip install 'nesy-shortcuts[tables]'") from None
    except Exception as error:  # Each engine has errors of its own.
        raise NesyError(f"cannot read {path} as {BINARY[suffix_of(path)]}: {error}") from None
    filled = {str(name): sheet for name, sheet in sheets.items() if len(sheet)}
    if len(filled) > 1:
        raise NesyError(f"{path} has the sheets {', '.join(filled)}. Save the one to read alone.")
    how: dict[str, Any] = {"index": False, "header": False, "lineterminator": "\n"}
    return "".join(sheet.to_csv(**how) for sheet in filled.values())


def _fill_merged_cells(sheet: Any) -> None:
    """A cell that spans rows, as a patient's id may, belongs to each of them."""
    for span in list(sheet.merged_cells.ranges):
        value = span.start_cell.value
        sheet.unmerge_cells(span.coord)
        for row, column in span.left:
            sheet.cell(row, column, value)


def _from_json(path: Path, text: str) -> Table:
    """An array of objects, or one on each line. A key that an object lacks is blank there."""
    import pandas as pd

    check_decoded(path, text)
    if re.match(r"\s*\[", text):
        records = dict(enumerate(_parsed(text) or [None], 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        records = {number: _parsed(line) for number, line in lines if line.strip()}
    for number, record in records.items():
        if not isinstance(record, dict):
            raise fault(path, number, "expected one JSON object on each line, or an array of them")
    if len(records) == 1 and all(isinstance(cell, dict) for cell in record.values()):
        raise NesyError(f'{path} has a key for each column. Save it with orient="records".')
    frame = pd.DataFrame(list(records.values()), list(records), dtype=object)
    frame = frame.set_axis(column_names(frame.columns), axis=1)
    return Table(str(path), frame, min(records), path.parent, (path,))


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None
