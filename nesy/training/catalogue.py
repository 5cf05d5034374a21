"""The models, methods, losses, optimisers and encoders that a setting can name."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from torch import nn, optim

from nesy.logic.errors import NesyError, check_choice
from nesy.losses import LOSSES
from nesy.models import MODELS, Backbone, ConceptModel, LeNetEncoder, MLPEncoder
from nesy.runs.fingerprints import Fingerprint, file_digest
from nesy.settings import Settings, declares, settled_family
from nesy.training.methods import METHODS, Method
from nesy.training.parts import Part, name_of, unwrapped
from nesy.training.sources import as_source, data_part, fields_for

PRESETS = {
    "remapping-mixture": ("independent", "remapping-mixture"),
    "ensemble": ("independent", "ensemble"),
    "bears": ("independent", "bears"),
}
"""Names of models that stand for an architecture and a method."""

MATCHING_FAMILY = {name: model.remappings or "shared" for name, model in MODELS.items()}
"""The smallest family that holds every remapping that a model can express."""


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
    "encoder": {"lenet": LeNetEncoder, "mlp": MLPEncoder},
    "data": {},
}
"""The settings that take code or data of the user's own, and what each can name of ours."""

_KINDS = {"model": ConceptModel, "method": Method}


def with_names(settings: Settings, known: tuple[Part, ...]) -> dict[str, Any]:
    """The fields of a config, with a name for each thing that was given, and the things as `parts`.

    A name of a `known` part stays as it is, so that a stored config opens no file.
    """
    fields, parts = {**vars(settings)}, []
    for role in (role for role in NAMED if fields[role] is not None):
        given = fields[role]
        stored = (p for p in known if isinstance(given, str) and (p.role, p.name) == (role, given))
        if (part := next(stored, None)) is None and role == "data":
            source = as_source(settings.program, given)
            fields |= fields_for(settings.program, source, fields)
            part = data_part(fields["program"], source, settings.features)
        part = part or _code_part(role, given)
        fields[role] = part.name
        parts += [part] if part.digest else []
    model, method = fields["model"], fields["method"]
    if model in PRESETS and method not in (None, PRESETS[model][1]):
        raise NesyError(
            f"the model {model} has a method already. With the method {method}, name an "
            "architecture, such as independent."
        )
    return fields | {
        "model": next((name for name, pair in PRESETS.items() if pair == (model, method)), model),
        "method": None if method == "single" else method,
        "family": settled_family(fields["program"], fields["family"]),
        "parts": tuple(parts),
    }


def _code_part(role: str, given: Any) -> Part:
    """What a name, a class or a function stands for. One of ours has no digest."""
    named = NAMED[role]
    if role == "encoder" and isinstance(given, str) and given not in named:
        folder = Path(given).expanduser()
        files = sorted(folder.iterdir()) if given and folder.is_dir() else []
        name, given = given, pretrained(given, *map(file_digest, files))
    elif isinstance(given, str):
        check_choice(role, given, [*named, *(PRESETS if role == "model" else ())])
        if is_our_name(role, given):
            return Part(role, given, "")
        name, given = given, named[given]
    elif ours := [name for name in named if named[name] is given and is_our_name(role, name)]:
        return Part(role, ours[0], "")
    else:
        _check_kind(role, given)
        name = f"{name} (yours)" if is_our_name(role, name := name_of(given)) else name
    return Part(role, name, Fingerprint(given).digest, given)


@lru_cache(maxsize=2)
def pretrained(name: str, *contents: bytes | None) -> Backbone:
    """Loaded once for all the configs of a sweep, and again if its folder's contents change."""
    return Backbone.named(name)


def is_our_name(role: str, name: str) -> bool:
    """A user may have added their own code to a table such as `MODELS`."""
    if name in NAMED[role]:
        return str(getattr(NAMED[role][name], "__module__", "")).startswith("nesy.")
    return role == "model" and name in PRESETS


def _check_kind(role: str, given: Any) -> None:
    inner, kind = unwrapped(given), _KINDS.get(role)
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
