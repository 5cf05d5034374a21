"""The classifier of a user's table: an encoder with a linear head, or their own model."""

import copy
import os
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nesy.datasets.images import SIDE
from nesy.datasets.packed import Part
from nesy.datasets.streamed import Pool
from nesy.errors import NesyError
from nesy.models.pretrained import Pretrained
from nesy.tables.inputs import Kind
from nesy.training.encoders import is_pretrained, load_encoder, make_encoder, width_of
from nesy.training.freezing import frozen_features
from nesy.training.input_encoders import USUAL_ENCODERS
from nesy.training.parts import name_of

_LIBRARIES = {"images": "timm", "texts": "transformers"}
_FINETUNING_RATES = {"images": 1e-4, "texts": 5e-5}


@dataclass(frozen=True, eq=False)
class Classifier:
    """`encoder` is a name, a module or a factory of modules. `model` gives the logits itself."""

    kind: Kind
    encoder: Any = None
    model: Any = None
    finetune: bool = False
    loaded: Pretrained | None = None
    """The pretrained encoder, where it comes from a saved model."""

    def __post_init__(self) -> None:
        if isinstance(self.encoder, os.PathLike):
            object.__setattr__(self, "encoder", os.fspath(self.encoder))
        if self.encoder is None:
            object.__setattr__(self, "encoder", USUAL_ENCODERS[self.kind])
        elif self.model is not None and not self.library:
            raise NesyError("a model of your own takes the place of the encoder: give one of them")
        if self.model is not None and not callable(self.model):
            raise NesyError(
                "the model must be a torch.nn.Module, or a function that returns one. On the "
                f"command line, name it as in my_models:build, and not as {self.model!r}."
            )
        if self.kind == "features" and isinstance(self.encoder, str) and self.encoder != "mlp":
            raise NesyError(f"features are read by the encoder mlp, and not by {self.encoder}")
        if self.kind == "texts" and not self.library:
            raise NesyError(
                "texts need a Hugging Face model's name or folder as the encoder. A model of your "
                "own then reads its vectors."
            )
        if self.finetune and not self.library:
            raise NesyError(
                f"finetune is for a pretrained encoder, and {self.name} is always trained"
            )

    @property
    def library(self) -> str:
        """What loads the encoder, if it is a pretrained one."""
        named = isinstance(self.encoder, str) and is_pretrained(self.encoder)
        return _LIBRARIES.get(self.kind, "") if named else ""

    @property
    def pretrained(self) -> Any:
        """The pretrained encoder, if it has one."""
        if self.loaded or not self.library:
            return self.loaded
        return load_encoder(self.encoder, self.kind)

    @property
    def is_users(self) -> bool:
        """Is any of it the user's own code, which other processes may not be able to import?"""
        return self.model is not None or not isinstance(self.encoder, str)

    @property
    def name(self) -> str:
        encoder = self.encoder if isinstance(self.encoder, str) else name_of(self.encoder)
        if self.model is None:
            return encoder
        return f"{name_of(self.model)} on {encoder}" if self.library else name_of(self.model)

    @property
    def side(self) -> int:
        """What images are resized to, unless the user says otherwise."""
        return self.pretrained.design.input_size[1] if self.library == "timm" else SIDE

    @property
    def lr(self) -> float:
        return _FINETUNING_RATES[self.kind] if self.finetune else 1e-3

    def cut_texts(self, inputs: Part) -> list[str]:
        """A note on any texts that are too long for the encoder."""
        long = self.pretrained.too_long(inputs) if isinstance(inputs, tuple) else []
        if not long:
            return []
        return [f"Texts cut after {self.pretrained.most_tokens} tokens: {len(long):,}."]

    def encode(self, inputs: Part, device: torch.device, progress: bool) -> Pool:
        """What the trained part of the network reads. A frozen encoder runs here, once."""
        if self.library and not self.finetune:
            return frozen_features(copy.deepcopy(self.pretrained).to(device), inputs, progress)
        return self.pretrained.tokenize(inputs) if isinstance(inputs, tuple) else inputs

    def build(self, sample: Tensor, classes: int) -> nn.Module:
        """A new network, for training inputs such as `sample`."""
        network = self._assemble(sample, classes)
        if self.model is not None and (width := width_of(network, sample[:2])) != classes:
            raise NesyError(
                f"the model must give a logit for each of {classes} labels, and it gives {width}"
            )
        return network

    def _assemble(self, sample: Tensor, classes: int) -> nn.Module:
        if self.model is not None and not self.finetune:
            return make_encoder(self.model, sample)
        frozen = bool(self.library) and not self.finetune
        spec = self.pretrained if self.finetune else self.encoder
        encoder = make_encoder(spec, sample, frozen=frozen)
        if self.model is None:
            head: nn.Module = nn.Linear(width_of(encoder, sample[:2]), classes)
        else:
            head = make_encoder(self.model, sample)
        return nn.Sequential(encoder, nn.Flatten(), head)
