"""`nesy.config`: the one place where a default is fitted to the data or to the model."""

import math
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from nesy.datasets.synthetic import EXAMPLES
from nesy.errors import NesyError, check_choice
from nesy.logic import TASKS
from nesy.logic.program import Program, Source, as_program
from nesy.settings import SETTINGS
from nesy.training.config import Config
from nesy.training.encoders import is_per_input
from nesy.training.networks import check_batches_fit
from nesy.training.optimisers import fixed_rates
from nesy.training.parts import UNKNOWN, Part
from nesy.training.resolving import resolve

RATE, LEAST_STEPS = 1e-3, 600
"""For scenes, features and small data sets. The paper's recipe was made for 12,000 digits."""

_OPEN = ("epochs", "lr", "encoder", "image_size", "balance", "keep_best")
"""The settings for which None leaves the choice to this module."""

_NO_IMAGE_FILES = "an image size is for image files: a folder of them, or a table"


def config(
    program: Program | Source,
    model: Any = Config.model,
    loss: Any = Config.loss,
    *,
    images: str | PathLike[str] | None = None,
    data: Any = None,
    progress: bool = False,
    **settings: Any,
) -> Config:
    """The config of the run that `train` makes from the same arguments, for use in a `sweep`.

    MNIST gets the paper's recipe: 5 epochs at a rate of 1e-4. Scenes, features, frozen backbones
    and small data sets of your own get 1e-3, and more epochs if five are under 600 steps. A learned
    label layer gets that rate too, and a model may have a `default_lr`. Data with a validation
    split keeps its best epoch.
    """
    for name in settings:
        check_choice("setting", name, SETTINGS)
    given = {
        name: value for name, value in settings.items() if value is not None or name not in _OPEN
    }
    given |= {"model": model, "loss": loss} | fixed_rates(given.get("optimiser"), given)
    program = as_program(program, not given.get("learned"))
    if images is not None or data is not None:
        plain = _with_own_data(program, images, data, given, progress)
    elif "image_size" in given:
        raise NesyError(_NO_IMAGE_FILES)
    else:
        plain = resolve(Config(program, **given))
    defaults = {name: value for name, value in _defaults(plain).items() if name not in given}
    return replace(plain, **defaults)


def _defaults(plain: Config) -> dict[str, Any]:
    """Where the paper's recipe does not suit this data or this model."""
    own = plain.code("data")
    defaults: dict[str, Any] = {}
    examples = plain.size or (len(own.train) if own else EXAMPLES["train"])
    batches = math.ceil(examples / plain.batch_size)
    # An encoder of the user's own may be pretrained, and a higher rate would spoil it.
    small = own and not plain.part("encoder") and Config.epochs * batches < LEAST_STEPS
    quick = small or plain.program.has_scenes or plain.frozen or plain.encoder == "mlp"
    if plain.input_encoders:
        quick = not plain.finetune
    if quick:
        defaults |= {"lr": RATE, "epochs": max(Config.epochs, math.ceil(LEAST_STEPS / batches))}
    if plain.learned and not plain.finetune:
        defaults["lr"] = RATE
    if plain.network.default_lr:
        defaults["lr"] = plain.network.default_lr
    if own and own.validation and not plain.validation:
        defaults["keep_best"] = True
    if not own and (task := TASKS.get(plain.program.name)) and task.balanced:
        defaults["balance"] = True
    return defaults


def _with_own_data(
    program: Program,
    images: str | PathLike[str] | None,
    data: Any,
    settings: dict[str, Any],
    progress: bool,
) -> Config:
    """A config with only the caller's settings, which holds their data once it has been read."""
    from nesy.datasets.folders import LEAST_EXAMPLES
    from nesy.training.sources import as_source, fields_for, images_of, own_splits

    if images is not None and data is not None:
        raise NesyError("give a folder of images or other data, not both")
    if images is not None and not Path(images).expanduser().is_dir():
        raise NesyError(f"no such folder: {images}")
    source = as_source(program, data, settings) if images is None else Path(images).expanduser()
    fields = fields_for(program, source, settings)
    has_files = any(images_of(program, source, settings)) or images is not None
    if is_per_input(fields["encoder"]):
        settings = settings | {"encoder": fields["encoder"], "family": fields["family"]}
    if "image_size" in settings and not has_files:
        raise NesyError(_NO_IMAGE_FILES)
    # Until the data is read, it is only named, so that bad settings are refused first.
    unread = (Part("data", "own", UNKNOWN),)
    named = resolve(Config(fields["program"], data="own", parts=unread, **settings))
    if has_files:
        # A folder's images make thousands of examples. A table may have only a few.
        fewest = LEAST_EXAMPLES["train"] if images and not torch.cuda.is_available() else 1
        check_batches_fit(named, (1, named.side, named.side), fewest)
    splits = own_splits(named, source, named.side, progress)
    return resolve(replace(named, data=splits))
