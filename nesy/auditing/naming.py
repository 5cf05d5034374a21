"""The names that the columns of a table of predictions may have."""

from dataclasses import dataclass
from itertools import chain, product

from nesy.datasets.cells import LOOSE_FORMS, TRUTH_FORMS, part_names, unclaimed
from nesy.logic import Concept, NesyError, Program
from nesy.logic.program import SCENE
from nesy.logic.readers.cells import LABEL_NAMES, value_names
from nesy.logic.readers.layouts import Columns
from nesy.metrics.model_outputs import FAMILY, LAYER, world_column
from nesy.metrics.predictions import TABLE_WORLDS

ANSWER = ("predicted_label", "label_confidence")
"""The model's own label and its probability, as `nesy predict` writes them."""

_ANSWERS = (ANSWER[0], "label_pred", "pred_label", "y_pred", "prediction")
_VALUE_FORMS = ("{}_{}", "{}={}", "{} {}", "p({}={})", "p_{}_{}", "{}_p{}")
_PROBABILITY_FORMS = ("p_{}", "{}_prob")
_PREDICTED_FORMS = ("{}_pred", "pred_{}")
_TRUE_LABELS = ("label", "labels", "target", "y", "true_label", "label_true", "y_true")


@dataclass(frozen=True)
class Naming:
    """The usual names, or those that the user has given. In a pattern, `{}` is a concept's name."""

    program: Program
    predicted: str | None = None
    true: str | None = None
    label: str | None = None
    answer: str | None = None
    learned: bool = False

    def __post_init__(self) -> None:
        for flag, pattern in (("--predicted", self.predicted), ("--true", self.true)):
            if pattern is not None and "{}" not in pattern:
                raise NesyError(
                    f"{flag} takes a pattern with {{}} for each concept's name, such as "
                    f"'{{}}_{flag[2:6]}', not {pattern!r}"
                )

    def worlds(self) -> list[list[str]]:
        """A column for each world's probability, by the names of its values or by their numbers."""
        program = self.program
        if program.world_count > TABLE_WORLDS or self.predicted is not None:
            return []
        spelled = (map(Concept.spell, program.concepts, world) for world in program.worlds())
        numbered = product(*(concept.numerals for concept in program.concepts))
        return [[*map(world_column, worlds)] for worlds in (numbered, spelled, program.worlds())]

    def value(self, name: str, value: int, number: int | None = None) -> list[str]:
        """The column with the probability of one value, by its name and its place or `number`."""
        stem, forms = name, list(_VALUE_FORMS)
        if self.predicted is not None:
            stem, forms = self.predicted.replace("{}", name), [*forms, "{}{}"]
        words = value_names(self.program.concepts[self.program.names.index(name)])
        named = [word for word in words[value : value + 1] if not word.isdecimal()]
        found = [
            form.format(stem, word)
            for word in (*named, value if number is None else number)
            for form in forms
        ]
        # A value may be named pred, and a_pred is still the prediction.
        others = [form.format(name) for form in (*TRUTH_FORMS, *_PREDICTED_FORMS)]
        return self._free([alias for alias in found if alias not in others])

    def single(self, concept: Concept) -> list[str]:
        """One column with the predicted value or, for a bit, the probability of 1."""
        if self.predicted is not None:
            return [self.predicted.replace("{}", concept.name)]
        forms = (*_PROBABILITY_FORMS * (concept.values == 2), *_PREDICTED_FORMS)
        names = [*self._free([form.format(concept.name) for form in forms]), concept.name]
        return [name for name in names if name not in self.truth(concept.name)]

    def truth(self, name: str) -> list[str]:
        """The column with the true value."""
        if self.true is not None:
            return [self.true.replace("{}", name)]
        return self._free([form.format(name) for form in TRUTH_FORMS])

    def doubtful(self, name: str) -> list[str]:
        """Columns that may hold the true value, or just as well the model's own choice."""
        return [name, *self._free([form.format(name) for form in LOOSE_FORMS])]

    def labels(self) -> list[str]:
        """The column with the true label or, where the user lists several, with each part of it."""
        if self.label is not None:
            return [name.strip() for name in self.label.split(",")]
        return unclaimed(_TRUE_LABELS, self.program)

    def answers(self) -> list[str]:
        """The column with the model's own label."""
        return self._free([*_ANSWERS]) if self.answer is None else [self.answer]

    def doubtful_labels(self) -> list[str]:
        """Columns such as `output`, which may hold the true label or the model's."""
        return unclaimed([name for name in LABEL_NAMES if name not in _TRUE_LABELS], self.program)

    def required(self) -> Columns:
        """For each concept, the names of which a table of predictions must have one."""
        spellings = self.worlds()
        return {
            concept.name: [
                *self.single(concept)[-1:],
                *self.value(concept.name, concept.values - 1, concept.numerals[-1]),
                *self.single(concept),
                *self.value(concept.name, 0),
                *self.value(concept.name, 0, concept.numerals[0]),
                *(worlds[0] for worlds in spellings),
            ]
            for concept in self.program.concepts
        }

    def truths(self) -> list[str]:
        """Every name that a column of true values or labels may have."""
        kinds = product((self.truth, self.doubtful), self.program.names)
        return [
            *self.labels(),
            *(alias for kind, name in kinds for alias in kind(name)),
            *self.doubtful_labels(),
            *chain(*part_names(self.program)),
        ]

    def everything(self) -> list[str]:
        """Every name that means something. A value past the last shows a count that starts at 1."""
        concepts = self.program.concepts
        values = [(name, value, value) for name, size in concepts for value in range(size + 1)]
        values += [(c.name, *pair) for c in concepts for pair in enumerate(c.numerals)]
        return [
            *chain(*self.worlds()),
            *self.truths(),
            *ANSWER,
            *self.answers(),
            FAMILY,
            LAYER,
            SCENE,
            *(alias for pair in values for alias in self.value(*pair)),
            *(alias for concept in concepts for alias in self.single(concept)),
        ]

    def _free(self, names: list[str]) -> list[str]:
        """Where there are concepts `a` and `a_1`, that name is the second one's."""
        return [name for name in names if name not in self.program.names]
