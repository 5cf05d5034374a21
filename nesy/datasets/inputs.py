"""The one input in each row of a table: an image's path, a text, or features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from nesy.datasets.features import check_no_answers, matching, read_features
from nesy.datasets.image_columns import has_pictures, images_in
from nesy.datasets.layouts import TEXT_NAMES
from nesy.datasets.metadata import IMAGE_NAMES, Metadata
from nesy.datasets.mixed import texts_in
from nesy.datasets.streamed import Pool, Streamed, first_copies
from nesy.datasets.tables import listed
from nesy.logic import NesyError
from nesy.logic.readers.sheets import Sheet


@dataclass(frozen=True, eq=False)
class Inputs:
    """Each distinct input, and each row's place among them."""

    pool: Pool | list[str]
    indices: Tensor
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class InputColumns:
    """Where a table's inputs are, and of which kind: `images`, `texts` or `features`."""

    kind: str
    names: tuple[str, ...]
    note: str

    @classmethod
    def find(
        cls, sheet: Sheet, features: str | None, column: str | None, answers: Sequence[str]
    ) -> "InputColumns":
        """The `features` or the `column` that the user named, or a column with a usual name."""
        if features is not None:
            if column is not None:
                raise NesyError("give features or one input column, not both")
            names = matching(features, sheet.header or (), answers)
            return cls("features", names, f"features from {listed(names)}")
        taken = {sheet.column(name) for name in answers}
        usual = (sheet.column(name) for name in ([column] if column else IMAGE_NAMES + TEXT_NAMES))
        if not (found := [place for place in usual if place is not None and place not in taken]):
            raise NesyError(
                f"{sheet.path} has no column of inputs. Name a column of images' paths or of texts "
                "with --input, or columns of numbers with --features, as in 'f*'. "
                f"Its columns are: {listed(sheet.header or ())}."
            )
        # A column `filename` may name the document that a text came from.
        pictures = [place for place in found if has_pictures(sheet.columns[place])]
        texts = [place for place in found if sheet.name(place).casefold() not in IMAGE_NAMES]
        chosen = (pictures or texts or found)[0]
        kind, name = "texts" if texts and not pictures else "images", sheet.name(chosen)
        others = [sheet.name(place) for place in found if place != chosen]
        passed = f", and nothing from {listed(others)} (see --input)" if others else ""
        return cls(kind, (name,), f"{kind} from {name}{passed}")

    def read(
        self, table: Metadata, answers: Mapping[str, Tensor], size: int, progress: bool
    ) -> Inputs:
        """No feature may equal one of the `answers`. Images are resized to `size`."""
        sheet = table.sheet
        if self.kind == "features":
            numbers = read_features(sheet, (self.names,))
            check_no_answers(numbers, (self.names,), answers)
            return Inputs(numbers[:, 0], torch.arange(len(sheet)))
        column = sheet.place(self.names[0])
        if self.kind == "images":
            images, indices = images_in(sheet, [column], table.root, size=size, progress=progress)
            return Inputs(images.pixels, first_copies(images.pixels)[indices[:, 0]], images.notes)
        texts, indices = texts_in(sheet, [column])
        return Inputs(list(texts), indices[:, 0])


def contents(inputs: Inputs) -> list[object]:
    """What tells one table's inputs from another's."""
    return [
        inputs.pool.digests if isinstance(inputs.pool, Streamed) else inputs.pool,
        inputs.indices,
    ]
