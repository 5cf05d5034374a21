"""Which concept values to label, so that only the identity is left."""

from contextlib import suppress
from dataclasses import dataclass

from nesy.logic.analysis.clock import OutOfBudgetError
from nesy.logic.analysis.hitting import smallest_hitting_set
from nesy.logic.analysis.remappings import RemappingSet
from nesy.logic.analysis.remappings.merges import Merges
from nesy.logic.diagrams.bits import mask_of, members


@dataclass(frozen=True)
class LabelPlan:
    """Values that no shortcut leaves all in place."""

    values: tuple[tuple[str | None, int], ...]
    """Each concept's name and a value. Any concept that shares its map will do as well, and under
    `shared` the name is None."""
    smallest: bool
    """Whether it is proved that no fewer will do."""


def plan_labels(remappings: RemappingSet) -> LabelPlan:
    """Alternate between the smallest set that exposes the shortcuts met so far, and one it misses.

    Labelling every seen value always works, so a search that is cut short still gives a plan.
    """
    seen = remappings.seen.values
    # Of the concepts that share a pin, the first that shows its value.
    shown_by = {remappings.pin(i, v): i for i in reversed(range(len(seen))) for v in seen[i]}
    pins = list(shown_by)
    pins.sort(key=lambda pin: (pin.concept or 0, pin.value))
    place = {pin: index for index, pin in enumerate(pins)}
    everything = enough = (1 << len(pins)) - 1

    def missed_by(chosen: int) -> int:
        """What is moved by some shortcut that keeps `chosen`, or 0."""
        shortcut = remappings.shortcut_keeping({pins[index] for index in members(chosen)})
        return mask_of(place[pin] for pin in remappings.pins_moved_by(shortcut)) if shortcut else 0

    def narrowed(moved: int) -> int:
        """A shortcut that moves less says more about what must be labelled."""
        for index in members(moved):
            if moved >> index & 1:
                moved = missed_by(everything & ~moved | 1 << index) or moved
        return moved

    proved, met = False, list[int]()
    with suppress(OutOfBudgetError), remappings.clock.allow():
        remappings.require_exact()
        for index in reversed(range(len(pins))):
            if moved := missed_by(enough & ~(1 << index)):
                met.append(moved)
            else:
                enough &= ~(1 << index)
        met = [narrowed(moved) for moved in met]
        while not proved:
            chosen = smallest_hitting_set(met, remappings.clock)
            proved = chosen.bit_count() == enough.bit_count()
            while not proved and (moved := missed_by(chosen)):
                met.append(narrowed(moved))
                chosen |= met[-1] & -met[-1]
            enough = min(enough, chosen, key=int.bit_count)
    names = remappings.program.names
    chosen_pins = (pins[index] for index in members(enough))
    named = ((None if p.concept is None else names[shown_by[p]], p.value) for p in chosen_pins)
    return LabelPlan(tuple(named), proved)


def plan_against(merges: Merges) -> LabelPlan:
    """A value with no label can be read as one that has, so both of each pair need one."""
    names, shown_by = merges.program.names, {}
    for concept, value in sorted(merges.movable(), reverse=True):
        shown_by[merges.pin(concept, value)] = names[concept]
    pins = sorted(shown_by, key=lambda pin: (pin.concept or 0, pin.value))
    named = ((None if pin.concept is None else shown_by[pin], pin.value) for pin in pins)
    return LabelPlan(tuple(named), merges.exact and (merges.one_at_a_time or not pins))
