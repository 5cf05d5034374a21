"""Everything that decides the outcome of a run of the starvation paper."""

from dataclasses import dataclass, fields, replace
from typing import Any

from nesy.errors import NesyError, check_choice, check_share, check_whole
from nesy.starvation.puzzles.sets import MOST_EXAMPLES
from nesy.starvation.recipes import Recipe
from nesy.starvation.selection import SELECTIONS
from nesy.starvation.tasks import TABLE, TASKS, Plan, task_named

TEST_SIZE = 2000
MOST_TEST_EXAMPLES = 100_000
_OPTIONAL = ("epochs", "counterexamples", "method", "finetune")
_LEAST_SCORING_STEPS = 60


@dataclass(frozen=True, repr=False)
class Config:
    """The seed fixes the training set, the first weights and the batch order."""

    task: str
    """A named task, or `table` for a user's own."""
    size: int
    share: float | None
    """Of a reasoning task's examples, those that follow the spurious rule; None draws uniformly.
    In vision and language, the share of one class that has the cue. A table keeps its own."""
    selection: str = "random"
    seed: int = 0
    recipe: str = "small"
    start: int | None = None
    """In vision and language, the size of the random set that selection adds to."""
    steps: int | None = None
    """This and the next two are the recipe's own where they are None."""
    lr: float | None = None
    weight_decay: float | None = None
    test_size: int = TEST_SIZE
    """Examples in each test set, or at most that many in each group."""
    weights: str | None = None
    """None for the recipe's own pretrained model."""
    data: str | None = None
    """A checksum of the user's data."""
    epochs: int | None = None
    """In place of the recipe's own length."""
    counterexamples: float = 0.0
    """In vision and language, the share of each other class that has the cue too."""
    method: str | None = None
    """A remedy, as in `groups`. None trains as the paper does."""
    finetune: bool = False
    """Whether a table's pretrained encoder is trained too."""

    def __post_init__(self) -> None:
        task = task_named(self.task)
        check_choice("recipe", self.recipe, task.plans)
        check_choice("selection", self.selection, SELECTIONS)
        size = check_whole("the size", self.size, 1, MOST_EXAMPLES)
        start = size if self.start is None else check_whole("the start", self.start, 1, size)
        reasoning = task.reasoning
        if reasoning and (self.selection != "random" or self.start is not None):
            raise NesyError(
                f"{self.task} draws its examples at random. "
                "A selection and a start are for a table, or a task of vision or language."
            )
        if self.steps is not None and self.epochs is not None:
            raise NesyError("give a number of steps or of epochs, not both")
        if self.share is None and not reasoning and task is not TABLE:
            raise NesyError(f"{self.task} needs a share from 0 to 1. With 0, nothing has the cue.")
        if self.weights is not None and self.plan.weights is None:
            raise NesyError(
                f"the small recipe of {self.task} has no pretrained model. "
                "Choose the paper recipe, or give no weights."
            )
        recipe = self.training
        # One spelling for each run, in plain numbers, so that a stored run is found again.
        plain = {
            "size": size,
            "start": None if reasoning else start,
            "selection": "random" if start == size else self.selection,
            "share": None if self.share is None else check_share("the share", self.share),
            "seed": check_whole("the seed", self.seed, 0, 2**63 - 1),
            "steps": recipe.steps and int(recipe.steps),
            "epochs": None if recipe.epochs == self.plan.recipe.epochs else recipe.epochs,
            "counterexamples": check_share("the counterexamples", self.counterexamples),
            "lr": float(recipe.lr),
            "weight_decay": float(recipe.weight_decay),
            "test_size": check_whole("the test size", self.test_size, 1, MOST_TEST_EXAMPLES),
            "weights": self.weights or self.plan.weights,
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        """It names a run's checkpoint, so the optional fields show only where they are set."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        shown = (f"{k}={v!r}" for k, v in values.items() if v or k not in _OPTIONAL)
        return f"Config({', '.join(shown)})"

    @property
    def unseeded(self) -> "Config":
        """What the seeds of one recipe share."""
        return replace(self, seed=0)

    @property
    def setting(self) -> str:
        """The task and the share, in a few words."""
        if self.task not in TASKS:
            return "your table"
        share = "no spurious rule" if self.share is None else f"share {self.share:g}"
        others = f", counterexamples {self.counterexamples:g}" if self.counterexamples else ""
        return f"{self.task}, {share}{others}"

    @property
    def plan(self) -> Plan:
        return task_named(self.task).plans[self.recipe]

    @property
    def training(self) -> Recipe:
        """The recipe, with this run's changes."""
        changes: dict[str, Any] = {"lr": self.lr, "weight_decay": self.weight_decay}
        changes = {name: value for name, value in changes.items() if value is not None}
        if self.steps is not None:
            changes |= {"steps": self.steps, "epochs": None}
        elif self.epochs is not None:
            changes |= {"steps": None, "epochs": self.epochs}
        return replace(self.plan.recipe, **changes)

    def scoring(self, pool: int, epochs: int | None = None) -> tuple[Recipe, int]:
        """How the network that scores a pool of this size is trained, and for how many steps."""
        if self.plan.scoring_epochs is None:
            steps = round(self.training.steps_for(pool) * self.plan.scored_after)
            return self.training, max(1, steps)
        usual = self.plan.scoring_epochs
        recipe = replace(self.training, steps=None, epochs=usual if epochs is None else epochs)
        steps = max(0 if epochs else _LEAST_SCORING_STEPS, recipe.steps_for(pool))
        return replace(recipe, steps=steps, epochs=None), steps
