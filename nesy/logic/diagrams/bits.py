"""Small sets of small numbers, as the bits of an integer."""

from collections.abc import Callable, Iterable, Iterator


def members(mask: int) -> Iterator[int]:
    """The numbers in `mask`, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(numbers: Iterable[int]) -> int:
    """The mask that holds `numbers`."""
    mask = 0
    for number in numbers:
        mask |= 1 << number
    return mask


def minimal(masks: Iterable[int], tick: Callable[[], None]) -> list[int]:
    """Those that hold no other, the smallest first."""
    kept: list[int] = []
    for mask in sorted(set(masks), key=lambda mask: (mask.bit_count(), mask)):
        tick()
        if not any(other & mask == other for other in kept):
            kept.append(mask)
    return kept
