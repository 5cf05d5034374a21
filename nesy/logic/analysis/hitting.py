"""The smallest set that meets each of several sets. All are bit masks."""

from collections import Counter
from collections.abc import Collection

from nesy.logic.analysis.clock import Clock
from nesy.logic.diagrams.bits import mask_of, members, minimal


def greedy_hitting_set(sets: Collection[int]) -> list[int]:
    """Elements that meet every set, each the one that meets most of those left."""
    chosen = []
    while sets:
        tally = Counter(element for one in sets for element in members(one))
        chosen.append(min(tally, key=lambda element: (-tally[element], element)))
        sets = [one for one in sets if not one >> chosen[-1] & 1]
    return chosen


def smallest_hitting_set(sets: Collection[int], clock: Clock) -> int:
    """Exact, by branch and bound."""
    least = minimal(sets, clock.tick)
    # Of elements that meet the same sets, one is enough.
    meets: dict[int, int] = {}
    for index, one in enumerate(least):
        for element in members(one):
            meets[element] = meets.get(element, 0) | 1 << index
    useful = mask_of({meets[element]: element for element in sorted(meets, reverse=True)}.values())
    least = [one & useful for one in least]
    best = mask_of(greedy_hitting_set(least))

    def search(chosen: int, left: list[int]) -> None:
        nonlocal best
        clock.tick()
        left.sort(key=int.bit_count)
        needed, covered = chosen.bit_count(), 0
        for one in left:
            if not one & covered:
                needed, covered = needed + 1, covered | one
        if needed >= best.bit_count():
            return
        if not left:
            best = chosen
            return
        excluded = 0
        for element in sorted(members(left[0]), key=lambda element: -meets[element].bit_count()):
            rest = [one & ~excluded for one in left if not one >> element & 1]
            if all(rest):
                search(chosen | 1 << element, rest)
            excluded |= 1 << element

    search(0, least)
    return best
