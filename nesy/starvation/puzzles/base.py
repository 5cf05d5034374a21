"""What the reasoning tasks share."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

Kind = Literal["following", "other", "breaking", "uniform"]
"""How an example stands to the spurious rule. Training mixes `following` with `other`."""


class Puzzle(ABC):
    """One example of a reasoning task. It asks one or more questions, each with one answer."""

    choices: ClassVar[tuple[int, ...]]
    """The possible answers."""

    @property
    @abstractmethod
    def text(self) -> str:
        """The example as a person, or a language model, reads it."""

    @property
    @abstractmethod
    def tokens(self) -> tuple[tuple[int, ...], ...] | tuple[int, ...]:
        """The example as the small network reads it."""

    @property
    @abstractmethod
    def answers(self) -> tuple[int, ...]:
        """The true answers, in the order in which they can be worked out."""

    @property
    @abstractmethod
    def identity(self) -> tuple[int, ...]:
        """Equal for two examples that differ only in how they are written."""

    @property
    def written(self) -> tuple[int, ...]:
        """Which of `answers` each question of the text asks for."""
        return (0,)

    @property
    def anchors(self) -> tuple[int, ...]:
        """The character of `text` that each question is about. Empty if it is the whole text."""
        return ()
