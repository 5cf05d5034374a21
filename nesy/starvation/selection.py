"""Growing a training set, while each group keeps its share."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from random import Random
from typing import Any

import torch
from torch import Tensor

from nesy.errors import NesyError, check_choice, check_whole

SELECTIONS = ("typical", "random", "atypical")


def select(
    errors: Any,
    groups: Any,
    size: int,
    selection: str = "typical",
    *,
    start: Any = (),
    seed: int = 0,
) -> Tensor:
    """The indices of `size` examples of a pool: those of `start`, and then the ones added.

    `errors` and `groups` have one entry for each example of the pool. A group is any name or
    number, such as a class and whether it has the cue. Each keeps the share that it has in
    `start`, or in the pool if there is no start. Within a group, `typical` adds the lowest errors,
    `atypical` the highest, and `random` ignores them.
    """
    check_choice("selection", selection, SELECTIONS)
    names, kept = _listed(groups), _listed(start)
    rng = Random(f"select {check_whole('the seed', seed, 0)}")
    # Shuffled first, so that equal errors are not taken in the pool's order.
    order = rng.sample(range(len(names)), len(names))
    if selection != "random":
        scores = torch.as_tensor(errors, dtype=torch.float64)
        if scores.shape != (len(names),) or scores.isnan().any():
            raise NesyError(f"errors must be {len(names)} numbers, one for each entry of groups")
        order.sort(key=scores.tolist().__getitem__, reverse=selection == "atypical")
    taken = {check_whole("an index in start", index, 0, len(names) - 1) for index in kept}
    if len(taken) < len(kept):
        raise NesyError("start lists an example twice")
    if check_whole("the size", size, max(len(kept), 1)) > len(names):
        raise NesyError(f"the pool has {len(names):,} examples, so the size cannot be {size:,}")
    have = Counter(names[index] for index in kept)
    wanted = apportion(have or Counter(names), size)
    check_supply(wanted, Counter(names))
    piles = defaultdict(list)
    for index in order:
        if index not in taken:
            piles[names[index]].append(index)
    added = [i for name, count in wanted.items() for i in piles[name][: count - have[name]]]
    return torch.tensor([*kept, *added])


def apportion(weights: Mapping[Any, int], size: int) -> dict[Any, int]:
    """Split `size` in proportion to `weights`. The largest remainders round up."""
    total = sum(weights.values())
    counts = {name: size * weight // total for name, weight in weights.items()}
    by_remainder = sorted(weights, key=lambda name: -(size * weights[name] % total))
    for name in by_remainder[: size - sum(counts.values())]:
        counts[name] += 1
    return counts


def check_supply(wanted: Mapping[Any, int], pool: Mapping[Any, int]) -> None:
    """Refuse to take more of a group than the pool has."""
    size = sum(wanted.values())
    asked = [name for name, count in wanted.items() if count]
    name = min(asked, key=lambda name: pool.get(name, 0) / wanted[name])
    if (supply := pool.get(name, 0)) < wanted[name]:
        most = size * supply // wanted[name]
        advice = f"Use a size of at most {most:,}" if most else "Add examples of it"
        raise NesyError(
            f"a size of {size:,} needs {wanted[name]:,} examples of the group {name!r}, but the "
            f"pool has {supply:,}. {advice}, or give that group a smaller share."
        )


def _listed(values: Any) -> Sequence[Any]:
    """Tensors hash by identity, so their entries become plain numbers and tuples."""

    def plain(value: Any) -> Hashable:
        value = value.tolist() if hasattr(value, "tolist") else value
        return tuple(map(plain, value)) if isinstance(value, list | tuple) else value

    return [plain(value) for value in (values.tolist() if hasattr(values, "tolist") else values)]
