"""Which remapping has a model learned, which concepts are in doubt, and is it honest about that?"""

from dataclasses import dataclass
from typing import cast

from nesy.auditing.evidence import Column
from nesy.logic import Program
from nesy.logic.analysis.analyser import Analysis
from nesy.metrics import LabelFit, Learned, Metrics, Reliability, Score, binomial_tests

# A model is as honest as its least honest concept.
_WORST_FIRST = ("overconfident", "underconfident", "unjustified", "unknown", "honest")


@dataclass(frozen=True)
class ConceptFinding:
    """What is known about one concept. It is `trusted` only on evidence."""

    name: str
    movable: tuple[int, ...] | None
    """The values that some shortcut changes. None where the analysis ran out of time."""
    merged: bool
    """Whether the model uses fewer values than training shows. Judged only where true examples do
    not settle all of its values."""
    unfit: bool
    """Whether the model gets too many labels wrong for them to vouch for it. Likewise."""
    confidence: float
    ceiling: float | None
    """The mean confidence of a model that gives every remapping the same weight."""
    confusion: tuple[tuple[int, ...], ...] | None
    """`confusion[t][v]` counts the examples whose true t is read as v. None with no true values."""
    settled: bool = False
    """Whether the values that are checked, in all the concepts, rule out every shortcut."""
    remapped: bool = False
    """Whether it is read wrongly in some whole world, which its values alone may hide."""
    doubt: str | None = None
    """Why the evidence cannot tell whether it is right."""
    assumed: bool = False
    """Whether it is the labels that vouch for it, which holds only for a network of the family."""
    honesty: str = "unknown"
    """As for the whole audit."""
    calibration: str = ""
    """The figures behind that, in words."""
    value_names: tuple[str, ...] = ()
    """Empty where it has no type."""

    def spell(self, value: int) -> str:
        """The name of a value, or else its number."""
        return self.value_names[value] if self.value_names else str(value)

    @property
    def scores(self) -> list[Score]:
        """For each value, how many of its true examples are read right."""
        return binomial_tests.value_scores(self.confusion or ())

    @property
    def verified(self) -> tuple[int, ...]:
        """The values that have enough true examples to show that they are read right."""
        good = (value for value, score in enumerate(self.scores) if score.verdict == "good")
        return tuple(value for value in good if value not in self.misread)

    @property
    def accuracy(self) -> float | None:
        rows = self.confusion
        return sum(row[t] for t, row in enumerate(rows)) / sum(map(sum, rows)) if rows else None

    @property
    def misread(self) -> tuple[int, ...]:
        """The values whose true examples show that they are read wrongly too often."""
        return binomial_tests.misread(self.confusion) if self.confusion else ()

    @property
    def unchecked(self) -> tuple[int, ...]:
        """The movable values that true examples do not decide, unless those are settled."""
        decided = {*self.verified, *self.misread}
        return () if self.settled else tuple(v for v in self.movable or () if v not in decided)

    @property
    def wrong(self) -> bool:
        """Whether there is evidence against it, and not just too little for it."""
        return bool(self.misread or self.remapped or self.merged or self.unfit)

    @property
    def trusted(self) -> bool:
        return not (self.wrong or self.unchecked or self.doubt)


@dataclass(frozen=True)
class LabelNoise:
    """How far the given labels follow β. A model is not to blame where they do not."""

    labels: int = 0
    """Examples that have a label."""
    impossible: int = 0
    """Those with a label that β cannot give."""
    checked: int = 0
    """Those that also have every true concept."""
    contradictory: int = 0
    """Those of them with a label that β can give, but not for their true concepts."""
    perfect_accuracy: float | None = None
    """The share of the `checked` labels that perfect concepts would get right."""
    expected_accuracy: float | None = None
    """What a noisy β says that share should be. None for an exact β."""


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """What an audit has found. `Audit` puts it into words."""

    analysis: Analysis | None
    """In the assumed family or, if the predictions do not fit that, in one that they do. None for
    rules that give no label."""
    examples: int
    concepts: tuple[ConceptFinding, ...]
    learned: Learned
    metrics: Metrics | None
    """On the examples that have every true concept."""
    concept_reliability: Reliability | None
    """On every true value that is given."""
    label_reliability: Reliability | None
    label_confusion: tuple[tuple[int, ...], ...] | None
    """Given where there are at most 32 labels."""
    graded: bool
    """False for bare values, which say nothing of confidence."""
    assumed_family: str = "shared"
    misfit: str | None = None
    """How the predictions differ from the remappings of the assumed family, if they do."""
    fit: LabelFit | None = None
    """Label by label. Where an example has every true concept, β gives its label."""
    label_f1: float | None = None
    """Macro F1, on the given labels that β can give."""
    noise: LabelNoise = LabelNoise()
    columns: tuple[Column, ...] = ()
    """What each column of a file was read as."""
    notes: tuple[str, ...] = ()
    renaming: tuple[tuple[int, ...], ...] | None = None
    """Under a learned label layer, `renaming[i][v]` is what the model calls the value v of concept
    i. The `concepts` are judged after that renaming, and `metrics` has both kinds of figure."""
    declared: Program | None = None
    """The program, where there is no `analysis` to hold it."""

    @property
    def program(self) -> Program:
        return self.declared or cast(Analysis, self.analysis).program

    @property
    def family(self) -> str:
        """The family that it was judged by."""
        return self.analysis.family if self.analysis else self.assumed_family

    @property
    def distrust(self) -> tuple[str, ...]:
        """Every concept that is not shown to be right: the wrong ones, and those in doubt."""
        return tuple(concept.name for concept in self.concepts if not concept.trusted)

    @property
    def label_accuracy(self) -> float | None:
        return self.label_reliability.accuracy if self.label_reliability else None

    @property
    def honesty(self) -> str:
        """`honest` only if every concept is, and else `overconfident` or `underconfident`.

        With no true concepts, `unjustified` is more confidence than the labels can give. `unknown`
        is for too little evidence.
        """
        return min((concept.honesty for concept in self.concepts), key=_WORST_FIRST.index)
