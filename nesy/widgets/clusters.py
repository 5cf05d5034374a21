"""A search over clusters of digits, beside gradient descent. Both run in the reader's browser."""

from functools import partial
from itertools import islice
from typing import Any, final

import torch

from nesy.datasets import ImageTuples
from nesy.errors import check_whole
from nesy.logic import Program
from nesy.runs.devices import repeatable
from nesy.training.concept_labels.clusters import clusterings, plain_features
from nesy.widgets.base import Widget
from nesy.widgets.digits import shades, small_digits

_KINDS = 4
_LONGEST = 7


@final
class ClusterSearch(Widget):
    """Is a sum of `length` digits odd? A network and a search over clusters each try to learn it.

    The digits run from 0 to 3, and `seed` is that of their clusters.
    """

    kind = "clusters"

    def __init__(self, length: int = 7, *, seed: int = 0) -> None:
        check_whole("the number of digits", length, 2, _LONGEST)
        check_whole("the seed", seed, 0)
        super().__init__(
            {"length": length, "longest": _LONGEST, **_clusters(seed)},
            "<p>With scripts on, gradient descent and a search over clusters of digits both try "
            "here to learn whether a sum is odd. On long sums, only the search succeeds.</p>",
        )

    def respond(self, question: dict[str, Any]) -> dict[str, Any]:
        return small_digits(question["digit"])


def _clusters(seed: int) -> dict[str, Any]:
    """The number of clusters, and for each digit and split the cluster of each of its images."""
    piles = [shades(digit) for digit in range(_KINDS)]
    pool = torch.cat([images for pile in piles for images in pile.values()]) / 15
    indices = torch.arange(len(pool))[:, None]
    unknown = torch.full_like(indices, -1)
    examples = ImageTuples(pool, indices, unknown[:, 0], unknown)
    program = Program("a", values=_KINDS)
    with repeatable(seed, torch.device("cpu")):
        levels = clusterings(program, "shared", partial(plain_features, examples), len(pool))
    finest = levels[-1].members.flatten().tolist()
    unread = iter(finest)
    members = [
        {split: list(islice(unread, len(images))) for split, images in pile.items()}
        for pile in piles
    ]
    return {"clusters": max(finest) + 1, "members": members}
