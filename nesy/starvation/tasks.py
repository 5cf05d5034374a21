"""The six tasks, and the two recipes of each."""

from dataclasses import dataclass

from nesy.starvation.recipes import Recipe

BERT = "google-bert/bert-base-uncased"
RESNET = "timm/resnet50.a1_in1k"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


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


@dataclass(frozen=True)
class Task:
    """A spurious rule, the share of the data that shows it by default, and a plan per recipe."""

    rule: str
    share: float
    plans: dict[str, Plan]

    @property
    def reasoning(self) -> bool:
        """Are its examples generated, and not chosen from a pool?"""
        return self.plans["small"].scored_after == 0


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


_LEGO = Plan(_small(2500, 1.0), "a small transformer", (1000, 4000, 16000, 64000))
_RESNET = Recipe(epochs=25, optimiser="sgd", weight_decay=1e-4, mixed_precision=True)
_NLI = Recipe(epochs=20, lr=2e-5, batch_size=32, schedule="linear", mixed_precision=True)
_QUICK = Recipe(steps=400, weight_decay=0.01)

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
            "paper": Plan(_RESNET, "ResNet-50", _doubling(1000), RESNET, scored_after=10 / 25),
        },
    ),
    "celeba": Task(
        "only men wear glasses",
        0.1,
        {
            "small": Plan(_QUICK, "LeNet", _doubling(1000), scored_after=10 / 25),
            "paper": Plan(_RESNET, "ResNet-50", _doubling(1000), RESNET, scored_after=10 / 25),
        },
    ),
    "multinli": Task(
        "only contradictions have negation words",
        0.15,
        {
            "small": Plan(_QUICK, "a head on a frozen encoder", _doubling(300), MINILM, 5 / 20),
            "paper": Plan(_NLI, "BERT", _doubling(6000), BERT, scored_after=5 / 20),
        },
    ),
}
