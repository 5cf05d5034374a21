"""What an audit is given, checked and in one form."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nesy.datasets.checks import LABELS_ARE_INDICES, check_indices, check_labels
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.logic.labels import IMPOSSIBLE, UNKNOWN
from nesy.metrics import Readings
from nesy.models import ConceptDistribution, Factorised, Table

ROUNDING = 0.02
"""How far from 1 probabilities may sum, as those rounded in a table do."""

FLOOR = 1e-12
"""The least probability, so that a value ruled out by rounding has a finite NLL."""


Role = Literal["predictions", "true concepts", "labels", "split", "unit", "not used"]


class Column(NamedTuple):
    """A column of the user's file, and how it was read."""

    name: str
    role: Role
    meaning: str


@dataclass(frozen=True, eq=False)
class Evidence:
    probabilities: Tensor
    """Of each value, (examples, concepts, values), or of each world, (examples, worlds)."""
    worlds: Tensor
    """True values, with `UNKNOWN` where there is none."""
    labels: Tensor | None
    """Indices into `program.labels`, or `UNKNOWN`, or `IMPOSSIBLE`."""
    answers: tuple[Tensor, Tensor] | None = None
    """The model's own labels and their probabilities, which marginals alone may not give."""
    columns: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()
    family: str | None = None
    """That of the model's architecture, where the predictions say."""
    learned: bool = False
    """Whether the model's label layer was learned, so that its values may have other names."""
    units: Tensor | None = None
    """A number that the examples of one patient or speaker share."""
    inputs: Tensor | None = None
    """A number for each picture or text, (examples, inputs), where the predictions name them."""

    def take(self, rows: Tensor) -> "Evidence":
        return replace(
            self,
            probabilities=self.probabilities[rows],
            worlds=self.worlds[rows],
            labels=None if self.labels is None else self.labels[rows],
            answers=self.answers and (self.answers[0][rows], self.answers[1][rows]),
            units=None if self.units is None else self.units[rows],
            inputs=None if self.inputs is None else self.inputs[rows],
        )

    def one_of_each_input(self, place: int, among: Tensor) -> Tensor:
        """The rows in which a picture or text first appears. To read it again proves no more."""
        rows = among.nonzero()[:, 0]
        if self.inputs is None:
            return rows
        firsts = np.unique(self.inputs[rows, place].numpy(), return_index=True)[1]
        return rows[torch.from_numpy(np.sort(firsts))]

    def one_of_each_unit(self) -> "Evidence":
        """A random example of each, since the others are no independent evidence."""
        if self.units is None:
            return self
        order = np.random.default_rng(0).permutation(len(self.units))
        firsts = np.unique(self.units.numpy()[order], return_index=True)[1]
        return self.take(torch.from_numpy(np.sort(order[firsts])))

    def distribution(self, program: Program, rows: Tensor | slice) -> ConceptDistribution:
        kind = Factorised if self.probabilities.ndim == 3 else Table
        return kind(self.probabilities[rows].clamp_min(FLOOR).log(), program.sizes)

    def renamed(self, program: Program, renamings: Tensor) -> "Evidence":
        """With each true value's probability taken from the value that the model calls it.

        Each example has a renaming of its own, of shape (concepts, values).
        """
        if self.probabilities.ndim == 3:
            return replace(self, probabilities=self.probabilities.gather(2, renamings))
        table = torch.unflatten(self.probabilities, 1, program.sizes)
        for concept, size in enumerate(program.sizes):
            shape = [size if axis == concept else 1 for axis in range(len(program.sizes))]
            table = table.take_along_dim(renamings[:, concept, :size].view(-1, *shape), concept + 1)
        return replace(self, probabilities=table.flatten(1))


def from_arrays(program: Program, predictions: Any) -> Evidence:
    """Check arrays of any framework, or the output of a model of ours."""
    answers, family, learned = None, None, False
    if isinstance(predictions, ConceptDistribution):
        predictions = Readings.of([predictions], program)
    if isinstance(read := predictions, Readings):
        answers, family = (read.label_indices, read.label_confidence), read.family
        predictions, learned = read.table if read.table.shape[1] else read.marginals, read.learned
    probabilities = _probabilities(program, _tensor("predictions", predictions))
    unknown = torch.full((len(probabilities), len(program.sizes)), UNKNOWN)
    return Evidence(probabilities, unknown, None, answers, family=family, learned=learned)


