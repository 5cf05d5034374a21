"""What an audit finds out about each concept, and about the labels."""

from dataclasses import dataclass

from nesy.metrics import Score, binomial_tests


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
