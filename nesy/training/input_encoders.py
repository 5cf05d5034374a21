"""An encoder for each input, where a table's inputs are texts or are of several kinds."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from torch import nn

from nesy.datasets.packed import Medium
from nesy.errors import NesyError, check_choice
from nesy.logic import Program
from nesy.models import Backbone, LeNetEncoder, MLPEncoder, TextEncoder
from nesy.models.pretrained import Design
from nesy.models.text import MINILM, TextDesign
from nesy.models.unpacking import Unpacking
from nesy.models.wiring import readers
from nesy.runs.fingerprints import file_digest
from nesy.tables.inputs import Kind
from nesy.training.parts import name_of

ENCODERS: dict[str, Any] = {"lenet": LeNetEncoder, "mlp": MLPEncoder}
_USUAL = {"images": "lenet", "features": "mlp", "texts": MINILM}


@dataclass(frozen=True)
class InputEncoders:
    """What the setting `encoder` comes to. A pretrained model is loaded when it is first needed."""

    inputs: tuple[str, ...]
    kinds: tuple[Kind, ...]
    given: tuple[Any, ...]
    """For each input a name, or a module or a function that makes one."""
    contents: tuple[tuple[bytes | None, ...], ...]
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
            named.get(name, _USUAL[kind]) for name, kind in zip(names, kinds, strict=True)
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
        return list(map(module_of, self.given, self.kinds, self.contents))

    @property
    def are_pretrained(self) -> list[bool]:
        return [isinstance(module, Backbone | TextEncoder) for module in self.modules]

    @property
    def designs(self) -> tuple[Design | TextDesign | str | None, ...]:
        """What a saved model needs to build each again. None for the user's own."""
        return tuple(
            module.design
            if isinstance(module, Backbone | TextEncoder)
            else one
            if isinstance(one, str)
            else None
            for one, module in zip(self.given, self.modules, strict=True)
        )

    def can_share(self, program: Program, family: str) -> bool:
        """Can inputs whose concepts have the same types be read by one network?"""
        networks = readers(program, family)
        return len({*zip(networks, self.kinds, map(_key, self.given), strict=True)}) == len(
            {*networks}
        )

    def front(self, media: Sequence[Medium]) -> Unpacking | None:
        """Copies of the pretrained ones, to run once over the data. Other inputs pass through."""
        if not any(frozen := self.are_pretrained):
            return None
        pairs = zip(self.modules, frozen, strict=True)
        modules = [module if is_frozen else None for module, is_frozen in pairs]
        distinct = list(dict.fromkeys(modules))
        copies = [nn.Identity() if module is None else copy.deepcopy(module) for module in distinct]
        return Unpacking(copies, list(map(distinct.index, modules)), media).eval()

    def trained(
        self,
        networks: list[int],
        samples: Sequence[Any],
        finetune: bool,
        make: Callable[[Any, Any], nn.Module],
    ) -> Unpacking:
        """The encoders that are trained. One that is frozen gives way to a hidden layer."""
        media, frozen = list(map(Medium.of, samples)), self.are_pretrained
        if len({*zip(networks, media, strict=True)}) > len({*networks}):
            raise NesyError("inputs that share a network differ in shape. Use the family separate.")
        firsts = map(networks.index, range(max(networks) + 1))
        given = ((MLPEncoder if frozen[i] and not finetune else self.modules[i], i) for i in firsts)
        return Unpacking([make(one, samples[i]) for one, i in given], networks, media)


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


def contents_of(given: Any) -> tuple[bytes | None, ...]:
    """A digest of each file, where `given` names a folder."""
    if not isinstance(given, str) or not given or given in ENCODERS:
        return ()
    folder = Path(given).expanduser()
    return tuple(map(file_digest, sorted(folder.iterdir()))) if folder.is_dir() else ()


@lru_cache(maxsize=4)
def pretrained(name: str, *contents: bytes | None) -> Backbone:
    """Loaded once for all the configs of a sweep, and again if its folder's contents change."""
    return Backbone.named(name)


@lru_cache(maxsize=2)
def _text_model(name: str, *contents: bytes | None) -> TextEncoder:
    return TextEncoder.named(name, most_tokens=None)


def module_of(given: Any, kind: Kind, contents: tuple[bytes | None, ...]) -> Any:
    if not isinstance(given, str):
        return given
    return ENCODERS.get(given) or (_text_model if kind == "texts" else pretrained)(given, *contents)


def _key(given: Any) -> object:
    return given if isinstance(given, str) else id(given)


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