def with_truth(evidence: Evidence, program: Program, worlds: Any, labels: Any) -> Evidence:
    """`evidence`, with whichever of these arrays is given in place of what it had."""
    shape = tuple(evidence.worlds.shape)
    if worlds is not None:
        if (worlds := _tensor("worlds", worlds)).shape != shape:
            raise NesyError(f"the true concepts must have shape {shape}, not {(*worlds.shape,)}")
        if max(program.sizes) == 2 and worlds.unique().tolist() == [UNKNOWN, 1]:
            raise NesyError(
                "the true concepts are only -1 and 1, and -1 may mean false or unknown. Write 0 "
                "for false, or NaN for unknown."
            )
        worlds = check_indices("true value", worlds.nan_to_num(UNKNOWN), program.sizes, UNKNOWN, "")
        evidence = replace(without(evidence, "true concepts"), worlds=worlds)
    if labels is not None:
        if (labels := _tensor("labels", labels)).shape != shape[:1]:
            raise NesyError(f"labels must have shape {shape[:1]}, not {(*labels.shape,)}")
        beyond = labels >= len(program.labels)
        # An index past the last can be noise. Negative numbers and fractions were passed by value.
        excused = labels.isnan() | (beyond & ~beyond.all())
        indices = check_labels(program, labels.masked_fill(excused, 0))
        indices = indices.masked_fill(excused, UNKNOWN).masked_fill(beyond, IMPOSSIBLE)
        notes = (*evidence.notes, LABELS_ARE_INDICES) if beyond.any() else evidence.notes
        evidence = replace(without(evidence, "labels"), labels=indices, notes=notes)
    return evidence


def with_answers(evidence: Evidence, program: Program, answers: Any) -> Evidence:
    """`evidence`, with the model's own labels: their indices, or each one's probability."""
    found, count = _tensor("predicted labels", answers), len(evidence.worlds)
    if found.shape == (count,):
        return replace(evidence, answers=(check_labels(program, found), torch.ones(count)))
    if found.shape != (count, len(program.labels)):
        raise NesyError(
            f"the predicted labels must be indices of shape ({count},), or probabilities that sum "
            f"to 1 of shape {(count, len(program.labels))}. They have shape {(*found.shape,)}."
        )
    if (row := first_unnormalised(found)) is not None:
        raise NesyError(
            f"the predicted labels of example {row} do not sum to 1. {unnormalised_hint(found)}"
        )
    return replace(evidence, answers=(found.argmax(1), found.amax(1).clamp_max(1)))


def without(evidence: Evidence, role: Role) -> Evidence:
    """`evidence`, with the columns of this role marked as replaced by something given apart."""
    said = "not used, as it is also given apart"
    columns = (Column(c.name, "not used", said) if c.role == role else c for c in evidence.columns)
    return replace(evidence, columns=tuple(columns))


def first_unnormalised(probabilities: Tensor) -> int | None:
    """The first example whose last dimension is not a distribution."""
    inside = ((probabilities >= 0) & (probabilities <= 1 + ROUNDING)).all(-1)
    slack = max(ROUNDING, min(0.1, 0.005 * probabilities.shape[-1])) + 1e-9
    good = (inside & ((probabilities.sum(-1) - 1).abs() <= slack)).view(len(inside), -1).all(1)
    return None if good.all() else int((~good).nonzero()[0])


def unnormalised_hint(numbers: Tensor) -> str:
    if numbers.min() < 0 or numbers.max() > 1 + ROUNDING:
        return "If they are logits, apply a softmax first."
    return (
        "If they are truth degrees, as from LTN or fuzzy logic, divide each by their sum or give "
        "the largest as the value. If they are logits, apply a softmax first."
    )


def _tensor(name: str, array: Any) -> Tensor:
    if isinstance(array, Tensor):
        return array.detach().cpu().double()
    try:
        return torch.from_numpy(np.array(array, dtype=np.float64))
    except (TypeError, ValueError) as error:
        raise NesyError(f"the {name} must be an array of numbers ({error})") from None


def _probabilities(program: Program, found: Tensor) -> Tensor:
    width, values = len(program.sizes), max(program.sizes)
    if found.shape[1:] == (width,) and values == 2:
        found = torch.stack([1 - found, found], 2)
    elif found.shape[1:] == (width,):
        hint = f"Probabilities have shape (examples, {width}, {values})."
        chosen = check_indices("predicted value", found, program.sizes, 0, hint)
        found = functional.one_hot(chosen, values).double()
    if found.shape[1:] not in ((width, values), (program.world_count,)) or not len(found):
        raise NesyError(
            f"the predictions must have shape (examples, {width}, {values}) for each value's "
            f"probability, (examples, {program.world_count}) for each world's, or (examples, "
            f"{width}) for the predicted values, not {tuple(found.shape)}. If the concepts have "
            "another number of values, set that in the program."
        )
    if found.ndim == 3:
        found = found * (torch.arange(values) < torch.tensor(program.sizes)[:, None])
    if (row := first_unnormalised(found)) is not None:
        raise NesyError(
            f"the predictions of example {row} are not probabilities that sum to 1. "
            + unnormalised_hint(found)
        )
    return found
