"""The rate and the weight decay, where an optimiser of the user's own sets them itself."""

import inspect
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from torch import Tensor
from torch.optim import Optimizer

from nesy.errors import NesyError

RATES = ("lr", "weight_decay")


def fixed_rates(optimiser: Any, chosen: Mapping[str, Any]) -> dict[str, float]:
    """Those that a `functools.partial` holds. They must agree with the `chosen` settings."""
    keywords = optimiser.keywords if isinstance(optimiser, partial) else {}
    fixed = {name: float(keywords[name]) for name in RATES if name in keywords}
    for name, value in fixed.items():
        if chosen.get(name, value) != value:
            raise _clash(name, chosen[name], [value])
    return fixed


def make_optimiser(
    make: Any, rates: Mapping[str, float], chosen: Iterable[str], weights: Iterable[Tensor]
) -> Optimizer:
    """Pass the `rates` that `make` takes. Those that were `chosen` must have some effect."""
    weights = list(weights)
    parameters = inspect.signature(make).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())

    def made(rates: Mapping[str, float]) -> Any:
        taken = {name: rate for name, rate in rates.items() if takes_any or name in parameters}
        return make(iter(weights), **taken)

    optimiser: Optimizer = made(rates)
    for name in chosen:
        used = [group.get(name, 0) for group in optimiser.param_groups]
        if rates[name] in used:
            continue
        # Each group may have a multiple of it.
        doubled = made({**rates, name: 2 * rates[name]})
        if used == [group.get(name, 0) for group in doubled.param_groups]:
            raise _clash(name, rates[name], used)
    return optimiser


def _clash(name: str, chosen: float, used: list[float]) -> NesyError:
    return NesyError(
        f"the setting {name}={chosen} clashes with the optimiser, which sets its own {name}: "
        f"{', '.join(map(str, used))}. Give it in one place."
    )
