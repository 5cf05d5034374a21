"""Building a saved model again."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from torch import Tensor, nn

from nesy.errors import NesyError
from nesy.models import MODELS, Backbone, LabelLayer
from nesy.models.label_layer import WithLabelLayer
from nesy.models.pretrained import Design, Frozen
from nesy.models.tempered import Tempered
from nesy.models.text import TextDesign
from nesy.runs import choose_device
from nesy.runs.devices import repeatable
from nesy.runs.writing import Folder
from nesy.training.class_predictor import ClassPredictor
from nesy.training.config import Config
from nesy.training.encoders import ENCODERS, from_design
from nesy.training.freezing import frozen_part
from nesy.training.input_encoders import InputEncoders
from nesy.training.networks import network
from nesy.training.parts import UNKNOWN
from nesy.training.predictor import Predictor
from nesy.training.resolving import resolve
from nesy.training.saving import About, AboutClassifier, as_trained, read_model


def load_model(
    path: Folder,
    *,
    model: Callable[..., nn.Module] | None = None,
    encoder: Any = None,
    method: Callable[..., Any] | None = None,
    device: str = "auto",
) -> Predictor | ClassPredictor:
    """Read what `run.save` wrote, or a report of `groups`.

    A file holds no code, so pass any `model`, `encoder` or `method` of your own again. Where
    each input has its own encoder, yours go in a dict by the inputs' names.
    """
    path, target = Path(path).expanduser(), choose_device(device)
    about, weights = read_model(path)
    if isinstance(about, AboutClassifier):
        with _fitting(path):
            restored = ClassPredictor.restore(about, weights, model, encoder)
        return replace(restored, model=restored.model.to(target))
    if model is None and about.config.part("model"):
        model = MODELS.get(about.config.model)
    with repeatable(0, torch.device("cpu")):
        if about.media:
            encoder = _input_encoders(path, about, encoder)
        elif about.backbone and encoder is None:
            encoder = from_design(about.backbone)
    config = _with_code(path, about.config, {"model": model, "encoder": encoder, "method": method})
    with _fitting(path), repeatable(0, torch.device("cpu")):
        built = _untrained(config, about, weights)
        built.load_state_dict(weights)
    return Predictor(built.to(target).eval(), **as_trained(replace(about, config=config)))


@contextmanager
def _fitting(path: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, KeyError, TypeError, ValidationError) as error:
        raise NesyError(f"the weights in {path} do not fit the model: {error}") from None


def _input_encoders(path: Path, about: About, own: Any) -> InputEncoders:
    """Inputs that had one pretrained encoder have one again."""
    program = about.config.program
    built: dict[str, nn.Module] = {}
    given = dict(own) if isinstance(own, Mapping) else {}
    for name, stored in zip(program.inputs, about.encoders, strict=False):
        if isinstance(stored, Design | TextDesign):
            if repr(stored) not in built:
                built[repr(stored)] = from_design(stored)
            given[name] = built[repr(stored)]
        elif stored in ENCODERS:
            given[name] = stored
        elif given.setdefault(name, None if isinstance(own, Mapping) else own) is None:
            raise NesyError(
                f"{path} needs your own encoder of {name}. Pass it again: "
                f"load_model(path, encoder={{{name!r}: ...}}), or --encoder module:Name."
            )
    return InputEncoders.of(program, [medium.kind for medium in about.media], given)


@torch.no_grad()
def _untrained(config: Config, about: About, weights: dict[str, Tensor]) -> nn.Module:
    inputs: Any = [medium.blank() for medium in about.media] or torch.zeros(
        2, *about.shape, dtype=torch.long if about.tokens else torch.float32
    )
    if (front := frozen_part(config, about.media, torch.device("cpu"))) is not None:
        inputs = front(inputs).flatten(1) if isinstance(front, Backbone) else front.read(inputs)
    prefix = "model." * ((front is not None) + bool(about.temperature) + config.learned)
    own = {name.removeprefix(prefix): part for name, part in weights.items()}
    built = config.procedure.restore(lambda: network(config, inputs), about.mixture, own)
    if config.learned:
        built = WithLabelLayer(built, LabelLayer(config.program, config.head))
    if about.temperature:
        built = Tempered(built, about.temperature)
    return built if front is None else Frozen(front, built)


def _with_code(path: Path, stored: Config, given: dict[str, Any]) -> Config:
    things = {}
    for role, thing in given.items():
        part = stored.part(role)
        if part is None and thing is None:
            continue
        is_settled = thing is None or isinstance(thing, InputEncoders)
        now = None if is_settled else resolve(replace(stored, **{role: thing})).part(role)
        if part is None:
            if now is not None:
                raise NesyError(f"{path} was trained with our {role}, and takes no {role}")
            continue
        if thing is None:
            raise NesyError(
                f"{path} needs your own {role}, {part.name}. "
                f"Pass it again: load_model(path, {role}=...), or --{role} module:Name."
            )
        # An encoder's digest covers its first weights, which the file replaces.
        if role != "encoder" and part.digest not in (UNKNOWN, now and now.digest):
            warnings.warn(
                f"this {role} differs from the {part.name} that {path} was trained with, in its "
                "code or its hyperparameters, so its predictions may differ too",
                stacklevel=3,
            )
        things[part] = thing
    return stored.holding(things)
