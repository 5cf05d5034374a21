"""The untrained networks of a config."""

import copy
import inspect
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from nesy.datasets import ImageTuples
from nesy.datasets.memory import check_memory
from nesy.datasets.packed import Packed
from nesy.errors import NesyError
from nesy.models import ConceptModel, MLPEncoder
from nesy.models.wiring import Wiring, readers
from nesy.settings import declared
from nesy.training.config import Config
from nesy.training.parts import name_of
from nesy.training.trajectory import PROBE

_SAMPLE = 4096
"""Examples from which features are standardised."""


def sample_of(examples: ImageTuples) -> Any:
    """Some training inputs, (n, ...): those of one example, or of many where they are features.

    Inputs of different kinds come as a list, with a sample of each.
    """
    if isinstance(examples.pool, Packed):
        return examples.pool.sample(examples.indices[:: -(-len(examples) // _SAMPLE)])
    if len(examples.pool.shape) > 2:
        return examples[0].images
    return examples[:: -(-len(examples) // _SAMPLE)].images.flatten(0, 1)


def network(config: Config, inputs: Any) -> ConceptModel:
    """A network on the CPU, for inputs such as `inputs`, (n, ...)."""
    program, family = config.program, config.family
    networks = readers(program, family)
    encoder: nn.Module
    if config.input_encoders:
        encoder = each = config.input_encoders.trained(
            networks, inputs, config.finetune, new_encoder
        )
        with torch.no_grad():
            features = max(found[0].numel() for found in each.read([some[:2] for some in inputs]))
    else:
        given = MLPEncoder if config.frozen else config.code("encoder")
        encoder = first = new_encoder(given, inputs)
        if family == "separate" or any(networks):
            others = [new_encoder(given, inputs) for _ in range(max(networks))]
            encoder = Wiring(program, family, iter([first, *others]).__next__)
        features = width_of(first, inputs[: len(program.inputs)])
    _check_hyperparameters(config)
    built: ConceptModel = config.code("model")(program, encoder, features, family)
    return built


def new_encoder(given: Any, inputs: Tensor) -> nn.Module:
    """A module may be pretrained, and is copied. A factory gives new weights each time."""
    if declared(given, "for_inputs"):
        made: nn.Module = given.for_inputs(inputs)
        return made
    encoder = copy.deepcopy(given) if isinstance(given, nn.Module) else given()
    if not isinstance(encoder, nn.Module):
        raise NesyError(f"the encoder factory {name_of(given)} must return a torch.nn.Module")
    return encoder.cpu().eval()


@torch.no_grad()
def width_of(encoder: nn.Module, inputs: Tensor) -> int:
    """How many features it makes of one input."""
    try:
        return int(encoder(inputs.cpu())[0].numel())
    except RuntimeError as error:
        raise NesyError(
            f"the encoder fails on a batch of shape {tuple(inputs.shape)}: {error}"
        ) from error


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
    batches, (_, height, width) = (min(config.batch_size, examples), min(PROBE, examples)), shape
    needed = len(config.program.inputs) * height * width * max(map(operator.mul, costs, batches))
    what = f"training {config.encoder} on images of {height}×{width}"
    check_memory(needed, what, "Use a smaller image size.")
