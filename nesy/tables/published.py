"""Tables as data sets publish them: CelebA's lists, and Hugging Face's image folders."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nesy.errors import NesyError
from nesy.tables.image_files import image_files
from nesy.tables.names import IMAGE_NAMES, SPLIT_NAMES
from nesy.tables.sides import plain_splits, side_named
from nesy.tables.table import FIRST_LINE, Table

CELEBA_ATTRIBUTES = "list_attr_celeba.txt"
CELEBA_PARTITION = "list_eval_partition.txt"
CELEBA_IMAGES = "img_align_celeba"

Reader = Callable[[Path], Table]


def with_whole_header(text: str) -> str:
    """CelebA's list has a count, then the attributes' names, then rows that start with a file's."""
    top = re.match(r"\d+ *\n([\w ]+)\n(\S+(?: +-?1)+) *\n", text)
    if top and len(top[2].split()) == len(top[1].split()) + 1:
        return f"\nimage_id {text[top.start(1) :]}"
    return text


def with_celeba_files(table: Table, read: Reader) -> Table:
    """CelebA keeps its splits in a second file, and its images in a folder."""
    column = table.find("image_id")
    if column is None or table.files[0].stem == Path(CELEBA_PARTITION).stem:
        return table
    beside = table.root / CELEBA_PARTITION
    lists = [path for path in (beside, beside.with_suffix(".csv")) if path.is_file()]
    if lists and not table.find(*SPLIT_NAMES):
        listed = read(lists[0])
        sides: dict[str, str] = dict(zip(*map(listed.cells, listed.columns[:2]), strict=True))

        def side(image: str) -> str:
            if not sides.get(image):
                raise NesyError(f"{lists[0].name} has no split for {image}")
            return sides[image]

        table = table.with_column("partition", table.read(column, side, object))
        table = replace(table, files=(*table.files, lists[0]))
    # Kaggle's copy has its images a folder further down.
    roots = (table.root / CELEBA_IMAGES / CELEBA_IMAGES, table.root / CELEBA_IMAGES)
    return replace(table, root=next(filter(Path.is_dir, roots), table.root))


def metadata_files(root: Path) -> list[Path]:
    """Those of a Hugging Face image folder, or CelebA's list."""
    if (root / CELEBA_ATTRIBUTES).is_file():
        return [root / CELEBA_ATTRIBUTES]
    patterns = [f"{at}metadata.{end}" for at in ("", "*/", "*/*/") for end in ("csv", "jsonl")]
    files = sorted(file for pattern in patterns for file in root.glob(pattern))
    if len({file.parent for file in files}) < len(files):
        raise NesyError(f"{root} has a metadata.csv beside a metadata.jsonl. Name the one to read.")
    return files


def read_folder(root: Path, read: Reader) -> Table:
    """Its metadata files or, where it has none, a subfolder for each label."""
    files = metadata_files(root)
    if files == [root / CELEBA_ATTRIBUTES]:
        return read(files[0])
    table = _joined(root, [read(file) for file in files]) if files else _by_subfolder(root)
    images = table.find(*IMAGE_NAMES)
    if images is None or plain_splits(table):
        return table
    sides = table.read(images, _folder_of_split, object)
    if sides.any() and not sides.all():
        row = sides.tolist().index("")
        raise table.fault(row, f"{table.cell(images, row)} is in no folder train, val or test")
    return table.with_column("split", sides) if sides.any() else table


def _folder_of_split(cell: str) -> str:
    return next((name for name in Path(cell).parent.parts if side_named(name) is not None), "")


def _by_subfolder(root: Path) -> Table:
    import pandas as pd

    files = sorted(file.relative_to(root) for file in image_files(root))
    if not files:
        raise NesyError(f"{root} has no metadata.csv, no metadata.jsonl and no images")
    labels = [file.parent.name if side_named(file.parent.name) is None else "" for file in files]
    columns = {"file_name": [file.as_posix() for file in files], "label": labels}
    return Table(
        str(root), pd.DataFrame(columns, range(FIRST_LINE, FIRST_LINE + len(files))), root=root
    )


def _joined(root: Path, tables: list[Table]) -> Table:
    """One table, with paths relative to `root`. A column that a file lacks is blank in its rows."""
    import pandas as pd

    spellings = {column.casefold(): column for table in tables for column in table.columns}
    frames = {}
    for table in tables:
        if images := table.find(*IMAGE_NAMES):
            folder = table.root.relative_to(root)
            paths = [cell and (folder / cell).as_posix() for cell in table.cells(images)]
            table = table.with_column(images, paths)
        frames[table.name] = table.frame.rename(columns=lambda name: spellings[name.casefold()])
    files = tuple(table.files[0] for table in tables)
    return Table(str(root), pd.concat(frames), root=root, files=files)
