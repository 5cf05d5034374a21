"""What a model makes of some examples, with no truth to compare it with."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, product
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from nesy.distributions import ConceptDistribution
from nesy.distributions.layered import Layered
from nesy.errors import NesyError, counted
from nesy.logic import Program
from nesy.logic.labels import Label
from nesy.logic.program import SCENE
from nesy.metrics.predictions import TABLE_WORLDS

if TYPE_CHECKING:
    from pandas import DataFrame

FAMILY = "remapping_family"
"""The name of the column that says what an audit should assume of the model."""

LAYER = "label_layer"
"""The name of the column that says that the label layer was learned."""


def world_column(world: Iterable[object]) -> str:
    """The name of the column with a world's probability."""
    return "_".join(map(str, ("world", *world)))


def input_column(program: Program, carrier: str, kind: str) -> str:
    """The name of the column that shows an input's `image` or `text`."""
    is_plain = carrier in (SCENE, kind) and carrier not in program.names
    name = kind if is_plain else f"{carrier}_{kind}"
    return f"{carrier}:{kind}" if name in program.names else name


@dataclass(frozen=True, eq=False, repr=False)
class Readings:
    """One row for each example, on the CPU."""

    program: Program
    marginals: Tensor
    """Shape (examples, concepts, values)."""
    label_indices: Tensor
    """The most probable label, as an index into `program.labels` or as its parts' values."""
    label_confidence: Tensor
    table: Tensor
    """The probability of each world. No columns past 256 worlds."""
    images: tuple[tuple[str, ...], ...] = ()
    """Each example's paths or texts, where it was given as those."""
    notes: tuple[str, ...] = ()
    """What a user should know about how they were read."""
    family: str | None = None
    """The family of remappings that the model can learn, which an audit then assumes."""
    learned: bool = False
    """Whether the labels come from a label layer that was learned."""
    kinds: tuple[str, ...] = ()
    """Whether each input is `images`, `texts` or `features`, where they are not all images."""
    carried: dict[str, list[str]] = field(default_factory=dict)
    """The columns `split` and `unit_id`, where the examples' table has a split or a unit."""
    sets: Tensor | None = None
    """With a calibration, whether each value is in its concept's set, as in `ConceptSets`."""
    label_sets: Tensor | None = None
    """Whether those sets allow each label. None for labels that are learned, or never listed."""

    @classmethod
    @torch.no_grad()
    def of(cls, batches: Iterable[ConceptDistribution], program: Program) -> Readings:
        """Collect a model's outputs."""
        parts, learned, unproved = [], False, 0
        for concepts in batches:
            learned = isinstance(concepts, Layered) and concepts.layer is not None
            labels, best, proved = concepts.best_label(program)
            unproved += int((~proved).sum())
            listed = program.world_count <= TABLE_WORLDS
            table = concepts.log_table.exp() if listed else torch.empty(len(best), 0)
            found = (concepts.marginals, labels, best.clamp_max(1), table)
            parts.append([part.cpu() for part in found])
        marginals, labels, confidence, table = map(torch.cat, zip(*parts, strict=True))
        examples = counted(unproved, "example")
        doubt = f"For {examples}, the label that was found is not proved the likeliest."
        notes = (doubt,) if unproved else ()
        return cls(program, marginals, labels, confidence, table, notes=notes, learned=learned)

    @cached_property
    def values(self) -> Tensor:
        """Each concept's most probable value, shape (examples, concepts)."""
        return self.marginals.argmax(2)

    @property
    def confidence(self) -> Tensor:
        """The probability of those values."""
        return self.marginals.amax(2).clamp_max(1)

    @property
    def entropy(self) -> Tensor:
        """Each concept's entropy in nats, shape (examples, concepts)."""
        return self.marginals.xlogy(self.marginals).sum(2).abs()

    @property
    def labels(self) -> list[Label]:
        """The most probable labels."""
        return list(map(self.program.label_at, self.label_indices.tolist()))

    def to_rows(self) -> list[dict[str, Any]]:
        """Plain data for JSON and CSV, which `nesy.audit` can read."""
        program = self.program
        numerals = [concept.numerals for concept in program.concepts]
        label: dict[str, Any] = {"predicted_label": self.labels}
        label["label_confidence"] = self.label_confidence
        if self.label_sets is not None:
            label["label_set"] = _members(program.labels, self.label_sets)
        last = dict(zip(map(world_column, product(*numerals)), self.table.T, strict=False))
        last |= {FAMILY: [self.family] * len(self)} if self.family else {}
        last |= {LAYER: ["learned"] * len(self)} if self.learned else {}
        if clashes := {*label, *last} & {*program.names}:
            raise NesyError(f"predictions have a column {min(clashes)}, so rename that concept")
        taken = {*program.names, *label, *last}

        columns: dict[str, Any] = {}
        shares: dict[str, Any] = {}
        for i, name in enumerate(program.names):
            columns |= self._shown_before(i)
            columns[name] = torch.tensor(numerals[i])[self.values[:, i]]
            figures: dict[str, Any] = {"confidence": self.confidence[:, i]}
            figures["entropy"] = self.entropy[:, i]
            if self.sets is not None:
                figures["set"] = _members(numerals[i], self.sets[:, i])
            columns |= _named(name, figures, taken, ":")
            by_value = dict(zip(numerals[i], self.marginals[:, i].T, strict=False))
            shares |= _named(name, by_value, taken, "=")
        columns |= label | shares | last
        columns |= {name: cells for name, cells in self.carried.items() if name not in columns}
        rows = zip(*map(_plain, columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _shown_before(self, concept: int) -> dict[str, list[str]]:
        """The column of paths or texts that goes before the first concept of an input."""
        place = self.program.carriers[concept]
        carrier, block = list(self.program.inputs.items())[place]
        kind = self.kinds[place].removesuffix("s") if self.kinds else "image"
        if not self.images or concept != min(block) or kind == "feature":
            return {}
        return {input_column(self.program, carrier, kind): [paths[place] for paths in self.images]}

    def to_frame(self) -> DataFrame:
        """The rows as a pandas table."""
        from pandas import DataFrame

        return DataFrame(self.to_rows())

    def __len__(self) -> int:
        return len(self.marginals)

    def __repr__(self) -> str:
        most, lines = 20, []
        rows = zip(self.values[:most].tolist(), self.confidence.tolist(), strict=False)
        for index, (values, sure) in enumerate(rows):
            named = zip(self.program.concepts, values, sure, strict=True)
            label = self.program.label_at(self.label_indices[index].tolist())
            lines.append(
                "  ".join(f"{c.name} = {c.spell(value)} ({p:.0%})" for c, value, p in named)
                + f"  →  label {label} ({self.label_confidence[index]:.0%})"
            )
            if self.sets is not None:
                lines.append(f"    {self._sets_in_words(self.sets[index], index)}")
        lines += [f"and {len(self) - most:,} more"] * (len(self) > most)
        return "\n".join([*lines, *self.notes])

    def _sets_in_words(self, sets: Tensor, index: int) -> str:
        concepts = self.program.concepts
        members: dict[str, Iterable[str]] = {
            concept.name: compress(map(concept.spell, range(concept.values)), inside)
            for concept, inside in zip(concepts, sets, strict=True)
        }
        if self.label_sets is not None:
            members["label"] = map(str, compress(self.program.labels, self.label_sets[index]))
        return "  ".join(f"{name} in {{{', '.join(values)}}}" for name, values in members.items())


def _named(concept: str, columns: dict[Any, Any], taken: set[str], sign: str) -> dict[str, Any]:
    """As in `a_1`. Where such a name is `taken`, as by a concept, `sign` parts them all instead."""
    mark = sign if any(f"{concept}_{key}" in taken for key in columns) else "_"
    return {f"{concept}{mark}{key}": cells for key, cells in columns.items()}


def _members(values: Sequence[Any], sets: Tensor) -> list[list[Any]]:
    return [list(compress(values, inside)) for inside in sets.tolist()]


def _plain(column: Tensor | list[Any]) -> list[Any]:
    if not isinstance(column, Tensor):
        return column
    numbers: list[Any] = column.tolist()
    return [float(f"{x:.7g}") for x in numbers] if column.is_floating_point() else numbers
