"""The named tasks, and the recipes of each."""

from dataclasses import dataclass

from nesy.errors import check_choice
from nesy.models.text import MINILM
from nesy.starvation.recipes import Recipe

BERT = "google-bert/bert-base-uncased"
RESNET = "timm/resnet50.a1_in1k"
RESNET_18 = "timm/resnet18.a1_in1k"


@dataclass(frozen=True)
class Plan:
    """A recipe, with the network that it trains and the sizes that it runs by default."""

    recipe: Recipe
    network: str
    sizes: tuple[int, ...]
    weights: str | None = None
    """The pretrained model, by its name on the Hugging Face Hub."""
    scored_after: float = 0
    """In vision and language, how much of the recipe a network gets before it scores the pool."""
    scoring_epochs: int | None = None
    """In its place, a whole training of this length, however long the runs are."""
    keep_best: bool = True
    """Whether a run ends with its best weights on the validation split, or with its last."""


@dataclass(frozen=True)
class Task:
    """A spurious rule, the share of the data that shows it by default, and a plan per recipe."""

    rule: str
    share: float
    plans: dict[str, Plan]

    @property
    def reasoning(self) -> bool:
        """Are its examples generated, and not chosen from a pool?"""
        return not (self.plans["small"].scored_after or self.plans["small"].scoring_epochs)


def _small(steps: int, weight_decay: float) -> Recipe:
    return Recipe(
        steps=steps,
        lr=3e-3,
        weight_decay=weight_decay,
        batch_size=128,
        schedule="cosine",
        warmup=0.05,
        clip=1.0,
    )


def _doubling(start: int) -> tuple[int, ...]:
    return tuple(start * 2**times for times in range(4))


def _bert(start: int) -> Plan:
    recipe = Recipe(epochs=100, lr=5e-5, batch_size=1000, schedule="cosine", mixed_precision=True)
    return Plan(recipe, "BERT", _doubling(start), BERT)


def _vision(start: int) -> Plan:
    recipe = Recipe(epochs=25, optimiser="sgd", weight_decay=1e-4, mixed_precision=True)
    return Plan(recipe, "ResNet-50", _doubling(start), RESNET, scored_after=10 / 25)


def _language(start: int) -> Plan:
    recipe = Recipe(epochs=20, lr=2e-5, batch_size=32, schedule="linear", mixed_precision=True)
    return Plan(recipe, "BERT", _doubling(start), BERT, scored_after=5 / 20)


_LEGO = Plan(_small(2500, 1.0), "a small transformer", (1000, 4000, 16000, 64000))
_QUICK = Recipe(steps=400, weight_decay=0.01)
_PHOTOGRAPHS = Plan(
    Recipe(epochs=6, lr=5e-4, schedule="cosine"),
    "the middle of a ResNet, fine-tuned",
    (500, 1000, 2000),
    RESNET_18,
    scoring_epochs=2,
    keep_best=False,
)
_REVIEWS = Plan(
    Recipe(epochs=3, lr=3e-4, batch_size=32, schedule="linear"),
    "the last two layers of a text encoder, fine-tuned",
    (250, 500, 1000),
    MINILM,
    scoring_epochs=1,
    keep_best=False,
)

TASKS = {
    "lego-pair": Task("q is always not p", 0.6, {"small": _LEGO, "paper": _bert(30_000)}),
    "lego-constant": Task("q is always 1", 0.1, {"small": _LEGO, "paper": _bert(4000)}),
    "pvr": Task(
        "the answer is (the last hop + 3) % 9 + 1",
        0.9,
        {
            "small": Plan(_small(1000, 0.1), "a small attention network", (500, 1000, 2000, 8000)),
            "paper": _bert(37_500),
        },
    ),
    "digits": Task(
        "only nines have a mark",
        0.9,
        {
            "small": Plan(_QUICK, "LeNet", _doubling(200), scored_after=10 / 25),
            "paper": _vision(1000),
        },
    ),
    "celeba": Task(
        "only men wear glasses",
        0.1,
        {
            "small": Plan(_QUICK, "LeNet", _doubling(1000), scored_after=10 / 25),
            "paper": _vision(1000),
        },
    ),
    "multinli": Task(
        "only contradictions have negation words",
        0.15,
        {
            "small": Plan(_QUICK, "a head on a frozen encoder", _doubling(300), MINILM, 5 / 20),
            "paper": _language(6000),
        },
    ),
    "cars-and-trucks": Task(
        "only cars have a line", 0.1, {"small": _PHOTOGRAPHS, "paper": _vision(500)}
    ),
    "cebab": Task(
        "only bad reviews have negation words", 0.6, {"small": _REVIEWS, "paper": _language(250)}
    ),
}

_OWN = Plan(Recipe(epochs=5), "a classifier", (), "mlp", scoring_epochs=2, keep_best=False)
TABLE = Task("the cue goes with a label", 0, {"small": _OWN})
"""Stands for a user's table, which settles its own encoder, sizes and length of training."""


def task_named(name: str) -> Task:
    if name == "table":
        return TABLE
    check_choice("task", name, TASKS)
    return TASKS[name]
