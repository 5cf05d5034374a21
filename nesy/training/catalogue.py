"""The models, methods, losses, optimisers and encoders that a setting can name."""

from collections.abc import Mapping
from typing import Any

from torch import nn, optim

from nesy.errors import NesyError, check_choice
from nesy.losses import LOSSES
from nesy.models import MODELS, ConceptModel
from nesy.runs.fingerprints import Fingerprint
from nesy.settings import Settings, declares, settled_family
from nesy.training.input_encoders import ENCODERS, InputEncoders, by_input, contents_of, pretrained
from nesy.training.methods import METHODS, Method
from nesy.training.parts import Part, name_of, unwrapped
from nesy.training.sources import as_source, data_part, fields_for, with_encoders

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
    "encoder": ENCODERS,
    "data": {},
}
"""The settings that take code or data of the user's own, and what each can name of ours."""

_KINDS = {"model": ConceptModel, "method": Method}


def with_names(settings: Settings, known: tuple[Part, ...]) -> dict[str, Any]:
    """The fields of a config, with a name for each thing that was given, and the things as `parts`.

    A name of a `known` part stays as it is, so that a stored config opens no file.
    """
    fields = {**vars(settings)}
    named = (
        p for p in known[::-1] if isinstance(given := fields.get(p.role), str) and given == p.name
    )
    parts = {part.role: part for part in named}
    earlier = (part.thing for part in known if isinstance(part.thing, InputEncoders))
    if fields["data"] is not None and "data" not in parts:
        source = as_source(settings.program, fields["data"], fields)
        kept = {"encoder": parts["encoder"].thing} if "encoder" in parts else {}
        fields |= fields_for(settings.program, source, fields | kept)
        parts["data"] = data_part(fields["program"], source, fields)
        if isinstance(fields["encoder"], InputEncoders):
            parts.pop("encoder", None)
    elif "encoder" not in parts and (encoders := next(earlier, None)):
        fields |= with_encoders(settings.program, encoders.kinds, fields)
    for role in (role for role in NAMED if fields[role] is not None or role in parts):
        parts[role] = parts.get(role) or _code_part(role, fields[role])
        fields[role] = parts[role].name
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
        "parts": tuple(parts[role] for role in NAMED if role in parts and parts[role].digest),
    }


def _code_part(role: str, given: Any) -> Part:
    """What a name, a class or a function stands for. One of ours has no digest."""
    named = NAMED[role]
    if isinstance(given, InputEncoders):
        name = given.name
    elif role == "encoder" and by_input(given) is not None:
        raise NesyError("encoders are set one by one for a table with columns of texts or paths")
    elif role == "encoder" and isinstance(given, str) and given not in named:
        name, given = given, pretrained(given, *contents_of(given))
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
