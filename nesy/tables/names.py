"""The names that a table's columns usually have."""

from collections.abc import Sequence

from nesy.logic.language.rules import label_parts
from nesy.logic.program import SCENE, Program

TRUE_LABEL_NAMES = ("label", "labels", "target", "true_label", "label_true", "y_true")
OUTPUT_NAMES = ("output", "out", "result", "β", "beta")
"""Beside predictions, these may just as well be the model's own label."""

LABEL_NAMES = (*TRUE_LABEL_NAMES, *OUTPUT_NAMES)
TRUTH_FORMS = ("{}_true", "true_{}", "{} true", "true {}")
"""Names that say outright that a column holds a concept's true value."""

LOOSE_FORMS = ("{}_value", "{}_label", "{}")
"""Names that mean the same, but only in a table that holds no predictions."""

SPLIT_NAMES = ("split", "partition")
IMAGE_NAMES = (SCENE, "image_path", "img_filename", "file_name", "filename", "image_id", "path")
TEXT_NAMES = ("text", "sentence", "review", "comment_text")


def unclaimed(names: Sequence[str], program: Program | None) -> list[str]:
    """Those of `names` that no concept has."""
    taken = {name.casefold() for name in program.names} if program else set()
    return [name for name in names if name.casefold() not in taken]


def spelled(forms: Sequence[str], name: str, concepts: Sequence[str]) -> list[str]:
    """A concept's `name` in each form. Where there are concepts `a` and `a_1`, that is not a's."""
    aliases = (form.replace("{}", name) for form in forms)
    return [alias for alias in aliases if alias == name or alias not in concepts]


def input_names(name: str) -> tuple[str, ...]:
    """What the column of an input's paths or texts may be named."""
    return name, f"{name}_path", f"{name}_image", f"{name}_text"


def part_names(program: Program | None) -> list[tuple[str, ...]]:
    """For each part of a label that has several, the names that its column may have."""
    if program is None or not isinstance(program.labels[-1], tuple):
        return []
    named = label_parts(program.text)
    return [
        (*unclaimed(named[i : i + 1], program), f"label_{i + 1}", f"label{i + 1}")
        for i in range(len(program.labels[-1]))
    ]
