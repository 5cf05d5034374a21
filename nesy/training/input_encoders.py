"""An encoder for each input, where a table's inputs are texts or are of several kinds."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import nn

from nesy.datasets.packed import Medium
from nesy.errors import NesyError, check_choice
from nesy.logic import Program
from nesy.models import TextEncoder
from nesy.models.pretrained import Design
from nesy.models.text import MINILM, TextDesign
from nesy.models.unpacking import Unpacking
from nesy.models.wiring import readers
from nesy.tables.inputs import Kind
from nesy.training.encoders import (
    ENCODERS,
    Contents,
    contents_of,
    is_pretrained,
    load_encoder,
    make_encoder,
)
from nesy.training.parts import name_of

USUAL_ENCODERS = {"images": "lenet", "features": "mlp", "texts": MINILM}


@dataclass(frozen=True)
class InputEncoders:
    """What the setting `encoder` comes to. A pretrained model is loaded when it is first needed."""

    per_input: ClassVar[bool] = True

    inputs: tuple[str, ...]
    kinds: tuple[Kind, ...]
    given: tuple[Any, ...]
    """For each input a name, or a module or a function that makes one."""
    contents: tuple[Contents, ...]
    """Of each that is a folder, so that a run is not found again once that has changed."""

    @classmethod
    def of(cls, program: Program, kinds: Sequence[Kind], encoder: Any) -> InputEncoders:
        """A lone `encoder` goes to the texts, or else to the images."""
        names = tuple(program.inputs)
        if (named := by_input(encoder)) is None:
            wanted = "texts" if "texts" in kinds else "images"
            if "texts" in kinds and "images" in kinds and encoder != "lenet":
                raise NesyError(
                    "the inputs are texts and images, so say which the encoder is for, as in "
                    f"--encoder {names[0]}=NAME"
                )
            pairs = zip(names, kinds, strict=True)
            named = {name: encoder for name, kind in pairs if kind == wanted and encoder != "lenet"}
        for name in named:
            check_choice("input", name, names)
        given = tuple(
            named.get(name, USUAL_ENCODERS[kind]) for name, kind in zip(names, kinds, strict=True)
        )
        for name, kind, one in zip(names, kinds, given, strict=True):
            _check(name, kind, one)
        return cls(names, tuple(kinds), given, tuple(map(contents_of, given)))

    @property
    def name(self) -> str:
        names = [one if isinstance(one, str) else name_of(one) for one in self.given]
        return ",".join(map("{}={}".format, self.inputs, names))

    @property
    def modules(self) -> list[Any]:
        """For each input, a module or what makes one."""
        return list(map(load_encoder, self.given, self.kinds, self.contents))

    @property
    def designs(self) -> tuple[Design | TextDesign | str | None, ...]:
        """What a saved model needs to build each again. None for the user's own."""
        designs = []
        for spec, module in zip(self.given, self.modules, strict=True):
            name = spec if isinstance(spec, str) else None
            designs.append(module.design if is_pretrained(spec) else name)
        return tuple(designs)

    def can_share(self, program: Program, family: str) -> bool:
        """Can inputs whose concepts have the same types be read by one network?"""
        networks = readers(program, family)
        keys = [spec if isinstance(spec, str) else id(spec) for spec in self.given]
        return len({*zip(networks, self.kinds, keys, strict=True)}) == len({*networks})

    def front(self, media: Sequence[Medium]) -> Unpacking:
        """Copies of the pretrained ones, to run once over the data. Other inputs pass through."""
        modules = [module if is_pretrained(module) else None for module in self.modules]
        distinct = list(dict.fromkeys(modules))
        copies = [nn.Identity() if module is None else copy.deepcopy(module) for module in distinct]
        return Unpacking(copies, list(map(distinct.index, modules)), media)

    def trained(
        self, networks: list[int], samples: Sequence[Any], finetune: bool
    ) -> tuple[Unpacking, int]:
        """The encoders that are trained, and the most features that one gives."""
        media = list(map(Medium.of, samples))
        if len({*zip(networks, media, strict=True)}) > len({*networks}):
            raise NesyError("inputs that share a network differ in shape. Use the family separate.")
        encoders = []
        for first in map(networks.index, range(max(networks) + 1)):
            frozen = is_pretrained(self.given[first]) and not finetune
            encoders.append(make_encoder(self.modules[first], samples[first], frozen=frozen))
        encoder = Unpacking(encoders, networks, media)
        with torch.no_grad():
            outputs = encoder.read([sample[:2] for sample in samples])
        return encoder, max(features[0].numel() for features in outputs)


def by_input(encoder: Any) -> Mapping[str, Any] | None:
    """What `review=NAME,photo=NAME` says, or a dict. None for one encoder."""
    if isinstance(encoder, Mapping):
        return encoder
    if (
        not isinstance(encoder, str)
        or not re.match(r"\s*\w+\s*=", encoder)
        or Path(encoder).exists()
    ):
        return None
    pairs = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", encoder)]
    found = {name.strip(): value.strip() for name, _, value in pairs}
    if len(found) < len(pairs):
        raise NesyError(f"{encoder!r} gives an input two encoders")
    return found


def _check(name: str, kind: Kind, given: Any) -> None:
    is_name = isinstance(given, str)
    if not is_name and not callable(given):
        raise NesyError(f"the encoder of {name} must be a name or a module, and not {given!r}")
    if kind == "texts" and (given in ENCODERS if is_name else not isinstance(given, TextEncoder)):
        raise NesyError(
            f"the input {name} is a text, so its encoder is the name or the folder of a Hugging "
            f"Face model, such as {MINILM}"
        )
    if kind == "features" and is_name and given != "mlp":
        raise NesyError(f"the input {name} is features, which {given} cannot read. Use mlp.")
