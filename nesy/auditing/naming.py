"""The names that the columns of a table of predictions may have."""

from dataclasses import dataclass
from itertools import chain, product

from nesy.errors import NesyError
from nesy.logic import Concept, Program
from nesy.logic.spelling import value_names
from nesy.metrics.model_outputs import world_column
from nesy.metrics.predictions import TABLE_WORLDS
from nesy.tables.names import LOOSE_FORMS, TRUTH_FORMS, spelled

ANSWER = ("predicted_label", "label_confidence")
"""The model's own label and its probability, as `nesy predict` writes them."""

_ANSWERS = (ANSWER[0], "label_pred", "pred_label", "y_pred", "prediction")
_VALUE_FORMS = ("{}_{}", "{}={}", "{} {}", "p({}={})", "p_{}_{}", "{}_p{}")
_PROBABILITY_FORMS = ("p_{}", "{}_prob")
_PREDICTED_FORMS = ("{}_pred", "pred_{}")


@dataclass(frozen=True)
class Naming:
    """The usual names, or those that the user has given. In a pattern, `{}` is a concept's name."""

    program: Program
    predicted: str | None = None
    true: str | None = None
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
        named = (map(Concept.spell, program.concepts, world) for world in program.worlds())
        numbered = product(*(concept.numerals for concept in program.concepts))
        return [[*map(world_column, worlds)] for worlds in (numbered, named, program.worlds())]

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
        return spelled([*forms, "{}"], concept.name, self.program.names)

    def doubtful(self, name: str) -> list[str]:
        """Columns that may hold the true value, or just as well the model's own choice."""
        return spelled(LOOSE_FORMS, name, self.program.names)

    def answers(self) -> list[str]:
        """The column with the model's own label."""
        return self._free([*_ANSWERS]) if self.answer is None else [self.answer]

    def pattern_of(self, concept: Concept, column: str) -> str:
        """The pattern that would pick this column."""
        forms = (*_PROBABILITY_FORMS, *_PREDICTED_FORMS, *LOOSE_FORMS)
        fitting = (f for f in forms if f.format(concept.name).casefold() == column.casefold())
        return next(fitting, "{}")

    def expected(self) -> list[str]:
        """Every name of a prediction. A value past the last shows a count that starts at 1."""
        concepts = self.program.concepts
        values = [(name, value, value) for name, size in concepts for value in range(size + 1)]
        values += [(c.name, *pair) for c in concepts for pair in enumerate(c.numerals)]
        return [
            *chain(*self.worlds()),
            *ANSWER,
            *self.answers(),
            *(alias for pair in values for alias in self.value(*pair)),
            *(alias for concept in concepts for alias in self.single(concept)),
        ]

    def _free(self, names: list[str]) -> list[str]:
        """Where there are concepts `a` and `a_1`, that name is the second one's."""
        return [name for name in names if name not in self.program.names]
