"""The untrained networks of a config."""

import inspect
import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

from torch import nn

from nesy.datasets import ImageTuples
from nesy.datasets.memory import check_memory
from nesy.errors import NesyError
from nesy.models import ConceptModel
from nesy.models.wiring import Wiring, readers
from nesy.settings import declared
from nesy.training.config import Config
from nesy.training.encoders import make_encoder, width_of
from nesy.training.trajectory import PROBE

_SAMPLE = 4096
"""Examples from which features are standardised."""


def sample_of(examples: ImageTuples) -> Any:
    """Some training inputs, (n, ...): those of one example, or of many where they are features.

    Inputs of different kinds come as a list, with a sample of each.
    """
    stride = math.ceil(len(examples) / _SAMPLE)
    if hasattr(examples.pool, "sample"):  # A `Packed` pool.
        return examples.pool.sample(examples.indices[::stride])
    if len(examples.pool.shape) > 2:
        return examples[0].images
    return examples[::stride].images.flatten(0, 1)


def network(config: Config, inputs: Any) -> ConceptModel:
    """A network on the CPU, for inputs such as `inputs`, (n, ...)."""
    program, family = config.program, config.family
    networks = readers(program, family)
    encoder: nn.Module
    if config.input_encoders:
        encoder, features = config.input_encoders.trained(networks, inputs, config.finetune)
    else:
        make = partial(make_encoder, config.code("encoder"), inputs, frozen=bool(config.frozen))
        encoders = [make() for _ in range(max(networks) + 1)]
        encoder = encoders[0]
        if family == "separate" or any(networks):
            encoder = Wiring(program, family, iter(encoders).__next__)
        features = width_of(encoders[0], inputs[: len(program.inputs)])
    _check_hyperparameters(config)
    built: ConceptModel = config.code("model")(program, encoder, features, family)
    return built


def _check_hyperparameters(config: Config) -> None:
    model, kind = config.code("model"), config.network
    if kind.__abstractmethods__:
        raise NesyError(
            f"{config.model} must define {' and '.join(sorted(kind.__abstractmethods__))}"
        )
    if kind.__init__ is ConceptModel.__init__:
        try:
            inspect.signature(kind.build).bind(
                None, **model.keywords if isinstance(model, partial) else {}
            )
        except TypeError as error:
            raise NesyError(
                f"the hyperparameters of {config.model} do not fit its build: {error}"
            ) from None


def check_batches_fit(config: Config, shape: Sequence[int], examples: int) -> None:
    """Refuse images so large that one batch, with the encoder's work on it, would not fit."""
    if declared(encoder := config.code("encoder"), "bytes_per_pixel"):
        costs = encoder.bytes_per_pixel(shape)
    elif len(shape) == 3 and not config.frozen:
        costs = (5 * shape[0],) * 2
    else:
        return
    batches = (min(config.batch_size, examples), min(PROBE, examples))
    _, height, width = shape
    needed = len(config.program.inputs) * height * width * max(map(operator.mul, costs, batches))
    what = f"training {config.encoder} on images of {height}×{width}"
    check_memory(needed, what, "Use a smaller image size.")
