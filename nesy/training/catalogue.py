"""The models, methods, losses, optimisers and encoders that a setting can name."""

from collections.abc import Mapping
from typing import Any

from torch import nn, optim

from nesy.errors import NesyError, check_choice
from nesy.losses import LOSSES
from nesy.models import MODELS, ConceptModel
from nesy.settings import declares
from nesy.training.encoders import ENCODERS
from nesy.training.methods import METHODS, Method
from nesy.training.parts import name_of, unwrapped

PRESETS = {
    "remapping-mixture": ("independent", "remapping-mixture"),
    "ensemble": ("independent", "ensemble"),
    "bears": ("independent", "bears"),
}
"""Names of models that stand for an architecture and a method."""


def _optimiser(kind: Any, **fixed: Any) -> Any:
    """One that treats every weight alone, so that seeds can be stacked."""
    return declares(stackable=True)(lambda weights, **rates: kind(weights, **fixed, **rates))


NAMED: dict[str, Mapping[str, Any]] = {
    "model": MODELS,
    "method": METHODS,
    "loss": LOSSES,
    "optimiser": {
        "adam": _optimiser(optim.Adam, fused=True),
        "adamw": _optimiser(optim.AdamW, fused=True),
        "sgd": _optimiser(optim.SGD, momentum=0.9),
    },
    "encoder": ENCODERS,
    "data": {},
}
"""The settings that take code or data of the user's own, and what each can name of ours."""

_KINDS = {"model": ConceptModel, "method": Method}


def name_for(role: str, given: Any) -> str | None:
    """The name by which a record knows the value of a setting."""
    if given is None or isinstance(given, str):
        return given
    for name, code in NAMED[role].items():
        if code is given and is_our_name(role, name):
            return name
    name = name_of(given)
    return f"{name} (yours)" if is_our_name(role, name) else name


def is_our_name(role: str, name: str) -> bool:
    """A user may have added their own code to a table such as `MODELS`."""
    if name in NAMED[role]:
        return str(getattr(NAMED[role][name], "__module__", "")).startswith("nesy.")
    return role == "model" and name in PRESETS


def check_code(role: str, given: Any) -> None:
    """Refuse an unknown name, or code that cannot be this setting."""
    if isinstance(given, str):
        check_choice(role, given, [*NAMED[role], *(PRESETS if role == "model" else ())])
        return
    inner = unwrapped(given)
    kind = _KINDS.get(role)
    if kind and not (isinstance(inner, type) and issubclass(inner, kind)):
        found = f"the class {name_of(inner)}" if isinstance(inner, type) else "an instance"
        raise NesyError(
            f"the {role} must be a name, or a subclass of {kind.__name__}, and not "
            f"{found if callable(inner) else repr(given)}. Give any hyperparameters with "
            "functools.partial."
        )
    if not callable(given):
        raise NesyError(f"the {role} must be a name, a class or a function, and not {given!r}")
    owner = getattr(inner, "__self__", inner)
    if (
        role == "loss"
        and isinstance(owner, nn.Module)
        and any(w.requires_grad for w in owner.parameters())
    ):
        raise NesyError(
            f"the loss {name_of(given)} has weights, which would not be trained. Put them in a "
            "model that overrides `objective`, or freeze them with requires_grad_(False)."
        )
