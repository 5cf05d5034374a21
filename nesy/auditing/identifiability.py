"""What the program and the family alone say: which values labels could ever identify."""

from collections.abc import Collection, Hashable
from contextlib import suppress

import torch

from nesy.distributions.circuit import circuit
from nesy.errors import LimitError
from nesy.logic import Program
from nesy.logic.analysis.analyser import Analysis
from nesy.logic.layout import Block, blocks_and_kinds
from nesy.models.remapping_table import RemappingTable


def movable(analysis: Analysis) -> dict[str, tuple[int, ...]] | None:
    """For each concept, the values that some shortcut changes. None if time runs out."""
    found, names = analysis.found, enumerate(analysis.program.names)
    with suppress(LimitError), found.clock.allow():
        found.require_exact()
        pairs = sorted(found.movable())
        return {name: tuple(value for at, value in pairs if at == i) for i, name in names}
    return None


def rules_out_all(analysis: Analysis, verified: Collection[tuple[str, int]]) -> bool:
    """Does every shortcut change one of these values?"""
    found = analysis.found
    if verified and found.exact and not mixes_concepts(found.program, found.family):
        with suppress(LimitError), found.clock.allow():
            return found.shortcut_keeping(found.pins(verified)) is None
    return False


def ceilings(analysis: Analysis, table: RemappingTable | None) -> list[float | None]:
    """Each concept's mean confidence under the equal mixture, with seen worlds equally likely."""
    if table is None or not analysis.exact:
        return [None] * len(analysis.program.sizes)
    shares = torch.nn.functional.one_hot(table.maps, table.maps.shape[2]).double().mean(0)
    is_seen = table.program.with_beta(table.program.support)
    values = circuit(is_seen, shares).value_shares[is_seen.index(1)]
    return [*(values * shares.amax(2)).sum(1).tolist()]


def networks(program: Program, family: str) -> list[list[Block]]:
    """For each network, the blocks of concepts that it reads, one block at a time."""
    by_kind: dict[Hashable, list[Block]] = {}
    for block, kind in blocks_and_kinds(program, family).items():
        by_kind.setdefault(kind, []).append(block)
    return list(by_kind.values())


def mixes_concepts(program: Program, family: str) -> bool:
    """Can a value be read rightly in one world, and wrongly in another, by the same network?"""
    return family == "any" or (family == "inputs" and len(program.inputs) < len(program.sizes))


def widening(program: Program, assumed: str) -> list[str]:
    """The assumed family, then those that hold it, the narrowest first. `any` holds them all.

    `typed` and `inputs` are offered only where the program declares what they need. The families
    are no chain: neither of `inputs` and `separate` holds the other.
    """
    if mixes_concepts(program, assumed):
        return list(dict.fromkeys([assumed, "any"]))
    if assumed in ("separate", "permuted"):
        return list(dict.fromkeys([assumed, "permuted", "any"]))
    wider = [assumed]
    if assumed == "shared" and program.family != "shared":
        wider.append("typed")
    if mixes_concepts(program, "inputs"):
        wider.append("inputs")
    return [*wider, "separate", "permuted", "any"]
